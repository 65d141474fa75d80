//! How far a kernel may go through each of its pointers. Only the CPU device can hold it to that.

#![cfg_attr(not(feature = "cpu"), expect(dead_code))]

use crate::table::Arg;

/// What a kernel may touch through one argument.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// Whichever allocation the argument points into.
    Allocation,
    /// So many bytes, to read.
    Read(u64),
    /// So many bytes, to read and to write.
    Write(u64),
}

impl Extent {
    /// An extent in the room of a pointer: its kind in the low two bits, and its length above them.
    /// Zero is [`Self::Allocation`].
    #[inline(always)]
    pub fn to_bytes(self) -> [u8; 8] {
        let word = match self {
            Self::Allocation => 0,
            Self::Read(length) => length << 2 | 1,
            Self::Write(length) => length << 2 | 2,
        };
        word.to_le_bytes()
    }

    fn from_bytes(bytes: [u8; 8]) -> Self {
        let word = u64::from_le_bytes(bytes);
        match word & 3 {
            1 => Self::Read(word >> 2),
            2 => Self::Write(word >> 2),
            _ => Self::Allocation,
        }
    }
}

/// The extents of a launch. Each lies at the offset that its pointer has in the packed arguments,
/// so that the one constant of `Args` sizes both.
#[derive(Clone, Copy)]
pub(crate) struct Extents<'a>(pub &'a [u8]);

impl Extents<'_> {
    /// Holds each argument only to its allocation.
    pub const NONE: Self = Self(&[]);

    pub fn of(self, arg: &Arg) -> Extent {
        let bytes = self.0.get(arg.offset()..arg.offset() + arg.size());
        match bytes.map(<[u8; 8]>::try_from) {
            Some(Ok(bytes)) => Extent::from_bytes(bytes),
            _ => Extent::Allocation,
        }
    }
}
