//! What a dry run records.

use bytemuck::Pod;

use crate::Kernel;

/// A launch that passed every check on [`Device::dry_run`](crate::Device::dry_run).
///
/// ```
/// # use runtime_tests as kernels;
/// # use registry_runtime::Launch;
/// # let device = registry_runtime::Device::dry_run("gfx1100")?;
/// # let stream = device.stream()?;
/// let x = stream.zeroed::<f32>(1000)?;
/// let mut y = stream.zeroed::<f32>(1000)?;
/// // SAFETY: both buffers have 1000 elements.
/// unsafe { kernels::saxpy(&stream, Launch::linear(1000, 256), 1000, 2.0, &x, &mut y)? };
///
/// let launches = device.take_launches();
/// assert_eq!(launches[0].grid, [4, 1, 1]);
/// assert_eq!(launches[0].arg::<f32>("a"), Some(2.0));
/// # Ok::<(), registry_runtime::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordedLaunch {
    /// The kernel's row in the registry.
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
    /// Whether the launch was cooperative.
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
