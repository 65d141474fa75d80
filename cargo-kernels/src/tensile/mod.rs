//! `cargo kernels tensile`: checks the kernel folder of rocBLAS or hipBLASLt.

mod checks;
mod folder;
mod layout;
mod memory;
mod name;
mod read;
mod rules;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use checks::{Check, Checks};
use folder::Folder;
use layout::LibraryLayout;
use name::Arch;
use registry_model::target::TargetId;
use registry_model::text::printable;
use serde::Serialize;

use crate::output::csv::Csv;
use crate::output::style::{BAD, GOOD};
use crate::output::{self, CheckFormat, count, list};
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

/// What the check of a library found. It is also the shape of the JSON output.
#[derive(Serialize)]
struct LibraryReport<'a> {
    version: u32,
    path: String,
    passed: bool,
    layouts: BTreeSet<LibraryLayout>,
    /// The names come from file names, so they may be of processors that we do not know.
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
    let report = LibraryReport::new(&args.dir, &folders, &served, &checks);
    match args.format {
        CheckFormat::Text => report.print(&args)?,
        CheckFormat::Json => output::print_json(&report)?,
        CheckFormat::Csv => print_csv(&checks, args.quiet)?,
    }
    Ok(Outcome::of_check(report.passed))
}

fn print_csv(checks: &Checks, only_failures: bool) -> Result<(), Failure> {
    let mut csv = Csv::new();
    for check in &checks.0 {
        if only_failures && check.pass {
            continue;
        }
        csv.row(
            check.topic,
            &check.case,
            &check.expected,
            &check.observed,
            check.pass,
        );
    }
    csv.print()
}

fn print_finding(dir: &Path, check: &Check) {
    let place = if check.case == "." {
        output::path(dir)
    } else {
        output::path(&dir.join(&check.case))
    };
    let topic = check.topic;
    let expected = printable(&check.expected);
    let found = printable(&check.observed);
    output::eprint(&format!(
        "{BAD}error[{topic}]{BAD:#}: {place}\n  expected: {expected}\n     found: {found}\n"
    ));
}

impl<'a> LibraryReport<'a> {
    fn new(dir: &Path, folders: &[Folder], served: &BTreeSet<Arch>, checks: &'a Checks) -> Self {
        let mut report = Self {
            version: 1,
            path: output::portable_path(dir),
            passed: checks.passed(),
            layouts: BTreeSet::new(),
            targets: served.iter().map(Arch::id).collect(),
            files: 0,
            solutions: 0,
            kernels: 0,
            empty_objects: Vec::new(),
            findings: checks.0.iter().filter(|check| !check.pass).collect(),
        };
        for folder in folders {
            report.layouts.extend(LibraryLayout::of(folder, folders));
            for (name, file) in &folder.files {
                report.files += 1;
                report.solutions += file.index().map_or(0, |index| index.solutions);
                report.kernels += file.kernels();
                if !file.objects().is_empty() && file.kernels() == 0 {
                    report
                        .empty_objects
                        .push(format!("{}{name}", folder.prefix));
                }
            }
        }
        report
    }

    /// Prints the findings on standard error, or else one line, as hipBLASLt's own check does.
    fn print(&self, args: &Args) -> Result<(), Failure> {
        let dir = output::path(&args.dir);
        for finding in &self.findings {
            print_finding(&args.dir, finding);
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
