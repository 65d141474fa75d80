//! A C type, and the text that `kernels.lock` keeps of it.

use std::fmt;
use std::str::FromStr;

use super::{NumberFormat, Scalar};

/// The deepest nesting of pointers and arrays that is read or stored.
pub const MAX_DEPTH: usize = 32;
/// Template instances can have names of any length.
const MAX_NAME: usize = 200;

/// A C type, as far as one source describes it. It is written much as in Rust.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CType {
    /// `?`: the source says nothing certain.
    Unknown,
    /// `void`.
    Void,
    /// A number or `bool` that Rust has too.
    Scalar(Scalar),
    /// `f16`.
    Half,
    /// `bf16`.
    BrainFloat,
    /// `e4m3(2)` and the like: so many bytes of floats with at most 8 bits each.
    Minifloats(NumberFormat, u32),
    /// `char`, whose sign the platform chooses.
    Char,
    /// `int32` and the like: an integer of so many bytes, whose sign is not known.
    Integer(u32),
    /// `long` or `unsigned long`: 4 bytes where the host is Windows, and 8 elsewhere.
    Long {
        /// Whether it is signed.
        signed: bool,
    },
    /// `*const T` or `*mut T`.
    Pointer {
        /// Whether the kernel may write through it.
        mutable: bool,
        /// What it points to.
        pointee: Box<CType>,
    },
    /// `[T; N]`: an array or a vector type.
    Array(Box<CType>, u32),
    /// A struct, enum or union, which the evidence may go on to define.
    Named(String),
    /// `union(8)` and the like: so many bytes that cannot be looked into.
    Opaque(Opaque, u32),
}

/// Why bytes cannot be looked into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Opaque {
    /// They are a union.
    Union,
    /// They hold bit-fields.
    Bits,
    /// They have a type with no counterpart in Rust.
    Other,
}

impl Opaque {
    const ALL: [Self; 3] = [Self::Union, Self::Bits, Self::Other];

    fn word(self) -> &'static str {
        match self {
            Self::Union => "union",
            Self::Bits => "bits",
            Self::Other => "opaque",
        }
    }
}

impl CType {
    /// A pointer to `pointee`.
    pub fn pointer(mutable: bool, pointee: Self) -> Self {
        Self::Pointer {
            mutable,
            pointee: Box::new(pointee),
        }
    }

    /// What is left of it without its pointers and arrays.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Pointer { pointee: inner, .. } | Self::Array(inner, _) => inner.innermost(),
            _ => self,
        }
    }

    /// The integer of `size` bytes.
    pub fn integer(signed: bool, size: u32) -> Self {
        match Scalar::from_name(&format!(
            "{}{}",
            if signed { 'i' } else { 'u' },
            8 * size as u64
        )) {
            Some(scalar) => Self::Scalar(scalar),
            None => Self::Opaque(Opaque::Other, size),
        }
    }

    /// The type that a binary calls `name`, in a spelling that is safe to print and reads back.
    pub fn named(name: &str) -> Self {
        let plain = |c: char| c.is_alphanumeric() || " _:<>,*&()[]-".contains(c);
        let name: String = name
            .chars()
            .take(MAX_NAME)
            .map(|c| if plain(c) { c } else { '_' })
            .collect();
        let name = name.replace(": ", ":");
        match name.parse() {
            Ok(Self::Named(_)) => Self::Named(name),
            _ => Self::Named(format!("'{name}'")),
        }
    }

    fn parse(text: &str, depth: usize) -> Result<Self, String> {
        if depth > MAX_DEPTH {
            return Err(format!("a type is nested more than {MAX_DEPTH} deep"));
        }
        let malformed = || format!("`{text}` is not a type");
        for (prefix, mutable) in [("*const ", false), ("*mut ", true)] {
            if let Some(pointee) = text.strip_prefix(prefix) {
                return Ok(Self::pointer(mutable, Self::parse(pointee, depth + 1)?));
            }
        }
        if let Some(inside) = text.strip_prefix('[') {
            let halves = inside
                .strip_suffix(']')
                .and_then(|inside| inside.rsplit_once("; "));
            let (element, length) = halves.ok_or_else(malformed)?;
            let length = length.parse().map_err(|_| malformed())?;
            return Ok(Self::Array(
                Box::new(Self::parse(element, depth + 1)?),
                length,
            ));
        }
        for why in Opaque::ALL {
            if let Some(size) = text
                .strip_prefix(why.word())
                .and_then(|s| s.strip_prefix('('))
            {
                let size = size.strip_suffix(')').and_then(|size| size.parse().ok());
                return Ok(Self::Opaque(why, size.ok_or_else(malformed)?));
            }
        }
        if let Some((word, size)) = text.strip_suffix(')').and_then(|it| it.split_once('('))
            && let Some(format) = NumberFormat::from_name(word)
        {
            let size = size.parse().map_err(|_| malformed())?;
            return Ok(Self::Minifloats(format, size));
        }
        Ok(match text {
            "" => return Err(malformed()),
            "?" => Self::Unknown,
            "void" => Self::Void,
            "f16" => Self::Half,
            "bf16" => Self::BrainFloat,
            "char" => Self::Char,
            "int8" => Self::Integer(1),
            "int16" => Self::Integer(2),
            "int32" => Self::Integer(4),
            "int64" => Self::Integer(8),
            "long" => Self::Long { signed: true },
            "unsigned long" => Self::Long { signed: false },
            _ => Scalar::from_name(text).map_or_else(|| Self::Named(text.into()), Self::Scalar),
        })
    }
}

impl FromStr for CType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, 0)
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.write_str("?"),
            Self::Void => f.write_str("void"),
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Half => f.write_str("f16"),
            Self::BrainFloat => f.write_str("bf16"),
            Self::Minifloats(format, size) => write!(f, "{}({size})", format.name()),
            Self::Char => f.write_str("char"),
            Self::Integer(size) => write!(f, "int{}", 8 * u64::from(*size)),
            Self::Long { signed: true } => f.write_str("long"),
            Self::Long { signed: false } => f.write_str("unsigned long"),
            Self::Pointer {
                mutable: false,
                pointee,
            } => write!(f, "*const {pointee}"),
            Self::Pointer {
                mutable: true,
                pointee,
            } => write!(f, "*mut {pointee}"),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Named(name) => f.write_str(name),
            Self::Opaque(why, size) => write!(f, "{}({size})", why.word()),
        }
    }
}
