//! `cargo kernels tensile`: checks the kernel folder of rocBLAS or hipBLASLt.

mod checks;
mod folder;
mod layout;
mod name;
mod read;
mod rules;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checks::{Check, Checks, list};
use folder::Folder;
use layout::Layout;
use name::Arch;
use registry_model::target::TargetId;
use registry_model::text::printable;
use serde::Serialize;

use crate::output::csv::Csv;
use crate::output::style::{BAD, GOOD};
use crate::output::{self, CheckFormat, count};
use crate::{Failure, Outcome};

/// Check the Tensile library of rocBLAS or hipBLASLt
///
/// Every index must decode, each shard that one names must exist, and each solution's kernel must
/// be in a loadable code object for the right GPU.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels tensile /opt/rocm/lib/hipblaslt/library
  cargo kernels tensile /opt/rocm/lib/rocblas/library --target gfx1201
  cargo kernels tensile build/library --format csv > checks.csv")]
pub struct Args {
    /// The folder that holds the TensileLibrary files, or a gfx* folder for each architecture
    dir: PathBuf,
    /// Print only what is wrong
    #[arg(short, long)]
    quiet: bool,
    /// A GPU that the library must serve; may be repeated
    #[arg(long, value_name = "GFX")]
    target: Vec<TargetId>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    path: String,
    passed: bool,
    layouts: BTreeSet<Layout>,
    targets: Vec<String>,
    files: usize,
    solutions: usize,
    kernels: usize,
    /// Valid code objects with no kernel in them.
    empty_objects: Vec<String>,
    findings: Vec<&'a Check>,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let mut checks = Checks::default();
    let (folders, served) = match folder::list(&args.dir) {
        Ok(folders) => {
            let folders = read::read(folders);
            let served = rules::check(&folders, &args.target, &mut checks);
            (folders, served)
        }
        // For a package, a folder that was left out is a finding like any lost file.
        Err(error) => {
            checks.add(
                "folder",
                ".",
                "a folder that can be read",
                Err(&error.to_string()),
            );
            Default::default()
        }
    };
    let report = Report::new(&args.dir, &folders, &served, &checks);
    match args.format {
        CheckFormat::Text => report.print(&args)?,
        CheckFormat::Json => output::print_json(&report)?,
        CheckFormat::Csv => {
            let mut csv = Csv::new();
            for check in checks.0.iter().filter(|check| !(args.quiet && check.pass)) {
                csv.row(
                    check.topic,
                    &check.case,
                    &check.expected,
                    &check.observed,
                    check.pass,
                );
            }
            csv.print()?;
        }
    }
    Ok(Outcome::of_check(report.passed))
}

impl<'a> Report<'a> {
    fn new(dir: &Path, folders: &[Folder], served: &BTreeSet<Arch>, checks: &'a Checks) -> Self {
        let files = || folders.iter().flat_map(|folder| folder.files.values());
        let empty_objects = folders.iter().flat_map(|folder| {
            let files = folder.files.iter();
            let empty = files.filter(|(_, file)| !file.objects().is_empty() && file.kernels() == 0);
            empty.map(|(name, _)| format!("{}{name}", folder.prefix))
        });
        Self {
            version: 1,
            path: dir.to_string_lossy().into_owned(),
            passed: checks.passed(),
            layouts: folders
                .iter()
                .filter_map(|folder| Layout::of(folder, folders))
                .collect(),
            targets: served.iter().map(Arch::id).collect(),
            files: files().count(),
            solutions: files()
                .filter_map(|file| file.index())
                .map(|index| index.solutions)
                .sum(),
            kernels: files().map(|file| file.kernels()).sum(),
            empty_objects: empty_objects.collect(),
            findings: checks.0.iter().filter(|check| !check.pass).collect(),
        }
    }

    /// As hipBLASLt's own check does: violations on standard error, or else one line.
    fn print(&self, args: &Args) -> Result<(), Failure> {
        let dir = output::path(&args.dir);
        for Check {
            topic,
            case,
            expected,
            observed,
            ..
        } in &self.findings
        {
            let place = if case == "." {
                dir.clone()
            } else {
                output::path(&args.dir.join(case))
            };
            let (expected, found) = (printable(expected), printable(observed));
            output::eprint(&format!(
                "{BAD}error[{topic}]{BAD:#}: {place}\n  expected: {expected}\n     found: {found}\n"
            ));
        }
        if args.quiet {
            return Ok(());
        }
        for name in &self.empty_objects {
            let path = output::path(&args.dir.join(name));
            output::warning(format_args!(
                "{path} is empty: a valid code object with no kernels"
            ));
        }
        if !self.passed {
            let findings = count(self.findings.len(), "finding");
            let fix = "check the path, or install or build the library again for these GPUs";
            output::error(format_args!("{dir} has {findings}; {fix}"));
            return Ok(());
        }
        output::print(&format!(
            "{GOOD}OK{GOOD:#}: {dir} ({}): {} and {} in {}, for {}\n",
            list(self.layouts.iter().map(|layout| layout.describe())),
            count(self.solutions, "solution"),
            count(self.kernels, "kernel"),
            count(self.files, "file"),
            printable(&list(&self.targets)),
        ))
    }
}
