//! Holds a package's declarations against its binaries and `kernels.lock`.
//!
//! This is all that a build needs while the lock is up to date. It reads no types and compiles
//! nothing: `registry-pin` does that, on top of this crate.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![forbid(unsafe_code)]
// Only `registry-pin` and the command call it, and most fields are keys of the manifest.
#![allow(missing_docs)]

pub mod binaries;
pub mod check;
mod error;
pub mod facts;
pub mod files;
pub mod finding;
pub mod generated;
pub mod handover;
mod letter_case;
pub mod libraries;
pub mod line_tables;
pub mod manifest;
mod operations;
pub mod package;
pub mod prebuilt;
mod report;
pub mod struct_limits;
pub mod verify;

pub use error::{Error, ErrorKind};
pub use operations::{build, check_with_no_build, docs};
pub use package::Location;
pub use report::Report;
