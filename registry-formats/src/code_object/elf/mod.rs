//! The sections, notes and symbols of a code object.
//!
//! The structures are `object`'s. We follow their offsets ourselves, because an object inside a
//! library must be measured, an error must name the part at fault, and the work must stay linear.

#[cfg(feature = "compare")]
mod loaded;
mod relocations;

use std::ffi::CStr;

use object::LittleEndian as LE;
use object::elf::{self, NoteHeader32, ProgramHeader64, SectionHeader64, SectionType, Sym64};
use object::pod::Pod;

use crate::bytes::{self, slice, structure};
use crate::elf_header::Header;
use crate::{Error, Result, limits};

#[cfg(feature = "compare")]
pub(super) use loaded::Loaded;
pub(super) use relocations::RelocationTarget;

/// The alignment of a note's name and body.
const NOTE_ALIGN: u64 = 4;

/// An ELF file whose tables, sections and segments all lie within its bytes.
#[derive(Clone)]
pub(crate) struct Elf<'a> {
    pub(super) sections: Vec<Section<'a>>,
    pub(super) segments: Vec<Segment<'a>>,
    section_names: &'a [u8],
    /// The sections that hold instructions, sorted by address.
    code_sections: Vec<Section<'a>>,
    /// The note sections, or the note segments if there are no section headers.
    note_areas: Vec<&'a [u8]>,
    /// Where the last thing that the headers describe ends.
    pub(crate) size: usize,
}

#[derive(Clone)]
pub(super) struct Section<'a> {
    header: &'a SectionHeader64<LE>,
    pub(super) data: &'a [u8],
    /// What a compressed section holds, once it has been asked for.
    #[cfg(feature = "types")]
    pub(super) decoded: std::sync::OnceLock<Vec<u8>>,
}

#[derive(Clone)]
pub(super) struct Segment<'a> {
    pub(super) header: &'a ProgramHeader64<LE>,
    pub(super) data: &'a [u8],
}

impl Section<'_> {
    #[cfg(feature = "types")]
    pub(super) fn is_compressed(&self) -> bool {
        self.header.sh_flags.get(LE).contains(elf::SHF_COMPRESSED)
    }

    fn address(&self) -> u64 {
        self.header.sh_addr.get(LE)
    }
}

/// A symbol that this file defines and exports.
pub(super) struct Symbol<'a> {
    pub(super) name: &'a [u8],
    pub(super) is_function: bool,
    pub(super) address: u64,
    pub(super) size: u64,
    /// The symbol's bytes, if the file stores them.
    pub(super) data: Option<&'a [u8]>,
}

/// Takes parts from the bytes of a file, and remembers where the last of them ends.
struct Parts<'a> {
    bytes: &'a [u8],
    end: usize,
}

impl<'a> Parts<'a> {
    fn take(&mut self, offset: u64, size: u64, what: &str) -> Result<&'a [u8]> {
        // An empty part may have any offset.
        if size == 0 {
            return Ok(&[]);
        }
        let part = slice(self.bytes, offset, size).ok_or_else(|| Error::cut_short(what))?;
        self.end = self.end.max((offset + size) as usize);
        Ok(part)
    }

    fn table<T: Pod>(
        &mut self,
        offset: u64,
        count: u16,
        row_size: u16,
        what: &str,
    ) -> Result<&'a [T]> {
        if offset == 0 || count == 0 {
            return Ok(&[]);
        }
        if usize::from(row_size) != size_of::<T>() {
            return Err(Error::damaged(format_args!(
                "{what} have a size of {row_size}"
            )));
        }
        let rows = self.take(offset, u64::from(count) * u64::from(row_size), what)?;
        Ok(whole_rows(rows))
    }

    fn section(&mut self, header: &'a SectionHeader64<LE>) -> Result<Section<'a>> {
        let size = match header.sh_type.get(LE) {
            elf::SHT_NULL | elf::SHT_NOBITS => 0,
            _ => header.sh_size.get(LE),
        };
        let data = self.take(header.sh_offset.get(LE), size, "an ELF section")?;
        Ok(Section {
            header,
            data,
            #[cfg(feature = "types")]
            decoded: std::sync::OnceLock::new(),
        })
    }
}

impl<'a> Elf<'a> {
    pub(crate) fn parse(bytes: &'a [u8], header: &Header) -> Result<Self> {
        let mut parts = Parts {
            bytes,
            end: size_of::<Header>(),
        };
        let program_headers: &[ProgramHeader64<LE>] = parts.table(
            header.e_phoff.get(LE),
            header.e_phnum.get(LE),
            header.e_phentsize.get(LE),
            "the ELF program headers",
        )?;
        let section_headers: &[SectionHeader64<LE>] = parts.table(
            header.e_shoff.get(LE),
            header.e_shnum.get(LE),
            header.e_shentsize.get(LE),
            "the ELF section headers",
        )?;

        let mut sections = Vec::with_capacity(section_headers.len());
        let mut code_sections = Vec::new();
        let mut note_areas = Vec::new();
        for section_header in section_headers {
            let section = parts.section(section_header)?;
            if section_header.sh_type.get(LE) == elf::SHT_NOTE {
                note_areas.push(section.data);
            }
            let is_code = section_header.sh_flags.get(LE).contains(elf::SHF_EXECINSTR);
            if is_code && !section.data.is_empty() {
                code_sections.push(section.clone());
            }
            sections.push(section);
        }
        code_sections.sort_by_key(Section::address);
        let mut segments = Vec::with_capacity(program_headers.len());
        for segment in program_headers {
            let size = segment.p_filesz.get(LE);
            let data = parts.take(segment.p_offset.get(LE), size, "an ELF segment")?;
            if sections.is_empty() && segment.p_type.get(LE) == elf::PT_NOTE {
                note_areas.push(data);
            }
            segments.push(Segment {
                header: segment,
                data,
            });
        }
        // Many headers that name the same notes would take quadratic time to read.
        let note_bytes: u64 = note_areas.iter().map(|area| area.len() as u64).sum();
        if note_bytes > parts.end as u64 {
            return Err(Error::damaged("the ELF notes overlap"));
        }
        Ok(Self {
            section_names: data_of(&sections, header.e_shstrndx.get(LE).0.into()),
            sections,
            segments,
            code_sections,
            note_areas,
            size: parts.end,
        })
    }

    pub(super) fn section_named(&self, name: &str) -> Option<&Section<'a>> {
        for section in &self.sections {
            let start = section.header.sh_name.get(LE) as usize;
            let text = self.section_names.get(start..).unwrap_or_default();
            if let Some([0, ..]) = text.strip_prefix(name.as_bytes()) {
                return Some(section);
            }
        }
        None
    }

    pub(super) fn section_of_type(&self, wanted: SectionType) -> Option<&Section<'a>> {
        self.sections
            .iter()
            .find(|section| section.header.sh_type.get(LE) == wanted)
    }

    /// The bytes from `address` to the end of its section, if that holds instructions.
    pub(super) fn code_from(&self, address: u64) -> Option<&'a [u8]> {
        let before = self
            .code_sections
            .partition_point(|section| section.address() <= address);
        let section = self.code_sections[..before].last()?;
        let start = usize::try_from(address - section.address()).ok()?;
        section.data.get(start..).filter(|code| !code.is_empty())
    }

    /// The body of every note with this owner (its NUL included) and type.
    pub(super) fn notes(&self, owner: &[u8], note_type: elf::NoteType) -> Result<Vec<&'a [u8]>> {
        let cut_short = || Error::cut_short("an ELF note");
        let mut bodies = Vec::new();
        for area in &self.note_areas {
            let mut at = 0;
            // AMD's notes have 32-bit headers. Fewer bytes than a header are padding.
            while let Some(header) = structure::<NoteHeader32<LE>>(area, at) {
                let name_size = u64::from(header.n_namesz.get(LE));
                let body_size = u64::from(header.n_descsz.get(LE));
                at += size_of_val(header) as u64;
                let name = slice(area, at, name_size).ok_or_else(cut_short)?;
                at = (at + name_size).next_multiple_of(NOTE_ALIGN);
                let body = slice(area, at, body_size).ok_or_else(cut_short)?;
                at = (at + body_size).next_multiple_of(NOTE_ALIGN);
                if name == owner && header.n_type.get(LE) == note_type {
                    bodies.push(body);
                }
            }
        }
        Ok(bodies)
    }

    /// The symbols that a loader sees: those of `.dynsym`, else the global ones of `.symtab`.
    pub(super) fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let dynamic = self.section_of_type(elf::SHT_DYNSYM);
        let Some(table) = dynamic.or_else(|| self.section_of_type(elf::SHT_SYMTAB)) else {
            return Ok(Vec::new());
        };
        let names = data_of(&self.sections, table.header.sh_link.get(LE) as usize);
        // Names may share their tails, but not so much that reading them takes quadratic time.
        let mut budget = self.size.saturating_mul(4);
        let mut symbols = Vec::new();
        for symbol in whole_rows::<Sym64<LE>>(table.data) {
            let index = symbol.st_shndx.get(LE);
            if symbol.st_bind() == elf::STB_LOCAL || index == elf::SHN_UNDEF {
                continue;
            }
            let Some(section) = self.sections.get(usize::from(index.0)) else {
                continue;
            };
            let name = symbol_name(symbol, names)?;
            if name.len() > budget {
                return Err(Error::damaged("the symbols' names overlap"));
            }
            budget -= name.len();
            let address = symbol.st_value.get(LE);
            let size = symbol.st_size.get(LE);
            symbols.push(Symbol {
                name,
                is_function: symbol.st_type() == elf::STT_FUNC,
                address,
                size,
                data: slice(section.data, address.wrapping_sub(section.address()), size),
            });
        }
        Ok(symbols)
    }
}

/// The rows of a table, without any bytes that follow the last whole one.
fn whole_rows<T: Pod>(data: &[u8]) -> &[T] {
    bytes::table(data, 0, data.len() / size_of::<T>()).unwrap_or_default()
}

/// The bytes of the section with this index. A section that does not exist is empty.
fn data_of<'a>(sections: &[Section<'a>], index: usize) -> &'a [u8] {
    sections.get(index).map_or(&[], |section| section.data)
}

fn symbol_name<'a>(symbol: &Sym64<LE>, names: &'a [u8]) -> Result<&'a [u8]> {
    let start = symbol.st_name.get(LE) as usize;
    let Ok(name) = CStr::from_bytes_until_nul(names.get(start..).unwrap_or_default()) else {
        return Err(Error::damaged(
            "a symbol's name lies outside the string table",
        ));
    };
    let name = name.to_bytes();
    if name.len() > limits::NAME_BYTES {
        return Err(Error::over_limit(
            "the length of a symbol's name",
            limits::NAME_BYTES,
        ));
    }
    Ok(name)
}
