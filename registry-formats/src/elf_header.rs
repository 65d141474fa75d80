//! The header that code objects share with the ELF files of the host.

use object::LittleEndian;
use object::elf::{self, FileHeader64};

use crate::bytes::structure;

/// The file header of the only kind of ELF that is read.
pub(crate) type Header = FileHeader64<LittleEndian>;

/// How a 64-bit, little-endian ELF file starts.
pub(crate) const MAGIC: &[u8] = &[
    elf::ELFMAG[0],
    elf::ELFMAG[1],
    elf::ELFMAG[2],
    elf::ELFMAG[3],
    elf::ELFCLASS64.0,
    elf::ELFDATA2LSB.0,
];

/// The header, if `bytes` start with a whole one of that kind.
pub(crate) fn read(bytes: &[u8]) -> Option<&Header> {
    if bytes.starts_with(MAGIC) {
        structure(bytes, 0)
    } else {
        None
    }
}
