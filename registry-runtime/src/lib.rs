//! Launches audited AMD GPU kernels through HIP, as typed Rust functions.
//!
//! `registry-build` audits the kernels that `Cargo.toml` declares, and `kernel_registry!` turns
//! them into launch functions. This crate has what those take: a [`Device`], its [`Stream`]s,
//! their [`Buffer`]s, and a [`Launch`].
//!
//! ```
//! use registry_runtime::Device;
//!
//! let device = Device::dry_run("gfx1100")?; // or Device::open(0)?, Device::cpu()?
//! let stream = device.stream()?;
//! let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = stream.zeroed::<f32>(3)?;
//! // unsafe { kernels::saxpy(&stream, Launch::linear(3, 256), 3, 2.0, &x, &mut y)? };
//! stream.copy(&x, &mut y)?;
//! assert_eq!(stream.download(&y)?, [1.0, 2.0, 3.0]);
//! # Ok::<(), registry_runtime::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | keep your own streams and memory | [`Stream::from_raw`], [`DevicePtr`], [`ViewMut::from_raw`] |
//! | keep your own launcher | [`Args`], [`Selection::code_for`] |
//! | choose a family's member or a variant | [`Kernel::select`] |
//! | launch phases, or from `void**`; use globals | [`Function`] |
//! | replace a CUDA kernel | [`Registry::find_replacement`] |
//! | share host memory with the GPU | [`PinnedBuffer`], [`Device::register`] |
//!
//! HIP is opened at run time, so nothing of ROCm is needed to build or to start a program.
//!
//! Items that this documentation hides serve generated code, and may change in any release.
//!
//! # Features
//!
//! - `cpu`: [`Device::cpu`].
//! - `half`: `half::f16` and `half::bf16` as arguments.
//! - `load`: reads binaries at run time, for `Selection::load_folder`, the `inspect` module, and
//!   globals in a dry run.

mod arg;
mod args;
#[cfg_attr(not(feature = "cpu"), path = "no_cpu.rs")]
mod cpu;
mod device;
mod dry_run;
mod error;
mod event;
mod function;
mod hip;
#[cfg(feature = "load")]
pub mod inspect;
mod launch;
mod list;
#[cfg(feature = "load")]
mod load;
mod memory;
mod module;
mod processor;
mod replacement;
mod safe;
mod scratch;
mod select;
mod stream;
mod table;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use arg::KernelArg;
pub use args::Args;
/// The version whose `Pod` trait buffer elements implement.
pub use bytemuck;
pub use device::Device;
pub use dry_run::RecordedLaunch;
pub use error::{Error, ErrorKind, Rejection, Result};
pub use event::Event;
pub use function::Function;
pub use launch::Launch;
#[cfg(feature = "load")]
pub use load::Found;
pub use memory::{
    Buffer, ConstPtr, DevicePtr, MutPtr, PinnedBuffer, Registration, Slice, SliceMut, View, ViewMut,
};
pub use registry_macros::{KernelArg, kernel_registry};
pub use select::Selection;
pub use stream::Stream;
pub use table::{Arg, Code, Kernel, Original, Registry, Untyped};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No update of ours can be left half done, so another thread's panic does not matter.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
