//! Chooses a kernel's code for a device, and loads it there once.

mod choice;
#[cfg(feature = "load")]
pub(crate) mod files;
mod globals;
mod kernel;
mod member;
mod module;
mod processor;

pub(crate) use choice::{Choice, Destination};
pub use kernel::{Kernel, Untyped};
pub(crate) use module::LoadedFunction;
pub(crate) use processor::{Processor, parse_target};
