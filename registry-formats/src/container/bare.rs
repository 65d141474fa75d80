//! A code object with nothing around it.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf;

use super::{Container, Extent, Format, Kind, Unpacked};
use crate::code_object::elf::Elf;
use crate::{Result, elf_header};

pub(super) const FORMAT: Format = Format {
    kind: Kind::OBJECT,
    // This is the start of an ELF header for HSA.
    magic: b"\x7fELF\x02\x01\x01\x40",
    without_code: None,
    measure,
    unpack,
};

/// Any AMD code counts at the start of a file, so that code for another ABI gets its own error.
fn measure(bytes: &[u8], offset: usize) -> Result<Option<Extent>> {
    let Some(header) = elf_header::read(bytes) else {
        return Ok(None);
    };
    let is_linked = header.e_type.get(LE) == elf::ET_DYN;
    if header.e_machine.get(LE) != elf::EM_AMDGPU || (offset != 0 && !is_linked) {
        return Ok(None);
    }
    Ok(Some(Extent::uncompressed(Elf::parse(bytes, header)?.size)))
}

fn unpack<'a>(container: &Container<'a>, _spare: Vec<u8>) -> Result<Unpacked<'a>> {
    let whole = 0..container.bytes.len();
    Ok(Unpacked {
        bytes: Cow::Borrowed(container.bytes),
        objects: vec![whole],
        others: Vec::new(),
    })
}
