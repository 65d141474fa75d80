//! A launch's *contract*: the conditions that it must meet, and for a safe launch the lengths of its
//! slices and its geometry, all as expressions of its arguments.

mod arithmetic;
#[cfg(feature = "audit")]
mod expression;
#[cfg(feature = "audit")]
mod launch;
#[cfg(feature = "audit")]
mod parse;
#[cfg(feature = "audit")]
mod variables;

pub use arithmetic::{Operator, Relation};
#[cfg(feature = "audit")]
pub use {
    expression::{Condition, Expression, Step, Variable},
    launch::{GridUnit, Length, SafeLaunch},
    variables::{Home, Unknown},
};

/// What HIP and the CPU device align an allocation to.
pub const BUFFER_ALIGNMENT: u64 = 256;

/// What the address of every view is a multiple of, if its elements have this size.
pub const fn view_alignment(element_size: u64) -> u64 {
    1 << (element_size | BUFFER_ALIGNMENT).trailing_zeros()
}
