//! The HIP runtime, opened when it is first needed.

mod api;
mod gpu;
mod launch;
mod library;

use std::ffi::c_void;

pub(crate) use api::Hip;
pub(crate) use gpu::Gpu;
pub(crate) use launch::GpuKernel;

/// A `hipStream_t`, `hipEvent_t`, `hipModule_t` or `hipFunction_t`.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: HIP's handles are not tied to a thread, and HIP locks what lies behind them.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(std::ptr::null_mut());
}
