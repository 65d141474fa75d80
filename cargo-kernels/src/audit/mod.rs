//! `cargo kernels audit`.

mod code;
mod kernels;

use registry_audit::finding::Severity;
use registry_audit::finding::wrap;
use registry_pin::Audited;
use registry_pin::Packaging;
use serde::Serialize;

use crate::output::csv::Csv;
use crate::output::style::{BAD, GOOD, WARNING};
use crate::output::{self, CheckFormat, findings};
use crate::package::{Package, Selection};
use crate::{Failure, Outcome};

/// Check a crate's kernels against its binaries and kernels.lock, as a build does
///
/// Unlike a build, this reads every binary whole and trusts no timestamp. It also checks that
/// `cargo package` would include all that the build needs. It says of each argument whether it was
/// checked, is left to rustc, could not be checked, or is wrong.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels audit                               this package
  cargo kernels audit --workspace --format csv      one row for each check, for CI")]
pub struct Args {
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Serialize)]
struct AuditJson<'a> {
    version: u32,
    package: &'a str,
    passed: bool,
    findings: Vec<findings::FindingJson<'a>>,
    kernels: Vec<kernels::AuditedKernel<'a>>,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let mut packages = args.selection.packages()?;
    let is_only_one = packages.len() == 1;
    let mut csv = Csv::new();
    let mut passed = true;
    for package in &mut packages {
        let _temporary = package.work_elsewhere_if_read_only()?;
        // What is never published can do without a whole package.
        let severity = if package.can_be_published() {
            Severity::Error
        } else {
            Severity::Warning
        };
        let files = package.packaged_files()?;
        let packaging = Packaging { files, severity };
        let audited = registry_pin::audit(&package.location(), Some(&packaging))?;
        let report = &audited.report;
        passed &= report.passed();
        match args.format {
            CheckFormat::Text => print_text(package, &audited)?,
            CheckFormat::Json => output::print_json(&AuditJson {
                version: 1,
                package: &package.name,
                passed: report.passed(),
                findings: findings::rows(report),
                kernels: kernels::of(&audited),
            })?,
            CheckFormat::Csv if is_only_one => add_rows(&mut csv, "", &audited),
            CheckFormat::Csv => add_rows(&mut csv, &format!("{}: ", package.name), &audited),
        }
    }
    if args.format == CheckFormat::Csv {
        csv.print()?;
    }
    Ok(Outcome::of_check(passed))
}

fn print_text(package: &Package, audited: &Audited) -> Result<(), Failure> {
    let report = &audited.report;
    let name = &package.name;
    let kernels = kernels::of(audited);
    output::print(
        &kernels
            .iter()
            .map(kernels::AuditedKernel::text)
            .collect::<String>(),
    )?;
    findings::eprint(package, report);
    if report.passed() {
        output::print(&format!(
            "{GOOD}ok{GOOD:#}: {name} has {}, as declared\n",
            output::count(kernels.len(), "kernel")
        ))?;
        return match kernels::caveat(&kernels) {
            Some(caveat) => {
                let label = "note: ".len();
                let caveat = wrap(&caveat, label, label);
                output::print(&format!("{WARNING}note{WARNING:#}: {caveat}\n"))
            }
            None => Ok(()),
        };
    }
    output::eprint(&format!(
        "{BAD}error{BAD:#}: the audit of {name} failed with {}\n",
        findings::error_count(report)
    ));
    Ok(())
}

fn add_rows(csv: &mut Csv, prefix: &str, audited: &Audited) {
    let report = &audited.report;
    for kernel in kernels::of(audited) {
        kernel.add_rows(csv, prefix);
    }
    for check in &report.passed_checks {
        csv.row(
            check.topic,
            &format!("{prefix}{}", check.case),
            &check.expected,
            &check.observed,
            true,
        );
    }
    for finding in &report.findings {
        let one_line =
            |text: &Option<String>| text.as_deref().unwrap_or_default().replace('\n', " ");
        let (case, passed) = match finding.severity {
            Severity::Error => (format!("{prefix}{}", finding.message), false),
            other => (format!("{prefix}{other}: {}", finding.message), true),
        };
        csv.row(
            finding.code,
            &case,
            &one_line(&finding.expected),
            &one_line(&finding.found),
            passed,
        );
    }
}
