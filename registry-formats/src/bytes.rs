//! Bounds-checked reads of little-endian fields.

/// The `size` bytes at `offset`, if they are all there.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let end = offset.checked_add(size)?;
    if end > bytes.len() as u64 {
        None
    } else {
        Some(&bytes[offset as usize..end as usize])
    }
}

/// A header of fixed size that is known to be whole, so that reading its fields cannot fail.
/// The offsets given to its methods are constants of a format, never values from a file.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub(crate) fn at(bytes: &'a [u8], offset: u64, size: u64) -> Option<Self> {
        slice(bytes, offset, size).map(Self)
    }

    /// The rows of a table of `count` headers.
    pub(crate) fn table(
        bytes: &'a [u8],
        offset: u64,
        count: u64,
        size: usize,
    ) -> Option<impl Iterator<Item = Self> + Clone> {
        Some(
            slice(bytes, offset, count.checked_mul(size as u64)?)?
                .chunks_exact(size)
                .map(Self),
        )
    }

    #[cfg(feature = "code-object")]
    pub(crate) fn u8(self, at: usize) -> u8 {
        self.0[at]
    }

    // Plain indexing: unoptimised, `try_into` and `from_le_bytes` cost several calls each.
    pub(crate) fn u16(self, at: usize) -> u16 {
        self.0[at] as u16 | (self.0[at + 1] as u16) << 8
    }

    pub(crate) fn u32(self, at: usize) -> u32 {
        self.u16(at) as u32 | (self.u16(at + 2) as u32) << 16
    }

    pub(crate) fn u64(self, at: usize) -> u64 {
        self.u32(at) as u64 | (self.u32(at + 4) as u64) << 32
    }
}
