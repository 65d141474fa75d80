//! `cargo kernels accept` and `cargo kernels build`: the commands that write the lock.

use registry_audit::{Error, Location};
use registry_pin::Plan;
use registry_pin::changes::Change;
use serde::Serialize;

use crate::output::style::{BAD, GOOD};
use crate::output::{self, Format, changes, findings};
use crate::package::{Package, Selection};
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
        let _exclusive = package.lock_out_other_commands()?;
        let plan = operation(&package.location())?;
        let written = plan.write(package.root())?;
        let report = &plan.report;
        passed &= report.passed();
        match format {
            Format::Text => print(&package, &plan, &plan.changes, &written)?,
            Format::Json => output::print_json(&PinJson {
                version: 1,
                package: &package.name,
                passed: report.passed(),
                findings: findings::rows(report),
                changes: changes::rows(&plan.changes),
                written: &written,
            })?,
        }
    }
    Ok(Outcome::of_check(passed))
}

/// Shows what was pinned, with these of its changes, or why nothing was.
pub fn print(
    package: &Package,
    plan: &Plan,
    shown: &[Change],
    written: &[String],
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
    let mut text = changes::text(shown);
    for path in &plan.intermediates {
        text += &format!("kept {}\n", output::path(path));
    }
    for path in written {
        text += &format!(
            "{GOOD}wrote{GOOD:#} {} of {name}\n",
            output::path(path.as_ref())
        );
    }
    if written.is_empty() {
        text += &format!("{name} has nothing new to pin\n");
    }
    output::print(&text)
}
