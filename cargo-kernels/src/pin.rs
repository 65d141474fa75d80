//! `cargo kernels accept` and `cargo kernels build`: the commands that write the lock.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;

use registry_audit::{Error, Location, line_tables};
use registry_model::digest::Sha256;
use registry_model::lines::LineTable;
use registry_model::lock;
use registry_pin::Plan;
use registry_pin::changes::Change;
use registry_pin::trials::Trials;
use serde::Serialize;

use crate::output::style::{BAD, GOOD, WARNING};
use crate::output::{self, Format, changes, findings};
use crate::package::{Package, Selection};
use crate::transaction::{self, CHANGED_MEANWHILE, Transaction};
use crate::{Failure, Outcome};

/// Pin the binaries as they are now, in kernels.lock
///
/// Shows what differs from the lock that was there. If the audit finds an error, nothing is written.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels accept            after declaring a kernel, or rebuilding one
  cargo kernels accept --prune    also forget the releases that are not here")]
pub struct Accept {
    /// Drop the pins of library releases and unembedded objects that are not on this machine
    #[arg(long)]
    prune: bool,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
}

/// Compile the `prebuilt` sources with clang, and pin them in kernels.lock
///
/// The crate then builds with no compiler for the GPU. This also does all that `accept` does.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels build                                    after editing a kernel's source
  KERNEL_REGISTRY_CLANG=clang-22 cargo kernels build     with a chosen compiler")]
pub struct Build {
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize)]
struct PinJson<'a> {
    version: u32,
    package: &'a str,
    passed: bool,
    findings: Vec<findings::FindingJson<'a>>,
    changes: Vec<changes::ChangeJson<'a>>,
    /// By the name of each safe kernel.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    trials: BTreeMap<&'a str, &'a Trials>,
    #[serde(flatten)]
    files: &'a ChangedFiles,
}

/// What pinning does to the package.
#[derive(Default, Serialize)]
pub struct ChangedFiles {
    written: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<String>,
}

/// A package that one command has to itself, and the changes that are planned for it.
pub struct Update {
    pub transaction: Transaction,
    root: PathBuf,
    /// The text of the lock when the command began.
    pub lock_text: Option<Vec<u8>>,
    /// Last, so that it is dropped after the transaction.
    _exclusive: File,
}

pub fn accept(args: Accept) -> Result<Outcome, Failure> {
    let operation = match args.prune {
        true => registry_pin::accept_and_prune,
        false => registry_pin::accept,
    };
    pin(&args.selection, operation, args.format)
}

pub fn build(args: Build) -> Result<Outcome, Failure> {
    pin(&args.selection, registry_pin::prebuild, args.format)
}

fn pin(
    selection: &Selection,
    operation: fn(&Location) -> Result<Plan, Error>,
    format: Format,
) -> Result<Outcome, Failure> {
    let mut passed = true;
    for package in selection.packages()? {
        let mut update = Update::begin(&package)?;
        let plan = operation(&package.location())?;
        let files = update.put_plan(&plan)?;
        update.commit()?;
        let report = &plan.report;
        passed &= report.passed();
        match format {
            Format::Text => print(&package, &plan, &plan.changes, &files)?,
            Format::Json => output::print_json(&PinJson {
                version: 1,
                package: &package.name,
                passed: report.passed(),
                findings: findings::rows(report),
                changes: changes::rows(&plan.changes),
                trials: plan.trials.iter().map(|it| (&*it.kernel, it)).collect(),
                files: &files,
            })?,
        }
    }
    Ok(Outcome::of_check(passed))
}

impl Update {
    pub fn begin(package: &Package) -> Result<Self, Failure> {
        let exclusive = package.lock_out_other_commands()?;
        let root = package.root();
        Ok(Self {
            transaction: Transaction::begin(root)?,
            root: root.to_owned(),
            // The audit reports a lock that cannot be read.
            lock_text: std::fs::read(root.join(lock::FILE_NAME)).ok(),
            _exclusive: exclusive,
        })
    }

    /// Plans the writes of `plan`, and the removal of the prebuilt files that it no longer has.
    pub fn put_plan(&mut self, plan: &Plan) -> Result<ChangedFiles, Failure> {
        const NOT_BUILT: &str = "is not as `cargo kernels build` left it, so nothing was written; \
                                 move or remove it, or choose another `prebuilt` folder";
        let outputs = plan.earlier_outputs.iter();
        let digests: HashMap<_, _> = outputs.map(|it| (&*it.path, it.sha256)).collect();
        // Nothing else makes line tables, and each has a checksum.
        let was_built = |path: &str, bytes: &[u8]| {
            digests.get(path) == Some(&Sha256::of(bytes)) || LineTable::parse(bytes).is_some()
        };
        let mut files = ChangedFiles::default();
        for path in outdated_outputs(plan) {
            let content = transaction::read(&self.root.join(&path))?;
            if content.is_some_and(|bytes| was_built(&path, &bytes)) {
                let may_lose = |old: &[u8]| was_built(&path, old);
                self.transaction.put(&path, None, may_lose, NOT_BUILT)?;
                files.removed.push(path);
            }
        }
        for file in plan.files_to_write(&self.root) {
            let (path, new) = (&file.path, Some(file.bytes.into()));
            if path == lock::FILE_NAME {
                let is_as_read = |old: &[u8]| self.lock_text.as_deref() == Some(old);
                self.transaction
                    .put(path, new, is_as_read, CHANGED_MEANWHILE)?;
            } else {
                self.transaction
                    .put(path, new, |old| was_built(path, old), NOT_BUILT)?;
            }
            files.written.push(file.path);
        }
        Ok(files)
    }

    pub fn commit(self) -> Result<(), Failure> {
        self.transaction.commit()
    }
}

/// The objects and line tables that an earlier `build` wrote, and that nothing uses after this one.
fn outdated_outputs(plan: &Plan) -> Vec<String> {
    let Some(lock) = plan.lock.as_ref().filter(|_| !plan.prebuilt.is_empty()) else {
        return Vec::new();
    };
    let mut in_use: HashSet<&str> = lock.paths().collect();
    in_use.extend(plan.prebuilt.iter().map(|file| file.path.as_str()));
    let mut paths = Vec::new();
    for output in &plan.earlier_outputs {
        paths.extend([output.path.clone(), line_tables::path_beside(&output.path)]);
    }
    paths.retain(|path| !in_use.contains(path.as_str()));
    paths
}

/// Shows what was pinned, with these of its changes, or why nothing was.
pub fn print(
    package: &Package,
    plan: &Plan,
    shown: &[Change],
    files: &ChangedFiles,
) -> Result<(), Failure> {
    let name = &package.name;
    let report = &plan.report;
    findings::eprint(package, report);
    if !report.passed() {
        let errors = findings::error_count(report);
        output::eprint(&format!(
            "{BAD}error{BAD:#}: {name} has {errors}; nothing was written\n"
        ));
        return Ok(());
    }
    let mut text = changes::text(shown) + &trials_text(&plan.trials);
    for path in &plan.intermediates {
        text += &format!("kept {}\n", output::path(path));
    }
    for (verb, paths) in [("removed", &files.removed), ("wrote", &files.written)] {
        for path in paths {
            let path = output::path(path.as_ref());
            text += &format!("{GOOD}{verb}{GOOD:#} {path} of {name}\n");
        }
    }
    if files.written.is_empty() {
        text += &format!("{name} has nothing new to pin\n");
    }
    output::print(&text)
}

/// One line for the promises that held in thorough trials, and one for each of the others.
fn trials_text(all: &[Trials]) -> String {
    let mut text = String::new();
    let (mut promises, mut calls, mut out_of_steps) = (0, 0, 0);
    for trials in all {
        if trials.were_thorough() && !trials.is_refuted() {
            promises += 1;
            calls += trials.passed() as usize;
            out_of_steps += trials.out_of_steps();
        } else {
            let words = format!("the promise of `{}` {}", trials.kernel, trials.in_words());
            text += &output::wrapped("", &words, WARNING);
        }
    }
    if promises > 0 {
        let noun = if text.is_empty() {
            "promise"
        } else {
            "other promise"
        };
        let promises = output::count(promises, noun);
        let calls = output::count(calls, "small call");
        text += &format!("tried {promises} in {calls}, and found no fault");
        if out_of_steps > 0 {
            text += &format!("; {out_of_steps} more ran out of steps");
        }
        text += "\n";
    }
    text
}
