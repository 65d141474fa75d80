//! The outcome of an audit, and how Cargo learns of it.

use std::fmt;
use std::path::PathBuf;

use registry_audit::handover::PATH_VARIABLE;

use crate::{Finding, Severity};

/// What an audit found. `Display` shows every finding.
///
/// ```
/// # let package = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/saxpy");
/// let report = registry_build::Audit::new(package).run()?;
/// for finding in report.findings() {
///     println!("Cargo.toml:{}: {}; {}", finding.line, finding.message, finding.fix);
/// }
/// assert!(report.passed());
/// # Ok::<(), registry_build::Error>(())
/// ```
#[derive(Debug)]
pub struct Report {
    report: registry_audit::Report,
    /// Where a build wrote the record for the macro.
    record_path: Option<PathBuf>,
}

impl Report {
    pub(crate) fn new(report: registry_audit::Report, record_path: Option<PathBuf>) -> Self {
        Self {
            report,
            record_path,
        }
    }

    /// Every finding, in the order of the manifest's lines.
    pub fn findings(&self) -> &[Finding] {
        &self.report.findings
    }

    /// Whether no finding is an error.
    pub fn passed(&self) -> bool {
        self.report.passed()
    }

    /// Hands the result to Cargo. If the audit failed, this prints why and ends the build script.
    ///
    /// Only the report of [`Audit::from_env`](crate::Audit::from_env) has what the macro needs.
    pub fn emit(self) {
        if !self.passed() {
            // `cargo::error` would put the package's name before every line of every excerpt.
            eprintln!("{self}");
            std::process::exit(1);
        }
        for finding in self.findings() {
            if finding.severity == Severity::Warning {
                for line in finding.to_string().lines() {
                    tell_cargo("warning", line);
                }
            }
        }
        for path in &self.report.dependencies.watched {
            tell_cargo("rerun-if-changed", path);
        }
        for variable in &self.report.dependencies.variables {
            tell_cargo("rerun-if-env-changed", variable);
        }
        if let Some(path) = &self.record_path {
            tell_cargo("rustc-env", &format!("{PATH_VARIABLE}={}", path.display()));
        }
    }
}

fn tell_cargo(directive: &str, value: &str) {
    // A line break in a file's name would start a directive of that name's choosing.
    if !value.contains(['\n', '\r']) {
        println!("cargo::{directive}={value}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
