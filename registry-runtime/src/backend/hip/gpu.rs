//! One GPU: finding it, asking about it, and making it the thread's current device.

use std::ffi::{CStr, c_int};
use std::path::Path;
use std::sync::Once;

use registry_model::target::TargetId;

use super::api::{Status, call};
use super::module::GpuModule;
use super::{Hip, gate, gfx_override};
use crate::backend::{Backend, Driver, Image, Limits, Module, Properties, Runs};
use crate::base::{Error, ErrorKind, Result, bail};

/// A device of the loaded HIP.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    pub(super) hip: &'static Hip,
    pub(super) ordinal: c_int,
    /// With one GPU, it is every thread's current device.
    alone: bool,
}

impl Gpu {
    /// Every GPU; an error if there is none.
    pub fn all() -> Result<Vec<Self>> {
        gate::pass(Self::list)
    }

    fn list() -> Result<Vec<Self>> {
        static STARTED: Once = Once::new();
        let hip = Hip::get()?;
        let mut count = 0;
        // SAFETY: both may be called at any time, and the second writes one int.
        let counted = unsafe {
            call!(hip, hipInit(0)).and_then(|()| call!(hip, hipGetDeviceCount(&mut count)))
        };
        STARTED.call_once(gate::close_before_newest_destructors);
        // Without a GPU that it supports, HIP 5 initialises and then crashes in a later call.
        if counted.is_ok() && count > 0 {
            let mut gpus = Vec::new();
            for ordinal in 0..count {
                gpus.push(Self {
                    hip,
                    ordinal,
                    alone: count == 1,
                });
            }
            return Ok(gpus);
        }
        let mut error = Error::new(ErrorKind::NoDevice, format!("{} finds no GPU", hip.version));
        if let Err(cause) = counted {
            error = error
                .hint(&cause)
                .with_hip_code(cause.hip_code().unwrap_or_default())
                .with_source(cause);
        }
        if let Some(problem) = gfx_override::override_problem() {
            return Err(error.hint(problem));
        }
        // Under WSL 2 the GPU is reached through /dev/dxg and the driver of Windows.
        let has_windows_driver = cfg!(windows) || Path::new("/dev/dxg").exists();
        Err(error.hint(match has_windows_driver {
            true => "check AMD's display driver for Windows, and HIP_VISIBLE_DEVICES",
            false => "check the amdgpu driver, your access to /dev/kfd, and HIP_VISIBLE_DEVICES",
        }))
    }

    fn describe(&self) -> Result<Properties> {
        let (name, target_text) = self.names()?;
        let runs = match TargetId::from_device_name(&target_text) {
            Some(target) => Runs::CodeFor(target),
            None => Runs::Nothing("this release does not know the GPU's target"),
        };
        Ok(Properties {
            description: format!("GPU {} ({name}, {target_text})", self.ordinal),
            name,
            target_text,
            runs,
            ordinal: Some(self.ordinal as usize),
            memory: self.memory_size()?,
            pci_address: self.pci_address(),
            wave_size: self.attribute(attribute::WARP_SIZE).ok(),
            compute_units: self.attribute(attribute::MULTIPROCESSOR_COUNT).ok(),
            limits: self.limits()?,
        })
    }

    /// The product's name, and the target ID.
    fn names(&self) -> Result<(String, String)> {
        // The layout goes with the symbol, not with the version; the name comes first in both.
        let api = &self.hip.api;
        let (get, target_offset) =
            match (api.hipGetDevicePropertiesR0600, api.hipGetDeviceProperties) {
                (Some(get), _) => (get, 1160),
                (None, Some(get)) => (get, 396),
                (None, None) => bail!(NoLibrary, "HIP does not export hipGetDeviceProperties"),
            };
        let mut words = [0u64; 512];
        // SAFETY: the buffer is aligned, and larger than either layout.
        let status = unsafe { get(words.as_mut_ptr().cast(), self.ordinal) };
        self.hip.check("hipGetDeviceProperties", status)?;
        let bytes = bytemuck::bytes_of(&words);
        Ok((text_at(bytes, 0), text_at(bytes, target_offset)))
    }

    fn memory_size(&self) -> Result<u64> {
        let mut size = 0;
        // SAFETY: it writes one `size_t`.
        unsafe { call!(self.hip, hipDeviceTotalMem(&mut size, self.ordinal)) }?;
        Ok(size as u64)
    }

    fn limits(&self) -> Result<Limits> {
        Ok(Limits {
            block_size: self.attribute(attribute::MAX_THREADS_PER_BLOCK)?,
            block: [
                self.block_side(attribute::MAX_BLOCK_DIM_X)?,
                self.block_side(attribute::MAX_BLOCK_DIM_Y)?,
                self.block_side(attribute::MAX_BLOCK_DIM_Z)?,
            ],
            lds_size: self.attribute(attribute::MAX_SHARED_MEMORY_PER_BLOCK)?,
        })
    }

    /// Whether it can keep all blocks of a grid resident at once.
    pub(super) fn has_cooperative_launch(&self) -> Result<bool> {
        gate::pass(|| Ok(self.attribute(attribute::COOPERATIVE_LAUNCH)? != 0))
    }

    /// A dispatch has 16 bits for each side of a block, whatever HIP reports.
    fn block_side(&self, attribute: c_int) -> Result<u32> {
        Ok(self.attribute(attribute)?.min(u16::MAX.into()))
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
        let text = CStr::from_bytes_until_nul(&text).ok()?;
        Some(text.to_str().ok()?.to_owned())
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

    /// Calls the function of HIP that has this name, with this GPU current.
    pub(super) fn call(&self, name: &str, function: impl FnOnce() -> Status) -> Result<()> {
        self.enter(|hip| hip.check(name, function()))
    }

    /// Does `work` inside the gate, with this GPU current.
    pub(super) fn enter<T>(&self, work: impl FnOnce(&Hip) -> Result<T>) -> Result<T> {
        gate::pass(|| {
            let _current = self.make_current()?;
            work(self.hip)
        })
    }
}

impl Backend for Gpu {
    fn identity(&self) -> String {
        format!("HIP's GPU {}", self.ordinal)
    }

    fn properties(&self) -> Result<Properties> {
        gate::pass(|| self.describe())
    }

    fn free_memory(&self) -> Result<u64> {
        let Some(get) = self.hip.api.hipMemGetInfo else {
            bail!(Unsupported, "HIP does not export hipMemGetInfo");
        };
        let mut free = 0;
        let mut total = 0;
        // SAFETY: it writes two `size_t`.
        self.call("hipMemGetInfo", || unsafe { get(&mut free, &mut total) })?;
        Ok(free as u64)
    }

    fn driver(&self) -> &dyn Driver {
        self
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        // SAFETY: passed on to the caller.
        Ok(Box::new(unsafe { GpuModule::load(*self, image) }?))
    }

    fn no_code_hint(&self) -> Option<String> {
        gfx_override::effect()
    }

    fn siblings(&self) -> Vec<Box<dyn Backend>> {
        let gpus = Self::all().into_iter().flatten();
        gpus.map(|gpu| Box::new(gpu) as _).collect()
    }
}

/// The text in a `char[256]` field of HIP's properties.
fn text_at(properties: &[u8], offset: usize) -> String {
    let field = &properties[offset..][..256];
    let text = CStr::from_bytes_until_nul(field).map_or(field, CStr::to_bytes);
    String::from_utf8_lossy(text).into_owned()
}

/// A device that becomes the thread's current device again when it is dropped.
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
    pub const COOPERATIVE_LAUNCH: i32 = 10;
    pub const MAX_BLOCK_DIM_X: i32 = 26;
    pub const MAX_BLOCK_DIM_Y: i32 = 27;
    pub const MAX_BLOCK_DIM_Z: i32 = 28;
    pub const MAX_THREADS_PER_BLOCK: i32 = 56;
    pub const MULTIPROCESSOR_COUNT: i32 = 63;
    pub const MAX_SHARED_MEMORY_PER_BLOCK: i32 = 74;
    pub const WARP_SIZE: i32 = 87;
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

pub(super) use on_gpu;
