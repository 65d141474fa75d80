//! The sections and symbols of a cubin. Unlike a code object, it may have too many sections for
//! the fields of its header.

use std::cell::Cell;

use memchr::memchr;
use object::LittleEndian as LE;
use object::elf::{self, SectionHeader64, Sym64};

use crate::bytes::{slice, structure, table};
use crate::elf_header::{self, Header};
use crate::{Error, Result, limits};

/// The value of `e_shstrndx` which says that the first section's header has the real one.
const ELSEWHERE: usize = 0xffff;

/// The bit of `st_other` that tells a kernel from another function.
const ENTRY: u8 = 0x10;

pub(super) struct Elf<'a> {
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
}

pub(super) struct Section<'a> {
    pub name: &'a [u8],
    pub header: &'a SectionHeader64<LE>,
    /// Empty if the file does not store it.
    pub data: &'a [u8],
}

pub(super) struct Symbol<'a> {
    pub name: &'a [u8],
    pub row: &'a Sym64<LE>,
}

impl Symbol<'_> {
    pub fn is_kernel(&self) -> bool {
        let is_defined = self.row.st_shndx.get(LE) != elf::SHN_UNDEF;
        is_defined && self.row.st_type() == elf::STT_FUNC && self.row.st_other.0 & ENTRY != 0
    }
}

/// The header, if `bytes` start as a 64-bit cubin does.
pub(super) fn header(bytes: &[u8]) -> Option<&Header> {
    elf_header::read(bytes).filter(|header| header.e_machine.get(LE) == elf::EM_CUDA)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header =
            header(bytes).ok_or_else(|| Error::unknown("a cubin that is no 64-bit ELF file"))?;
        let reader = Reader {
            bytes,
            work_left: Cell::new(bytes.len().saturating_mul(limits::CUBIN_WORK_PER_BYTE)),
        };
        let sections = reader.sections(header)?;
        let symbols = reader.symbols(&sections)?;
        Ok(Self { sections, symbols })
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// Sections and names may overlap, so their sizes together need a limit of their own.
    work_left: Cell<usize>,
}

impl<'a> Reader<'a> {
    fn sections(&self, header: &Header) -> Result<Vec<Section<'a>>> {
        let cut_short = || Error::cut_short("the section headers");
        let start = header.e_shoff.get(LE);
        let first: &SectionHeader64<LE> = structure(self.bytes, start).ok_or_else(cut_short)?;
        let count = match header.e_shnum.get(LE) {
            0 => usize::try_from(first.sh_size.get(LE)).map_err(|_| cut_short())?,
            count => count.into(),
        };
        let headers: &[SectionHeader64<LE>] =
            table(self.bytes, start, count).ok_or_else(cut_short)?;
        let names = match usize::from(header.e_shstrndx.get(LE).0) {
            ELSEWHERE => first.sh_link.get(LE) as usize,
            index => index,
        };
        let names = headers.get(names);
        let names =
            self.data(names.ok_or_else(|| Error::damaged("its sections have no names"))?)?;
        let mut sections = Vec::new();
        for header in headers {
            sections.push(Section {
                name: self.name(names, header.sh_name.get(LE))?,
                header,
                data: self.data(header)?,
            });
        }
        Ok(sections)
    }

    fn symbols(&self, sections: &[Section<'a>]) -> Result<Vec<Symbol<'a>>> {
        let is_table = |section: &&Section<'_>| section.header.sh_type.get(LE) == elf::SHT_SYMTAB;
        let damaged = || Error::damaged("it has no whole symbol table");
        let section = sections.iter().find(is_table).ok_or_else(damaged)?;
        let names = sections.get(section.header.sh_link.get(LE) as usize);
        let names = names.ok_or_else(damaged)?.data;
        let count = section.data.len() / size_of::<Sym64<LE>>();
        let rows: &[Sym64<LE>] = table(section.data, 0, count).ok_or_else(damaged)?;
        let mut symbols = Vec::new();
        for row in rows {
            let name = self.name(names, row.st_name.get(LE))?;
            symbols.push(Symbol { name, row });
        }
        Ok(symbols)
    }

    fn data(&self, header: &SectionHeader64<LE>) -> Result<&'a [u8]> {
        // Before a cubin is linked, its unset memory has kinds of NVIDIA's own.
        const GLOBAL: u32 = 0x7000_0007;
        const LOCAL: u32 = 0x7000_0009;
        const SHARED: u32 = 0x7000_000a;
        const RESERVED_SHARED: u32 = 0x7000_0015;
        let kind = header.sh_type.get(LE);
        if matches!(kind, elf::SHT_NULL | elf::SHT_NOBITS)
            || matches!(kind.0, GLOBAL | LOCAL | SHARED | RESERVED_SHARED)
        {
            return Ok(&[]);
        }
        let data = slice(self.bytes, header.sh_offset.get(LE), header.sh_size.get(LE));
        self.charge(data.ok_or_else(|| Error::cut_short("a section"))?)
    }

    fn name(&self, names: &'a [u8], offset: u32) -> Result<&'a [u8]> {
        let damaged = || Error::damaged("a name lies outside its table");
        let rest = names.get(offset as usize..).ok_or_else(damaged)?;
        let name = &rest[..memchr(0, rest).ok_or_else(damaged)?];
        if name.len() > limits::NAME_BYTES {
            return Err(Error::over_limit(
                "the length of a name",
                limits::NAME_BYTES,
            ));
        }
        self.charge(name)
    }

    fn charge(&self, part: &'a [u8]) -> Result<&'a [u8]> {
        let what = "the size of its sections and names for each byte of it";
        let left = self.work_left.get().checked_sub(part.len());
        let left = left.ok_or_else(|| Error::over_limit(what, limits::CUBIN_WORK_PER_BYTE))?;
        self.work_left.set(left);
        Ok(part)
    }
}
