//! What kernels, their phases and their types are called: in a binary, in C++ and in Rust.

#[cfg(feature = "demangle")]
mod demangle;
mod phases;
mod rust;
#[cfg(feature = "demangle")]
mod symbols;

#[cfg(feature = "demangle")]
pub use demangle::{demangle, function_name, qualified_name};
pub use phases::{phase_symbol, phases_among};
pub use rust::{can_name_kernel, is_identifier, rust_type_name, snake_case, static_name};
#[cfg(feature = "demangle")]
pub use symbols::{Closeness, NameIndex, pattern_matches, symbol_matches};
