//! The C types that a binary gives its kernels.
//!
//! A reader reports only what is certain. What it does not understand is [`CType::Unknown`], and a
//! source that disagrees with the kernel's layout describes something else, and is dropped.

mod c_type;
#[cfg(feature = "types")]
mod dwarf;
mod evidence;
#[cfg(feature = "types")]
mod library;
#[cfg(feature = "types")]
mod mangled;
#[cfg(feature = "types")]
mod metadata;
#[cfg(all(feature = "types", feature = "fatbin"))]
mod ptx;
#[cfg(feature = "types")]
mod reader;

pub use c_type::{CType, Opaque, rust_type_name};
pub use evidence::{Enum, Evidence, Field, Parameter, Source, Struct};
#[cfg(feature = "types")]
pub use reader::TypeReader;
