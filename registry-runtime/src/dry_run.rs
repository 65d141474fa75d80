//! What a dry run records, and its stand-ins for globals.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

use bytemuck::Pod;

use crate::{DevicePtr, Error, ErrorKind, Kernel, Result};

/// A launch that passed every check on [`Device::dry_run`](crate::Device::dry_run).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedLaunch {
    /// Its row in the registry.
    pub kernel: &'static Kernel,
    /// The symbol launched: the kernel's, a member's or a phase's.
    pub symbol: &'static str,
    /// The target ID of the code object that was chosen.
    pub target: &'static str,
    /// The grid, in blocks.
    pub grid: [u32; 3],
    /// The block, in threads.
    pub block: [u32; 3],
    /// Dynamic LDS in bytes.
    pub dynamic_lds: u32,
    /// Whether it was cooperative.
    pub cooperative: bool,
    /// The packed explicit arguments.
    pub args: Vec<u8>,
}

impl RecordedLaunch {
    /// The argument called `name`, if there is one of the size of `T`.
    ///
    /// Read a pointer as a [`DevicePtr`](crate::DevicePtr).
    pub fn arg<T: Pod>(&self, name: &str) -> Option<T> {
        let arg = self
            .kernel
            .args()
            .iter()
            .find(|arg| arg.name() == name && !arg.is_skipped())?;
        bytemuck::try_pod_read_unaligned(self.args.get(arg.offset()..)?.get(..arg.size())?).ok()
    }
}

/// The globals of one code object, each given host memory when it is first used.
#[cfg_attr(not(feature = "load"), expect(dead_code))]
pub(crate) struct Globals {
    object: Vec<u8>,
    memory: Mutex<HashMap<String, DevicePtr<c_void>>>,
}

impl Globals {
    pub fn new(object: &[u8]) -> Self {
        let object = if cfg!(feature = "load") {
            object.to_vec()
        } else {
            Vec::new()
        };
        Self {
            object,
            memory: Mutex::default(),
        }
    }

    /// A global's address and size. The file may claim any size, so it only gets memory if that
    /// is the `expected` one.
    #[cfg(feature = "load")]
    pub fn get(&self, name: &str, expected: usize) -> Result<Option<(DevicePtr<c_void>, usize)>> {
        let object = registry_formats::code_object::CodeObject::parse(&self.object)
            .map_err(|error| Error::new(ErrorKind::InvalidFile, error))?;
        let Some(global) = object.globals.iter().find(|global| global.name == name) else {
            return Ok(None);
        };
        let size = global.size.try_into().unwrap_or(usize::MAX);
        if size != expected {
            return Ok(Some((DevicePtr::null(), size)));
        }
        let address = *crate::lock(&self.memory)
            .entry(name.into())
            .or_insert_with(|| {
                let words = vec![0u128; size.div_ceil(16)].leak();
                let initial = global.data.unwrap_or_default();
                bytemuck::cast_slice_mut(words)[..initial.len()].copy_from_slice(initial);
                DevicePtr::at(words.as_mut_ptr().expose_provenance() as u64)
            });
        Ok(Some((address, size)))
    }

    #[cfg(not(feature = "load"))]
    pub fn get(&self, _name: &str, _expected: usize) -> Result<Option<(DevicePtr<c_void>, usize)>> {
        let message = "globals in a dry run need the `load` feature of registry-runtime";
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}
