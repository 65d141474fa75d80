//! The C types that a binary gives its kernels.

mod c_type;
mod evidence;

pub use c_type::{CType, Opaque};
pub use evidence::{Enum, Evidence, Field, Parameter, Source, Struct};
