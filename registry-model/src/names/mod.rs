//! What kernels, their phases and their types are called: in a binary, in C++ and in Rust.

mod closeness;
#[cfg(feature = "demangle")]
mod demangle;
mod function_symbol;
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
#[cfg(feature = "demangle")]
mod successors;

pub use closeness::{Closeness, closeness, for_each_fitting_name};
#[cfg(feature = "demangle")]
pub use demangle::{demangle, qualified_name};
#[cfg(feature = "audit")]
pub use index::{Closest, Fit, NameIndex, Role};
#[cfg(feature = "demangle")]
pub use launch::launch_names;
pub use phases::{PhaseSearch, is_phase_named, phase_label};
#[cfg(feature = "audit")]
pub use rust::{can_name_kernel, is_identifier, rust_type_name, snake_case, static_name};
pub use spelling::{Symbol, function_name, similar_names, without_spaces};
#[cfg(feature = "demangle")]
pub use successors::{changed_parameters, successors};
