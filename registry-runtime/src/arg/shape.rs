//! Layouts as constants, so that the compiler can hold a Rust type against a C type.

use std::marker::PhantomData;

use registry_model::leaf::Class;

use super::KernelArg;

/// The layout of a Rust type, or of the C type that a kernel expects.
#[derive(Debug)]
pub struct Shape {
    /// What messages call it; empty for an array, a pointer, and a type that is not a `KernelArg`.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// Its alignment in bytes, which only messages use.
    pub align: usize,
    /// What its bytes mean.
    pub kind: Kind,
}

/// What the bytes of a [`Shape`] mean.
#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// A number or `bool`.
    Number(Class),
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
    /// What [`Behind`] finds where a pointer leads to a type that is not a `KernelArg`.
    Undescribed,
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
    /// More than `shape` says of what it points to, if it is a pointer or an array of them.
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
    pub const UNKNOWN: &'static Self = &Self {
        name: "c_void",
        size: 0,
        align: 1,
        kind: Kind::Unknown,
    };

    const UNDESCRIBED: &'static Self = &Self {
        kind: Kind::Undescribed,
        ..*Self::UNKNOWN
    };

    /// For what [`Behind`] finds in generic code. That cannot tell whether a type parameter points to
    /// a `KernelArg`, so it must not say that it does not.
    pub const fn or_unknown(&'static self) -> &'static Self {
        match self.kind {
            Kind::Undescribed => Self::UNKNOWN,
            _ => self,
        }
    }

    /// The shape of `T`.
    pub const fn of<T>(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            size: size_of::<T>(),
            align: align_of::<T>(),
            kind,
        }
    }

    /// A device pointer to `pointee`.
    pub const fn pointer(pointee: &'static Self) -> Self {
        Self {
            name: "",
            size: 8,
            align: 8,
            kind: Kind::Pointer(pointee),
        }
    }

    /// A device pointer to a `T`, of which this knows the size alone.
    pub const fn pointer_to<T>() -> Self {
        Self::pointer(<Probe<T> as Undescribed>::SHAPE)
    }

    /// An array of `length` elements.
    pub const fn array(element: &'static Self, length: usize) -> Self {
        Self {
            name: "",
            size: element.size.saturating_mul(length),
            align: element.align,
            kind: Kind::Array(element, length),
        }
    }
}

/// Describes a pointee, which need not be a `KernelArg`.
///
/// `Probe::<T>::SHAPE` finds the inherent constant if it applies, and [`Undescribed`]'s otherwise.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: KernelArg> Probe<T> {
    /// The shape of `T`.
    pub const SHAPE: &'static Shape = T::SHAPE;
    /// The same for the element of a slice, which never stands in for a type of another size.
    pub const ELEMENT: &'static Shape = T::SHAPE;
    /// Whether `T` has nothing to compare: it has no size, or is not a `KernelArg`.
    pub const IS_BLANK: bool = size_of::<T>() == 0;
}

/// Describes what the pointer, or the array of pointers, `P` leads to, in the manner of [`Probe`].
#[derive(Debug)]
pub struct Behind<P>(PhantomData<P>);

#[allow(missing_docs)]
impl<P: KernelArg<Pointee: KernelArg>> Behind<P> {
    pub const SHAPE: &'static Shape = P::Pointee::SHAPE;
    pub const SHAPE_1: &'static Shape = P::Pointee::SHAPE_1;
    pub const SHAPE_0: &'static Shape = P::Pointee::SHAPE_0;
}

/// What [`Probe`] and [`Behind`] say of a type that is not a `KernelArg`.
#[allow(missing_docs)]
pub trait Undescribed {
    const SHAPE: &'static Shape = Shape::UNDESCRIBED;
    const SHAPE_1: &'static Shape = Shape::UNDESCRIBED;
    const SHAPE_0: &'static Shape = Shape::UNDESCRIBED;
    const ELEMENT: &'static Shape = Shape::UNKNOWN;
    const IS_BLANK: bool = true;
}

impl<P> Undescribed for Behind<P> {}

impl<T> Undescribed for Probe<T> {
    // Stand-ins for incomplete types have no bytes, or one as `c_void` has.
    const SHAPE: &'static Shape = match size_of::<T>() {
        0 | 1 => Shape::UNKNOWN,
        _ => Self::ELEMENT,
    };
    const ELEMENT: &'static Shape = &Shape::of::<T>("", Kind::Opaque);
}
