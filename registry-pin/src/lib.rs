//! Reads binaries with their types, compiles sources, and makes `kernels.lock` of them.
//!
//! The command uses it, and so does a build with the feature `pin` where the lock cannot speak for
//! the package. The checks themselves are those of `registry-audit`.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![deny(unsafe_code)]
// Only the command and `registry-build` call it.
#![allow(missing_docs)]

pub mod catalog;
pub mod changes;
pub mod compile;
pub mod drift;
pub mod generate;
mod lock_text;
mod operations;
mod packaging;
mod plan;
mod resolve;
mod sources;
pub mod trials;

pub use lock_text::lock_text;
pub use operations::{
    Audited, Described, accept, accept_and_prune, attempt, audit, build, check_with_no_build,
    describe, docs, prebuild,
};
pub use packaging::Packaging;
pub use plan::{NewFile, Plan};
pub use resolve::left_out::causes as left_out_causes;
