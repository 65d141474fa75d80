//! `cargo kernels doctor`: what this machine can run and build.

mod coverage;
mod gate;
mod pci;
mod rdma;
mod system;
mod text;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use coverage::Coverage;
use rdma::Rdma;
use registry_build::compile::Toolchain;
use registry_runtime::Device;
use serde::Serialize;
use system::System;

use crate::output::{self, Format};
use crate::package::Selection;
use crate::{Failure, Outcome};

/// The variables that change which HIP is loaded, and which GPUs it reports.
const HIP_VARIABLES: [&str; 5] = [
    OVERRIDE_VARIABLE,
    "KERNEL_REGISTRY_HIP",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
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

#[derive(Serialize)]
struct Report {
    version: u32,
    hip: Option<Hip>,
    gpus: Vec<Gpu>,
    variables: BTreeMap<&'static str, String>,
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

#[derive(Serialize)]
struct Gpu {
    name: String,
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
    let mut missing = BTreeMap::new();
    let mut note = |part, why: String| _ = missing.insert(part, why);

    let hip = hip().map_err(|why| note("hip", why)).ok();
    let gpus = hip
        .as_ref()
        .and_then(|_| gpus(&system).map_err(|why| note("gpus", why)).ok());
    let gpus = gpus.unwrap_or_default();
    let compiler = compiler().map_err(|why| note("compiler", why)).ok();
    let packages = match args.selection.packages() {
        Ok(packages) => packages,
        Err(failure) if args.selection.is_given() => return Err(failure),
        Err(failure) => {
            note("packages", failure.to_string());
            Vec::new()
        }
    };
    let packages = packages.iter().filter(|package| package.declares_kernels());
    let packages = packages
        .map(|package| Coverage::of(package, &gpus))
        .collect::<Result<_, _>>()?;

    // The kernel driver knows the GPUs even where HIP does not.
    let addresses: Vec<_> = gpus
        .iter()
        .filter_map(|gpu| gpu.pci_address.clone())
        .collect();
    let addresses = if addresses.is_empty() {
        pci::amd_gpus(&system)
    } else {
        addresses
    };
    let rdma = Rdma::find(&system, &addresses);

    let variables = HIP_VARIABLES
        .into_iter()
        .filter_map(|it| Some((it, system::variable(it)?)));
    let variables = variables.collect();
    let report = Report {
        version: 1,
        hip,
        gpus,
        variables,
        compiler,
        packages,
        rdma,
        missing,
    };
    match args.format {
        Format::Text => output::print(&text::render(&report))?,
        Format::Json => output::print_json(&report)?,
    }
    Ok(Outcome::of_check(
        report.packages.iter().all(Coverage::is_complete),
    ))
}

fn hip() -> Result<Hip, String> {
    let (path, version) =
        registry_runtime::__private::hip_library().map_err(|it| it.to_string())?;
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
    let gpu = |device: &Device| Gpu {
        name: device.name().to_owned(),
        target: device.target().to_owned(),
        memory: device.memory_size(),
        pci_address: device.pci_address().map(str::to_owned),
    };
    Ok(devices.iter().map(gpu).collect())
}

/// The usual reasons why HIP finds no GPU on Linux.
fn driver_problem(system: &System) -> Option<&'static str> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    match File::options()
        .read(true)
        .write(true)
        .open(system.path("dev/kfd"))
        .err()?
        .kind()
    {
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
