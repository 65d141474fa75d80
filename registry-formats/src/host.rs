//! The executables and libraries that carry device code. We find that code by its magic, so all
//! that matters of a host is whether it is whole.

use crate::bytes::{Fields, slice};
use crate::{Error, Result};

/// Refuses an ELF64 or PE file that ends early, as a scan would miss the lost part in silence.
pub(crate) fn check_whole(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"\x7fELF\x02\x01") && elf_is_whole(bytes).is_none() {
        return Err(Error::cut_short("an ELF file"));
    }
    match pe_header(bytes) {
        Some(header) if pe_is_whole(bytes, header).is_none() => Err(Error::cut_short("a PE file")),
        _ => Ok(()),
    }
}

/// The offset of the PE signature, if this is a Windows executable or DLL.
pub(crate) fn pe_header(bytes: &[u8]) -> Option<u64> {
    let offset = Fields::at(bytes, 0, 64)
        .filter(|_| bytes.starts_with(b"MZ"))?
        .u32(60)
        .into();
    (slice(bytes, offset, 4)? == b"PE\0\0").then_some(offset)
}

/// Linkers write the section headers last; without any, the segments tell.
fn elf_is_whole(bytes: &[u8]) -> Option<()> {
    let header = Fields::at(bytes, 0, 64)?;
    if header.u64(40) != 0 {
        return slice(bytes, header.u64(40), 64 * u64::from(header.u16(60))).map(drop);
    }
    Fields::table(bytes, header.u64(32), header.u16(56).into(), 56)?
        .try_for_each(|segment| slice(bytes, segment.u64(8), segment.u64(32)).map(drop))
}

fn pe_is_whole(bytes: &[u8], offset: u64) -> Option<()> {
    let header = Fields::at(bytes, offset, 24)?;
    Fields::table(
        bytes,
        offset + 24 + u64::from(header.u16(20)),
        header.u16(6).into(),
        40,
    )?
    .try_for_each(|row| slice(bytes, row.u32(20).into(), row.u32(16).into()).map(drop))
}
