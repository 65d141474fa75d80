//! The sections that a kernel can reach once its object is loaded.

use std::ops::Range;
use std::ptr;

use object::LittleEndian as LE;
use object::elf::{self, SectionType};

use super::Elf;

const PROGRAM: [SectionType; 4] = [
    elf::SHT_PROGBITS,
    elf::SHT_NOBITS,
    elf::SHT_INIT_ARRAY,
    elf::SHT_FINI_ARRAY,
];

/// These change with the size of any code, and no kernel reads them.
const UNUSED: [&str; 3] = [".eh_frame", ".eh_frame_hdr", ".relro_padding"];

/// A section in memory, or a part of one. It is never empty.
pub(crate) struct Loaded<'a> {
    pub address: u64,
    pub size: u64,
    /// Empty if it starts as zeros that the file does not store.
    pub bytes: &'a [u8],
    pub is_code: bool,
}

impl Loaded<'_> {
    /// What it has at these of its addresses.
    pub(crate) fn part(&self, addresses: Range<u64>) -> Self {
        let [start, end] = [addresses.start, addresses.end].map(|it| (it - self.address) as usize);
        Self {
            address: addresses.start,
            size: addresses.end - addresses.start,
            bytes: self.bytes.get(start..end).unwrap_or_default(),
            is_code: self.is_code,
        }
    }
}

impl<'a> Elf<'a> {
    /// The code and the data, by address, without the loader's own tables.
    pub(crate) fn loaded_sections(&self) -> Vec<Loaded<'a>> {
        let unused = UNUSED.map(|name| self.section_named(name));
        let mut loaded = Vec::new();
        for section in &self.sections {
            let (flags, size) = (
                section.header.sh_flags.get(LE),
                section.header.sh_size.get(LE),
            );
            if flags.contains(elf::SHF_ALLOC)
                && size > 0
                && PROGRAM.contains(&section.header.sh_type.get(LE))
                && !unused.iter().flatten().any(|&it| ptr::eq(it, section))
            {
                loaded.push(Loaded {
                    address: section.address(),
                    size,
                    bytes: section.data,
                    is_code: flags.contains(elf::SHF_EXECINSTR),
                });
            }
        }
        loaded.sort_by_key(|section| section.address);
        loaded
    }
}
