//! The concepts that all of kernel-registry shares, with one type for each and the rules that hold
//! of them. Nothing here reads a binary or touches a file.
//!
//! A type with a `Text` parameter serves wherever its strings live: `String` in the audit, `&str`
//! in a binary that is being read, and `&'static str` in the table that the macro emits.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![forbid(unsafe_code)]

pub mod assumption;
pub mod claim;
pub mod code;
pub mod contract;
pub mod digest;
pub mod finding;
#[cfg(feature = "lines")]
pub mod glob;
pub mod layout;
pub mod leaf;
#[cfg(feature = "lines")]
pub mod lines;
#[cfg(feature = "audit")]
pub mod lock;
pub mod names;
pub mod pattern;
#[cfg(feature = "audit")]
pub mod record;
#[cfg(feature = "audit")]
pub mod source;
#[cfg(feature = "audit")]
mod stored_as_text;
pub mod target;
pub mod text;
pub mod triton;
#[cfg(feature = "audit")]
pub mod types;
#[cfg(feature = "audit")]
pub mod uses;
#[cfg(feature = "audit")]
pub mod wording;
