//! The HIP runtime, opened when it is first needed.

mod api;
mod driver;
mod gpu;
mod launch;
mod library;
mod module;
mod places;

pub(crate) use api::Hip;
pub(crate) use gpu::Gpu;
pub(crate) use launch::GpuKernel;
pub(crate) use places::candidates;
