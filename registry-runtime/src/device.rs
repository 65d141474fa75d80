//! Devices.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::error::bail;
use crate::hip::Gpu;
use crate::processor::{Backend, Processor, parse_target};
use crate::{RecordedLaunch, Result, Stream, lock};

/// Something that runs kernels: a GPU, the CPU, or a dry run.
///
/// This is a cheap handle that threads can share. Opening the same device twice gives the same
/// loaded modules, with the same globals.
#[derive(Clone)]
pub struct Device {
    pub(crate) processor: &'static Processor,
    /// Only a dry run has one.
    pub(crate) log: Option<Arc<Mutex<Vec<RecordedLaunch>>>>,
}

impl Device {
    /// Opens the GPU that HIP numbers `ordinal`.
    ///
    /// The first call loads HIP 5, 6 or 7: the library that `KERNEL_REGISTRY_HIP` names, else a
    /// copy that the process has already loaded, else the newest in the usual places.
    ///
    /// # Errors
    ///
    /// [`NoLibrary`](crate::ErrorKind::NoLibrary) with all that was tried, or
    /// [`NoDevice`](crate::ErrorKind::NoDevice). It never falls back to another kind of device.
    pub fn open(ordinal: usize) -> Result<Self> {
        let gpus = Gpu::all()?;
        let Some(&gpu) = gpus.get(ordinal) else {
            bail!(
                NoDevice,
                "there is no GPU {ordinal}: HIP finds {}, numbered from 0",
                gpus.len()
            );
        };
        Self::of_gpu(gpu)
    }

    /// Opens every GPU, in HIP's order. Having none is an error that says why.
    pub fn all() -> Result<Vec<Self>> {
        Gpu::all()?.into_iter().map(Self::of_gpu).collect()
    }

    fn of_gpu(gpu: Gpu) -> Result<Self> {
        Ok(Self {
            processor: Processor::hip(gpu)?,
            log: None,
        })
    }

    /// The device that runs kernels' host builds, for sources with `cpu = true`.
    ///
    /// # Errors
    ///
    /// Without this crate's `cpu` feature.
    pub fn cpu() -> Result<Self> {
        Ok(Self {
            processor: Processor::cpu()?,
            log: None,
        })
    }

    /// A device that poses as `target`, such as `gfx1100` or `gfx90a:sramecc+:xnack-`.
    ///
    /// It selects code and checks launches as that GPU would, and then records them instead of
    /// running them. Its buffers are host memory, so copies work.
    pub fn dry_run(target: &str) -> Result<Self> {
        let processor = Processor::dry_run(parse_target(target)?);
        Ok(Self {
            processor,
            log: Some(Arc::default()),
        })
    }

    /// Makes a stream, which is not ordered with any other, nor with HIP's null stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::create(self)
    }

    /// Its product name.
    pub fn name(&self) -> &str {
        &self.processor.properties.name
    }

    /// Its target ID as HIP reports it, such as `gfx90a:sramecc+:xnack-`; `cpu` for the CPU.
    pub fn target(&self) -> &str {
        &self.processor.properties.target
    }

    /// A GPU's total memory in bytes; 0 for the other devices, which have none of their own.
    pub fn memory_size(&self) -> u64 {
        self.processor.properties.memory
    }

    /// The most LDS that a block can have, static and dynamic together, in bytes.
    pub fn lds_size(&self) -> u32 {
        self.processor.properties.limits.lds_size
    }

    /// A GPU's place on the PCI bus, such as `0000:03:00.0`.
    pub fn pci_address(&self) -> Option<&str> {
        self.processor.properties.pci_address.as_deref()
    }

    /// HIP's number for it, if it is a GPU.
    pub fn ordinal(&self) -> Option<usize> {
        self.processor.gpu().map(Gpu::ordinal)
    }

    /// Removes and returns the launches that this dry run and its clones have recorded, in order.
    ///
    /// Other devices record nothing.
    pub fn take_launches(&self) -> Vec<RecordedLaunch> {
        self.log
            .as_ref()
            .map_or_else(Vec::new, |log| std::mem::take(&mut lock(log)))
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, target) = (&self.properties.name, &self.properties.target);
        match self.backend {
            Backend::Hip(gpu) => write!(f, "GPU {} ({name}, {target})", gpu.ordinal()),
            Backend::Cpu => f.write_str("the CPU device"),
            Backend::DryRun => write!(f, "a dry run of {target}"),
        }
    }
}

/// Such as `GPU 0 (AMD Radeon RX 7900 XTX, gfx1100)` or `the CPU device`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.processor.fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
