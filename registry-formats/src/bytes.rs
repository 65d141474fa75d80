//! Bounds-checked reads from untrusted bytes.

use object::pod::{self, Pod};

/// The `size` bytes at `offset`, if they are all there.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let end = offset.checked_add(size)?;
    if end > bytes.len() as u64 {
        None
    } else {
        Some(&bytes[offset as usize..end as usize])
    }
}

/// The structure at `offset`, of a type that `object` defines, if it is all there.
pub(crate) fn structure<T: Pod>(bytes: &[u8], offset: u64) -> Option<&T> {
    table(bytes, offset, 1)?.first()
}

/// The `count` structures at `offset`, if they are all there.
pub(crate) fn table<T: Pod>(bytes: &[u8], offset: u64, count: usize) -> Option<&[T]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    let (rows, _) = pod::slice_from_bytes(rest, count).ok()?;
    Some(rows)
}

/// Reads the little-endian fields of a header in order, for the formats that `object` does not
/// define. Each method returns `None` if the bytes end first.
pub(crate) struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub(crate) fn at(bytes: &'a [u8], offset: u64) -> Option<Self> {
        bytes.get(usize::try_from(offset).ok()?..).map(Self)
    }

    pub(crate) fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*field)
    }

    pub(crate) fn u16(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.bytes()?))
    }

    pub(crate) fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes()?))
    }

    pub(crate) fn u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.bytes()?))
    }
}
