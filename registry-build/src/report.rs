//! The outcome of an audit, and how Cargo learns of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use registry_model::changes::Change;
use registry_model::lock::Library;
use registry_model::record::{PATH_VARIABLE, Record};
use registry_model::types::Verdict;
use registry_model::wording::counted;

use crate::files::Dependencies;
use crate::finding::{Finding, Findings, PassedCheck, Severity};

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
    pub(crate) findings: Vec<Finding>,
    pub(crate) details: Details,
}

/// What `cargo kernels` and Cargo need beside the findings.
#[derive(Debug, Default)]
pub struct Details {
    /// The kernels, as far as they could be audited.
    pub record: Record,
    /// For each kernel of `record`, what each of its arguments was held against.
    pub verdicts: Vec<Vec<Verdict>>,
    /// The libraries whose kernels are replaced, by their key in the manifest.
    pub libraries: BTreeMap<String, Library>,
    /// The checks that passed.
    pub passed: Vec<PassedCheck>,
    /// How the binaries differ from the lock that was there.
    pub changes: Vec<Change>,
    /// The files that were written, relative to the package.
    pub written: Vec<String>,
    /// Whether any of the code that was just pinned can have a line table.
    pub has_lines: bool,
    /// The prebuilt objects as they are before they are stripped, by their path.
    pub with_types: BTreeMap<String, Vec<u8>>,
    /// The assembly and IR that were kept on request.
    pub intermediates: Vec<PathBuf>,
    /// The files and variables that the result depends on.
    pub dependencies: Dependencies,
    /// Where the record was written for the macro.
    pub record_path: Option<PathBuf>,
}

impl Report {
    pub(crate) fn new(findings: Findings) -> Self {
        let details = Details {
            passed: findings.passed,
            ..Details::default()
        };
        Self {
            findings: findings.list,
            details,
        }
    }

    /// Every finding, in the order of the manifest's lines.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether no finding is an error.
    pub fn passed(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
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
        for finding in &self.findings {
            if finding.severity == Severity::Warning {
                for line in finding.to_string().lines() {
                    tell_cargo("warning", line);
                }
            }
        }
        for path in &self.details.dependencies.watched {
            tell_cargo("rerun-if-changed", path);
        }
        for variable in &self.details.dependencies.variables {
            tell_cargo("rerun-if-env-changed", variable);
        }
        if let Some(path) = &self.details.record_path {
            tell_cargo("rustc-env", &format!("{PATH_VARIABLE}={}", path.display()));
        }
    }

    #[doc(hidden)]
    pub fn details(&self) -> &Details {
        &self.details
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
        for finding in &self.findings {
            writeln!(f, "{finding}\n")?;
        }
        match self
            .findings
            .iter()
            .filter(|finding| finding.is_error())
            .count() as u64
        {
            0 => write!(f, "the kernel audit passed"),
            errors => write!(
                f,
                "error: the kernel audit failed with {}",
                counted(errors, "error")
            ),
        }
    }
}
