//! Audits GPU binaries against `Cargo.toml` and `kernels.lock`, from a build script.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod compile;
#[doc(hidden)]
pub mod evidence;
