//! The sections of a host file, which show where its device code is when no magic number does.

use object::LittleEndian as LE;
use object::elf::{SHT_NOBITS, SectionHeader64};

use super::{pe_header, pe_section_data, pe_section_table};
use crate::bytes::{slice, structure, table};
use crate::elf_header;

/// A section of an ELF or PE file.
pub(crate) struct Section<'a> {
    /// The name, which ends at the first NUL if there is one. Other bytes may follow that.
    name: &'a [u8],
    /// Where it lies in memory, or 0 if it is not loaded.
    pub(crate) address: u64,
    /// Where `data` lies in the file.
    pub(crate) offset: usize,
    /// What the file stores of it. This is empty too if it lies outside the file.
    pub(crate) data: &'a [u8],
}

impl Section<'_> {
    pub(crate) fn is_one_of(&self, names: &[&[u8]]) -> bool {
        for name in names {
            if matches!(self.name.strip_prefix(*name), Some([] | [0, ..])) {
                return true;
            }
        }
        false
    }

    pub(crate) fn name_starts_with(&self, start: &[u8]) -> bool {
        self.name.starts_with(start)
    }
}

/// The sections of an ELF64 or PE file. There are none for another file, or if the table is damaged.
pub(crate) fn sections(bytes: &[u8]) -> Vec<Section<'_>> {
    elf_sections(bytes)
        .or_else(|| pe_sections(bytes))
        .unwrap_or_default()
}

fn elf_sections(bytes: &[u8]) -> Option<Vec<Section<'_>>> {
    let header = elf_header::read(bytes)?;
    let table_offset = header.e_shoff.get(LE);
    if table_offset == 0 {
        return None;
    }
    // Numbers too large for the file's header are kept in the first section's.
    let first: &SectionHeader64<LE> = structure(bytes, table_offset)?;
    let count = match header.e_shnum.get(LE) {
        0 => usize::try_from(first.sh_size.get(LE)).ok()?,
        count => count.into(),
    };
    let names_index = match header.e_shstrndx.get(LE).0 {
        u16::MAX => first.sh_link.get(LE) as usize,
        index => index.into(),
    };
    let rows = table::<SectionHeader64<LE>>(bytes, table_offset, count)?;
    let names = elf_section_data(bytes, rows.get(names_index)?)?;
    let mut sections = Vec::new();
    for row in rows {
        sections.push(Section {
            name: names
                .get(row.sh_name.get(LE) as usize..)
                .unwrap_or_default(),
            address: row.sh_addr.get(LE),
            offset: row.sh_offset.get(LE) as usize,
            data: elf_section_data(bytes, row).unwrap_or_default(),
        });
    }
    Some(sections)
}

fn elf_section_data<'a>(bytes: &'a [u8], row: &SectionHeader64<LE>) -> Option<&'a [u8]> {
    if row.sh_type.get(LE) == SHT_NOBITS {
        return None;
    }
    slice(bytes, row.sh_offset.get(LE), row.sh_size.get(LE))
}

fn pe_sections(bytes: &[u8]) -> Option<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    for row in pe_section_table(bytes, pe_header(bytes)?)? {
        sections.push(Section {
            name: &row.name,
            address: row.virtual_address.get(LE).into(),
            offset: row.pointer_to_raw_data.get(LE) as usize,
            data: pe_section_data(bytes, row).unwrap_or_default(),
        });
    }
    Some(sections)
}
