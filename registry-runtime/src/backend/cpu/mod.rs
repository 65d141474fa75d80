//! Runs kernels that were compiled for the host.
//!
//! Blocks run one after another on the calling thread, so a launch always gives the same result.

mod abi;
mod fault;
mod fiber;
mod lds;
mod scheduler;
mod stacks;

use std::ffi::CStr;

use registry_model::code::Entry;

use super::{
    Backend, Callee, Geometry, Global, Handle, Image, Launcher, Limits, Module, Properties,
};
use crate::base::{Result, bail};
use crate::table::{AuditedObject, Row};
use fault::Fault;

const NO_HOST_BUILD: &str = "it has no host build, which takes a HIP source under \
    `sources.NAME` with `cpu = true` or with the feature that `cpu` names turned on, the `cpu` \
    feature of registry-build, and 64-bit Linux";

/// The bytes of LDS that a block may use.
const MAX_LDS: u32 = 64 * 1024;

/// The most threads that a block may have.
const MAX_BLOCK_SIZE: u32 = 1024;

/// The host builds of one package. Only `registry-build` makes one, in C++.
#[repr(transparent)]
pub struct HostTable(abi::Table);

/// The CPU device.
pub(crate) fn open() -> Result<Box<dyn Backend>> {
    Ok(Box::new(Cpu))
}

struct Cpu;

impl Backend for Cpu {
    fn identity(&self) -> String {
        "the CPU".into()
    }

    fn properties(&self) -> Result<Properties> {
        Ok(Properties {
            name: "CPU".into(),
            description: "the CPU device".into(),
            target_text: "cpu".into(),
            target: Err(NO_HOST_BUILD),
            ordinal: None,
            memory: 0,
            pci_address: None,
            wave_size: None,
            compute_units: None,
            limits: Limits::of_a_gpu(MAX_LDS),
        })
    }

    fn has_own_build(&self, object: &AuditedObject) -> bool {
        HostModule::of(object).is_some()
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        match image.audited.and_then(HostModule::of) {
            Some(module) => Ok(Box::new(module)),
            None => bail!(NoCode, "{NO_HOST_BUILD}"),
        }
    }
}

/// The host build of one source.
struct HostModule(&'static abi::Table);

impl HostModule {
    /// The host build of the source that `object` was compiled from.
    fn of(object: &AuditedObject) -> Option<Self> {
        // SAFETY: the caller of `__private::object` promised the address of a static `HostTable`.
        let HostTable(first) = unsafe { &*object.linked?.0.cast::<HostTable>() };
        let mut table = first;
        loop {
            for path in table.object_paths.as_slice() {
                if same(path.as_c_str(), object.facts.path) {
                    return Some(Self(table));
                }
            }
            table = table.next?;
        }
    }
}

impl Module for HostModule {
    unsafe fn function(&self, _: &'static Row, entry: &Entry<&str>) -> Result<Callee> {
        let Self(table) = *self;
        for kernel in table.kernels.as_slice() {
            if same(kernel.symbol.as_c_str(), entry.symbol) {
                return Ok(Callee::Indirect(Box::new(HostKernel { kernel, table })));
            }
        }
        bail!(NoCode, "{NO_HOST_BUILD}")
    }

    // A process has one copy of each variable.
    fn global(&self, name: &str, _: usize) -> Result<Option<Global>> {
        for variable in self.0.variables.as_slice() {
            if same(variable.symbol.as_c_str(), name) && !variable.address.is_null() {
                return Ok(Some(Global {
                    address: variable.address.cast(),
                    size: variable.size,
                }));
            }
        }
        Ok(None)
    }
}

/// A kernel in a host build.
#[derive(Clone, Copy)]
struct HostKernel {
    kernel: &'static abi::Kernel,
    /// The table of the kernel's source.
    table: &'static abi::Table,
}

impl Launcher for HostKernel {
    unsafe fn launch(&self, _: Handle, geometry: Geometry, args: &[u8]) -> Result<()> {
        if geometry.cooperative {
            bail!(
                Unsupported,
                "the CPU device has no cooperative launches, as its blocks take turns"
            );
        }
        // SAFETY: passed on to the caller.
        unsafe { self.run(geometry.grid, geometry.block, geometry.dynamic_lds, args) }
            .map_err(Fault::into_error)
    }
}

impl HostKernel {
    /// Runs `grid` blocks to their end. After a fault, the rest of the launch has not run.
    ///
    /// # Safety
    /// With these arguments and this geometry, the kernel must touch only memory that it may.
    unsafe fn run(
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
        let mut scheduler = scheduler::Scheduler::new(fibers, &shared, self.table);
        let guard = lds::LdsGuard::new(self.table, dynamic_lds);
        for z in 0..grid[2] {
            for y in 0..grid[1] {
                for x in 0..grid[0] {
                    scheduler.run_block([x, y, z])?;
                }
            }
        }
        guard.check()
    }
}

fn same(ours: &CStr, name: &str) -> bool {
    ours.to_bytes() == name.as_bytes()
}
