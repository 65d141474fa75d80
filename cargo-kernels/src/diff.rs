//! `cargo kernels diff`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use registry_build::internal::{KernelSummary, Lock, Summary, layout};
use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;
use registry_formats::{Result, container, fatbin, ptx};
use registry_model::hash::{hex, sha256};
use registry_model::types::Evidence;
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
struct Json<'a> {
    version: u32,
    changes: Vec<changes::Row<'a>>,
}

#[derive(PartialEq)]
enum Kind {
    Binary,
    Lock,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let (old, new) = rayon::join(|| read(&args.old), || read(&args.new));
    let ((old_kind, old), (new_kind, new)) = (old?, new?);
    if old_kind != new_kind {
        let fix = "`cargo kernels audit` holds a lock against its binaries";
        return Err(Failure::new(format_args!(
            "one file is a lock and the other a binary; {fix}"
        )));
    }
    let changes = old.changes_to(&new);
    if args.format == Format::Json {
        output::print_json(&Json {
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
    let mut kernels = Kernels::default();
    kernels
        .read(&bytes)
        .map_err(|error| Failure::at(path, error))?;
    if kernels.containers > 0 {
        return Ok((Kind::Binary, kernels.into_summary()));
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

/// The kernels of a binary, where one name can stand in many objects or modules.
#[derive(Default)]
struct Kernels {
    containers: usize,
    by_name: BTreeMap<String, Instances>,
}

#[derive(Default)]
struct Instances {
    layouts: BTreeSet<String>,
    evidence: BTreeSet<Evidence>,
    digests_by_target: BTreeMap<String, BTreeSet<String>>,
}

impl Kernels {
    fn read(&mut self, bytes: &[u8]) -> Result<()> {
        container::for_each_object(bytes, |object| self.read_object(object))?;
        for fatbin in fatbin::scan(bytes)? {
            self.containers += 1;
            for entry in fatbin.ptx_entries() {
                let text = entry.decode()?;
                for kernel in ptx::kernels(&text).map_err(|error| entry.locate(error))? {
                    let args = layout(
                        kernel
                            .params
                            .iter()
                            .map(|p| format!("{}:{}", p.offset, p.size)),
                    );
                    self.add(
                        &kernel.name,
                        args,
                        format!("sm_{}", entry.sm),
                        kernel.text(&text),
                    );
                }
            }
        }
        Ok(())
    }

    fn read_object(&mut self, bytes: &[u8]) -> Result<()> {
        self.containers += 1;
        let object = CodeObject::parse(bytes)?;
        let types = TypeReader::new(&object);
        for kernel in &object.kernels {
            let args = kernel.explicit_args();
            let args = layout(args.map(|a| {
                format!(
                    "{}:{}{}",
                    a.offset,
                    a.size,
                    if a.is_pointer() { "*" } else { "" }
                )
            }));
            // Assembly may give its function no size.
            let code = if kernel.code.is_empty() {
                bytes
            } else {
                kernel.code
            };
            self.add(kernel.name, args, object.target.to_string(), code)
                .evidence
                .extend(types.evidence(kernel)?);
        }
        Ok(())
    }

    fn add(&mut self, name: &str, layout: String, target: String, code: &[u8]) -> &mut Instances {
        let instances = self.by_name.entry(name.to_owned()).or_default();
        instances.layouts.insert(layout);
        instances
            .digests_by_target
            .entry(target)
            .or_default()
            .insert(hex(&sha256(code)));
        instances
    }

    fn into_summary(self) -> Summary {
        let join = |set: BTreeSet<String>| Vec::from_iter(set).join(" or ");
        let kernels = self.by_name.into_iter().map(
            |(
                name,
                Instances {
                    layouts,
                    evidence,
                    digests_by_target,
                },
            )| {
                let code = digests_by_target
                    .into_iter()
                    .map(|(target, digests)| (target, format!("SHA-256 {}", join(digests))));
                (
                    name,
                    KernelSummary::new(join(layouts), &evidence, code.collect()),
                )
            },
        );
        Summary {
            kernels: kernels.collect(),
            ..Summary::default()
        }
    }
}
