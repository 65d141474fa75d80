//! One GPU's memory, streams, events and modules, as HIP gives them.
//!
//! The `unsafe` methods need handles that are live and belong to this GPU, and addresses that are
//! valid for the length given until the work is done.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null_mut;

use super::api::{NOT_FOUND, NOT_READY, Version, call};
use super::{Handle, Hip};
use crate::error::bail;
use crate::launch::Limits;
use crate::processor::Properties;
use crate::{Error, ErrorKind, Result};

/// A device of the loaded HIP.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    pub(super) hip: &'static Hip,
    ordinal: c_int,
    /// With one GPU, it is every thread's current device.
    alone: bool,
}

impl Gpu {
    /// Every GPU; an error if there is none.
    pub fn all() -> Result<Vec<Self>> {
        let hip = Hip::get()?;
        let mut count = 0;
        // SAFETY: both may be called at any time, and the second writes one int.
        let counted = unsafe {
            call!(hip, hipInit(0)).and_then(|()| call!(hip, hipGetDeviceCount(&mut count)))
        };
        // Without a GPU that it supports, HIP 5 initialises and then crashes in a later call.
        if counted.is_ok() && count > 0 {
            return Ok((0..count)
                .map(|ordinal| Self {
                    hip,
                    ordinal,
                    alone: count == 1,
                })
                .collect());
        }
        let mut error = Error::new(ErrorKind::NoDevice, format!("{} finds no GPU", hip.version));
        if let Err(cause) = counted {
            error = error
                .hint(&cause)
                .with_hip_code(cause.hip_code().unwrap_or_default());
        }
        Err(error.hint(match cfg!(windows) {
            true => "check AMD's display driver and HIP_VISIBLE_DEVICES",
            false => "check the amdgpu driver, your access to /dev/kfd, and HIP_VISIBLE_DEVICES",
        }))
    }

    pub fn ordinal(&self) -> usize {
        self.ordinal as usize
    }

    pub fn properties(&self) -> Result<Properties> {
        // The layout goes with the symbol, not with the version; the name comes first in both.
        let api = &self.hip.api;
        let (get, target_offset) =
            match (api.hipGetDevicePropertiesR0600, api.hipGetDeviceProperties) {
                (Some(get), _) => (get, 1160),
                (None, Some(get)) => (get, 396),
                (None, None) => bail!(NoLibrary, "HIP does not export hipGetDeviceProperties"),
            };
        let mut words = [0u64; 512];
        let mut memory = 0;
        // SAFETY: the buffer is aligned, and larger than either layout.
        unsafe {
            self.hip.check(
                "hipGetDeviceProperties",
                get(words.as_mut_ptr().cast(), self.ordinal),
            )?;
            call!(self.hip, hipDeviceTotalMem(&mut memory, self.ordinal))?;
        }
        let text = |offset: usize| {
            let field = &bytemuck::bytes_of(&words)[offset..][..256];
            let text = CStr::from_bytes_until_nul(field).map_or(field, CStr::to_bytes);
            String::from_utf8_lossy(text).into_owned()
        };
        let side = |attribute| self.attribute(attribute).map(|it| it.min(u16::MAX.into()));
        Ok(Properties {
            name: text(0),
            target: text(target_offset),
            memory: memory as u64,
            pci_address: self.pci_address(),
            limits: Limits {
                block_size: self.attribute(attribute::MAX_THREADS_PER_BLOCK)?,
                block: [
                    side(attribute::MAX_BLOCK_DIM_X)?,
                    side(attribute::MAX_BLOCK_DIM_Y)?,
                    side(attribute::MAX_BLOCK_DIM_Z)?,
                ],
                lds_size: self.attribute(attribute::MAX_SHARED_MEMORY_PER_BLOCK)?,
            },
        })
    }

    fn pci_address(&self) -> Option<String> {
        let mut text = [0u8; 64];
        // SAFETY: it writes no more than the length that it is given.
        unsafe {
            call!(
                self.hip,
                hipDeviceGetPCIBusId(text.as_mut_ptr().cast(), 63, self.ordinal)
            )
        }
        .ok()?;
        Some(
            CStr::from_bytes_until_nul(&text)
                .ok()?
                .to_str()
                .ok()?
                .into(),
        )
    }

    fn attribute(&self, attribute: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: each of these attributes is one int.
        unsafe {
            call!(
                self.hip,
                hipDeviceGetAttribute(&mut value, attribute, self.ordinal)
            )
        }?;
        Ok(value.max(0) as u32)
    }

    /// Makes this GPU the thread's current device, until the result is dropped.
    ///
    /// With another one current, HIP 5 and 6 abort in a module lookup, and HIP 7 refuses launches.
    #[inline(always)]
    pub(super) fn make_current(&self) -> Result<Option<PreviousDevice>> {
        if self.alone { Ok(None) } else { self.switch() }
    }

    fn switch(&self) -> Result<Option<PreviousDevice>> {
        let mut ordinal = 0;
        // SAFETY: it writes one int.
        unsafe { call!(self.hip, hipGetDevice(&mut ordinal)) }?;
        if ordinal == self.ordinal {
            return Ok(None);
        }
        // SAFETY: it takes any number.
        unsafe { call!(self.hip, hipSetDevice(self.ordinal)) }?;
        Ok(Some(PreviousDevice {
            hip: self.hip,
            ordinal,
        }))
    }

    fn enter<T>(&self, work: impl FnOnce(&Hip) -> Result<T>) -> Result<T> {
        let _current = self.make_current()?;
        work(self.hip)
    }
}

/// Becomes the thread's current device again when it is dropped.
pub(super) struct PreviousDevice {
    hip: &'static Hip,
    ordinal: c_int,
}

impl Drop for PreviousDevice {
    fn drop(&mut self) {
        // SAFETY: it takes any number. It only fails once the GPU has, which other calls report.
        let _ = unsafe { call!(self.hip, hipSetDevice(self.ordinal)) };
    }
}

mod attribute {
    pub const MAX_BLOCK_DIM_X: i32 = 26;
    pub const MAX_BLOCK_DIM_Y: i32 = 27;
    pub const MAX_BLOCK_DIM_Z: i32 = 28;
    pub const MAX_THREADS_PER_BLOCK: i32 = 56;
    pub const MAX_SHARED_MEMORY_PER_BLOCK: i32 = 74;
}

/// Calls a function of HIP with the GPU current. With `=> initial`, its first parameter is an
/// output, which is returned.
macro_rules! on_gpu {
    ($gpu:expr, $name:ident(_ $(, $arg:expr)*) => $initial:expr) => {
        $gpu.enter(|hip| {
            let mut output = $initial;
            call!(hip, $name(&mut output $(, $arg)*)).map(|()| output)
        })
    };
    ($gpu:expr, $name:ident($($arg:expr),*)) => {
        $gpu.enter(|hip| call!(hip, $name($($arg),*)))
    };
}

/// The `hipMemcpyKind` that tells the direction from the addresses.
const BY_ADDRESS: c_int = 4;

/// Memory.
impl Gpu {
    pub fn allocate(&self, size: usize) -> Result<*mut c_void> {
        // SAFETY: it only writes the output.
        unsafe { on_gpu!(self, hipMalloc(_, size) => null_mut()) }
    }

    pub unsafe fn free(&self, memory: *mut c_void) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipFree(memory)) }
    }

    pub fn allocate_pinned(&self, size: usize) -> Result<*mut c_void> {
        // SAFETY: it only writes the output. The default flags give mapped memory.
        unsafe { on_gpu!(self, hipHostMalloc(_, size, 0) => null_mut()) }
    }

    pub unsafe fn free_pinned(&self, host: *mut c_void) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipHostFree(host)) }
    }

    pub unsafe fn register(&self, host: *mut c_void, size: usize) -> Result<()> {
        // SAFETY: see the module's comment. The default flags map it for every GPU.
        unsafe { on_gpu!(self, hipHostRegister(host, size, 0)) }
    }

    /// `host` must be the very start of a registration: HIP aborts on an address inside one.
    pub unsafe fn unregister(&self, host: *mut c_void) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { on_gpu!(self, hipHostUnregister(host)) }
    }

    /// Where this GPU sees pinned or registered memory.
    pub fn mapped_address(&self, host: *mut c_void) -> Result<*mut c_void> {
        // SAFETY: it only looks the address up.
        unsafe { on_gpu!(self, hipHostGetDevicePointer(_, host, 0) => null_mut()) }
    }

    pub unsafe fn copy(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipMemcpyAsync(to, from, size, BY_ADDRESS, stream)) }
    }

    /// One call, because a separate wait can fail and leave the copy running: HIP refuses to wait
    /// once any thread starts a global capture.
    pub unsafe fn copy_and_wait(
        &self,
        stream: Handle,
        from: *const c_void,
        to: *mut c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe {
            on_gpu!(
                self,
                hipMemcpyWithStream(to, from, size, BY_ADDRESS, stream)
            )
        }
    }

    pub unsafe fn zero(&self, stream: Handle, memory: *mut c_void, size: usize) -> Result<()> {
        // HIP 5.2 fills without end if a range starts and ends inside one aligned word.
        static ZEROS: [u8; 8] = [0; 8];
        let head = (memory.addr().wrapping_neg() % ZEROS.len()).min(size);
        if head > 0 {
            // SAFETY: see the module's comment; the source is static.
            unsafe { self.copy(stream, ZEROS.as_ptr().cast(), memory, head) }?;
        }
        if head < size {
            let rest = memory.wrapping_byte_add(head);
            // SAFETY: see the module's comment.
            unsafe { on_gpu!(self, hipMemsetAsync(rest, 0, size - head, stream)) }?;
        }
        Ok(())
    }
}

/// Streams and events.
impl Gpu {
    pub fn create_stream(&self) -> Result<Handle> {
        const NOT_ORDERED_WITH_NULL_STREAM: u32 = 1;
        // SAFETY: it only writes the output.
        unsafe {
            on_gpu!(self, hipStreamCreateWithFlags(_, NOT_ORDERED_WITH_NULL_STREAM) => Handle::NULL)
        }
    }

    pub unsafe fn destroy_stream(&self, stream: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamDestroy(stream)) }
    }

    pub unsafe fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamSynchronize(stream)) }
    }

    pub unsafe fn is_capturing(&self, stream: Handle) -> Result<bool> {
        let mut status = 0;
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipStreamIsCapturing(stream, &mut status)) }?;
        Ok(status != 0)
    }

    pub unsafe fn wait_for_event(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: see the module's comment; the event may be another GPU's.
        unsafe { on_gpu!(self, hipStreamWaitEvent(stream, event, 0)) }
    }

    pub fn create_event(&self) -> Result<Handle> {
        // SAFETY: it only writes the output.
        unsafe { on_gpu!(self, hipEventCreate(_) => Handle::NULL) }
    }

    pub unsafe fn destroy_event(&self, event: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipEventDestroy(event)) }
    }

    pub unsafe fn record_event(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipEventRecord(event, stream)) }
    }

    pub unsafe fn is_event_done(&self, event: Handle) -> Result<bool> {
        // SAFETY: see the module's comment.
        self.enter(|hip| match unsafe { (hip.api.hipEventQuery)(event) } {
            NOT_READY => Ok(false),
            status => hip.check("hipEventQuery", status).map(|()| true),
        })
    }

    pub unsafe fn synchronize_event(&self, event: Handle) -> Result<()> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipEventSynchronize(event)) }
    }

    pub unsafe fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f32> {
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipEventElapsedTime(_, start, end) => 0.0) }
    }
}

/// Modules, which are never unloaded.
impl Gpu {
    /// `object` must have passed `check_loadable`: HIP is given no length, and checks nothing.
    pub unsafe fn load_module(&self, object: &[u8], version: u8, generic: bool) -> Result<Handle> {
        // HIP reads the headers through casts, and keeps the pointer. For memory that is mapped
        // from a file, as a static is, it also reopens that file, which fails for some paths.
        let mut copy = vec![0u64; object.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut copy)[..object.len()].copy_from_slice(object);
        // SAFETY: the copy is whole, and is kept for good below.
        match unsafe { on_gpu!(self, hipModuleLoadData(_, copy.as_ptr().cast()) => Handle::NULL) } {
            Ok(module) => {
                copy.leak();
                Ok(module)
            }
            Err(error) => Err(self.explain_refusal(error, version, generic)),
        }
    }

    fn explain_refusal(&self, error: Error, version: u8, generic: bool) -> Error {
        let (what, needed) = match version {
            _ if generic => ("a generic target", Version(6, 4)),
            6.. => ("code object v6", Version(6, 3)),
            5 => ("code object v5", Version(5, 3)),
            _ => ("", Version(0, 0)),
        };
        match self.hip.version {
            loaded if loaded < needed => {
                error.hint(format_args!("{what} is too new for {loaded}; update HIP"))
            }
            loaded => error.hint(format_args!("this is {loaded}")),
        }
    }

    pub unsafe fn function(&self, module: Handle, symbol: &str) -> Result<Handle> {
        let symbol = c_name(symbol)?;
        // SAFETY: see the module's comment.
        unsafe { on_gpu!(self, hipModuleGetFunction(_, module, symbol.as_ptr()) => Handle::NULL) }
    }

    /// A global's address and size, if there is one of that name.
    pub unsafe fn global(
        &self,
        module: Handle,
        name: &str,
    ) -> Result<Option<(*mut c_void, usize)>> {
        // A kernel's descriptor is no variable, and asking for it can abort HIP 5.
        if name.ends_with(".kd") || name.is_empty() {
            return Ok(None);
        }
        let (name, mut size) = (c_name(name)?, 0);
        // SAFETY: see the module's comment.
        match unsafe {
            on_gpu!(self, hipModuleGetGlobal(_, &mut size, module, name.as_ptr()) => null_mut())
        } {
            Ok(address) => Ok(Some((address, size))),
            Err(error) if error.hip_code() == Some(NOT_FOUND) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn c_name(name: &str) -> Result<CString> {
    let Ok(name) = CString::new(name) else {
        bail!(NotFound, "the name {name:?} holds a NUL")
    };
    Ok(name)
}
