//! Devices.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::backend::dry_run::DryRun;
use crate::backend::hip::Gpu;
use crate::backend::{Backend, cpu};
use crate::base::{bail, lock};
use crate::loading::{Processor, parse_target};
use crate::{RecordedLaunch, Result, Stream};

/// Something that runs kernels: a GPU, the CPU, or a dry run, which only checks and records launches.
///
/// This is a cheap handle that threads can share. Opening the same device twice gives the same
/// loaded modules, with the same globals.
///
/// ```
/// use registry_runtime::Device;
///
/// // Use a GPU if there is one. No device falls back to another by itself.
/// let device = Device::open(0).or_else(|_| Device::dry_run("gfx1100"))?;
/// println!("{} runs code for {}", device.name(), device.target());
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) processor: &'static Processor,
    /// The launches so far, which only a dry run records.
    pub(crate) log: Option<Arc<Mutex<Vec<RecordedLaunch>>>>,
}

impl Device {
    /// Opens the GPU that HIP numbers `ordinal`.
    ///
    /// The first call loads HIP 5, 6 or 7: the library that `KERNEL_REGISTRY_HIP` names, else a
    /// copy that the process has already loaded, else the one under `ROCM_PATH` or `HIP_PATH`, else
    /// the newest that the system has.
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
        Self::new(Box::new(gpu))
    }

    /// Opens every GPU, in HIP's order. Having none is an error that says why.
    ///
    /// # Errors
    ///
    /// As [`Device::open`].
    pub fn all() -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        for gpu in Gpu::all()? {
            devices.push(Self::new(Box::new(gpu))?);
        }
        Ok(devices)
    }

    fn new(backend: Box<dyn Backend>) -> Result<Self> {
        Ok(Self {
            processor: Processor::of(backend)?,
            log: None,
        })
    }

    /// The device that interprets kernels' GPU code on the CPU, and checks every access.
    ///
    /// It runs each kernel as one of that kernel's targets: the oldest with waves of 32, or else the
    /// oldest. [`Function::target`](crate::Function::target) tells which. A launch runs to its end
    /// before it returns. A fault is its `Err`, and leaves memory as it was.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) without this crate's `cpu` feature.
    pub fn cpu() -> Result<Self> {
        Self::new(cpu::open(None)?)
    }

    /// As [`Device::cpu`], but with exactly the code, the wave size and the limits of the GPU
    /// `target`, such as `gfx942`. Each target is a device of its own, with its own globals.
    ///
    /// # Errors
    ///
    /// As [`Device::cpu`] and [`Device::dry_run`], and [`Unsupported`](crate::ErrorKind::Unsupported)
    /// if that GPU's code cannot be interpreted.
    pub fn cpu_as(target: &str) -> Result<Self> {
        Self::new(cpu::open(Some(parse_target(target)?))?)
    }

    /// A device that poses as `target`, such as `gfx1100` or `gfx90a:sramecc+:xnack-`.
    ///
    /// It selects code and checks launches as that GPU would, and then records them instead of
    /// running them. Its buffers are host memory, so copies work.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if `target` is not the target ID of a
    /// GPU.
    pub fn dry_run(target: &str) -> Result<Self> {
        let mut device = Self::new(Box::new(DryRun(parse_target(target)?)))?;
        device.log = Some(Arc::default());
        Ok(device)
    }

    /// Makes a stream, which is not ordered with any other, nor with HIP's null stream.
    ///
    /// # Errors
    ///
    /// [`Device`](crate::ErrorKind::Device) if HIP fails, as it does after a kernel's fault.
    pub fn stream(&self) -> Result<Stream> {
        Stream::create(self)
    }

    /// The device's product name, such as `AMD Radeon RX 7900 XTX`.
    pub fn name(&self) -> &str {
        &self.processor.properties.name
    }

    /// The device's target ID as HIP reports it, such as `gfx90a:sramecc+:xnack-`; `cpu` for
    /// [`Device::cpu`].
    pub fn target(&self) -> &str {
        &self.processor.properties.target_text
    }

    /// A GPU's total memory in bytes; 0 for the other devices, which have none of their own.
    pub fn memory_size(&self) -> u64 {
        self.processor.properties.memory
    }

    /// The bytes of a GPU's memory that are free now; 0 for the other devices.
    ///
    /// # Errors
    ///
    /// If HIP fails, as it does after a GPU fault.
    pub fn free_memory(&self) -> Result<u64> {
        self.processor.free_memory()
    }

    /// The threads of a wave, 32 or 64, unless a kernel was compiled for the other size.
    ///
    /// This is `None` for [`Device::cpu`], where each kernel's targets decide.
    pub fn wave_size(&self) -> Option<u32> {
        self.processor.properties.wave_size
    }

    /// A GPU's compute units as HIP counts them, which on RDNA is in pairs; `None` for the other
    /// devices. [`Function::occupancy`](crate::Function::occupancy) is for one of these.
    pub fn compute_units(&self) -> Option<u32> {
        self.processor.properties.compute_units
    }

    /// The most LDS (`__shared__` memory) that a block can have, static and dynamic together, in
    /// bytes. On [`Device::cpu`] it is 64 KiB, and a kernel may have more if its target does.
    pub fn lds_size(&self) -> u32 {
        self.processor.properties.limits.lds_size
    }

    /// A GPU's place on the PCI bus, such as `0000:03:00.0`.
    pub fn pci_address(&self) -> Option<&str> {
        self.processor.properties.pci_address.as_deref()
    }

    /// HIP's number for it, if it is a GPU.
    pub fn ordinal(&self) -> Option<usize> {
        self.processor.properties.ordinal
    }

    /// Removes and returns the launches that this dry run and its clones have recorded, in order.
    ///
    /// Other devices record nothing.
    pub fn take_launches(&self) -> Vec<RecordedLaunch> {
        match &self.log {
            Some(log) => std::mem::take(&mut lock(log)),
            None => Vec::new(),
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
