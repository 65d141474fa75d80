//! The types that users hold. They check what they are asked, and pass it to the layers below.

pub(crate) mod args;
mod assumptions;
pub(crate) mod contract;
pub(crate) mod cuda_module;
pub(crate) mod device;
pub(crate) mod event;
#[cfg(feature = "load")]
pub(crate) mod files;
pub(crate) mod function;
#[cfg(feature = "load")]
pub mod inspect;
pub(crate) mod launch;
pub(crate) mod launch_function;
pub(crate) mod memory;
pub(crate) mod recorded_launch;
pub(crate) mod registry;
pub(crate) mod safe;
pub(crate) mod selection;
mod send;
pub(crate) mod stream;
