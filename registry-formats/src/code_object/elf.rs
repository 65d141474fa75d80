//! As much of ELF64 as a code object needs: sections, notes and symbols.

use std::ffi::CStr;

use crate::bytes::{Fields, slice};
use crate::{Error, Result, limits};

pub(crate) const MAGIC: &[u8] = b"\x7fELF";
pub(crate) const MACHINE_AMDGPU: u16 = 224;
pub(crate) const OS_AMD_HSA: u8 = 64;
pub(crate) const TYPE_RELOCATABLE: u16 = 1;
pub(crate) const TYPE_SHARED: u16 = 3;

pub(super) const SECTION_SYMTAB: u32 = 2;
pub(super) const SECTION_DYNSYM: u32 = 11;
const SECTION_NULL: u32 = 0;
const SECTION_NOTE: u32 = 7;
const SECTION_NOBITS: u32 = 8;
const SEGMENT_NOTE: u32 = 4;

/// The file header of a little-endian ELF64 file.
#[derive(Clone, Copy)]
pub(crate) struct Header<'a>(Fields<'a>);

impl<'a> Header<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Option<Self> {
        Fields::at(bytes, 0, 64)
            .filter(|_| bytes.starts_with(b"\x7fELF\x02\x01"))
            .map(Self)
    }

    pub(crate) fn os(self) -> u8 {
        self.0.u8(7)
    }

    pub(crate) fn abi_version(self) -> u8 {
        self.0.u8(8)
    }

    pub(crate) fn file_type(self) -> u16 {
        self.0.u16(16)
    }

    pub(crate) fn machine(self) -> u16 {
        self.0.u16(18)
    }

    pub(crate) fn flags(self) -> u32 {
        self.0.u32(48)
    }
}

/// An ELF file whose tables, sections and segments all lie within its bytes.
#[derive(Clone)]
pub(crate) struct Elf<'a> {
    pub(super) sections: Vec<Section<'a>>,
    section_names: &'a [u8],
    /// The note sections, or the note segments if there are no section headers.
    note_areas: Vec<&'a [u8]>,
    /// Where the last thing that the headers describe ends.
    pub(crate) size: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    name: u32,
    pub(super) kind: u32,
    address: u64,
    link: u32,
    pub(super) data: &'a [u8],
}

/// A symbol that this file defines and exports.
pub(super) struct Symbol<'a> {
    pub(super) name: &'a [u8],
    pub(super) is_function: bool,
    pub(super) address: u64,
    pub(super) size: u64,
    /// `None` if its bytes are not in the file.
    pub(super) data: Option<&'a [u8]>,
}

impl<'a> Elf<'a> {
    pub(crate) fn parse(bytes: &'a [u8], Header(header): Header<'a>) -> Result<Self> {
        let mut size = 64;
        let mut part = |offset: u64, length: u64, what: &str| match slice(bytes, offset, length) {
            // An empty part may have any offset.
            _ if length == 0 => Ok(&bytes[..0]),
            Some(part) => {
                size = size.max((offset + length) as usize);
                Ok(part)
            }
            None => Err(Error::cut_short(what)),
        };
        let mut table = |offset: u64, count: u16, stated_size: u16, row_size: u16, what: &str| {
            let count = if offset == 0 { 0 } else { u64::from(count) };
            if count != 0 && stated_size != row_size {
                return Err(Error::damaged(format_args!(
                    "{what} have a size of {stated_size}"
                )));
            }
            let rows = part(offset, count * u64::from(row_size), what)?;
            Fields::table(rows, 0, count, row_size.into()).ok_or_else(|| Error::cut_short(what))
        };
        let segment_rows = table(
            header.u64(32),
            header.u16(56),
            header.u16(54),
            56,
            "the ELF program headers",
        )?;
        let section_rows = table(
            header.u64(40),
            header.u16(60),
            header.u16(58),
            64,
            "the ELF section headers",
        )?;

        let mut sections = Vec::new();
        for row in section_rows {
            let kind = row.u32(4);
            let length = if matches!(kind, SECTION_NULL | SECTION_NOBITS) {
                0
            } else {
                row.u64(32)
            };
            let data = part(row.u64(24), length, "an ELF section")?;
            let (name, address, link) = (row.u32(0), row.u64(16), row.u32(40));
            sections.push(Section {
                name,
                kind,
                address,
                link,
                data,
            });
        }
        let mut note_areas: Vec<_> = sections
            .iter()
            .filter(|s| s.kind == SECTION_NOTE)
            .map(|s| s.data)
            .collect();
        for row in segment_rows {
            let data = part(row.u64(8), row.u64(32), "an ELF segment")?;
            if sections.is_empty() && row.u32(0) == SEGMENT_NOTE {
                note_areas.push(data);
            }
        }
        if note_areas.iter().map(|area| area.len() as u64).sum::<u64>() > size as u64 {
            return Err(Error::damaged("the ELF notes overlap"));
        }
        let section_names = sections
            .get(usize::from(header.u16(62)))
            .map_or(&[][..], |s| s.data);
        Ok(Self {
            sections,
            section_names,
            note_areas,
            size,
        })
    }

    pub(super) fn section_named(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| {
            let text = self
                .section_names
                .get(section.name as usize..)
                .unwrap_or_default();
            matches!(text.strip_prefix(name.as_bytes()), Some([0, ..]))
        })
    }

    pub(super) fn section_of_kind(&self, kind: u32) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.kind == kind)
    }

    /// The body of every note with this owner (its NUL included) and type.
    pub(super) fn notes(&self, owner: &[u8], kind: u32) -> Result<Vec<&'a [u8]>> {
        let cut_short = || Error::cut_short("an ELF note");
        let mut bodies = Vec::new();
        for area in &self.note_areas {
            let mut at = 0;
            // Fewer bytes than a header are padding.
            while let Some(header) = Fields::at(area, at, 12) {
                let (name_size, body_size) = (header.u32(0).into(), header.u32(4).into());
                let name = slice(area, at + 12, name_size).ok_or_else(cut_short)?;
                at = (at + 12 + name_size).next_multiple_of(4);
                let body = slice(area, at, body_size).ok_or_else(cut_short)?;
                at = (at + body_size).next_multiple_of(4);
                if name == owner && header.u32(8) == kind {
                    bodies.push(body);
                }
            }
        }
        Ok(bodies)
    }

    /// The symbols that a loader sees: those of `.dynsym`, else the global ones of `.symtab`.
    pub(super) fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        const FUNCTION: u8 = 2;
        let table = self
            .section_of_kind(SECTION_DYNSYM)
            .or(self.section_of_kind(SECTION_SYMTAB));
        let Some(table) = table else {
            return Ok(Vec::new());
        };
        let names = self
            .sections
            .get(table.link as usize)
            .map_or(&[][..], |names| names.data);
        // Names may share their tails, but not so much that reading them takes quadratic time.
        let mut budget = self.size.saturating_mul(4);
        let mut symbols = Vec::new();
        let rows = Fields::table(table.data, 0, table.data.len() as u64 / 24, 24);
        for row in rows.into_iter().flatten() {
            let (is_local, section) = (row.u8(4) >> 4 == 0, usize::from(row.u16(6)));
            if is_local || section == 0 || section >= self.sections.len() {
                continue;
            }
            let name = names.get(row.u32(0) as usize..).unwrap_or_default();
            let name = CStr::from_bytes_until_nul(name)
                .map_err(|_| Error::damaged("a symbol's name lies outside the string table"))?
                .to_bytes();
            if name.len() > limits::NAME_BYTES {
                return Err(Error::over_limit(
                    "the length of a symbol's name",
                    limits::NAME_BYTES,
                ));
            }
            budget = budget
                .checked_sub(name.len())
                .ok_or_else(|| Error::damaged("the symbols' names overlap"))?;
            let (section, address, size) = (&self.sections[section], row.u64(8), row.u64(16));
            let data = slice(section.data, address.wrapping_sub(section.address), size);
            symbols.push(Symbol {
                name,
                is_function: row.u8(4) & 15 == FUNCTION,
                address,
                size,
                data,
            });
        }
        Ok(symbols)
    }
}
