//! `cargo kernels inventory`: the files of d4r's registry generator, byte for byte.

mod json;
mod native;
mod registry;
mod survey;

use std::path::{Path, PathBuf};

use native::NativeFolder;
use registry_formats::{container, fatbin, ptx};

use crate::transaction::Transaction;
use crate::{Failure, Outcome, files, output};

/// List a library's PTX kernels, and write d4r's table of their native replacements
///
/// Writes inventory.json, with every kernel and hash, and registry.h, with the kernels named.
/// Nothing is written if a named kernel cannot be enabled. No PTX is ever written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels inventory nvngx_dlss.dll native/gfx1201 out                         list only
  cargo kernels inventory nvngx_dlss.dll native/gfx1201 out dltss_pwin_enc0_layer   enable one")]
pub struct Args {
    /// The library, for Windows or Linux, or a bare fatbin
    dll: PathBuf,
    /// The folder that holds d4r-kernels.txt, and NAME.hsaco for each NAME
    native_dir: PathBuf,
    /// Where to write; it is created if need be
    out_dir: PathBuf,
    /// The kernels to enable
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

/// The one struct that a kernel takes.
#[derive(Clone, Copy, serde::Serialize)]
struct Aggregate {
    align: u32,
    bytes: u32,
}

impl Aggregate {
    fn of(kernel: &ptx::PtxKernel) -> Option<Self> {
        let [param] = kernel.params[..] else {
            return None;
        };
        let aggregate = Self {
            align: param.align,
            bytes: param.size,
        };
        (param.ty == ptx::Type::Aggregate).then_some(aggregate)
    }
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let library = files::open(&args.dll)?;
    let native = NativeFolder::open(&args.native_dir)?;
    let fatbins = fatbin::scan(&library).map_err(|error| Failure::at(&args.dll, error))?;
    if fatbins.is_empty() && !container::is_host(&library) {
        let what = container::describe_other(&library);
        return Err(Failure::at(
            &args.dll,
            format_args!("no fatbin was found: {what}"),
        ));
    }
    let (digest, modules) =
        survey::survey(&library, &fatbins).map_err(|error| Failure::at(&args.dll, error))?;
    let entries = match registry::entries(&args.names, &modules, &native) {
        Ok(entries) => entries,
        Err(faults) => {
            for fault in faults {
                output::error(fault);
            }
            return Ok(Outcome::Findings);
        }
    };

    write_both(
        &args.out_dir,
        &json::render(digest, &modules, &native),
        &registry::render(&entries),
    )?;

    for gap in gaps(&fatbins, &modules) {
        output::warning(Failure::at(&args.dll, gap));
    }
    if args.names.is_empty() {
        output::warning("no NAME was given, so registry.h enables nothing");
    }
    let records = modules.len();
    let enabled = entries.len();
    output::print(&format!(
        "{records} PTX records inventoried; {enabled} registry entries enabled\n"
    ))?;
    Ok(Outcome::Fine)
}

/// Why the inventory is empty, or may lack kernels of the library.
fn gaps(fatbins: &[fatbin::Fatbin<'_>], modules: &[survey::PtxModule]) -> Vec<String> {
    let mut gaps = Vec::new();
    if fatbins.iter().any(may_have_kernels_without_ptx) {
        let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
        gaps.push(format!(
            "the inventory leaves out the cubins that have no PTX; {fix}"
        ));
    }
    let unknown = fatbins.iter().map(|fatbin| fatbin.unknown).sum();
    if unknown > 0 {
        let modules = output::count(unknown, "module");
        gaps.push(format!(
            "the inventory leaves out {modules} of an unknown kind"
        ));
    }
    if modules.iter().all(|module| module.kernels.is_empty()) {
        gaps.push("it has no PTX kernel, so the inventory lists none".to_owned());
    }
    gaps
}

fn may_have_kernels_without_ptx(fatbin: &fatbin::Fatbin<'_>) -> bool {
    let mut may_have = false;
    fatbin.read_cubins_unless_ptx(|_, cubin| {
        may_have |= !cubin.is_ok_and(|cubin| cubin.kernels.is_empty());
    });
    may_have
}

/// The two files describe one release, and replace those of the one before.
fn write_both(folder: &Path, inventory: &str, registry: &str) -> Result<(), Failure> {
    let mut transaction = Transaction::begin(folder)?;
    for (name, text) in [("inventory.json", inventory), ("registry.h", registry)] {
        transaction.put(name, Some(text.as_bytes().into()), |_| true, "")?;
    }
    transaction.commit()
}
