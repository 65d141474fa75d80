//! What one source says of a kernel's arguments, in the form that `kernels.lock` keeps.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{CType, Source};
use crate::claim::{Claim, UsedBytes};
use crate::layout::Slot;
use crate::leaf::{Class, Leaf};
use crate::names::rust_type_name;
use crate::uses::ReplacementUses;

/// What one source says of the types of a kernel's explicit arguments.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Evidence {
    /// Where it was read.
    pub source: Source,
    /// One for each explicit argument.
    pub args: Vec<Parameter>,
    /// The structs that `args` lead to, by name. Only DWARF has them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub structs: BTreeMap<String, Struct>,
    /// The enums that `args` lead to, by name. Only DWARF has them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub enums: BTreeMap<String, Enum>,
    /// What the code does with the arguments. Only machine code has this, and it gives no `args`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// Likewise the bytes that it uses though no argument declares them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undeclared: Vec<UsedBytes>,
    /// All that a replacement's machine code shows, whatever other sources say.
    pub uses: Option<ReplacementUses>,
    /// If the source is in the binary but could not be read, why not. Every type is then unknown.
    pub unread: Option<String>,
    /// What `args` leave out. Only DWARF has these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<Caveat>,
}

/// A part of an argument, or of what it points to, that its type leaves out or describes too simply.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Caveat {
    /// The index of the argument.
    pub arg: usize,
    /// The part, such as `a union`.
    pub part: String,
    /// Whether the part holds a pointer.
    pub hides_pointer: bool,
}

/// An argument, stored as `name: type` or `type`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parameter {
    /// Its name in the kernel's source.
    pub name: Option<String>,
    /// Its type.
    pub ty: CType,
}

/// A struct or class, with the fields of its bases and anonymous members as its own.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Struct {
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
    /// Its fields, in order and not overlapping.
    pub fields: Vec<Field>,
}

/// A field, stored as `offset name: type`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    /// Its offset in the struct.
    pub offset: u32,
    /// Its name; an anonymous union has none.
    pub name: Option<String>,
    /// Its type.
    pub ty: CType,
}

/// An enum.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Enum {
    /// Its size in bytes.
    pub size: u32,
    /// Whether its underlying type is signed.
    pub signed: bool,
    /// Its enumerators; an unsigned one above `i64::MAX` wraps, as TOML has no larger integer.
    pub values: BTreeMap<String, i64>,
}

impl Evidence {
    /// Evidence that defines no struct or enum.
    pub fn new(source: Source, args: Vec<Parameter>) -> Self {
        Self {
            source,
            args,
            structs: BTreeMap::new(),
            enums: BTreeMap::new(),
            claims: Vec::new(),
            undeclared: Vec::new(),
            uses: None,
            unread: None,
            caveats: Vec::new(),
        }
    }

    /// Says that `source` has something on a kernel with so many arguments, and why it was not read.
    pub fn unread(source: Source, args: usize, why: impl Into<String>) -> Self {
        Self {
            unread: Some(why.into()),
            ..Self::new(source, vec![Parameter::unnamed(CType::Unknown); args])
        }
    }

    /// The name of the explicit argument at `index` in the kernel's source.
    pub fn arg_name(&self, index: usize) -> Option<&str> {
        self.args.get(index)?.name.as_deref()
    }

    /// The caveat on the explicit argument at `index`.
    pub fn caveat_on(&self, index: usize) -> Option<&Caveat> {
        self.caveats.iter().find(|caveat| caveat.arg == index)
    }

    /// Whether it knows anything of any argument.
    pub fn says_something(&self) -> bool {
        self.args.iter().any(|arg| arg.ty != CType::Unknown)
    }

    /// The struct or enum that a manifest calls `name`, which may be C's spelling or Rust's.
    pub fn find_type(&self, name: &str) -> Option<&str> {
        let mut defined = self.structs.keys().chain(self.enums.keys());
        let exact = defined.clone().find(|defined| *defined == name);
        exact
            .or_else(|| defined.find(|defined| rust_type_name(defined) == name))
            .map(String::as_str)
    }

    /// Whether every name that both define means the same in each.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let mut names = self.structs.keys().chain(self.enums.keys());
        std::ptr::eq(self, other) || names.all(|name| self.agrees_on(name, other))
    }

    /// Whether the struct or enum `name` means the same in both, unless one does not define it.
    pub fn agrees_on(&self, name: &str, other: &Self) -> bool {
        fn alike<T: PartialEq>(ours: Option<&T>, theirs: Option<&T>) -> bool {
            ours.is_none() || theirs.is_none() || ours == theirs
        }
        alike(self.structs.get(name), other.structs.get(name))
            && alike(self.enums.get(name), other.enums.get(name))
    }

    /// The struct or enum `name` on one line.
    pub fn definition_of(&self, name: &str) -> String {
        let mut parts = Vec::new();
        if let Some(definition) = self.structs.get(name) {
            parts.push(format!(
                "{} bytes aligned to {}",
                definition.size, definition.align
            ));
            parts.extend(definition.fields.iter().map(|field| format!("at {field}")));
        }
        if let Some(definition) = self.enums.get(name) {
            parts.push(format!("{} bytes", definition.size));
            parts.extend(
                definition
                    .values
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}")),
            );
        }
        format!("`{name}`, with {}", parts.join(", "))
    }

    /// The fields of the struct `name`; none if it is not defined.
    pub fn fields_of(&self, name: &str) -> &[Field] {
        self.structs
            .get(name)
            .map_or(&[], |definition| &definition.fields)
    }

    /// The numbers, pointers and undefined types that `ty` is made of. Each struct counts once.
    pub fn leaves<'a>(&'a self, ty: &'a CType) -> Vec<&'a CType> {
        let mut leaves = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match ty {
                CType::Array(element, _) => pending.push(element),
                CType::Named(name) if self.structs.contains_key(name) => {
                    if seen.insert(name) {
                        pending.extend(self.fields_of(name).iter().map(|field| &field.ty));
                    }
                }
                _ => leaves.push(ty),
            }
        }
        leaves
    }

    /// `ty` as a leaf, unless it has parts or its meaning is not known.
    pub fn leaf(&self, ty: &CType) -> Option<Leaf> {
        let class = match ty {
            CType::Scalar(scalar) => scalar.class(),
            CType::Half => Class::Float,
            CType::BrainFloat => Class::BrainFloat,
            // Rust has no such floats, so it gets their bits.
            CType::Minifloats(..) => Class::Unsigned,
            CType::Char => Class::Char,
            CType::Integer(_) => Class::Integer,
            CType::Long { signed } => Class::Long { signed: *signed },
            CType::Pointer { .. } => Class::Pointer,
            CType::Named(name) if self.enums.contains_key(name) => Class::Enum,
            CType::Named(_)
            | CType::Array(..)
            | CType::Opaque(..)
            | CType::Void
            | CType::Unknown => {
                return None;
            }
        };
        let size = self.size_of(ty).unwrap_or(0) as usize;
        Some(Leaf { class, size })
    }

    /// The size of `ty` in bytes, if this source tells it.
    pub fn size_of(&self, ty: &CType) -> Option<u32> {
        match ty {
            CType::Unknown | CType::Void | CType::Long { .. } => None,
            CType::Scalar(scalar) => Some(scalar.size()),
            CType::Char => Some(1),
            CType::Half | CType::BrainFloat => Some(2),
            CType::Integer(size) | CType::Minifloats(_, size) | CType::Opaque(_, size) => {
                Some(*size)
            }
            CType::Pointer { .. } => Some(8),
            CType::Array(element, length) => self.size_of(element)?.checked_mul(*length),
            CType::Named(name) => match self.structs.get(name) {
                Some(definition) => Some(definition.size),
                None => Some(self.enums.get(name)?.size),
            },
        }
    }
}

impl Parameter {
    /// An argument whose name is not known.
    pub fn unnamed(ty: CType) -> Self {
        Self { name: None, ty }
    }
}

/// The slots, with the names that `evidence` has for those that the metadata does not name.
pub fn named_slots(slots: &[Slot], evidence: &[Evidence]) -> Vec<Slot> {
    let mut named = slots.to_vec();
    for (index, slot) in named.iter_mut().enumerate() {
        if slot.name.is_none() {
            let name = evidence.iter().find_map(|from| from.arg_name(index));
            slot.name = name.map(str::to_owned);
        }
    }
    named
}

/// Whether a name from a binary can stand before a colon in the lock, and be printed.
pub fn is_plain_name(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_$".contains(c))
}

fn parse_named(text: &str) -> Result<(Option<String>, CType), String> {
    match text
        .split_once(": ")
        .filter(|(name, _)| is_plain_name(name))
    {
        Some((name, ty)) => Ok((Some(name.to_owned()), ty.parse()?)),
        None => Ok((None, text.parse()?)),
    }
}

fn write_named(f: &mut fmt::Formatter<'_>, name: Option<&str>, ty: &CType) -> fmt::Result {
    match name {
        Some(name) => write!(f, "{name}: {ty}"),
        None => write!(f, "{ty}"),
    }
}

impl FromStr for Parameter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_named(text).map(|(name, ty)| Self { name, ty })
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not a field, such as `8 width: u32`");
        let (offset, rest) = text.split_once(' ').ok_or_else(malformed)?;
        let (name, ty) = parse_named(rest)?;
        Ok(Self {
            offset: offset.parse().map_err(|_| malformed())?,
            name,
            ty,
        })
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_named(f, self.name.as_deref(), &self.ty)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.offset)?;
        write_named(f, self.name.as_deref(), &self.ty)
    }
}
