//! Launches audited AMD GPU kernels through HIP, as typed Rust functions.
//!
//! `registry-build` audits the kernels that `Cargo.toml` declares, and `kernel_registry!` turns
//! them into launch functions. This crate has what those take: a [`Device`], its [`Stream`]s,
//! their [`Buffer`]s, and a [`Launch`].
//!
//! ```
//! # use runtime_tests as kernels;
//! use registry_runtime::{Device, Launch};
//!
//! let device = Device::dry_run("gfx1100")?; // or Device::open(0)?, Device::cpu()?
//! let stream = device.stream()?;
//! let x = stream.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = stream.zeroed::<f32>(3)?;
//! // SAFETY: the kernel touches 3 elements of each buffer, and each has 3.
//! unsafe { kernels::saxpy(&stream, Launch::linear(3, 256), 3, 2.0, &x, &mut y)? };
//! println!("{:?}", stream.download(&y)?);
//! # Ok::<(), registry_runtime::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | keep your own streams and memory | [`Stream::from_raw`], [`DevicePtr`], [`ViewMut::from_raw`] |
//! | keep your own launcher | [`Args`], [`Selection::code_for`] |
//! | choose a family's member or a variant | [`Kernel::select`] |
//! | launch phases, or from `void**`; use globals | [`Function`] |
//! | replace a CUDA kernel | [`Registry::find_replacement`], [`cuda_module`] |
//! | share host memory with the GPU | [`PinnedBuffer`], [`Device::register`] |
//!
//! HIP is opened at run time, so nothing of ROCm is needed to build or to start a program.
//!
//! Items that this documentation hides serve generated code, and may change in any release.
//!
//! # Features
//!
//! - `cpu`: [`Device::cpu`] and [`Device::cpu_as`], which run GPU code with no GPU, and check it.
//! - `half`: `half::f16` and `half::bf16` as arguments.
//! - `load`: reads binaries at run time, for `Selection::load_folder`, the `inspect` module, and
//!   globals in a dry run.

// The folders are layers, each of which uses only those before it in this list:
//
// - `arg`: how Rust types are sent and checked, and `base`: the error and small tools;
// - `table`: the constant data that `kernel_registry!` emits;
// - `backend`: the kinds of device (HIP, the CPU, a dry run), behind one interface;
// - `loading`: choosing a kernel's code for a device, and loading it once;
// - `handles`: the types that users hold.
//
// `tests/layers.rs` holds the code to this.
mod arg;
mod backend;
mod base;
mod handles;
mod loading;
mod table;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use arg::KernelArg;
pub use base::{Error, ErrorKind, Rejection, Result};
/// The version whose traits buffer elements implement.
pub use bytemuck;
pub use handles::args::Args;
pub use handles::cuda_module::{cuda_module, prelinked_cuda_modules};
pub use handles::device::Device;
pub use handles::event::Event;
#[cfg(feature = "load")]
pub use handles::files::Found;
pub use handles::function::Function;
#[cfg(feature = "load")]
pub use handles::inspect;
pub use handles::launch::Launch;
pub use handles::memory::{
    Buffer, ConstPtr, DevicePtr, MutPtr, PinnedBuffer, Registration, Slice, SliceMut, View, ViewMut,
};
pub use handles::recorded_launch::RecordedLaunch;
pub use handles::registry::Registry;
pub use handles::selection::Selection;
pub use handles::stream::Stream;
pub use loading::{Kernel, Untyped};
pub use registry_macros::{KernelArg, kernel_registry};
pub use table::{Arg, Code, Original};
