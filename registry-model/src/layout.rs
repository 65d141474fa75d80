//! Where a kernel's arguments lie in the bytes of a launch.

use std::fmt::{self, Display};

/// The [`Slot::kind`] of a pointer to device memory.
pub const POINTER: &str = "global_buffer";

/// The [`Slot::kind`] of an argument that is passed by value.
pub const VALUE: &str = "by_value";

/// A range of a launch's argument bytes. It is all that PTX says of where a parameter lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
pub struct Place {
    /// Where it starts.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

impl Place {
    /// The offset of the first byte after it.
    pub fn end(self) -> u32 {
        self.offset.saturating_add(self.size)
    }

    /// Whether the two have a byte in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }

    /// Whether it has every byte of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.offset <= other.offset && other.end() <= self.end()
    }
}

/// One argument of a kernel, as a code object lays it out. A kernel's *layout* is the list of the
/// slots that its caller fills.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
pub struct Slot<Text = String> {
    /// Where it starts in the argument bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// The metadata's `.value_kind`: [`VALUE`], [`POINTER`], `hidden_block_count_x` and so on.
    pub kind: Text,
    /// The argument's name, where there is one. It may hold any character.
    pub name: Option<Text>,
}

impl<Text: AsRef<str>> Slot<Text> {
    /// Whether it is a pointer to device memory.
    pub fn is_pointer(&self) -> bool {
        self.kind.as_ref() == POINTER
    }

    /// Whether HIP fills it, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.as_ref().starts_with("hidden_")
    }

    /// Whether a caller can fill it through HIP, which has no way to pass an image or local memory.
    pub fn can_be_passed(&self) -> bool {
        matches!(self.kind.as_ref(), POINTER | VALUE)
    }

    /// Whether bytes that were packed for one slot are right for the other. Names do not matter.
    pub fn lies_like(&self, other: &Slot<impl AsRef<str>>) -> bool {
        self.place() == other.place() && self.kind.as_ref() == other.kind.as_ref()
    }

    /// The same slot with strings of its own.
    pub fn owned(&self) -> Slot {
        Slot {
            offset: self.offset,
            size: self.size,
            kind: self.kind.as_ref().to_owned(),
            name: self.name.as_ref().map(|name| name.as_ref().to_owned()),
        }
    }
}

impl Slot {
    /// The same slot with borrowed strings.
    pub fn borrowed(&self) -> Slot<&str> {
        Slot {
            offset: self.offset,
            size: self.size,
            kind: &self.kind,
            name: self.name.as_deref(),
        }
    }

    /// A parameter of PTX, which does not tell pointers from values.
    pub fn at(place: Place) -> Self {
        Self {
            offset: place.offset,
            size: place.size,
            kind: VALUE.to_owned(),
            name: None,
        }
    }
}

impl<Text> Slot<Text> {
    /// The bytes that it takes.
    pub const fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }

    /// The offset of the first byte after it.
    pub const fn end(&self) -> u32 {
        self.offset.saturating_add(self.size)
    }
}

/// Whether two kernels take their arguments in the same way.
pub fn same(one: &[Slot<impl AsRef<str>>], other: &[Slot<impl AsRef<str>>]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a.lies_like(b))
}

/// A layout on one line, such as `0:4 8:8*`.
pub fn describe(args: impl IntoIterator<Item = impl Display>) -> String {
    let args: Vec<String> = args.into_iter().map(|arg| arg.to_string()).collect();
    if args.is_empty() {
        "no arguments".to_owned()
    } else {
        args.join(" ")
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.offset, self.size)
    }
}

impl<Text: AsRef<str>> Display for Slot<Text> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_pointer() { "*" } else { "" };
        write!(f, "{}{mark}", self.place())
    }
}
