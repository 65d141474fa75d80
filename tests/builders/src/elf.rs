//! An ELF64 shared object for AMD HSA, in which every address equals its file offset.

use crate::Put;

pub(crate) const PROGBITS: u64 = 1;
pub(crate) const SYMTAB: u64 = 2;
pub(crate) const STRTAB: u64 = 3;
pub(crate) const RELA: u64 = 4;
pub(crate) const NOTE: u64 = 7;
pub(crate) const NOBITS: u64 = 8;
pub(crate) const DYNSYM: u64 = 11;

/// The file header and two program headers.
const HEADERS: usize = 64 + 2 * 56;

pub(crate) struct Writer {
    bytes: Vec<u8>,
    section_headers: Vec<u8>,
    section_names: Vec<u8>,
    notes: (u64, u64),
}

/// Where a section went.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub(crate) index: u64,
    pub(crate) address: u64,
}

impl Writer {
    pub(crate) fn new() -> Self {
        Self {
            bytes: vec![0; HEADERS],
            section_headers: vec![0; 64],
            section_names: vec![0],
            notes: (0, 0),
        }
    }

    /// The address that the next section with this alignment will get.
    pub(crate) fn next_address(&mut self, alignment: usize) -> u64 {
        self.bytes.align(alignment)
    }

    /// `link` is the string table of a symbol table, or the symbol table of relocations.
    pub(crate) fn section(&mut self, name: &str, kind: u64, link: u64, data: &[u8]) -> Placed {
        let (alignment, flags) = match (name, kind) {
            (".text", _) => (256, 6),
            _ if name.starts_with(".text.") => (128, 6),
            (".rodata", _) => (64, 2),
            (".data" | ".hipFatBinSegment", _) => (8, 3),
            (".hip_fatbin", _) => (4096, 2),
            (_, NOTE) => (4, 2),
            (".dynsym" | ".dynstr" | ".rela.dyn", _) => (8, 2),
            _ => (8, 0),
        };
        let (address, size) = (self.next_address(alignment), data.len() as u64);
        let is_symbols = u64::from(matches!(kind, SYMTAB | DYNSYM));
        let index = self.section_headers.len() as u64 / 64;
        let header = &mut self.section_headers;
        header.put(&[(4, self.section_names.len() as u64), (4, kind), (8, flags)]);
        header.put(&[
            (8, if flags == 0 { 0 } else { address }),
            (8, address),
            (8, size),
        ]);
        header.put(&[
            (4, link),
            (4, is_symbols),
            (8, alignment as u64),
            (8, 24 * is_symbols),
        ]);
        self.section_names.extend(name.bytes().chain([0]));
        self.bytes.extend(data);
        if kind == NOTE {
            self.notes = (address, size);
        }
        Placed { index, address }
    }

    /// The file as one for x86-64 Linux, rather than for a GPU.
    pub(crate) fn finish_for_host(self) -> Vec<u8> {
        const OS_ABI: usize = 7;
        const MACHINE: usize = 18;
        let mut bytes = self.finish(0, 0, true);
        bytes[OS_ABI] = 0;
        bytes[MACHINE] = 62;
        bytes
    }

    pub(crate) fn finish(mut self, abi_version: u8, flags: u32, with_sections: bool) -> Vec<u8> {
        let loaded = self.bytes.len() as u64;
        let (mut table, mut count) = (0, 0);
        if with_sections {
            let names = [&self.section_names[..], b".shstrtab\0"].concat();
            count = self.section(".shstrtab", STRTAB, 0, &names).index + 1;
            table = self.bytes.align(8);
            self.bytes.extend(&self.section_headers);
        }
        let mut head = b"\x7fELF\x02\x01\x01\x40".to_vec();
        head.put(&[
            (8, abi_version.into()),
            (2, 3),
            (2, 224),
            (4, 1),
            (8, 0),
            (8, 64),
            (8, table),
        ]);
        head.put(&[
            (4, flags.into()),
            (2, 64),
            (2, 56),
            (2, 2),
            (2, 64),
            (2, count),
        ]);
        head.put(&[(2, count.saturating_sub(1))]);
        for (kind, access, (at, size), alignment) in
            [(1, 7, (0, loaded), 4096), (4, 4, self.notes, 4)]
        {
            head.put(&[(4, kind), (4, access), (8, at), (8, at), (8, at)]);
            head.put(&[(8, size), (8, size), (8, alignment)]);
        }
        self.bytes[..HEADERS].copy_from_slice(&head);
        self.bytes
    }
}

/// A table of global symbols, and their names.
pub(crate) struct Symbols {
    pub(crate) table: Vec<u8>,
    pub(crate) names: Vec<u8>,
}

impl Symbols {
    pub(crate) const OBJECT: u64 = 1;
    pub(crate) const FUNCTION: u64 = 2;

    pub(crate) fn new() -> Self {
        Self {
            table: vec![0; 24],
            names: vec![0],
        }
    }

    /// Adds a symbol that no section defines, and returns its index.
    pub(crate) fn add_undefined(&mut self, name: &str) -> u64 {
        let index = self.table.len() as u64 / 24;
        let nowhere = Placed {
            index: 0,
            address: 0,
        };
        self.add(name, 0, nowhere, 0, 0);
        index
    }

    pub(crate) fn add(&mut self, name: &str, kind: u64, section: Placed, offset: u64, size: u64) {
        self.table.put(&[
            (4, self.names.len() as u64),
            (1, 0x10 | kind),
            (1, 0),
            (2, section.index),
        ]);
        self.table.put(&[(8, section.address + offset), (8, size)]);
        self.names.extend(name.bytes().chain([0]));
    }
}
