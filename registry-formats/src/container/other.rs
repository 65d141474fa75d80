//! Saying what a file is when it holds no device code.

use crate::code_object::elf::{self, Header};
use crate::host;

const MACHINE_CUDA: u16 = 190;

/// Whether this is a program or library for the host, which may rightly hold no device code.
pub fn is_host(bytes: &[u8]) -> bool {
    Header::read(bytes).is_some_and(|header| header.machine() != MACHINE_CUDA)
        || host::pe_header(bytes).is_some()
}

/// What a file with no device code in it seems to be, and what to do: a clause that can follow
/// "no code objects were found: ".
pub fn describe_other(bytes: &[u8]) -> &'static str {
    const KNOWN: &[(&[u8], &str)] = &[
        (
            b"version https://git-lfs",
            "it is a Git LFS pointer, not the binary; run `git lfs pull`",
        ),
        (
            b"BC\xc0\xde",
            "it is LLVM bitcode; compile it to a code object",
        ),
        (
            b"\x03\x02\x23\x07",
            "it is SPIR-V, which is not read; compile for a gfx target",
        ),
        (
            b"__CLANG_OFFLOAD_BUNDLE__",
            "it is a bundle with no linked code for an AMD GPU",
        ),
        (b"CCOB", "it is a bundle with no linked code for an AMD GPU"),
        (b"\x50\xed\x55\xba", "it is an NVIDIA fatbin"),
        (
            b"PK\x03\x04",
            "it is a zip archive or a wheel; unpack it first",
        ),
        (
            b"!<arch>\ndebian",
            "it is a Debian package; unpack it first",
        ),
        (b"\x1f\x8b", "it is compressed with gzip; unpack it first"),
        (b"\xfd7zXZ", "it is compressed with xz; unpack it first"),
        (
            b"\x28\xb5\x2f\xfd",
            "it is compressed with zstd; unpack it first",
        ),
    ];

    if let Some((_, description)) = KNOWN.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return description;
    }
    let start = &bytes[..bytes.len().min(512)];
    match Header::read(bytes) {
        Some(header) if header.machine() == MACHINE_CUDA => {
            "it is an NVIDIA cubin, which is not read; use the fatbin or library that holds its PTX"
        }
        Some(header) if header.file_type() == elf::TYPE_RELOCATABLE => {
            "it is a relocatable object; link it first"
        }
        Some(_) => "it is an ELF file for the host",
        None if host::pe_header(bytes).is_some() => "it is a Windows file for the host",
        None if bytes.is_empty() => "the file is empty; fetch or build it again",
        None if start
            .iter()
            .all(|&byte| byte >= b' ' || byte.is_ascii_whitespace()) =>
        {
            "it is text, not a binary; if it is source, compile it first"
        }
        None => "it is in no format that kernel-registry knows",
    }
}
