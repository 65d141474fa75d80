//! Layouts as constants, so that the compiler can hold a Rust type against a C type.

use std::ffi::c_void;
use std::marker::PhantomData;

use super::KernelArg;

/// The layout of a Rust type, or of the C type that a kernel expects.
#[derive(Debug)]
pub struct Shape {
    /// What messages call it; empty for an array, a pointer, and a type that is not a `KernelArg`.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// What its bytes mean.
    pub kind: Kind,
}

/// What the bytes of a [`Shape`] mean.
#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// `bool`.
    Bool,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An integer whose sign is not known, or does not matter.
    Integer,
    /// An IEEE 754 number.
    Float,
    /// `bf16`.
    BrainFloat,
    /// An integer with named values.
    Enum(&'static [Variant]),
    /// A device address, and what lies there.
    Pointer(&'static Shape),
    /// So many elements.
    Array(&'static Shape, usize),
    /// Fields, which do not overlap.
    Struct(&'static [Field]),
    /// Only the size is known: a union, bit-fields, or a type that is not a `KernelArg`.
    Opaque,
    /// Not even the size is known.
    Unknown,
}

/// One field of a struct.
#[derive(Debug)]
pub struct Field {
    /// Its name; a number in a tuple struct.
    pub name: &'static str,
    /// The name that the kernel should have for it; empty if any will do.
    pub c_name: &'static str,
    /// Its offset in the struct.
    pub offset: usize,
    /// Its type.
    pub shape: &'static Shape,
    /// What it points to, if `shape` is or holds a pointer that does not say.
    pub pointee: &'static Shape,
}

/// One named value of an enum.
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// A second name to match it by: a `rename` in Rust, and in C the name less the enum's prefix.
    pub alias: &'static str,
    /// Its discriminant.
    pub value: i128,
}

impl Shape {
    /// Matches anything, as `void` does behind a pointer.
    pub const UNKNOWN: &'static Self = &Self { name: "c_void", size: 0, kind: Kind::Unknown };

    /// A device pointer. Only a [`Probe`] can tell what it points to.
    pub const POINTER: &'static Self = &Self::pointer(Self::UNKNOWN);

    /// The shape of `T`.
    pub const fn of<T>(name: &'static str, kind: Kind) -> Self {
        Self { name, size: size_of::<T>(), kind }
    }

    /// A device pointer to `pointee`.
    pub const fn pointer(pointee: &'static Self) -> Self {
        Self { name: "", size: 8, kind: Kind::Pointer(pointee) }
    }

    /// An array of `length` elements.
    pub const fn array(element: &'static Self, length: usize) -> Self {
        Self {
            name: "",
            size: element.size.saturating_mul(length),
            kind: Kind::Array(element, length),
        }
    }
}

impl Shape {
    pub(super) const fn with(&'static self, pointee: &'static Self) -> Piece {
        Piece { shape: self, pointee }
    }

    pub(super) const fn fields(&self) -> &'static [Field] {
        match self.kind {
            Kind::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// The field that the byte at `offset` belongs to.
    pub(super) const fn field_at(&self, offset: usize) -> Option<&'static Field> {
        let mut fields = self.fields();
        while let [field, rest @ ..] = fields {
            if field.offset <= offset && offset < field.end() {
                return Some(field);
            }
            fields = rest;
        }
        None
    }

    /// What is left without any arrays.
    pub(super) const fn element(&self) -> &Self {
        match self.kind {
            Kind::Array(element, _) => element.element(),
            _ => self,
        }
    }

    /// What is left without the structs and arrays that hold just one thing.
    pub(super) const fn innermost(&'static self) -> &'static Self {
        match self.with(Self::UNKNOWN).part_at(0) {
            Some((part, _)) if part.shape.size == self.size => part.shape.innermost(),
            _ => self,
        }
    }

    pub(super) const fn has_names(&self) -> bool {
        let mut fields = self.fields();
        while let [field, rest @ ..] = fields {
            if !field.c_name.is_empty() {
                return true;
            }
            fields = rest;
        }
        false
    }

    pub(super) const fn holds_pointer(&self) -> bool {
        let mut fields = self.element().fields();
        while let [field, rest @ ..] = fields {
            if field.shape.holds_pointer() {
                return true;
            }
            fields = rest;
        }
        matches!(self.element().kind, Kind::Pointer(_))
    }

    /// Whether this Rust type says nothing of its contents, as a byte array does not.
    pub(super) const fn is_opaque(&self) -> bool {
        match self.kind {
            Kind::Array(..) => matches!(self.element(), Self { size: 1, kind: Kind::Unsigned, .. }),
            kind => matches!(kind, Kind::Opaque),
        }
    }

    pub(super) const fn is_foreign(&self) -> bool {
        self.name.is_empty() && matches!(self.kind, Kind::Opaque)
    }
}

impl Field {
    pub(super) const fn piece(&self) -> Piece {
        self.shape.with(self.pointee)
    }

    pub(super) const fn end(&self) -> usize {
        self.offset + self.shape.size
    }

    pub(super) const fn is_called(&self, name: &str, exact: bool) -> bool {
        !name.is_empty()
            && if exact { same_text(self.c_name, name) } else { similar_names(self.c_name, name) }
    }

    /// Whether it may be there only to fill a gap.
    pub(super) const fn is_filler(&self) -> bool {
        self.shape.size == 0
            || self.shape.is_opaque()
            || matches!(
                self.c_name.as_bytes(),
                [] | [b'_', ..]
                    | [b'p', b'a', b'd', ..]
                    | [b'r', b'e', b's', b'e', b'r', b'v', b'e', b'd', ..]
            )
    }
}

/// A Rust type, and what any `DevicePtr` that it is, or is an array of, points to.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub shape: &'static Shape,
    pub pointee: &'static Shape,
}

impl Piece {
    /// The field or element that the byte at `offset` belongs to, and where that starts.
    pub const fn part_at(self, offset: usize) -> Option<(Self, usize)> {
        match (self.shape.kind, self.shape.field_at(offset)) {
            (Kind::Array(element, _), _) if offset < self.shape.size => {
                Some((element.with(self.pointee), offset - offset % element.size))
            }
            (_, Some(field)) => Some((field.piece(), field.offset)),
            _ => None,
        }
    }

    /// What a newtype stands for.
    pub const fn unwrapped(self) -> Self {
        match self.shape.field_at(0) {
            Some(field) if field.c_name.is_empty() && field.shape.size == self.shape.size => {
                field.piece().unwrapped()
            }
            _ => self,
        }
    }
}

pub(super) const fn same_text(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}

/// Whether two names differ only in case and underscores.
pub(super) const fn similar_names(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([b'_', rest @ ..], _) => a = rest,
            (_, [b'_', rest @ ..]) => b = rest,
            ([x, a_rest @ ..], [y, b_rest @ ..]) if x.eq_ignore_ascii_case(y) => {
                (a, b) = (a_rest, b_rest);
            }
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}

/// Describes a pointee, which need not be a `KernelArg`.
///
/// `Probe::<T>::SHAPE` finds an inherent constant where there is one, and [`Undescribed`]'s otherwise.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

#[allow(missing_docs)]
impl<T: KernelArg> Probe<T> {
    pub const SHAPE: &'static Shape = T::SHAPE;
    pub const SHAPE_1: &'static Shape = T::SHAPE_1;
    pub const SHAPE_0: &'static Shape = T::SHAPE_0;
    /// Hides a deprecated constant of this name, by which generated code warns of other types.
    pub const FIELDS: () = ();
}

#[allow(missing_docs)]
impl Probe<c_void> {
    pub const SHAPE: &'static Shape = Shape::UNKNOWN;
    pub const SHAPE_1: &'static Shape = Shape::UNKNOWN;
    pub const SHAPE_0: &'static Shape = Shape::UNKNOWN;
    pub const FIELDS: () = ();
}

/// What a [`Probe`] says of any other type: its size.
#[allow(missing_docs)]
pub trait Undescribed {
    const SHAPE: &'static Shape;
    const SHAPE_1: &'static Shape = Self::SHAPE;
    const SHAPE_0: &'static Shape = Self::SHAPE;
}

impl<T> Undescribed for Probe<T> {
    // Stand-ins for incomplete types have no bytes, or one as `c_void` has.
    const SHAPE: &'static Shape = match size_of::<T>() {
        0 | 1 => Shape::UNKNOWN,
        _ => &Shape::of::<T>("", Kind::Opaque),
    };
}
