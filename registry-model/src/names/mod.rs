//! What kernels, their phases and their types are called: in a binary, in C++ and in Rust.

mod closeness;
#[cfg(feature = "demangle")]
mod demangle;
#[cfg(feature = "audit")]
mod index;
#[cfg(feature = "demangle")]
mod launch;
#[cfg(feature = "audit")]
mod pattern_set;
mod phases;
#[cfg(feature = "audit")]
mod rust;
mod spelling;

pub use closeness::{Closeness, closeness};
#[cfg(feature = "demangle")]
pub use demangle::{demangle, qualified_name};
#[cfg(feature = "audit")]
pub use index::{Closest, Fit, NameIndex, Role};
#[cfg(feature = "demangle")]
pub use launch::launch_names;
pub use phases::{phase_symbol, phases_among};
#[cfg(feature = "audit")]
pub use rust::{can_name_kernel, is_identifier, rust_type_name, snake_case, static_name};
pub use spelling::{Symbol, function_name, without_spaces};
