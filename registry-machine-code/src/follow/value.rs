//! What is known of the 32 bits in a register, on every path that leads to an instruction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Nothing has been written yet, so a correct program does not depend on it.
    Undefined,
    Constant(u32),
    /// The low half of the address of this offset in the argument segment.
    Segment(u16),
    /// Its low `size` bytes are a copy of those at `offset` in the argument segment.
    Copy {
        offset: u16,
        size: u8,
    },
    Sum(Sum),
}

/// A result of additions, which is how a pointer becomes an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sum {
    /// The offsets of argument words that are surely terms, in order, and then [`NO_TERM`].
    terms: [u16; 3],
    pub rest: Rest,
}

/// The other terms of a sum, from the most harmless to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    /// They are results of arithmetic, so none is part of a pointer.
    Numbers,
    /// One of them may be part of a pointer.
    Unknown,
    /// One of them may cancel a listed term, as in `p + (q - p)`.
    Cancelling,
}

const NO_TERM: u16 = u16::MAX;

impl Sum {
    const fn of(rest: Rest) -> Self {
        Self {
            terms: [NO_TERM; 3],
            rest,
        }
    }

    pub fn terms(self) -> impl Iterator<Item = u16> {
        self.terms.into_iter().take_while(|&term| term != NO_TERM)
    }

    pub fn has(self, term: u16) -> bool {
        self.terms().any(|own| own == term)
    }

    fn insert(&mut self, term: u16) {
        if self.has(term) {
            self.rest = Rest::Cancelling;
            return;
        }
        if self.terms[2] != NO_TERM {
            // A term is lost, and it may be the pointer.
            self.rest = Rest::Cancelling;
        }
        self.terms[2] = self.terms[2].min(term);
        self.terms.sort_unstable();
    }
}

impl Value {
    /// Something that is no part of a pointer.
    pub const NUMBER: Self = Self::Sum(Sum::of(Rest::Numbers));
    /// Anything at all.
    pub const UNKNOWN: Self = Self::Sum(Sum::of(Rest::Unknown));

    /// A copy of argument bytes, if they lie within the offsets that are followed.
    pub fn copy_of(offset: i64, size: u8) -> Self {
        match u16::try_from(offset) {
            Ok(offset) if offset < NO_TERM - 8 => Self::Copy { offset, size },
            _ => Self::UNKNOWN,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Constant(_) | Self::NUMBER)
    }

    pub fn as_sum(self) -> Sum {
        match self {
            Self::Sum(sum) => sum,
            Self::Constant(_) => Sum::of(Rest::Numbers),
            Self::Copy { offset, .. } => Sum {
                terms: [offset, NO_TERM, NO_TERM],
                rest: Rest::Numbers,
            },
            Self::Undefined | Self::Segment(_) => Sum::of(Rest::Unknown),
        }
    }

    /// What holds of a register that has one value or the other.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Undefined, value) | (value, Self::Undefined) => value,
            // A pointer that may be null is that pointer wherever it is dereferenced.
            (Self::Constant(0), value) | (value, Self::Constant(0)) => Self::Sum(value.as_sum()),
            _ => Self::Sum(common_terms(self.as_sum(), other.as_sum())),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        if let (Self::Segment(offset), Self::Constant(step))
        | (Self::Constant(step), Self::Segment(offset)) = (self, other)
        {
            let offset = u32::from(offset).wrapping_add(step);
            return u16::try_from(offset).map_or(Self::UNKNOWN, Self::Segment);
        }
        self.combined_with(other)
    }

    /// Like [`Self::plus`], for operations that only may be additions.
    pub fn combined_with(self, other: Self) -> Self {
        let mut sum = self.as_sum();
        let other = other.as_sum();
        sum.rest = sum.rest.max(other.rest);
        for term in other.terms() {
            sum.insert(term);
        }
        Self::Sum(sum)
    }

    pub fn minus(self, other: Self) -> Self {
        let mut sum = self.as_sum();
        if !other.is_number() {
            sum.rest = Rest::Cancelling;
        }
        Self::Sum(sum)
    }

    /// Its low `size` bytes, extended to a word.
    pub fn low_bytes(self, size: u8) -> Self {
        match self {
            Self::Copy { offset, size: own } => Self::Copy {
                offset,
                size: own.min(size),
            },
            // Pointers have 48 bits, so two bytes are all of the high half.
            _ if size >= 2 => Self::Sum(self.as_sum()),
            _ => Self::NUMBER,
        }
    }

    pub fn and(self, other: Self) -> Self {
        let (value, mask) = match (self, other) {
            (value, Self::Constant(mask)) | (Self::Constant(mask), value) => (value, mask),
            _ if self.is_number() && other.is_number() => return Self::NUMBER,
            _ => return Self::UNKNOWN,
        };
        match mask {
            0xff => value.low_bytes(1),
            0xffff => value.low_bytes(2),
            // These masks align a pointer, or clear the flags of a buffer's descriptor.
            _ if mask >> 16 == 0xffff || mask & 0xffff == 0xffff => Self::Sum(value.as_sum()),
            0..0xffff => Self::NUMBER,
            _ if value.is_number() => Self::NUMBER,
            _ => Self::UNKNOWN,
        }
    }

    pub fn shifted_right(self, amount: Self) -> Self {
        match (self, amount) {
            (Self::Copy { offset, size: 4 }, Self::Constant(bits @ (16 | 24))) => {
                let bytes = bits as u8 / 8;
                Self::copy_of(i64::from(offset) + i64::from(bytes), 4 - bytes)
            }
            _ => Self::NUMBER,
        }
    }
}

fn common_terms(left: Sum, right: Sum) -> Sum {
    let mut common = Sum::of(left.rest.max(right.rest));
    if left.terms != right.terms {
        common.rest = common.rest.max(Rest::Unknown);
    }
    for term in left.terms() {
        if right.has(term) {
            common.insert(term);
        }
    }
    common
}
