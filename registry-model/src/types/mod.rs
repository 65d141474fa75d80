//! Types as a manifest declares them and as a binary states them, and how the two compare.

#[cfg(feature = "audit")]
mod c_type;
#[cfg(feature = "audit")]
mod declared;
#[cfg(feature = "audit")]
mod evidence;

#[cfg(feature = "audit")]
pub use self::{
    c_type::{CType, MAX_DEPTH, Opaque},
    declared::{ArgType, Factor, Product, Scalar},
    evidence::{Enum, Evidence, Field, Parameter, Source, Struct, is_plain_name},
};
