//! `cargo kernels inventory`: the files of d4r's registry generator, byte for byte.

mod json;
mod native;
mod registry;
mod survey;

use std::fs;
use std::path::PathBuf;

use native::NativeFolder;
use registry_build::internal::write_atomically;
use registry_formats::{container, fatbin, ptx};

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
    fn of(kernel: &ptx::Kernel) -> Option<Self> {
        match kernel.params[..] {
            [ptx::Param { ty: ptx::Type::Aggregate, align, size, .. }] => {
                Some(Self { align, bytes: size })
            }
            _ => None,
        }
    }
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let library = files::open(&args.dll)?;
    let native = NativeFolder::open(&args.native_dir)?;
    let fatbins = fatbin::scan(&library).map_err(|error| Failure::at(&args.dll, error))?;
    if fatbins.is_empty() && !container::is_host(&library) {
        let what = container::describe_other(&library);
        return Err(Failure::at(&args.dll, format_args!("no fatbin was found: {what}")));
    }
    let (digest, modules) =
        survey::survey(&library, &fatbins).map_err(|error| Failure::at(&args.dll, error))?;
    let rows = match registry::rows(&args.names, &modules, &native) {
        Ok(rows) => rows,
        Err(faults) => {
            faults.iter().for_each(output::error);
            return Ok(Outcome::Findings);
        }
    };

    let unwritable = |path, error| Failure::at(path, format_args!("cannot be written: {error}"));
    let outputs = [
        (args.out_dir.join("inventory.json"), json::render(&digest, &modules, &native)),
        (args.out_dir.join("registry.h"), registry::render(&rows)),
    ];
    fs::create_dir_all(&args.out_dir).map_err(|error| unwritable(&args.out_dir, error))?;
    for (path, text) in &outputs {
        write_atomically(path, text.as_bytes()).map_err(|error| unwritable(path, error))?;
    }

    if args.names.is_empty() {
        output::warning("no NAME was given, so registry.h enables nothing");
    }
    let (records, enabled) = (modules.len(), rows.len());
    output::print(&format!(
        "{records} PTX records inventoried; {enabled} registry entries enabled\n"
    ))?;
    Ok(Outcome::Fine)
}
