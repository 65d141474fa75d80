//! The CPU device: it interprets the code objects that a GPU would get, with `registry-cpu`.

mod kernel;
mod memory;
mod variables;

use std::panic::AssertUnwindSafe;

use registry_model::code::BorrowedEntry;
use registry_model::target::TargetId;

use super::{Backend, Callee, Driver, Global, Image, Limits, Module, Properties, Runs};
use crate::base::{Error, ErrorKind, Result, bail};
use crate::table::Row;
use kernel::CpuKernel;
use memory::{CpuMemory, MEMORY};
use variables::LoadedVariables;

/// The CPU device as one GPU, or with `None` as whichever GPU each kernel has code for.
pub(crate) fn open(gpu: Option<TargetId>) -> Result<Box<dyn Backend>> {
    if let Some(gpu) = gpu
        && let Err(reason) = check_target(gpu)
    {
        bail!(Unsupported, "{reason}; `Device::dry_run` can pose as it");
    }
    Ok(Box::new(Cpu {
        gpu,
        variables: LoadedVariables::default(),
    }))
}

fn check_target(target: TargetId) -> Result<(), String> {
    if registry_cpu::can_run(target) {
        Ok(())
    } else {
        let processor = target.processor();
        Err(format!("the CPU device cannot run code for {processor}"))
    }
}

struct Cpu {
    gpu: Option<TargetId>,
    variables: LoadedVariables,
}

impl Backend for Cpu {
    fn identity(&self) -> String {
        match self.gpu {
            Some(gpu) => format!("the CPU device as {gpu}"),
            None => "the CPU device".into(),
        }
    }

    fn properties(&self) -> Result<Properties> {
        let (target_text, runs, limits) = match self.gpu {
            Some(gpu) => (gpu.to_string(), Runs::CodeFor(gpu), Limits::of(gpu)),
            None => ("cpu".into(), Runs::AnyCode(check_target), Limits::USUAL),
        };
        Ok(Properties {
            name: "CPU".into(),
            description: self.identity(),
            target_text,
            runs,
            ordinal: None,
            memory: 0,
            pci_address: None,
            wave_size: self.gpu.map(|gpu| gpu.wave_size()),
            compute_units: None,
            limits,
        })
    }

    fn driver(&self) -> &dyn Driver {
        &CpuMemory
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        let bytes = image.required_bytes()?;
        if self.gpu.is_none() {
            self.variables.add(&image.facts, bytes)?;
        }
        let module = registry_cpu::Module::load(&MEMORY, bytes).map_err(cannot_load)?;
        Ok(Box::new(CpuModule {
            module: AssertUnwindSafe(module),
            target: image.facts.target,
            line_table: image.audited.and_then(|object| object.line_table),
        }))
    }
}

struct CpuModule {
    // Decoded instructions are only ever added, so a panic leaves none half changed.
    module: AssertUnwindSafe<registry_cpu::Module>,
    target: TargetId,
    line_table: Option<&'static [u8]>,
}

impl Module for CpuModule {
    unsafe fn function(&self, row: &'static Row, entry: &BorrowedEntry<'_>) -> Result<Callee> {
        let kernel = self.module.kernel(entry.symbol).map_err(cannot_load)?;
        Ok(Callee::Indirect(Box::new(CpuKernel {
            kernel: AssertUnwindSafe(kernel),
            row,
            name: row.source_name_of(entry.symbol).to_owned(),
            target: self.target,
            line_table: self.line_table,
        })))
    }

    fn global(&self, name: &str, _: usize) -> Result<Option<Global>> {
        let Some(global) = self.module.global(name) else {
            return Ok(None);
        };
        Ok(Some(Global {
            address: std::ptr::with_exposed_provenance_mut(global.address as usize),
            size: global.size as usize,
        }))
    }
}

fn cannot_load(fault: Box<registry_cpu::Fault>) -> Error {
    let kind = match fault.kind {
        registry_cpu::FaultKind::Unsupported => ErrorKind::Unsupported,
        _ => ErrorKind::InvalidFile,
    };
    Error::new(kind, fault)
}
