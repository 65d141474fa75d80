//! Bytes to facts: the file formats that kernel-registry reads. No I/O happens here.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![forbid(unsafe_code)]

#[cfg(feature = "record")]
pub mod declaration;
#[cfg(feature = "record")]
pub mod record;
#[cfg(feature = "tensile")]
pub mod tensile;
#[cfg(feature = "record")]
pub mod types;

pub mod hash;
pub mod pattern;
pub mod target;
pub mod text;
