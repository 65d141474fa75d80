//! `cargo kernels accept` and `cargo kernels build`: the commands that write the lock.

use registry_build::Report;
use registry_build::internal::Operation;
use registry_model::changes::Change;
use serde::Serialize;

use crate::output::style::{BAD, GOOD};
use crate::output::{self, Format, changes, findings};
use crate::package::{self, Package, Selection};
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
  KERNEL_REGISTRY_CLANG=clang-19 cargo kernels build     with a chosen compiler")]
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
    written: &'a [String],
}

pub fn accept(args: Accept) -> Result<Outcome, Failure> {
    pin(
        &args.selection,
        Operation::Accept { prune: args.prune },
        args.format,
    )
}

pub fn build(args: Build) -> Result<Outcome, Failure> {
    pin(&args.selection, Operation::Prebuild, args.format)
}

fn pin(selection: &Selection, operation: Operation, format: Format) -> Result<Outcome, Failure> {
    let mut passed = true;
    for package in selection.packages()? {
        let _exclusive = package.lock_out_other_commands()?;
        let report = package::run(&package.audit(operation))?;
        passed &= report.passed();
        match format {
            Format::Text => print(&package, &report)?,
            Format::Json => output::print_json(&PinJson {
                version: 1,
                package: &package.name,
                passed: report.passed(),
                findings: findings::rows(&report),
                changes: changes::rows(&report.details().changes),
                written: &report.details().written,
            })?,
        }
    }
    Ok(Outcome::of_check(passed))
}

/// Shows what was pinned, or why nothing was.
pub fn print(package: &Package, report: &Report) -> Result<(), Failure> {
    print_with(package, report, &report.details().changes)
}

/// Likewise, with only these of its changes.
pub fn print_with(package: &Package, report: &Report, shown: &[Change]) -> Result<(), Failure> {
    let name = &package.name;
    let details = report.details();
    findings::eprint(package, report);
    if !report.passed() {
        let errors = findings::error_count(report);
        output::eprint(&format!(
            "{BAD}error{BAD:#}: {name} has {errors}; nothing was written\n"
        ));
        return Ok(());
    }
    let mut text = changes::text(shown);
    for path in &details.intermediates {
        text += &format!("kept {}\n", output::path(path));
    }
    for path in &details.written {
        text += &format!(
            "{GOOD}wrote{GOOD:#} {} of {name}\n",
            output::path(path.as_ref())
        );
    }
    if details.written.is_empty() {
        text += &format!("{name} has nothing new to pin\n");
    }
    output::print(&text)
}
