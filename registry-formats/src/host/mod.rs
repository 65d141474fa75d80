//! The executables and libraries that carry device code. We find that code by its magic, so what
//! matters most of a host is whether it is whole.

#[cfg(feature = "bundle")]
mod sections;

use object::LittleEndian as LE;
use object::elf::{ProgramHeader64, SectionHeader64};
use object::pe::{self, ImageDosHeader, ImageFileHeader, ImageSectionHeader};

#[cfg(feature = "bundle")]
pub(crate) use sections::{Section, sections};

use crate::bytes::{slice, structure, table};
use crate::{Error, Result, elf_header};

/// Refuses an ELF64 or PE file that ends early, as a scan would miss the lost part in silence.
pub(crate) fn check_whole(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(elf_header::MAGIC) && find_elf_parts(bytes).is_none() {
        return Err(Error::cut_short("an ELF file"));
    }
    if let Some(offset) = pe_header(bytes)
        && find_pe_parts(bytes, offset).is_none()
    {
        return Err(Error::cut_short("a PE file"));
    }
    Ok(())
}

/// The offset of the file header, if this is a Windows executable or DLL.
pub(crate) fn pe_header(bytes: &[u8]) -> Option<u64> {
    let dos_header: &ImageDosHeader = structure(bytes, 0)?;
    if dos_header.e_magic.get(LE) != pe::IMAGE_DOS_SIGNATURE {
        return None;
    }
    let offset = u64::from(dos_header.e_lfanew.get(LE));
    let signature: &object::U32<LE> = structure(bytes, offset)?;
    (signature.get(LE) == pe::IMAGE_NT_SIGNATURE).then_some(offset + size_of_val(signature) as u64)
}

/// Returns `None` if a part of the file is missing. Linkers write the section headers last, so the
/// segments are looked for only in a file that has none.
fn find_elf_parts(bytes: &[u8]) -> Option<()> {
    let header = elf_header::read(bytes)?;
    let sections_offset = header.e_shoff.get(LE);
    if sections_offset != 0 {
        table::<SectionHeader64<LE>>(bytes, sections_offset, header.e_shnum.get(LE).into())?;
        return Some(());
    }
    let count = header.e_phnum.get(LE).into();
    for segment in table::<ProgramHeader64<LE>>(bytes, header.e_phoff.get(LE), count)? {
        slice(bytes, segment.p_offset.get(LE), segment.p_filesz.get(LE))?;
    }
    Some(())
}

/// Returns `None` if the header at `offset`, the table of sections or a section is missing.
fn find_pe_parts(bytes: &[u8], offset: u64) -> Option<()> {
    for section in pe_section_table(bytes, offset)? {
        pe_section_data(bytes, section)?;
    }
    Some(())
}

/// The table of sections that follows the file header at `offset`, if it is all there.
fn pe_section_table(bytes: &[u8], offset: u64) -> Option<&[ImageSectionHeader]> {
    let header: &ImageFileHeader = structure(bytes, offset)?;
    let optional_size = u64::from(header.size_of_optional_header.get(LE));
    let table_offset = offset + size_of_val(header) as u64 + optional_size;
    table(
        bytes,
        table_offset,
        header.number_of_sections.get(LE).into(),
    )
}

fn pe_section_data<'a>(bytes: &'a [u8], section: &ImageSectionHeader) -> Option<&'a [u8]> {
    let start = section.pointer_to_raw_data.get(LE);
    let size = section.size_of_raw_data.get(LE);
    slice(bytes, start.into(), size.into())
}
