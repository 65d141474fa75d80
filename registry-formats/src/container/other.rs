//! Saying what a file is when no code object is found in it.

use object::LittleEndian as LE;
use object::elf;

use super::split;
use crate::{elf_header, host};

/// What a file is in which no code object was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherFile {
    /// What it seems to be, and after a semicolon what to do: a clause that can follow
    /// "no code objects were found: ".
    pub description: &'static str,
    /// What that says of GPU code in it.
    pub gpu_code: GpuCode,
}

/// Whether a file without code objects has GPU code all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuCode {
    /// It has none.
    None,
    /// It is a kind of binary that carries GPU code, in a form that a scan does not read.
    Unread,
    /// Nothing can be said, as it is packed, or in no known format.
    Unknown,
}

/// The formats that their first bytes tell. A longer magic comes before one that it starts with.
const KNOWN: &[(&[u8], GpuCode, &str)] = &[
    (
        b"version https://git-lfs",
        GpuCode::Unknown,
        "it is a Git LFS pointer, not the binary; run `git lfs pull`",
    ),
    (
        b"BC\xc0\xde",
        GpuCode::Unread,
        "it is LLVM bitcode; compile it to a code object",
    ),
    (
        b"\x10\xff\x10\xad",
        GpuCode::Unread,
        "it is device code that clang packaged for its linker; link it first",
    ),
    (
        b"\x03\x02\x23\x07",
        GpuCode::Unread,
        "it is SPIR-V, which is not read; compile for a gfx target",
    ),
    (
        b"\x50\xed\x55\xba",
        GpuCode::Unread,
        "it is an NVIDIA fatbin",
    ),
    (
        b"KPAK",
        GpuCode::Unread,
        "it is a kpack archive; take its code objects out with `cargo kernels add` or `cargo kernels extract`",
    ),
    (
        b"AKS2",
        GpuCode::Unread,
        "it is an AOTriton archive of compressed code objects; compile the kernels with Triton, and use what that writes",
    ),
    (
        b"PK\x03\x04",
        GpuCode::Unknown,
        "it is a zip archive or a wheel; unpack it first",
    ),
    (
        b"!<arch>\ndebian",
        GpuCode::Unknown,
        "it is a Debian package; unpack it first",
    ),
    (b"!<arch>\n", GpuCode::Unread, STATIC_ARCHIVE),
    (b"!<thin>\n", GpuCode::Unread, STATIC_ARCHIVE),
    (
        b"\x1f\x8b",
        GpuCode::Unknown,
        "it is compressed with gzip; unpack it first",
    ),
    (
        b"\xfd7zXZ",
        GpuCode::Unknown,
        "it is compressed with xz; unpack it first",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        GpuCode::Unknown,
        "it is compressed with zstd; unpack it first",
    ),
];

const STATIC_ARCHIVE: &str = "it is a static archive, whose members may hold device code that is not linked yet; link it first";

const SPLIT_LIBRARY: &str = "it is a split library, whose GPU code is in kpack archives; \
    take its code objects out with `cargo kernels add` or `cargo kernels extract`";

/// How the sections start in which clang keeps device code for the linker, with its old driver and
/// with its new one.
const UNLINKED_SECTIONS: [&[u8]; 2] = [b"__CLANG_OFFLOAD_BUNDLE__", b".llvm.offloading"];

/// Whether this is a program or library for the host, which may rightly hold no device code.
pub fn is_host(bytes: &[u8]) -> bool {
    elf_header::read(bytes).is_some_and(|header| header.e_machine.get(LE) != elf::EM_CUDA)
        || host::pe_header(bytes).is_some()
}

/// The [`OtherFile::description`] of a file in which no code object was found.
pub fn describe_other(bytes: &[u8]) -> &'static str {
    OtherFile::of(bytes).description
}

impl OtherFile {
    /// A file of which nothing at all can be said.
    pub const UNKNOWN: Self = Self {
        description: "it is in no format that kernel-registry knows",
        gpu_code: GpuCode::Unknown,
    };

    /// Tells what a file is from its first bytes and its sections.
    pub fn of(bytes: &[u8]) -> Self {
        let (gpu_code, description) = identify(bytes);
        Self {
            description,
            gpu_code,
        }
    }
}

fn identify(bytes: &[u8]) -> (GpuCode, &'static str) {
    for format in super::FORMATS {
        if let Some(description) = format.without_code
            && bytes.starts_with(format.magic)
        {
            return (GpuCode::Unread, description);
        }
    }
    for &(magic, gpu_code, description) in KNOWN {
        if bytes.starts_with(magic) {
            return (gpu_code, description);
        }
    }
    if split::is_split(bytes) {
        return (GpuCode::Unread, SPLIT_LIBRARY);
    }
    if has_unlinked_code(bytes) {
        let description = "it holds device bitcode that is not linked yet, as `-fgpu-rdc` leaves it; link it first";
        return (GpuCode::Unread, description);
    }
    if has_section_of_bundles(bytes) {
        let description = "its section for HIP's bundles is damaged, or in a form that is not known; \
            fetch the file again, or update kernel-registry";
        return (GpuCode::Unread, description);
    }
    match elf_header::read(bytes) {
        Some(header) if header.e_machine.get(LE) == elf::EM_CUDA => (
            GpuCode::Unread,
            "it is an NVIDIA cubin; use the fatbin or library that holds it",
        ),
        Some(header) if header.e_type.get(LE) == elf::ET_REL => {
            (GpuCode::None, "it is a relocatable object; link it first")
        }
        Some(_) => (GpuCode::None, "it is an ELF file for the host"),
        None if host::pe_header(bytes).is_some() => {
            (GpuCode::None, "it is a Windows file for the host")
        }
        None if bytes.is_empty() => (GpuCode::None, "the file is empty; fetch or build it again"),
        None if starts_as_ptx(bytes) => (
            GpuCode::Unknown,
            "it is PTX, which is read only in a fatbin; use the fatbin or library that holds it",
        ),
        None if starts_as_text(bytes) => (
            GpuCode::None,
            "it is text, not a binary; if it is source, compile it first",
        ),
        None => (GpuCode::Unknown, OtherFile::UNKNOWN.description),
    }
}

fn has_unlinked_code(bytes: &[u8]) -> bool {
    for section in host::sections(bytes) {
        for start in UNLINKED_SECTIONS {
            if section.name_starts_with(start) {
                return true;
            }
        }
    }
    false
}

fn has_section_of_bundles(bytes: &[u8]) -> bool {
    let sections = host::sections(bytes);
    split::find(&sections, split::BUNDLES).is_some_and(|section| !section.data.is_empty())
}

/// As much of a file as shows whether it is text.
fn opening(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(512)]
}

fn starts_as_text(bytes: &[u8]) -> bool {
    opening(bytes)
        .iter()
        .all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}

fn starts_as_ptx(bytes: &[u8]) -> bool {
    starts_as_text(bytes) && memchr::memmem::find(opening(bytes), b"\n.target sm_").is_some()
}
