//! `cargo kernels diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use registry_formats::code_object::CodeObject;
use registry_formats::fatbin::PtxEntry;
use registry_formats::types::TypeReader;
use registry_formats::{Result, container, fatbin, ptx};
use registry_model::changes::Summary;
use registry_model::digest::Sha256;
use registry_model::layout;
use registry_model::lock::Lock;
use serde::Serialize;

use crate::output::{self, Format, changes};
use crate::{Failure, Outcome, files};

/// Compare the kernels of two binaries, or of two locks
///
/// Lists the kernels and targets that were added or removed, the signatures that changed, and the
/// kernels where only the code did. The exit status is 1 if there is any difference.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels diff v1/nvjpeg64_12.dll v2/nvjpeg64_13.dll
  git show HEAD:./kernels.lock > old.lock && cargo kernels diff old.lock kernels.lock")]
pub struct Args {
    /// A code object, bundle, fatbin, host library or kernels.lock
    old: PathBuf,
    /// Another of the same kind
    new: PathBuf,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct DiffJson<'a> {
    version: u32,
    changes: Vec<changes::ChangeJson<'a>>,
}

#[derive(PartialEq)]
enum Kind {
    Binary,
    Lock,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let (old, new) = rayon::join(|| read(&args.old), || read(&args.new));
    let (old_kind, old) = old?;
    let (new_kind, new) = new?;
    if old_kind != new_kind {
        let fix = "`cargo kernels audit` holds a lock against its binaries";
        return Err(Failure::new(format_args!(
            "one file is a lock and the other a binary; {fix}"
        )));
    }
    let changes = old.changes_to(&new);
    if args.format == Format::Json {
        output::print_json(&DiffJson {
            version: 1,
            changes: changes::rows(&changes),
        })?;
    } else {
        let changed: BTreeSet<&String> = changes.iter().map(|change| &change.name).collect();
        let same = new
            .kernels
            .keys()
            .filter(|name| !changed.contains(name))
            .count();
        output::print(&format!(
            "{}{} the same\n",
            changes::text(&changes),
            output::count(same, "kernel")
        ))?;
    }
    Ok(Outcome::of_check(changes.is_empty()))
}

fn read(path: &Path) -> Result<(Kind, Summary), Failure> {
    let bytes = files::open(path)?;
    let mut summary = Summary::default();
    if read_binary(&bytes, &mut summary).map_err(|error| Failure::at(path, error))? {
        return Ok((Kind::Binary, summary));
    }
    match str::from_utf8(&bytes) {
        Ok(text) if text.contains("version =") || text.contains("version=") => Ok((
            Kind::Lock,
            Summary::of(&Lock::parse(text).map_err(|error| Failure::at(path, error))?),
        )),
        _ => Err(Failure::at(
            path,
            format_args!("holds no GPU code: {}", container::describe_other(&bytes)),
        )),
    }
}

/// Adds the kernels of a binary to `summary`, and returns whether it has any container of them.
fn read_binary(bytes: &[u8], summary: &mut Summary) -> Result<bool> {
    let mut has_containers = false;
    container::for_each_object(bytes, |object| {
        has_containers = true;
        read_object(object, summary)
    })?;
    for fatbin in fatbin::scan(bytes)? {
        has_containers = true;
        for entry in fatbin.ptx_entries() {
            read_ptx(entry, summary)?;
        }
    }
    Ok(has_containers)
}

fn read_object(bytes: &[u8], summary: &mut Summary) -> Result<()> {
    let object = CodeObject::parse(bytes)?;
    let types = TypeReader::new(&object);
    for kernel in &object.kernels {
        let known = summary.kernels.entry(kernel.name.to_owned()).or_default();
        known.add_layout(layout::describe(kernel.slots()));
        // Assembly may give its function no size.
        let code = if kernel.code.is_empty() {
            bytes
        } else {
            kernel.code
        };
        known.add_code(object.target.to_string(), Sha256::of(code));
        for evidence in types.evidence(kernel)? {
            known.add_evidence(&evidence);
        }
    }
    Ok(())
}

fn read_ptx(entry: &PtxEntry<'_>, summary: &mut Summary) -> Result<()> {
    let text = entry.decode()?;
    for kernel in ptx::kernels(&text).map_err(|error| entry.locate(error))? {
        let known = summary.kernels.entry(kernel.name.clone()).or_default();
        let places = kernel.params.iter().map(ptx::Param::place);
        known.add_layout(layout::describe(places));
        known.add_code(format!("sm_{}", entry.sm), Sha256::of(kernel.text(&text)));
    }
    Ok(())
}
