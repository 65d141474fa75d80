//! Loaded code objects, and their kernels.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_machine_code::decode::descriptor::Descriptor;
use registry_model::layout::Slot;
use registry_model::target::TargetId;
use registry_model::text::printable;

use crate::code::{Code, Hardware};
use crate::fault::{Fault, FaultKind, Result};
use crate::launch::Launch;
use crate::memory::{Allocation, Memory, with_bytes};
use crate::printing::Printed;

/// The alignment of a loaded object, which is that of its segments.
const PAGE: usize = 4096;

/// A loaded code object, with its own copy of its globals. Clones share it.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

pub(crate) struct Loaded {
    pub memory: Arc<Memory>,
    pub image: Arc<Allocation>,
    /// The addresses of the variables that kernels may write.
    pub variables: Range<u64>,
    pub target: TargetId,
    /// What [`Module::steps`] gives.
    pub steps: AtomicU64,
    /// The instructions, which no kernel can change, and their address in the object.
    text: (Arc<[u8]>, u64),
    /// The instructions for waves of 32 and of 64.
    code: [OnceLock<Code>; 2],
    kernels: HashMap<String, Arc<Facts>>,
    globals: HashMap<String, Global>,
}

/// A variable of a [`Module`]. Its address is the host's.
#[derive(Clone, Copy, Debug)]
pub struct Global {
    /// Where it lies.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// A kernel of a [`Module`], which it keeps loaded.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) module: Arc<Loaded>,
    pub(crate) facts: Arc<Facts>,
}

/// What a code object says of how to start a kernel.
pub(crate) struct Facts {
    pub descriptor: Descriptor,
    pub hardware: Hardware,
    /// The address of its code in the object.
    pub entry: u64,
    pub lds_size: u32,
    pub stack_size: u32,
    pub has_dynamic_stack: bool,
    pub segment_size: usize,
    pub hidden_args: Vec<Slot>,
}

fn invalid(cause: impl std::fmt::Display) -> Box<Fault> {
    Fault::new(FaultKind::Invalid, cause)
}

impl Module {
    /// Loads a bare code object, which may be damaged, into `memory`.
    pub fn load(memory: &Arc<Memory>, object: &[u8]) -> Result<Self> {
        let object = CodeObject::parse(object).map_err(invalid)?;
        let target = object.target;
        let Some(hardware) = Hardware::of(target, 64) else {
            let cause = format!("the instructions of {}", target.processor());
            return Err(Fault::new(FaultKind::Unsupported, cause));
        };
        let layout = object.image_layout().map_err(invalid)?;
        let image = memory.allocate_zeros(layout.size, PAGE);
        let base = image.addresses.start;
        // From here on, dropping it frees the image.
        let mut loaded = Loaded {
            memory: Arc::clone(memory),
            image: Arc::clone(&image),
            variables: base + layout.variables.start as u64..base + layout.variables.end as u64,
            target,
            steps: AtomicU64::new(0),
            text: (Arc::default(), layout.code.start as u64),
            code: Default::default(),
            kernels: HashMap::new(),
            globals: HashMap::new(),
        };
        loaded.text.0 = with_bytes(&[&image.whole(true)], |bytes| {
            let image = bytes[0].writable();
            object.load_into(image, base).map_err(invalid)?;
            image
                .get(layout.code)
                .map(Arc::from)
                .ok_or_else(|| invalid("the object was freed"))
        })?;

        for kernel in &object.kernels {
            if let Some(facts) = Facts::of(kernel, hardware) {
                loaded
                    .kernels
                    .entry(kernel.name.to_owned())
                    .or_insert(Arc::new(facts));
            }
        }
        for global in &object.globals {
            if global.address.saturating_add(global.size) <= layout.size as u64 {
                let (address, size) = (base + global.address, global.size);
                loaded
                    .globals
                    .insert(global.name.to_owned(), Global { address, size });
            }
        }
        Ok(Self(Arc::new(loaded)))
    }

    /// The kernel that the metadata calls `name`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        match self.0.kernels.get(name) {
            Some(facts) => Ok(Kernel {
                module: Arc::clone(&self.0),
                facts: Arc::clone(facts),
            }),
            None => Err(invalid(format_args!(
                "the object exports no kernel `{}`",
                printable(name)
            ))),
        }
    }

    /// The exported variable with this symbol.
    pub fn global(&self, name: &str) -> Option<Global> {
        self.0.globals.get(name).copied()
    }

    /// The instructions that its launches have run so far, if each block of a run counts as the longest.
    pub fn steps(&self) -> u64 {
        self.0.steps.load(Ordering::Relaxed)
    }

    /// The mnemonics of the instructions that waves have reached, as [`judge`](crate::judge) spells them.
    pub fn reached(&self) -> BTreeSet<&'static str> {
        self.0
            .code
            .iter()
            .filter_map(OnceLock::get)
            .flat_map(Code::reached)
            .collect()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.memory.remove(self.image.addresses.start);
    }
}

impl Facts {
    fn of(kernel: &AmdKernel<'_>, hardware: Hardware) -> Option<Self> {
        let stored = kernel.descriptor?;
        let descriptor = Descriptor::read(&stored.bytes);
        let hidden = kernel.args.iter().filter(|arg| arg.is_hidden());
        Some(Self {
            descriptor,
            hardware: hardware.with_wave_size(descriptor.wave_size(hardware.family)),
            entry: stored.entry_address.wrapping_add(descriptor.entry().into()),
            lds_size: kernel.entry().lds_size,
            stack_size: stored.private_size.max(kernel.private_size),
            has_dynamic_stack: kernel.uses_dynamic_stack(),
            segment_size: kernel.kernarg_size as usize,
            hidden_args: hidden.map(|arg| arg.owned()).collect(),
        })
    }
}

impl Kernel {
    /// Runs the launch to its end, on all cores. After a fault, memory is as it was before.
    /// What the kernel prints is dropped.
    pub fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        self.launch_with_output(launch).0
    }

    /// As [`Self::launch`], and also gives what the kernel has printed, up to any fault.
    pub fn launch_with_output(&self, launch: &Launch<'_>) -> (Result<()>, Printed) {
        let mut printed = Printed::default();
        let result = crate::run::launch(self, launch, &mut printed);
        (result, printed)
    }

    pub(crate) fn code(&self) -> &Code {
        let hardware = self.facts.hardware;
        let (bytes, start) = &self.module.text;
        let code = &self.module.code[hardware.wave_size as usize / 64];
        code.get_or_init(|| Code::new(hardware, Arc::clone(bytes), *start))
    }
}
