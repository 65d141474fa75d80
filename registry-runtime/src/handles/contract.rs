//! What generated code needs to hold a launch to the manifest's `requires`.
//!
//! Values are read back from the packed arguments, so one check serves every way to launch. Where
//! the arguments were packed just before, the optimiser leaves only the comparisons.

use std::fmt;

use crate::{Error, ErrorKind};

/// A type that a length or a condition can use.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer, but an expression in Cargo.toml uses a field of this type"
)]
pub trait Integer {
    /// The value that starts at `offset` in `args`.
    fn read(args: &[u8], offset: usize) -> i128;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            #[inline(always)]
            fn read(args: &[u8], offset: usize) -> i128 {
                let bytes = args[offset..].first_chunk();
                Self::from_le_bytes(*bytes.expect("it lies among the arguments")).into()
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, i8, i16, i32, i64);

impl Integer for bool {
    #[inline(always)]
    fn read(args: &[u8], offset: usize) -> i128 {
        (args[offset] != 0).into()
    }
}

/// A field that only rustc knows. `_field` is never called: it only gives the type.
#[inline(always)]
pub fn read_field<S, T: Integer>(args: &[u8], offset: usize, _field: fn(S) -> T) -> i128 {
    T::read(args, offset)
}

/// An expression or a condition as the manifest has it, and the value of each of its variables.
pub struct Stated<'a>(pub &'static str, pub &'a [(&'static str, i128)]);

impl Stated<'_> {
    /// Whether its text says no more than its value does.
    pub(super) fn is_one_word(&self) -> bool {
        !self.0.contains([' ', '('])
    }

    fn values(&self) -> String {
        let mut values = Vec::new();
        for (name, value) in self.1 {
            values.push(format!("{name} = {value}"));
        }
        values.join(", ")
    }
}

impl fmt::Display for Stated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0)?;
        if !self.1.is_empty() {
            write!(f, " with {}", self.values())?;
        }
        Ok(())
    }
}

/// The error of a comparison that does not hold.
#[cold]
pub fn unmet(kernel: &str, condition: Stated<'_>) -> Error {
    let (text, values) = (condition.0, condition.values());
    let message = format!("`{kernel}` requires `{text}`, but got {values}");
    Error::new(ErrorKind::InvalidArgument, message)
}

/// The error of `aligned(pointer, bytes)`.
#[cold]
pub fn misaligned(kernel: &str, pointer: &str, bytes: u32, address: i128) -> Error {
    let message = format!(
        "`{kernel}` requires `aligned({pointer}, {bytes})`, but `{pointer}` starts at {address:#x}, \
         which is {} past a multiple of {bytes}",
        address % i128::from(bytes)
    );
    Error::new(ErrorKind::InvalidArgument, message)
}
