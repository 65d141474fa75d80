//! What a compiler took for granted of a kernel's arguments. The code is wrong for other values.

/// The most bytes that code may reach through a pointer that is [`Property::Under2Gib`].
pub const SHORT_RANGE: u64 = i32::MAX as u64;

/// One thing that the code assumes of one argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
pub struct Assumption {
    /// The argument's index in the layout.
    pub arg: usize,
    /// What it is taken to be.
    pub is: Property,
}

/// A property of an argument. Integers count as signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "audit", serde(rename_all = "kebab-case"))]
pub enum Property {
    /// An integer that this divides.
    MultipleOf(u32),
    /// An integer that is not below this.
    AtLeast(i64),
    /// An integer that is not above this.
    AtMost(i64),
    /// A pointer whose address is a multiple of so many bytes.
    AlignedTo(u32),
    /// A pointer to at most [`SHORT_RANGE`] bytes, as the code adds offsets of 32 bits to it.
    #[cfg_attr(feature = "audit", serde(rename = "under-2-gib"))]
    Under2Gib,
}

impl Property {
    /// Whether an argument has it. `length` is the bytes behind a pointer, where those are known.
    pub fn holds_for(self, value: i64, length: Option<u64>) -> bool {
        let divides = |divisor: u32| value.checked_rem(divisor.into()) == Some(0);
        match self {
            Self::MultipleOf(divisor) => divides(divisor),
            Self::AtLeast(least) => value >= least,
            Self::AtMost(most) => value <= most,
            // An empty slice may have any address.
            Self::AlignedTo(bytes) => divides(bytes) || length == Some(0),
            Self::Under2Gib => length.is_none_or(|length| length <= SHORT_RANGE),
        }
    }

    /// The condition that the argument `name` has it, in the words of `requires` where that has any.
    pub fn condition_on(self, name: &str) -> String {
        match self {
            Self::MultipleOf(divisor) => format!("{name} % {divisor} == 0"),
            Self::AtLeast(least) => format!("{name} >= {least}"),
            Self::AtMost(most) => format!("{name} <= {most}"),
            Self::AlignedTo(bytes) => format!("aligned({name}, {bytes})"),
            Self::Under2Gib => format!("size_of_val({name}) < 2 GiB"),
        }
    }
}

/// The signed integer or the address in the packed `bytes` of one argument.
pub fn value_of(bytes: &[u8]) -> i64 {
    let is_negative = bytes.last().is_some_and(|top| top & 0x80 != 0);
    let mut word = [if is_negative { 0xff } else { 0 }; 8];
    for (to, from) in word.iter_mut().zip(bytes) {
        *to = *from;
    }
    i64::from_le_bytes(word)
}
