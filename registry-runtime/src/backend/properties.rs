//! What a device says of itself, and a launch that is within its limits.

use registry_model::target::TargetId;

/// The facts about a device, none of which changes while the process runs.
pub(crate) struct Properties {
    /// The product's name.
    pub name: String,
    /// How messages name the device, such as `the CPU device`.
    pub description: String,
    /// The target ID in the device's own words.
    pub target_text: String,
    pub runs: Runs,
    /// The driver's number for the device.
    pub ordinal: Option<usize>,
    /// The bytes of memory that the device has of its own.
    pub memory: u64,
    pub pci_address: Option<String>,
    /// The lanes of a wave, where the device and not the code decides that.
    pub wave_size: Option<u32>,
    pub compute_units: Option<u32>,
    pub limits: Limits,
}

impl Properties {
    /// The limits of a launch of code for `target`.
    pub fn limits_for(&self, target: TargetId) -> Limits {
        match self.runs {
            Runs::AnyCode(_) => Limits::of(target),
            Runs::CodeFor(_) | Runs::Nothing(_) => self.limits,
        }
    }
}

/// The code objects that a device can run.
#[derive(Clone, Copy)]
pub(crate) enum Runs {
    /// Those that suit a GPU with this target.
    CodeFor(TargetId),
    /// Those of each target that the function passes, each as its own GPU would.
    #[cfg_attr(not(feature = "cpu"), expect(dead_code))]
    AnyCode(fn(TargetId) -> Result<(), String>),
    /// None, for this reason.
    Nothing(&'static str),
}

/// What a device allows a block.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub block_size: u32,
    pub block: [u32; 3],
    pub lds_size: u32,
}

impl Limits {
    /// What nearly every GPU allows.
    pub(super) const USUAL: Self = Self {
        block_size: 1024,
        block: [1024; 3],
        lds_size: 64 * 1024,
    };

    /// The limits of a real GPU with this target, so that what launches here launches there.
    pub(super) fn of(gpu: TargetId) -> Self {
        Self {
            lds_size: gpu.processor().lds_size().unwrap_or(Self::USUAL.lds_size),
            ..Self::USUAL
        }
    }
}

/// A launch that has been checked.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: u32,
    pub cooperative: bool,
}

impl Geometry {
    #[inline]
    pub fn is_empty(&self) -> bool {
        let [x, y, z] = self.grid;
        x == 0 || y == 0 || z == 0
    }
}
