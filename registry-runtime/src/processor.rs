//! What all handles to one device share for the life of the process.

use registry_model::target::TargetId;

use crate::Result;
use crate::error::bail;
use crate::hip::Gpu;
use crate::launch::Limits;
use crate::list::AppendList;
use crate::module::Modules;

/// A GPU, the CPU, or a target that dry runs pose as. Loaded code belongs to one.
pub(crate) struct Processor {
    pub backend: Backend,
    pub properties: Properties,
    /// `None` for the CPU, and for a GPU that is newer than our list of targets.
    pub target: Option<TargetId>,
    pub modules: Modules,
}

/// What carries out a device's work. All but HIP use host memory, and finish before they return.
#[derive(Clone, Copy)]
pub(crate) enum Backend {
    Hip(Gpu),
    Cpu,
    DryRun,
}

pub(crate) struct Properties {
    pub name: String,
    pub target: String,
    pub memory: u64,
    pub pci_address: Option<String>,
    pub limits: Limits,
}

static PROCESSORS: AppendList<Processor> = AppendList::new();

impl Processor {
    pub fn hip(gpu: Gpu) -> Result<&'static Self> {
        let same = |it: &Self| {
            it.gpu()
                .is_some_and(|other| other.ordinal() == gpu.ordinal())
        };
        match PROCESSORS.find(same) {
            Some(processor) => Ok(processor),
            None => {
                Ok(PROCESSORS.find_or_push(same, Self::new(Backend::Hip(gpu), gpu.properties()?)))
            }
        }
    }

    pub fn cpu() -> Result<&'static Self> {
        if !cfg!(feature = "cpu") {
            bail!(
                Unsupported,
                "the CPU device needs the `cpu` feature of registry-runtime"
            );
        }
        let new = Self::new(Backend::Cpu, Properties::imitated("CPU", "cpu".into()));
        Ok(PROCESSORS.find_or_push(|it| matches!(it.backend, Backend::Cpu), new))
    }

    pub fn dry_run(target: TargetId) -> &'static Self {
        let same = |it: &Self| matches!(it.backend, Backend::DryRun) && it.target == Some(target);
        let properties = Properties::imitated("dry run", target.to_string());
        PROCESSORS.find_or_push(same, Self::new(Backend::DryRun, properties))
    }

    fn new(backend: Backend, properties: Properties) -> Self {
        let target = TargetId::from_device_name(&properties.target);
        Self {
            backend,
            properties,
            target,
            modules: Modules::default(),
        }
    }

    #[inline]
    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Hip(gpu) => Some(gpu),
            Backend::Cpu | Backend::DryRun => None,
        }
    }
}

impl Properties {
    /// The limits of a real GPU of that target, so that what launches here launches there.
    fn imitated(name: &str, target: String) -> Self {
        let lds_kib = match target.split(':').next() {
            Some("gfx600" | "gfx601" | "gfx602") => 32,
            Some("gfx950") => 160,
            Some("gfx1250" | "gfx1251") => 320,
            _ => 64,
        };
        let limits = Limits {
            block_size: 1024,
            block: [1024; 3],
            lds_size: lds_kib * 1024,
        };
        Self {
            name: name.into(),
            target,
            memory: 0,
            pci_address: None,
            limits,
        }
    }
}

/// Parses a device's target ID, as a user wrote it.
pub(crate) fn parse_target(text: &str) -> Result<TargetId> {
    match text.parse::<TargetId>() {
        Ok(target) if target.is_generic() => {
            bail!(
                InvalidArgument,
                "`{target}` is a family of GPUs; name one of its members"
            )
        }
        Ok(target) => Ok(target),
        Err(error) => bail!(InvalidArgument, "{error}"),
    }
}
