//! Values that can be sent to a kernel.

mod check;
mod claims;
mod compare;
mod query;
mod report;
mod shape;

use std::marker::PhantomData;

pub(crate) use check::mismatch_with_global;
use registry_model::leaf::Class;
pub(crate) use shape::{Kind, Shape};

/// What the output of `derive(KernelArg)` and `kernel_registry!` refers to.
pub mod plumbing {
    pub use bytemuck::{Pod, Zeroable};
    pub use registry_model::claim::Kind as UsedAs;
    pub use registry_model::leaf::Class;

    pub use super::check::{Check, Expected, Outcome, SafeValue, assert_safe_value};
    pub use super::claims::Use;
    pub use super::shape::{Behind, Field, Kind, Probe, Shape, Undescribed, Variant};

    /// Writes the discriminant of the enum whose bytes are `out`.
    #[inline]
    pub fn write_discriminant(value: i128, out: &mut [u8]) {
        out.copy_from_slice(&value.to_le_bytes()[..out.len()]);
    }
}

/// A value that a kernel can take by value.
///
/// Fixed-width integers, `f32`, `f64`, `bool`, device pointers and arrays of these have it, and
/// with the `half` feature so do `half::f16` and `half::bf16`. Derive it for your own `repr(C)`
/// structs and field-less enums:
///
/// ```
/// use registry_runtime::KernelArg;
///
/// #[derive(KernelArg)]
/// #[repr(C)]
/// struct BlurParams {
///     tile_width: u32, // matches `tileWidth` too
///     #[kernel_arg(rename = "m_sigma")]
///     sigma: f32,
/// }
/// ```
///
/// A value is sent field by field, so its padding arrives as zeros.
///
/// # Safety
///
/// Implement it only with the derive. Its members are not public API, and the checks of a
/// kernel's signature trust them to describe the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a kernel",
    label = "not a `KernelArg`",
    note = "a kernel takes fixed-width integers, floats, `bool`, `DevicePtr<T>`, arrays of these, \
            and `repr(C)` types with `#[derive(KernelArg)]`",
    note = "host memory (references, raw pointers, `Vec`, `String`) is out of a kernel's reach: \
            upload it, and send a `DevicePtr<T>`",
    note = "for `usize` write `u64`; `half::f16` and `half::bf16` need the `half` feature"
)]
pub unsafe trait KernelArg: Sized {
    /// What a pointer, or an array of pointers, points to; otherwise `()`.
    #[doc(hidden)]
    type Pointee;

    /// The layout, with the pointers in its fields followed two deep. Constants cannot be cyclic,
    /// so a type that points to itself can only be described to a fixed depth.
    #[doc(hidden)]
    const SHAPE: &'static Shape;

    /// The layout, with pointers followed one deep.
    #[doc(hidden)]
    const SHAPE_1: &'static Shape = Self::SHAPE;

    /// The layout, with no pointer followed.
    #[doc(hidden)]
    const SHAPE_0: &'static Shape = Self::SHAPE;

    /// Writes the value into `out`, which is zeroed and `size_of::<Self>()` long.
    #[doc(hidden)]
    fn write(&self, out: &mut [u8]);
}

macro_rules! numbers {
    ($($kind:ident: $($ty:ident)*;)*) => {$($(
        // SAFETY: the shape and the bytes are those of the number.
        #[diagnostic::do_not_recommend]
        unsafe impl KernelArg for $ty {
            type Pointee = ();
            const SHAPE: &'static Shape = &Shape::of::<Self>(stringify!($ty), Kind::Number(Class::$kind));

            #[inline]
            fn write(&self, out: &mut [u8]) {
                out.copy_from_slice(&self.to_le_bytes());
            }
        }
    )*)*};
}

numbers! {
    Unsigned: u8 u16 u32 u64;
    Signed: i8 i16 i32 i64;
    Float: f32 f64;
}

#[cfg(feature = "half")]
const _: () = {
    use half::{bf16, f16};
    numbers! {
        Float: f16;
        BrainFloat: bf16;
    }
};

// SAFETY: C's `bool` is also one byte, 0 or 1.
#[diagnostic::do_not_recommend]
unsafe impl KernelArg for bool {
    type Pointee = ();
    const SHAPE: &'static Shape = &Shape::of::<Self>("bool", Kind::Number(Class::Bool));

    #[inline]
    fn write(&self, out: &mut [u8]) {
        out[0] = u8::from(*self);
    }
}

// SAFETY: an array's elements lie `size_of::<T>()` apart.
unsafe impl<T: KernelArg, const N: usize> KernelArg for [T; N] {
    type Pointee = T::Pointee;
    const SHAPE: &'static Shape = &Shape::array(T::SHAPE, N);
    const SHAPE_1: &'static Shape = &Shape::array(T::SHAPE_1, N);
    const SHAPE_0: &'static Shape = &Shape::array(T::SHAPE_0, N);

    #[inline]
    fn write(&self, out: &mut [u8]) {
        for (index, element) in self.iter().enumerate() {
            element.write(&mut out[index * size_of::<T>()..][..size_of::<T>()]);
        }
    }
}

// SAFETY: it has no bytes.
#[diagnostic::do_not_recommend]
unsafe impl<T: ?Sized> KernelArg for PhantomData<T> {
    type Pointee = ();
    const SHAPE: &'static Shape = &Shape::of::<Self>("PhantomData", Kind::Struct(&[]));

    #[inline]
    fn write(&self, _: &mut [u8]) {}
}
