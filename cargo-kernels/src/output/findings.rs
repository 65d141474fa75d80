//! The audit's findings, for people and for programs.

use registry_audit::Report;
use registry_audit::finding::{Finding, Severity};
use serde::Serialize;

use super::style::{BAD, DIM, HEADING, WARNING};
use crate::package::Package;

/// A finding in JSON.
#[derive(Serialize)]
pub struct FindingJson<'a> {
    code: &'a str,
    severity: String,
    message: &'a str,
    line: usize,
    column: usize,
    expected: Option<&'a str>,
    found: Option<&'a str>,
    fix: &'a str,
}

pub fn rows(report: &Report) -> Vec<FindingJson<'_>> {
    report.findings.iter().map(FindingJson::new).collect()
}

impl<'a> FindingJson<'a> {
    fn new(finding: &'a Finding) -> Self {
        Self {
            code: finding.code,
            severity: finding.severity.to_string(),
            message: &finding.message,
            line: finding.line,
            column: finding.column,
            expected: finding.expected.as_deref(),
            found: finding.found.as_deref(),
            fix: &finding.fix,
        }
    }
}

/// Writes each finding to standard error, as a build shows it.
pub fn eprint(package: &Package, report: &Report) {
    let manifest = super::path(package.shown_manifest_path());
    for finding in &report.findings {
        let colour = match finding.severity {
            Severity::Error => BAD,
            Severity::Warning => WARNING,
            _ => DIM,
        };
        super::eprint(&format!("{}\n\n", finding.draw(&manifest, colour, HEADING)));
    }
}

/// `2 errors`.
pub fn error_count(report: &Report) -> String {
    super::count(report.errors(), "error")
}
