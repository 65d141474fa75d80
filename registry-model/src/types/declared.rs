//! The types that a manifest's `args` can declare.

use std::fmt;
use std::str::FromStr;

use crate::contract::Length;
use crate::leaf::{Class, Leaf};
use crate::names::is_identifier;

/// Deeper nesting than this is a typing error, and would only risk the stack.
const MAX_DEPTH: usize = 16;

/// A declared type, as in `n: u32`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ArgType {
    /// A number or `bool`.
    Scalar(Scalar),
    /// `[T; N]`.
    Array(Box<ArgType>, u32),
    /// `*const T` or `*mut T`; with a length, `&[T; LENGTH]`, `&mut [T; LENGTH]` or an `Option` of one.
    Pointer {
        /// Whether the kernel may write through it.
        mutable: bool,
        /// What it points to.
        pointee: Box<ArgType>,
        /// What makes it a slice.
        length: Option<Length>,
    },
    /// `c_void`, only behind a pointer.
    Void,
    /// A path to a Rust type in scope at the macro, such as `crate::Params` or `Pair<f32>`.
    Named(String),
}

/// A primitive type, named as in Rust.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Scalar {
    const ALL: [Self; 11] = [
        Self::Bool,
        Self::U8,
        Self::U16,
        Self::U32,
        Self::U64,
        Self::I8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::F32,
        Self::F64,
    ];

    /// The scalar that Rust calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// The name of the type in Rust.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The size of the type in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// What its bytes mean.
    pub fn class(self) -> Class {
        match self {
            Self::Bool => Class::Bool,
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Class::Unsigned,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Class::Signed,
            Self::F32 | Self::F64 => Class::Float,
        }
    }

    /// Whether it is an integer, which `bool` is not.
    pub fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }
}

impl ArgType {
    /// The type that says no more than the metadata: a pointer to anything, or `size` bytes.
    pub fn plain(pointer: bool, size: u32) -> Self {
        match size {
            _ if pointer => Self::pointer(true, Self::Void),
            1 => Self::Scalar(Scalar::U8),
            2 => Self::Scalar(Scalar::U16),
            4 => Self::Scalar(Scalar::U32),
            8 => Self::Scalar(Scalar::U64),
            _ => Self::bytes(size),
        }
    }

    /// `*mut POINTEE` or `*const POINTEE`.
    pub fn pointer(mutable: bool, pointee: Self) -> Self {
        Self::Pointer {
            mutable,
            pointee: Box::new(pointee),
            length: None,
        }
    }

    /// `[u8; SIZE]`.
    pub fn bytes(size: u32) -> Self {
        Self::Array(Box::new(Self::Scalar(Scalar::U8)), size)
    }

    /// Whether it is written as a pointer or a slice.
    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer { .. })
    }

    /// Its length, if it is a slice.
    pub fn length(&self) -> Option<&Length> {
        match self {
            Self::Pointer { length, .. } => length.as_ref(),
            _ => None,
        }
    }

    /// Whether it is an array of `u8`, which says nothing of what it holds.
    pub fn is_bytes(&self) -> bool {
        matches!(self, Self::Array(..)) && *self.without_arrays() == Self::Scalar(Scalar::U8)
    }

    /// The element of an array of any depth, and otherwise the type itself.
    pub fn without_arrays(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.without_arrays(),
            _ => self,
        }
    }

    /// The type that only rustc knows, if it is one, or an array of or a pointer to one.
    pub fn named_type(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Pointer { pointee: inner, .. } | Self::Array(inner, _) => inner.named_type(),
            Self::Scalar(_) | Self::Void => None,
        }
    }

    /// The type as a leaf, if it is a scalar or a pointer.
    pub fn leaf(&self) -> Option<Leaf> {
        match self {
            Self::Scalar(scalar) => Some(Leaf {
                class: scalar.class(),
                size: scalar.size() as usize,
            }),
            Self::Pointer { .. } => Some(Leaf {
                class: Class::Pointer,
                size: 8,
            }),
            Self::Array(..) | Self::Void | Self::Named(_) => None,
        }
    }

    /// Its size in bytes, unless only the Rust compiler knows it.
    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Scalar(scalar) => Some(scalar.size().into()),
            Self::Array(element, count) => Some(element.size()?.saturating_mul((*count).into())),
            Self::Pointer { .. } => Some(8),
            Self::Void | Self::Named(_) => None,
        }
    }

    fn parse(text: &str, depth: usize, behind_pointer: bool) -> Result<Self, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the type is nested more than {MAX_DEPTH} deep"));
        }
        let text = text.trim();
        let pointer = |mutable, pointee, length| {
            let pointee = Box::new(Self::parse(pointee, depth + 1, true)?);
            Ok(Self::Pointer {
                mutable,
                pointee,
                length,
            })
        };
        if let Some(rest) = text.strip_prefix('*') {
            return match (after_keyword(rest, "const"), after_keyword(rest, "mut")) {
                (Some(pointee), _) => pointer(false, pointee, None),
                (_, Some(pointee)) => pointer(true, pointee, None),
                _ => Err("a pointer is written `*const T` or `*mut T`".into()),
            };
        }
        let in_option = after_keyword(text, "Option")
            .and_then(|rest| rest.trim_start().strip_prefix('<')?.strip_suffix('>'))
            .map(str::trim_start);
        if in_option.is_some_and(|inner| inner.starts_with('*')) {
            return Err("leave out `Option`: `DevicePtr::null()` passes for any pointer".into());
        }
        if let Some(rest) = in_option.unwrap_or(text).strip_prefix('&') {
            let after_mut = after_keyword(rest, "mut");
            return match split_brackets(after_mut.unwrap_or(rest)) {
                _ if depth > 0 => Err("only a whole argument can be a slice".into()),
                Some((element, elements)) => {
                    let length = Length {
                        elements: elements.parse()?,
                        is_optional: in_option.is_some(),
                    };
                    pointer(after_mut.is_some(), element, Some(length))
                }
                None => Err(
                    "a slice states its length, as in `&[f32; n]`; without one, use `*const f32`"
                        .into(),
                ),
            };
        }
        if let Some((element, count)) = split_brackets(text) {
            let count = parse_integer(count.trim()).and_then(|count| u32::try_from(count).ok());
            let count = count.ok_or("an array's length is a number, as in `[u8; 16]`")?;
            return Ok(Self::Array(
                Box::new(Self::parse(element, depth + 1, false)?),
                count,
            ));
        }
        if let Some(scalar) = Scalar::from_name(text) {
            return Ok(Self::Scalar(scalar));
        }
        match text.rsplit("::").next() {
            Some("c_void") if behind_pointer => Ok(Self::Void),
            Some("c_void") => Err("`c_void` can only stand behind a pointer".into()),
            Some("usize") => {
                Err("`usize` depends on the host; `size_t` on the GPU is `u64`".into())
            }
            Some("isize") => {
                Err("`isize` depends on the host; `ptrdiff_t` on the GPU is `i64`".into())
            }
            _ if is_type_path(text) => Ok(Self::Named(text.to_owned())),
            _ => Err(format!(
                "`{text}` is not a scalar, an array, a pointer or the name of a type"
            )),
        }
    }
}

fn is_type_path(text: &str) -> bool {
    let (path, generics_are_plain) = match text.split_once('<') {
        Some((path, rest)) => {
            let plain = |c: char| c.is_ascii_alphanumeric() || "_:<>,[]; ".contains(c);
            (path, rest.ends_with('>') && rest.chars().all(plain))
        }
        None => (text, true),
    };
    generics_are_plain
        && path
            .strip_prefix("::")
            .unwrap_or(path)
            .split("::")
            .all(is_identifier)
}

fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let rest = text.trim_start().strip_prefix(keyword)?;
    rest.starts_with(|c: char| !c.is_alphanumeric() && c != '_')
        .then_some(rest)
}

/// The two halves of `[ELEMENT; LENGTH]`.
fn split_brackets(text: &str) -> Option<(&str, &str)> {
    text.trim()
        .strip_prefix('[')?
        .strip_suffix(']')?
        .rsplit_once(';')
}

fn parse_integer(text: &str) -> Option<u64> {
    text.starts_with(|c: char| c.is_ascii_digit())
        .then(|| text.replace('_', "").parse().ok())?
}

impl FromStr for ArgType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, 0, false)
    }
}

impl fmt::Display for ArgType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar.name()),
            Self::Array(element, count) => write!(f, "[{element}; {count}]"),
            Self::Pointer {
                mutable,
                pointee,
                length,
            } => match (mutable, length) {
                (false, None) => write!(f, "*const {pointee}"),
                (true, None) => write!(f, "*mut {pointee}"),
                (_, Some(length)) => {
                    let borrow = if *mutable { "&mut " } else { "&" };
                    let slice = format!("{borrow}[{pointee}; {}]", length.elements);
                    match length.is_optional {
                        true => write!(f, "Option<{slice}>"),
                        false => f.write_str(&slice),
                    }
                }
            },
            Self::Void => f.write_str("c_void"),
            Self::Named(path) => f.write_str(path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_does_not_matter() {
        for (written, canonical) in [
            (" * const\tf32 ", "*const f32"),
            ("*mut*const std::ffi::c_void", "*mut *const c_void"),
            ("&mut[[f32;4];rows*1_000]", "&mut [[f32; 4]; rows * 1000]"),
            ("Option < &mut[u8;n/2] >", "Option<&mut [u8; n / 2]>"),
            ("&[u8;p.shape[1]]", "&[u8; p.shape[1]]"),
            ("&[mutex;n]", "&[mutex; n]"),
            ("::pairs::Pair<f32>", "::pairs::Pair<f32>"),
        ] {
            assert_eq!(written.parse::<ArgType>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn sizes_are_those_of_rust() {
        let size = |text: &str| text.parse::<ArgType>().unwrap().size();
        assert_eq!(
            size("[[u16; 3]; 5]"),
            Some(size_of::<[[u16; 3]; 5]>() as u64)
        );
        assert_eq!(size("*const Params"), Some(8));
        assert_eq!(size("[Params; 2]"), None);
    }

    #[test]
    fn mistakes_name_the_remedy() {
        for (text, remedy) in [
            ("*f32", "*const T"),
            ("&[f32]", "&[f32; n]"),
            ("[u8; n]", "[u8; 16]"),
            ("&[f32; n << 1]", "div_ceil"),
            ("Option<*const f32>", "DevicePtr::null()"),
            ("usize", "u64"),
            ("c_void", "behind a pointer"),
            ("*const &[u8; n]", "whole argument"),
            ("float *", "name of a type"),
            (&"*const ".repeat(100_000), "nested"),
        ] {
            let error = text.parse::<ArgType>().unwrap_err();
            assert!(error.contains(remedy), "{error}");
        }
    }
}
