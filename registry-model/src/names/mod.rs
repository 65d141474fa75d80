//! What kernels, their phases and their types are called: in a binary, in C++ and in Rust.

#[cfg(feature = "demangle")]
mod demangle;
mod index;
#[cfg(feature = "demangle")]
mod launch;
mod pattern_set;
mod phases;
mod rust;
mod spelling;

#[cfg(feature = "demangle")]
pub use demangle::{demangle, qualified_name};
pub use index::{Closeness, Closest, Fit, NameIndex, Role, closeness};
#[cfg(feature = "demangle")]
pub use launch::launch_names;
pub use phases::{phase_symbol, phases_among};
pub use rust::{can_name_kernel, is_identifier, rust_type_name, snake_case, static_name};
pub use spelling::{Symbol, function_name, without_spaces};
