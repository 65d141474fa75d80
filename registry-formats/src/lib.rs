//! Bytes to facts: the file formats that kernel-registry reads. No I/O happens here.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![forbid(unsafe_code)]

#[cfg(any(feature = "code-object", feature = "fatbin"))]
mod bytes;
#[cfg(any(feature = "code-object", feature = "fatbin"))]
mod elf_header;
mod error;
#[cfg(any(feature = "bundle", feature = "fatbin"))]
mod host;

#[cfg(feature = "code-object")]
pub mod code_object;
#[cfg(feature = "bundle")]
pub mod container;
#[cfg(feature = "fatbin")]
pub mod cubin;
#[cfg(any(feature = "bundle", feature = "fatbin"))]
pub mod decompress;
#[cfg(feature = "fatbin")]
pub mod fatbin;
#[cfg(feature = "fatbin")]
pub mod hash_list;
#[cfg(feature = "kpack")]
pub mod kpack;
pub mod limits;
#[cfg(feature = "lines")]
pub mod lines;
#[cfg(feature = "code-object")]
pub mod msgpack;
#[cfg(feature = "fatbin")]
pub mod ptx;
#[cfg(feature = "tensile")]
pub mod tensile;
#[cfg(feature = "types")]
pub mod types;

pub use error::{Error, Result};
