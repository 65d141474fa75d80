//! The HIP runtime, opened when it is first needed.

mod api;
mod driver;
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "no_gate.rs")]
mod gate;
mod gfx_override;
mod gpu;
mod launch;
mod library;
mod module;
mod places;

pub(crate) use api::Hip;
pub(crate) use gfx_override::override_problem;
pub(crate) use gpu::Gpu;
pub(crate) use launch::GpuKernel;
pub(crate) use places::candidates;
