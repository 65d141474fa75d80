//! The one table of which Rust type may stand for which C type.
//!
//! A *leaf* is a type with no parts: a number, an enum or a pointer. Two engines walk arrays and
//! structs down to their leaves. The audit does it for the types that a manifest spells out, and
//! `const` code in the runtime for those that only rustc knows. Both then ask here.

use crate::claim::Kind;

/// What the bytes of a leaf mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// `bool`.
    Bool,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An IEEE 754 number.
    Float,
    /// `bf16`.
    BrainFloat,
    /// An integer with named values. The compiler chooses the sign of most.
    Enum,
    /// A device address.
    Pointer,
    /// C's `char`, whose sign the platform chooses.
    Char,
    /// An integer in C of which nothing else is known. It may even be a `bool`.
    Integer,
    /// C's `long`, which has 4 bytes where the host is Windows, and 8 elsewhere.
    Long {
        /// Whether it is signed.
        signed: bool,
    },
}

/// A type with no parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    /// What its bytes mean.
    pub class: Class,
    /// Its size in bytes. It is ignored for [`Class::Long`].
    pub size: usize,
}

/// Where a leaf stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// It is a whole argument.
    Argument,
    /// It is in an array, a struct or a buffer.
    Inside,
}

/// How a Rust leaf compares with a C leaf.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    /// The Rust type may stand for the C type. Of two pointers, the pointees remain to be compared.
    Agrees,
    /// They are integers of one width, and only one is signed.
    SignDiffers,
    /// They are different types.
    Differs,
}

/// Whether `rust` may stand for `c`.
pub const fn agreement(rust: Leaf, c: Leaf, position: Position) -> Agreement {
    use Class::*;

    let c_class = match c.class {
        Long { signed: true } if rust.size >= 4 => Signed,
        Long { signed: false } if rust.size >= 4 => Unsigned,
        class if rust.size == c.size => class,
        _ => return Agreement::Differs,
    };
    let agrees = match (rust.class, c_class) {
        (Signed, Unsigned) | (Unsigned, Signed) => return Agreement::SignDiffers,
        (Signed | Unsigned | Enum, Signed | Unsigned | Enum | Char | Integer) => true,
        (Bool, Bool | Integer) | (Float, Float) | (BrainFloat, BrainFloat) | (Pointer, Pointer) => {
            true
        }
        // `bool` is not `Pod`, so a struct or a buffer may have to hold it as a byte.
        (Unsigned, Bool) => matches!(position, Position::Inside),
        // Either side may keep a 16-bit float as its bits, and stable Rust has none of its own.
        (Unsigned, Float | BrainFloat) | (Float | BrainFloat, Unsigned | Integer) => rust.size == 2,
        _ => false,
    };
    if agrees {
        Agreement::Agrees
    } else {
        Agreement::Differs
    }
}

/// Whether machine code may rightly use the bytes from `offset` in a `rust` leaf as `kind`.
pub const fn allows_use(rust: Leaf, offset: usize, kind: Kind) -> bool {
    let float_size = match kind {
        Kind::Pointer { .. } => return matches!(rust.class, Class::Pointer) && offset == 0,
        // Code computes with addresses too, and with a part of an integer.
        Kind::Integer => return !matches!(rust.class, Class::Float | Class::BrainFloat),
        // Stable Rust has no 16-bit floats, so an unsigned integer may hold the bits of several.
        Kind::F16 if matches!(rust.class, Class::Unsigned) => return true,
        Kind::F16 => 2,
        Kind::F32 => 4,
        Kind::F64 => 8,
    };
    matches!(rust.class, Class::Float) && rust.size == float_size && offset == 0
}

/// Why safe code must not choose the bytes of a C leaf.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    /// They are an address, and nothing says how much memory lies there.
    Address,
    /// They are a `bool`, and the kernel was compiled to count on 0 or 1, even as an index.
    Bool,
}

/// The hazard, if any, of letting a safe launch fill a leaf of this class.
pub const fn hazard(class: Class) -> Option<Hazard> {
    match class {
        Class::Pointer => Some(Hazard::Address),
        Class::Bool => Some(Hazard::Bool),
        _ => None,
    }
}
