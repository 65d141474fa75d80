//! Saying what a file is when it holds no device code.

use object::LittleEndian as LE;
use object::elf;

use crate::{elf_header, host};

/// Whether this is a program or library for the host, which may rightly hold no device code.
pub fn is_host(bytes: &[u8]) -> bool {
    elf_header::read(bytes).is_some_and(|header| header.e_machine.get(LE) != elf::EM_CUDA)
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

    for format in super::FORMATS {
        if let Some(description) = format.without_code
            && bytes.starts_with(format.magic)
        {
            return description;
        }
    }
    for (magic, description) in KNOWN {
        if bytes.starts_with(magic) {
            return description;
        }
    }
    match elf_header::read(bytes) {
        Some(header) if header.e_machine.get(LE) == elf::EM_CUDA => {
            "it is an NVIDIA cubin, which is not read; use the fatbin or library that holds its PTX"
        }
        Some(header) if header.e_type.get(LE) == elf::ET_REL => {
            "it is a relocatable object; link it first"
        }
        Some(_) => "it is an ELF file for the host",
        None if host::pe_header(bytes).is_some() => "it is a Windows file for the host",
        None if bytes.is_empty() => "the file is empty; fetch or build it again",
        None if starts_as_text(bytes) => {
            "it is text, not a binary; if it is source, compile it first"
        }
        None => "it is in no format that kernel-registry knows",
    }
}

fn starts_as_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(512)];
    start
        .iter()
        .all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}
