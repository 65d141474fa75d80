//! Runs a dispatch packet on the interpreter.

use std::array;

use registry_cpu::{FaultKind, Launch, Module};

use crate::queue::DispatchPacket;
use crate::settings::SETTINGS;
use crate::{fault, hostcall, journal, memory};

/// How the kernels start with which HIP itself copies and fills memory.
const HIPS_PREFIX: &str = "__amd_rocclr_";
/// These prepare the GPU's grid barrier, which the interpreter resets by itself, and the heap for
/// `malloc`, which it refuses.
const HIPS_SETUP: [&str; 2] = ["__amd_rocclr_gwsInit", "__amd_rocclr_initHeap"];

pub struct Kernel {
    pub name: String,
    pub gpu: usize,
    /// The number of its code object among all that were loaded.
    pub load: usize,
    pub module: Module,
    pub kernarg_size: usize,
    pub static_lds: u32,
    /// Where its arguments have the address of the buffer for `printf`.
    pub hostcall_offset: Option<usize>,
}

pub fn is_hips_own(name: &str) -> bool {
    name.starts_with(HIPS_PREFIX)
}

impl Kernel {
    /// # Safety
    /// HIP filled in the packet, for this kernel.
    pub unsafe fn dispatch(
        &self,
        packet: &DispatchPacket,
        cooperative: bool,
    ) -> Result<(), FaultKind> {
        let must_record = journal::is_on() && !is_hips_own(&self.name);
        let must_run = self.must_run();
        if !must_record && !must_run {
            return Ok(());
        }
        // SAFETY: HIP put the kernel's arguments there.
        let kernarg = unsafe { memory::read(packet.kernarg, self.kernarg_size) };
        if must_record {
            journal::dispatch(self, packet, cooperative, &kernarg);
        }
        if must_run {
            // SAFETY: those are HIP's arguments.
            unsafe { self.run(packet, cooperative, &kernarg) }?;
        }
        Ok(())
    }

    fn must_run(&self) -> bool {
        if is_hips_own(&self.name) {
            !HIPS_SETUP.contains(&self.name.as_str())
        } else {
            SETTINGS.runs_kernels
        }
    }

    /// # Safety
    /// HIP filled in `kernarg`, for this kernel.
    unsafe fn run(
        &self,
        packet: &DispatchPacket,
        cooperative: bool,
        kernarg: &[u8],
    ) -> Result<(), FaultKind> {
        let name = &self.name;
        let block = packet.block.map(u32::from);
        if (0..3).any(|axis| !packet.grid[axis].is_multiple_of(block[axis])) {
            fault(format_args!("`{name}`: partial blocks are not implemented"));
        }
        let Some(dynamic_lds) = packet.lds_size.checked_sub(self.static_lds) else {
            fault(format_args!("`{name}` has more LDS than its packet"));
        };
        let grid = array::from_fn(|axis| packet.grid[axis] / block[axis]);
        let launch = Launch {
            dynamic_lds,
            cooperative,
            has_hidden_args: true,
            ..Launch::new(grid, block, kernarg)
        };
        let kernel = self.module.kernel(name);
        let result = kernel.and_then(|kernel| {
            let (result, printed) = kernel.launch_with_output(&launch);
            if let Some(offset) = self.hostcall_offset
                && let Some(&buffer) = kernarg[offset..].first_chunk()
                && !printed.stdout.is_empty()
            {
                // SAFETY: HIP put the address there, and kernels run one at a time.
                unsafe { hostcall::print(u64::from_le_bytes(buffer), &printed.stdout) };
            }
            result
        });
        if let Err(report) = result {
            eprintln!("test device: `{name}`: {report}");
            return Err(report.kind);
        }
        Ok(())
    }
}
