//! Code objects that HIP has loaded. They are never unloaded.

use std::ffi::CString;
use std::ptr::null_mut;

use registry_model::code::{BorrowedEntry, Object};

use super::api::{NOT_FOUND, Version, call};
use super::gpu::on_gpu;
use super::{Gpu, GpuKernel};
use crate::backend::{Callee, Global, Handle, Image, Module};
use crate::base::{Result, bail};
use crate::table::Row;

/// A `hipModule_t`, and the GPU that it belongs to.
pub(super) struct GpuModule {
    gpu: Gpu,
    handle: Handle,
}

impl GpuModule {
    /// # Safety
    ///
    /// `image` must have been checked: HIP is given no length, and checks nothing.
    pub unsafe fn load(gpu: Gpu, image: &Image<'_>) -> Result<Self> {
        let object = image.required_bytes()?;
        // HIP reads the headers through casts, and keeps the pointer. For memory that is mapped
        // from a file, as a static is, it also reopens that file, which fails for some paths.
        let mut copy = vec![0u64; object.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut copy)[..object.len()].copy_from_slice(object);
        // SAFETY: the copy is whole, and is kept for good below.
        match unsafe { on_gpu!(gpu, hipModuleLoadData(_, copy.as_ptr().cast()) => Handle::NULL) } {
            Ok(handle) => {
                copy.leak();
                Ok(Self { gpu, handle })
            }
            Err(error) => Err(error.hint(explain_refusal(gpu.hip.version, &image.facts))),
        }
    }
}

impl Module for GpuModule {
    unsafe fn function(&self, row: &'static Row, entry: &BorrowedEntry<'_>) -> Result<Callee> {
        let Self { gpu, handle } = *self;
        let symbol = c_name(entry.symbol)?;
        // SAFETY: the module is this GPU's, and is never unloaded.
        let function = unsafe {
            on_gpu!(gpu, hipModuleGetFunction(_, handle, symbol.as_ptr()) => Handle::NULL)
        }?;
        let segment_size = row.args_size.max(entry.kernarg_size as usize);
        // SAFETY: the function is never unloaded either, and the caller vouches for its layout.
        let kernel = unsafe { GpuKernel::new(gpu, function, row.args, segment_size) }?;
        Ok(Callee::Hip(kernel))
    }

    fn global(&self, name: &str, _: usize) -> Result<Option<Global>> {
        // A kernel's descriptor is no variable, and asking for it can abort HIP 5.
        if name.ends_with(".kd") || name.is_empty() {
            return Ok(None);
        }
        let Self { gpu, handle } = *self;
        let name = c_name(name)?;
        let mut size = 0;
        // SAFETY: the module is this GPU's, and is never unloaded.
        let found = unsafe {
            on_gpu!(gpu, hipModuleGetGlobal(_, &mut size, handle, name.as_ptr()) => null_mut())
        };
        match found {
            Ok(address) => Ok(Some(Global { address, size })),
            Err(error) if error.hip_code() == Some(NOT_FOUND) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Says whether the `loaded` HIP is too old for an object that it refused.
fn explain_refusal(loaded: Version, object: &Object<&str>) -> String {
    let (what, needed) = match object.code_object_version {
        _ if object.target.is_generic() => ("a generic target", Version(6, 4)),
        6.. => ("code object v6", Version(6, 3)),
        5 => ("code object v5", Version(5, 3)),
        _ => ("", Version(0, 0)),
    };
    if loaded < needed {
        format!("{what} is too new for {loaded}; update HIP")
    } else {
        format!("this is {loaded}")
    }
}

fn c_name(name: &str) -> Result<CString> {
    let Ok(name) = CString::new(name) else {
        bail!(NotFound, "the name {name:?} holds a NUL")
    };
    Ok(name)
}
