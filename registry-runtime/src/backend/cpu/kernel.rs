//! Hands a launch to the interpreter, and turns its fault into an error that says what to do.

use std::panic::AssertUnwindSafe;

use registry_cpu::{Argument, Fault, FaultKind, Launch, Printed};
use registry_model::finding::Code;
use registry_model::lines::LineTable;
use registry_model::target::TargetId;

use super::memory::with_registrations_fixed;
use crate::backend::{Extent, Extents, Geometry, Handle, Launcher};
use crate::base::{Error, ErrorKind, Result};
use crate::table::{Arg, Row};

/// One symbol of a loaded code object.
pub(super) struct CpuKernel {
    pub kernel: AssertUnwindSafe<registry_cpu::Kernel>,
    pub row: &'static Row,
    /// What its source calls it.
    pub name: String,
    pub target: TargetId,
    /// The bytes of its object's [`LineTable`], which only a fault needs.
    pub line_table: Option<&'static [u8]>,
}

impl Launcher for CpuKernel {
    unsafe fn launch(
        &self,
        _: Handle,
        geometry: Geometry,
        args: &[u8],
        extents: Extents<'_>,
    ) -> Result<()> {
        let mut arguments = Vec::new();
        for arg in self.row.args {
            arguments.push(describe(arg, extents.of(arg)));
        }
        let launch = Launch {
            dynamic_lds: geometry.dynamic_lds,
            cooperative: geometry.cooperative,
            arguments: &arguments,
            allows_races: self.row.allows(Code::Race),
            may_write_variables: !extents.is_of_a_safe_launch(),
            ..Launch::new(geometry.grid, geometry.block, args)
        };
        let (result, printed) =
            with_registrations_fixed(|| self.kernel.launch_with_output(&launch));
        self.show(&printed);
        result.map_err(|fault| self.explain(&fault, &launch))
    }
}

fn describe(arg: &Arg, extent: Extent) -> Argument<'static> {
    Argument {
        name: arg.name(),
        offset: arg.slot.offset,
        size: arg.slot.size,
        extent: match extent {
            Extent::Nothing => registry_cpu::Extent::Nothing,
            Extent::Allocation => registry_cpu::Extent::Allocation,
            Extent::Read(bytes) => registry_cpu::Extent::Read(bytes),
            Extent::Write(bytes) => registry_cpu::Extent::Write(bytes),
        },
    }
}

impl CpuKernel {
    /// Only these macros are captured by `cargo test`. Even with no text they would lock their stream.
    fn show(&self, printed: &Printed) {
        if !printed.stdout.is_empty() {
            print!("{}", String::from_utf8_lossy(&printed.stdout));
        }
        if !printed.stderr.is_empty() {
            eprint!("{}", String::from_utf8_lossy(&printed.stderr));
        }
        if printed.is_full() {
            let (name, limit) = (&self.name, Printed::LIMIT);
            eprintln!(
                "`{name}`: the CPU device shows only the first {limit} bytes that a launch prints"
            );
        }
    }

    fn explain(&self, fault: &Fault, launch: &Launch<'_>) -> Error {
        let lines = self.line_table.and_then(LineTable::parse);
        let line_of = |address| Some(lines.as_ref()?.locate(address)?.to_string());
        let mut message = format!(
            "`{}` failed on the CPU device, as {}: {}",
            self.name,
            self.target,
            fault.report(&line_of)
        );
        for advice in self.advice(fault, launch) {
            message += "\n  help: ";
            message += &advice;
        }
        Error::new(error_kind(fault.kind), message)
    }

    fn advice(&self, fault: &Fault, launch: &Launch<'_>) -> Vec<String> {
        let mut advice = Vec::new();
        match fault.kind {
            FaultKind::OutOfBounds if fault.cause.contains("LDS") => advice.push(format!(
                "the launch gave it {} bytes of dynamic LDS (`extern __shared__`); set that with \
                 `Launch::dynamic_lds`, or with `dynamic-lds` in the `launch` of a safe kernel",
                launch.dynamic_lds
            )),
            // No wave has run, so the fault is a slice's own, as one from `View::from_raw` can be.
            FaultKind::OutOfBounds if fault.site.is_none() => {
                advice.push("kernels reach host memory only through `Device::register`".into());
            }
            FaultKind::Race => advice.push(format!(
                "{}; if the race is meant, add `allow = [\"race\"]` to the kernel `{}` in Cargo.toml",
                remedy_for_race(fault),
                self.row.name
            )),
            FaultKind::NeverWritten => advice.push(
                "LDS (`__shared__` memory) starts with any values; set all that is read".into(),
            ),
            FaultKind::Stuck if !launch.cooperative && launch.grid != [1; 3] => {
                advice.push("blocks that wait for each other need `Launch::cooperative`".into());
            }
            _ => {}
        }
        if fault.site.is_some() && self.line_table.is_none() {
            advice.push(
                "reports name lines if registry-build has its `cpu` feature, the kernel is under \
                 `sources` or was built with `-g`, and any `prebuilt` folder is fresh from \
                 `cargo kernels build`"
                    .into(),
            );
        }
        advice
    }
}

fn remedy_for_race(fault: &Fault) -> &'static str {
    match (&fault.site, &fault.other) {
        (Some(site), Some(other)) if site.block != other.block => {
            "`__syncthreads()` does not order blocks: make both accesses atomic, put \
             `__threadfence()` before the atomic that signals, or use two launches"
        }
        (_, Some(_)) => {
            "order the two with a barrier that all threads reach, or make both atomic. In a loop, \
             the two may be of different rounds"
        }
        _ => "give each thread a place of its own, or make the access atomic",
    }
}

fn error_kind(fault: FaultKind) -> ErrorKind {
    match fault {
        FaultKind::Invalid => ErrorKind::InvalidLaunch,
        FaultKind::Unsupported => ErrorKind::Unsupported,
        FaultKind::OutOfBounds => ErrorKind::OutOfBounds,
        FaultKind::Race => ErrorKind::Race,
        FaultKind::NeverWritten => ErrorKind::NeverWritten,
        FaultKind::MissingWait => ErrorKind::MissingWait,
        FaultKind::Trap => ErrorKind::Trap,
        FaultKind::Stuck | FaultKind::OutOfSteps => ErrorKind::Stuck,
    }
}
