//! Runs kernels that were compiled for the host.
//!
//! Blocks run one after another on the calling thread, so a launch always gives the same result.

mod abi;
mod fault;
mod fiber;
mod scheduler;

use std::ffi::CStr;
use std::iter;

pub(crate) use fault::Fault;

/// The bytes of LDS that a block may use.
pub(crate) const MAX_LDS: u32 = 64 * 1024;

/// The most threads that a block may have.
pub(crate) const MAX_BLOCK_SIZE: u32 = 1024;

/// The host builds of one package. Only `registry-build` makes one, in C++.
#[repr(transparent)]
pub struct HostTable(abi::Table);

impl HostTable {
    /// The host build of the source that this code object was compiled from.
    pub(crate) fn module(&'static self, object_path: &str) -> Option<HostModule> {
        let mut tables = iter::successors(Some(&self.0), |table| table.next);
        let table = tables.find(|table| {
            table
                .object_paths
                .as_slice()
                .iter()
                .any(|path| same(path.as_c_str(), object_path))
        });
        table.map(HostModule)
    }
}

/// The host build of one source.
#[derive(Clone, Copy)]
pub(crate) struct HostModule(&'static abi::Table);

impl HostModule {
    /// The kernel that has this symbol in the code object.
    pub(crate) fn kernel(self, symbol: &str) -> Option<HostKernel> {
        let mut kernels = self.0.kernels.as_slice().iter();
        let kernel = kernels.find(|kernel| same(kernel.symbol.as_c_str(), symbol))?;
        Some(HostKernel {
            kernel,
            wave_size: self.wave_size(),
        })
    }

    /// The address and size of a `__device__` variable. A process has one copy of each.
    pub(crate) fn variable(self, symbol: &str) -> Option<(*mut u8, usize)> {
        let mut variables = self.0.variables.as_slice().iter();
        let variable = variables.find(|variable| same(variable.symbol.as_c_str(), symbol))?;
        (!variable.address.is_null()).then_some((variable.address, variable.size))
    }

    /// The `warpSize` that it was compiled with.
    pub(crate) fn wave_size(self) -> u32 {
        self.0.wave_size
    }
}

/// A kernel in a host build.
#[derive(Clone, Copy)]
pub(crate) struct HostKernel {
    kernel: &'static abi::Kernel,
    wave_size: u32,
}

impl HostKernel {
    /// Runs `grid` blocks to their end. After a fault, the rest of the launch has not run.
    ///
    /// # Safety
    /// With these arguments and this geometry, the kernel must touch only memory that it may.
    pub(crate) unsafe fn run(
        self,
        grid: [u32; 3],
        block: [u32; 3],
        dynamic_lds: u32,
        args: &[u8],
    ) -> Result<(), Fault> {
        let threads = block
            .iter()
            .try_fold(1, |threads: u32, &size| threads.checked_mul(size));
        let threads =
            threads.filter(|&threads| threads <= MAX_BLOCK_SIZE && dynamic_lds <= MAX_LDS);
        let threads = threads.ok_or(Fault::BlockTooLarge)?;
        if args.len() < self.kernel.arguments_size {
            return Err(Fault::ShortArguments {
                needed: self.kernel.arguments_size,
                given: args.len(),
            });
        }

        let shared = abi::Block::new(grid, block, threads);
        // SAFETY: `args` is long enough, and the caller answers for what the kernel does with it.
        let fibers = unsafe { fiber::Fibers::new(self.kernel, &shared, args) };
        let mut scheduler = scheduler::Scheduler::new(fibers, &shared, self.wave_size);
        for z in 0..grid[2] {
            for y in 0..grid[1] {
                for x in 0..grid[0] {
                    scheduler.run_block([x, y, z])?;
                }
            }
        }
        Ok(())
    }
}

fn same(ours: &CStr, name: &str) -> bool {
    ours.to_bytes() == name.as_bytes()
}
