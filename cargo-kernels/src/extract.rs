//! `cargo kernels extract`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use registry_formats::code_object::CodeObject;
use registry_formats::fatbin::{self, Fatbin, PtxEntry};
use registry_formats::{Error, ptx};
use registry_model::names::qualified_name;
use registry_model::target::TargetId;
use registry_model::text::printable;
use registry_pin::catalog::file::{for_each_object, no_code_object};

use crate::binary::{self, ObjectPaths};
use crate::kernel_pattern::KernelPattern;
use crate::output::style::GOOD;
use crate::transaction::Transaction;
use crate::{Failure, Outcome, files, output, parallel};

/// Write the AMD code objects of a library or a bundle to files, or a CUDA library's PTX
///
/// Each goes to FOLDER/TARGET/NAME.hsaco, byte for byte. If the file has several bundles, NAME ends in
/// the bundle's number. PTX goes to FOLDER/sm_NN/NAME.ptx, a file for each module. No other file is overwritten.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels extract librocrand.so --output objects
  cargo kernels extract librocrand.so --output objects --kernel '*sobol*' --target gfx1100
  cargo kernels extract nvjpeg64_13.dll --output ptx --kernel copy_kernel")]
pub struct Args {
    /// A host library, a split library, an offload bundle, a kpack archive or a fatbin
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

/// An object or a module to write.
struct Chosen {
    /// From the folder to write to.
    path: String,
    bytes: Arc<[u8]>,
    kernels: usize,
    /// Where in it the kernels are that were asked for, if it is text.
    starts: Vec<String>,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let bytes = files::open(&args.file)?;
    let chosen = choose(&args, &bytes).map_err(|error| Failure::at(&args.file, error))?;
    let mut transaction = Transaction::begin(&args.output)?;
    let mut text = String::new();
    for object in chosen {
        let refusal = "is another file already; remove it, or choose another `--output`";
        transaction.put(&object.path, Some(object.bytes.clone()), |_| false, refusal)?;
        text += &format!(
            "{GOOD}wrote{GOOD:#} {} ({}, {})\n",
            output::path(&args.output.join(&object.path)),
            output::count(object.kernels, "kernel"),
            output::size(object.bytes.len() as u64)
        );
        text.extend(object.starts.iter().map(|start| format!("  {start}\n")));
    }
    transaction.commit()?;
    output::print(&text)?;
    Ok(Outcome::Fine)
}

fn choose(args: &Args, file: &[u8]) -> Result<Vec<Chosen>, Error> {
    let mut chosen = Vec::new();
    let mut targets = BTreeSet::new();
    let pattern = args.kernel.as_deref().map(KernelPattern::new);
    let mut paths = ObjectPaths::of(&args.file);
    for_each_object(&args.file, file, |bundle, bytes| {
        let object = CodeObject::parse(bytes)?;
        targets.insert(object.target);
        let path = paths.next(bundle, object.target);
        let fits = |pattern: &KernelPattern| object.kernels.iter().any(|it| pattern.fits(it.name));
        if args.wants_target(object.target) && pattern.as_ref().is_none_or(fits) {
            chosen.push(Chosen {
                path,
                bytes: bytes.into(),
                kernels: object.kernels.len(),
                starts: Vec::new(),
            });
        }
        Ok(())
    })?;
    let mut has_target = targets.iter().any(|&target| args.wants_target(target));
    if targets.is_empty() && args.target.is_none() {
        let fatbins = fatbin::scan(file)?;
        let modules = Vec::from_iter(fatbins.iter().flat_map(Fatbin::ptx_entries));
        has_target = !modules.is_empty();
        if !has_target && !fatbins.is_empty() {
            let fix = "NVIDIA's `cuobjdump -sass` shows its machine code";
            return Err(Error::new("it has no PTX", fix));
        }
        chosen = choose_ptx(&args.file, &modules, pattern.as_ref())?;
    }
    if !chosen.is_empty() {
        return Ok(chosen);
    }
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

fn choose_ptx(
    file: &Path,
    modules: &[&PtxEntry<'_>],
    pattern: Option<&KernelPattern>,
) -> Result<Vec<Chosen>, Error> {
    let chosen = parallel::try_map(modules.par_iter().enumerate(), |(index, module)| {
        let mut name = format!("sm_{}/{}", module.sm, binary::stem(file));
        if modules.len() > 1 {
            let width = modules.len().to_string().len();
            name += &format!("-{:0width$}", index + 1);
        }
        choose_module(module, name + ".ptx", pattern)
    })?;
    Ok(chosen.into_iter().flatten().collect())
}

/// A module is written whole, so that its lines are those that findings name.
fn choose_module(
    module: &PtxEntry<'_>,
    path: String,
    pattern: Option<&KernelPattern>,
) -> Result<Option<Chosen>, Error> {
    let text = module.decode()?;
    let mut kernels = ptx::kernels(&text).map_err(|error| module.locate(error))?;
    let count = kernels.len();
    kernels.retain(|kernel| pattern.is_some_and(|it| it.fits(&kernel.name)));
    if pattern.is_some() && kernels.is_empty() {
        return Ok(None);
    }
    let mut starts = Vec::new();
    for (kernel, followed) in kernels.iter().zip(ptx::follow::follow(&text, &kernels)) {
        let name = qualified_name(&kernel.name).unwrap_or_else(|| kernel.name.clone());
        starts.push(format!("line {}: {}", followed.line, printable(&name)));
    }
    Ok(Some(Chosen {
        path,
        bytes: text.into(),
        kernels: count,
        starts,
    }))
}

impl Args {
    fn wants_target(&self, target: TargetId) -> bool {
        self.target
            .is_none_or(|wanted| target.runs_on_some_of(&wanted))
    }
}
