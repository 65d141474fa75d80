//! `cargo kernels extract`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use registry_formats::Error;
use registry_formats::code_object::CodeObject;
use registry_model::names::{NameIndex, Role};
use registry_model::target::TargetId;
use registry_model::text::printable;
use registry_pin::catalog::file::{for_each_object, no_code_object};

use crate::binary::ObjectPaths;
use crate::output::style::GOOD;
use crate::transaction::Transaction;
use crate::{Failure, Outcome, files, output};

/// Write the AMD code objects of a library or a bundle to files
///
/// Each goes to FOLDER/TARGET/NAME.hsaco, byte for byte. If the file has several bundles, NAME ends in
/// the bundle's number. No other file is overwritten.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels extract librocrand.so --output objects
  cargo kernels extract librocrand.so --output objects --kernel '*sobol*' --target gfx1100")]
pub struct Args {
    /// A host library, a split library, an offload bundle or a kpack archive
    file: PathBuf,
    /// The folder to write to
    #[arg(long, value_name = "FOLDER")]
    output: PathBuf,
    /// Only the objects with a kernel that matches, by its symbol or its demangled name
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// Only the objects that run on this GPU
    #[arg(long, value_name = "GFX")]
    target: Option<TargetId>,
}

/// An object to write.
struct Chosen {
    /// From the folder to write to.
    path: String,
    bytes: Vec<u8>,
    kernels: usize,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let bytes = files::open(&args.file)?;
    let chosen = choose(&args, &bytes).map_err(|error| Failure::at(&args.file, error))?;
    let mut transaction = Transaction::begin(&args.output)?;
    let mut text = String::new();
    for object in chosen {
        let refusal = "is another file already; remove it, or choose another `--output`";
        transaction.create(&object.path, &object.bytes, refusal)?;
        text += &format!(
            "{GOOD}wrote{GOOD:#} {} ({}, {})\n",
            output::path(&args.output.join(&object.path)),
            output::count(object.kernels, "kernel"),
            output::size(object.bytes.len() as u64)
        );
    }
    transaction.commit()?;
    output::print(&text)?;
    Ok(Outcome::Fine)
}

fn choose(args: &Args, file: &[u8]) -> Result<Vec<Chosen>, Error> {
    let mut chosen = Vec::new();
    let mut targets = BTreeSet::new();
    let mut paths = ObjectPaths::of(&args.file);
    for_each_object(&args.file, file, |bundle, bytes| {
        let object = CodeObject::parse(bytes)?;
        targets.insert(object.target);
        let path = paths.next(bundle, object.target);
        if args.wants_target(object.target) && args.wants_kernels_of(&object) {
            chosen.push(Chosen {
                path,
                bytes: bytes.to_vec(),
                kernels: object.kernels.len(),
            });
        }
        Ok(())
    })?;
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let has_target = targets.iter().any(|&target| args.wants_target(target));
    Err(match (&args.kernel, args.target) {
        (Some(pattern), _) if has_target => Error::new(
            format_args!("no kernel matches `{}`", printable(pattern)),
            "`cargo kernels inspect FILE --kernel '*'` lists them, with their targets",
        ),
        (_, Some(wanted)) if !targets.is_empty() => Error::new(
            format_args!("it has no code that runs on {wanted}"),
            format!("choose one of {}", output::list(targets)),
        ),
        _ => no_code_object(file),
    })
}

impl Args {
    fn wants_target(&self, target: TargetId) -> bool {
        self.target
            .is_none_or(|wanted| target.runs_on_some_of(&wanted))
    }

    fn wants_kernels_of(&self, object: &CodeObject<'_>) -> bool {
        let Some(pattern) = &self.kernel else {
            return true;
        };
        let index = NameIndex::of(Role::Selection, &[pattern]);
        object.kernels.iter().any(|it| index.any_fits(it.name))
    }
}
