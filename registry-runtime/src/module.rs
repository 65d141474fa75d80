//! Code objects on a device. Each is loaded once, and stays for the life of the process: work in
//! flight and captured graphs may use it at any time.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

use registry_model::target::TargetId;

use crate::cpu::HostModule;
use crate::dry_run::Globals;
use crate::error::bail;
use crate::function::{Callee, Resolved};
use crate::hip::{Gpu, GpuKernel, Handle};
use crate::processor::{Backend, Processor};
use crate::table::{Entry, Object};
use crate::{DevicePtr, Kernel, Result, lock};

/// HIP's pool for kernel arguments holds nothing larger.
const MAX_SEGMENT_SIZE: u32 = 256 * 1024;

pub(crate) const NO_HOST_BUILD: &str = "it has no host build, which takes a HIP source under \
    `sources.NAME` with `cpu = true`, the `cpu` feature of registry-build, and 64-bit Linux";

/// A code object that has been checked, and may be loaded.
pub(crate) struct Image<'a> {
    pub identity: Identity,
    pub path: &'a str,
    pub target: &'a str,
    pub version: u8,
    pub bytes: Option<&'a [u8]>,
    pub host: Option<HostModule>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    /// The address of its [`Object`].
    Audited(usize),
    #[cfg(feature = "load")]
    Sha256([u8; 32]),
}

impl<'a> Image<'a> {
    /// `bytes` must be the object's own.
    pub fn audited(object: &'static Object, bytes: Option<&'a [u8]>) -> Self {
        let identity = Identity::Audited(std::ptr::from_ref(object).addr());
        let Object {
            path,
            target,
            version,
            ..
        } = *object;
        Self {
            identity,
            path,
            target,
            version,
            bytes,
            host: object.host_build(),
        }
    }
}

/// A loaded code object.
pub(crate) struct Module {
    pub processor: &'static Processor,
    pub path: String,
    pub target: String,
    contents: Contents,
}

enum Contents {
    Hip(&'static Gpu, Handle),
    Cpu(HostModule),
    DryRun(Globals),
}

/// All that is loaded on one processor.
#[derive(Default)]
pub(crate) struct Modules(Mutex<Loaded>);

#[derive(Default)]
struct Loaded {
    modules: HashMap<Identity, &'static Module>,
    /// By module, the kernel's address, and symbol.
    functions: HashMap<(Identity, usize, String), &'static Resolved>,
}

impl Processor {
    /// Finds `entry` and its `phases` in `image`, where they must have the layout of `kernel`.
    pub fn load(
        &'static self,
        kernel: &'static Kernel,
        image: &Image<'_>,
        entry: Entry<'_>,
        phases: &[Entry<'_>],
    ) -> Result<&'static Resolved> {
        let mut loaded = lock(&self.modules.0);
        let key = (
            image.identity,
            std::ptr::from_ref(kernel).addr(),
            entry.symbol.to_owned(),
        );
        if let Some(function) = loaded.functions.get(&key).filter(|_| self.can_load(image)) {
            return Ok(function);
        }
        let function = loaded
            .resolve(self, kernel, image, entry, phases)
            .map_err(|error| {
                let Image { path, target, .. } = image;
                error.context(format_args!(
                    "cannot load `{}` from {path} ({target}) on {self}",
                    entry.symbol
                ))
            })?;
        Ok(loaded
            .functions
            .entry(key)
            .or_insert(Box::leak(Box::new(function))))
    }

    /// So that asking for code that is not embedded fails whatever was loaded before.
    fn can_load(&self, image: &Image<'_>) -> bool {
        image.bytes.is_some() || matches!(self.backend, Backend::Cpu)
    }
}

impl Loaded {
    fn resolve(
        &mut self,
        processor: &'static Processor,
        kernel: &'static Kernel,
        image: &Image<'_>,
        entry: Entry<'_>,
        phases: &[Entry<'_>],
    ) -> Result<Resolved> {
        let module = match self.modules.get(&image.identity) {
            Some(module) if processor.can_load(image) => module,
            _ => {
                let module = Box::leak(Box::new(Module::load(processor, image)?));
                *self.modules.entry(image.identity).or_insert(module)
            }
        };
        let phases = phases
            .iter()
            .map(|phase| module.function(kernel, *phase, Vec::new()));
        module.function(kernel, entry, phases.collect::<Result<_>>()?)
    }
}

impl Module {
    fn load(processor: &'static Processor, image: &Image<'_>) -> Result<Self> {
        let contents = match (&processor.backend, image.bytes, image.host) {
            (Backend::Hip(gpu), Some(bytes), _) => {
                let generic = image
                    .target
                    .parse()
                    .is_ok_and(|it: TargetId| it.is_generic());
                // SAFETY: an `Image` has been checked, by the audit or just now.
                Contents::Hip(gpu, unsafe {
                    gpu.load_module(bytes, image.version, generic)
                }?)
            }
            (Backend::DryRun, Some(bytes), _) => Contents::DryRun(Globals::new(bytes)),
            (Backend::Cpu, _, Some(module)) => Contents::Cpu(module),
            (Backend::Cpu, _, None) => bail!(NoCode, "{NO_HOST_BUILD}"),
            (_, None, _) => bail!(
                NoCode,
                "it is not embedded; use `.select().load_folder(..)`, which needs the `load` \
                 feature of registry-runtime"
            ),
        };
        Ok(Self {
            processor,
            path: image.path.into(),
            target: image.target.into(),
            contents,
        })
    }

    fn function(
        &'static self,
        kernel: &'static Kernel,
        entry: Entry<'_>,
        phases: Vec<Resolved>,
    ) -> Result<Resolved> {
        let Entry {
            symbol,
            segment_size,
            ..
        } = entry;
        if segment_size > MAX_SEGMENT_SIZE {
            bail!(
                Unsupported,
                "`{symbol}` takes {segment_size} bytes, over the limit of {MAX_SEGMENT_SIZE}"
            );
        }
        let callee = match self.contents {
            Contents::Hip(gpu, module) => {
                let size = kernel.args_size().max(segment_size as usize);
                // SAFETY: the module is this GPU's and is never unloaded; the layout was checked.
                Callee::Hip(unsafe {
                    GpuKernel::new(*gpu, gpu.function(module, symbol)?, kernel.args(), size)
                })
            }
            Contents::Cpu(module) => match module.kernel(symbol) {
                Some(kernel) => Callee::Cpu(kernel),
                None => bail!(NoCode, "{NO_HOST_BUILD}"),
            },
            Contents::DryRun(_) => Callee::DryRun,
        };
        let entry = Entry {
            symbol: &*String::from(symbol).leak(),
            ..entry
        };
        Ok(Resolved {
            processor: self.processor,
            module: self,
            kernel,
            entry,
            callee,
            phases,
        })
    }

    /// The address of a global that is the size of `T`.
    pub fn global<T>(&self, name: &str) -> Result<DevicePtr<T>> {
        let at = |address: *mut c_void| DevicePtr::at(address.expose_provenance() as u64);
        let found = match &self.contents {
            Contents::Hip(gpu, module) => {
                // SAFETY: the module is this GPU's, and is never unloaded.
                unsafe { gpu.global(*module, name) }?.map(|(address, size)| (at(address), size))
            }
            Contents::Cpu(module) => module
                .variable(name)
                .map(|(address, size)| (at(address.cast()), size)),
            Contents::DryRun(globals) => globals.get(name, size_of::<T>())?,
        };
        match found {
            Some((address, size)) if size == size_of::<T>() => Ok(address.cast()),
            Some((_, size)) => {
                let (ty, expected) = (std::any::type_name::<T>(), size_of::<T>());
                bail!(
                    InvalidArgument,
                    "the global `{name}` has {size} bytes, but `{ty}` has {expected}"
                )
            }
            None => bail!(
                NotFound,
                "{} ({}) has no global `{name}`",
                self.path,
                self.target
            ),
        }
    }
}
