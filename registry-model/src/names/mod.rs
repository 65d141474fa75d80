//! What kernels, their phases and their types are called: in a binary, in C++ and in Rust.

mod closeness;
#[cfg(feature = "demangle")]
mod demangle;
#[cfg(feature = "demangle")]
mod launch;
#[cfg(feature = "demangle")]
mod pattern_set;
mod phases;
mod rust;
#[cfg(feature = "demangle")]
mod selection;
#[cfg(feature = "demangle")]
mod symbols;

pub use closeness::{Closeness, closeness, without_spaces};
#[cfg(feature = "demangle")]
pub use demangle::{demangle, function_name, qualified_name};
#[cfg(feature = "demangle")]
pub use launch::launch_names;
pub use phases::{phase_symbol, phases_among};
pub use rust::{can_name_kernel, is_identifier, rust_type_name, snake_case, static_name};
#[cfg(feature = "demangle")]
pub use selection::Selection;
#[cfg(feature = "demangle")]
pub use symbols::{NameIndex, pattern_matches, spellings, symbol_matches};
