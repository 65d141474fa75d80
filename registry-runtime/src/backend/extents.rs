//! How far a kernel may go through each of its pointers. Only the CPU device can hold it to that.

use crate::table::Arg;

/// What a kernel may touch through one argument.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// No memory at all.
    Nothing,
    /// Whichever allocations the argument points into.
    Allocation,
    /// So many bytes, to read.
    Read(u64),
    /// So many bytes, to read and to write.
    Write(u64),
}

impl Extent {
    /// The bytes of a slice.
    pub fn length(self) -> Option<u64> {
        match self {
            Self::Read(bytes) | Self::Write(bytes) => Some(bytes),
            Self::Nothing | Self::Allocation => None,
        }
    }
}

/// The extents of a launch's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Extents<'a> {
    /// The extent of each slice, [packed](Self::pack) at the offset that its pointer has among the
    /// arguments, so that the one constant of `Args` sizes both. All other bytes are zero.
    pub slices: &'a [u8],
    /// The extent of each argument that is no slice.
    pub others: Extent,
}

impl<'a> Extents<'a> {
    /// The extents of an unsafe launch, in which any argument may hold an address.
    #[inline(always)]
    pub const fn with_raw_pointers(slices: &'a [u8]) -> Self {
        Self {
            slices,
            others: Extent::Allocation,
        }
    }

    /// A slice's extent in the room of a pointer: its kind in the low two bits, and its length
    /// above them.
    #[inline(always)]
    pub fn pack(slice: Extent) -> [u8; 8] {
        let word = match slice {
            Extent::Read(length) => length << 2 | 1,
            Extent::Write(length) => length << 2 | 2,
            Extent::Nothing | Extent::Allocation => 0,
        };
        word.to_le_bytes()
    }

    /// Only a safe launch knows that no other argument holds an address.
    #[cfg(feature = "cpu")]
    pub fn is_of_a_safe_launch(self) -> bool {
        matches!(self.others, Extent::Nothing)
    }

    pub fn of(self, arg: &Arg) -> Extent {
        let bytes = self.slices.get(arg.offset()..arg.offset() + arg.size());
        let word = match bytes.map(<[u8; 8]>::try_from) {
            Some(Ok(bytes)) => u64::from_le_bytes(bytes),
            _ => 0,
        };
        match word & 3 {
            1 => Extent::Read(word >> 2),
            2 => Extent::Write(word >> 2),
            _ => self.others,
        }
    }
}
