//! True Rust twins of the types in `kernels/catalogue.hip`.
//!
//! That this crate compiles shows that they are accepted, and that generated code raises no lint.
//! Each compile-fail case shadows one of them with a faulty twin.

#![forbid(unsafe_code)]
#![deny(warnings, missing_debug_implementations)]

/// What the macro makes of the manifest.
pub mod kernels {
    use crate::twins::*;
    registry_runtime::kernel_registry!();
}

#[allow(missing_docs)]
pub mod twins;
