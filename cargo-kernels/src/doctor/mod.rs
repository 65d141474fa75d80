//! `cargo kernels doctor`: what this machine can run and build.

mod copies;
mod coverage;
mod gpudirect;
mod pci;
mod rdma;
mod system;
mod text;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, io};

use copies::HipCopy;
use coverage::Coverage;
use rdma::Rdma;
use registry_pin::compile::Toolchain;
use registry_runtime::Device;
use serde::Serialize;
use system::System;

use crate::output::{self, Format};
use crate::package::Selection;
use crate::{Failure, Outcome};

/// The variables that change which HIP is loaded, and which GPUs it reports.
const HIP_VARIABLES: [&str; 8] = [
    OVERRIDE_VARIABLE,
    "KERNEL_REGISTRY_HIP",
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
];
const OVERRIDE_VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// Report this machine's HIP, GPUs, compiler and RDMA adapters
///
/// In a crate, also show which kernels have code for each GPU. It needs nothing installed: what is
/// missing is reported, with the fix. The exit status is 1 only if the crate's audit fails or a
/// kernel has no code for a GPU.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels doctor
  cargo kernels doctor --format json               to attach to a bug report
  NCCL_NET_GDR_LEVEL=PHB cargo kernels doctor      what would this setting change?")]
pub struct Args {
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Where to find sys, proc, boot and dev; for tests
    #[arg(long, hide = true, default_value = "/")]
    system_root: PathBuf,
    #[command(flatten)]
    selection: Selection,
}

/// What was found on this machine. It is also the shape of the JSON output.
#[derive(Default, Serialize)]
struct MachineReport {
    version: u32,
    hip: Option<Hip>,
    hip_copies: Vec<HipCopy>,
    gpus: Vec<Gpu>,
    variables: BTreeMap<&'static str, String>,
    /// How `HSA_OVERRIDE_GFX_VERSION` is malformed, if it is.
    override_problem: Option<String>,
    compiler: Option<Compiler>,
    packages: Vec<Coverage>,
    rdma: Option<Rdma>,
    /// Why there is no `hip`, `gpus`, `compiler` or `packages`, under that key.
    missing: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Hip {
    library: String,
    version: String,
}

/// A GPU as HIP reports it.
#[derive(Serialize)]
struct Gpu {
    name: String,
    /// The target is in HIP's own words, which may have features that a `TargetId` would drop.
    target: String,
    memory: u64,
    pci_address: Option<String>,
}

#[derive(Serialize)]
struct Compiler {
    clang: String,
    version: String,
    linker: String,
    /// The installation that has HIP's headers.
    rocm: Option<String>,
    device_libraries: Option<String>,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let system = System {
        root: args.system_root,
    };
    let report = examine(&system, &args.selection)?;
    match args.format {
        Format::Text => output::print(&text::render(&report))?,
        Format::Json => output::print_json(&report)?,
    }
    Ok(Outcome::of_check(
        report.packages.iter().all(Coverage::is_complete),
    ))
}

fn examine(system: &System, selection: &Selection) -> Result<MachineReport, Failure> {
    let mut report = MachineReport {
        version: 1,
        ..MachineReport::default()
    };
    report.hip = report.found_or_missing("hip", hip());
    report.hip_copies = copies::find(system);
    if report.hip.is_some() {
        let gpus = report.found_or_missing("gpus", gpus(system));
        report.gpus = gpus.unwrap_or_default();
    }
    report.compiler = report.found_or_missing("compiler", compiler());

    let packages = match selection.packages() {
        Err(failure) if selection.is_given() => return Err(failure),
        packages => report.found_or_missing("packages", packages),
    };
    for package in packages.unwrap_or_default() {
        if package.declares_kernels() {
            report.packages.push(Coverage::of(&package, &report.gpus)?);
        }
    }

    report.rdma = Rdma::find(system, &pci_addresses(system, &report.gpus));
    for name in HIP_VARIABLES {
        // An empty value counts too: it can hide every GPU.
        if let Some(value) = env::var_os(name) {
            report.variables.insert(name, text_of(value.as_ref()));
        }
    }
    report.override_problem = registry_runtime::__private::hip_override_problem();
    Ok(report)
}

impl MachineReport {
    /// Returns what was found, or else notes why the report lacks this part.
    fn found_or_missing<T>(
        &mut self,
        part: &'static str,
        result: Result<T, impl ToString>,
    ) -> Option<T> {
        if let Err(why) = &result {
            self.missing.insert(part, why.to_string());
        }
        result.ok()
    }

    /// Why the report lacks this part, if it does.
    fn why_missing(&self, part: &str) -> Option<&str> {
        self.missing.get(part).map(String::as_str)
    }
}

fn pci_addresses(system: &System, gpus: &[Gpu]) -> Vec<String> {
    let mut addresses = Vec::new();
    for gpu in gpus {
        addresses.extend(gpu.pci_address.clone());
    }
    if addresses.is_empty() {
        // The kernel driver knows the GPUs even where HIP does not.
        return pci::amd_gpus(system);
    }
    addresses
}

fn hip() -> Result<Hip, String> {
    let (path, version) =
        registry_runtime::__private::hip_library().map_err(|error| error.to_string())?;
    Ok(Hip {
        library: text_of(&path),
        version,
    })
}

fn gpus(system: &System) -> Result<Vec<Gpu>, String> {
    let devices = Device::all().map_err(|error| match driver_problem(system) {
        Some(problem) => format!("{error}\n{problem}"),
        None => error.to_string(),
    })?;
    Ok(devices.iter().map(describe_gpu).collect())
}

fn describe_gpu(device: &Device) -> Gpu {
    Gpu {
        name: device.name().to_owned(),
        target: device.target().to_owned(),
        memory: device.memory_size(),
        pci_address: device.pci_address().map(str::to_owned),
    }
}

/// The usual reasons why HIP finds no GPU on Linux.
fn driver_problem(system: &System) -> Option<&'static str> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    if system.path("dev/dxg").exists() {
        return Some("this is WSL 2: install AMD's driver on Windows, and ROCm for WSL here");
    }
    let path = system.path("dev/kfd");
    let error = File::options().read(true).write(true).open(path).err()?;
    match error.kind() {
        io::ErrorKind::NotFound => Some(
            "/dev/kfd does not exist: load the amdgpu driver, or give the container /dev/kfd and /dev/dri",
        ),
        io::ErrorKind::PermissionDenied => {
            Some("this user may not open /dev/kfd: join its group, usually `render`")
        }
        _ => None,
    }
}

fn compiler() -> Result<Compiler, String> {
    let toolchain = Toolchain::find().map_err(|error| error.to_string())?;
    Ok(Compiler {
        clang: text_of(toolchain.clang()),
        version: toolchain.version().to_owned(),
        linker: text_of(toolchain.linker()),
        rocm: toolchain.rocm().map(text_of),
        device_libraries: toolchain.device_libraries().map(text_of),
    })
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
