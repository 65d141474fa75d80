//! The outcome of an audit, and how Cargo learns of it.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use registry_model::record::{PATH_VARIABLE, Record};

use crate::changes::Change;
use crate::context::Check;
use crate::evidence::Verdict;
use crate::finding::{Finding, Severity, counted};

/// What an audit found. `Display` shows every finding.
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
    /// The checks that passed.
    pub passed: Vec<Check>,
    /// How the binaries differ from the lock that was there.
    pub changes: Vec<Change>,
    /// The files that a build needs, relative to the package.
    pub required: BTreeSet<String>,
    /// The files that were written, relative to the package.
    pub written: Vec<String>,
    /// The assembly and IR that were kept on request.
    pub intermediates: Vec<PathBuf>,
    /// The files and folders that Cargo must watch.
    pub watched: BTreeSet<String>,
    /// The environment variables that Cargo must watch.
    pub variables: BTreeSet<String>,
    /// Where the record was written for the macro.
    pub record_path: Option<PathBuf>,
}

impl Report {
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
        for warning in self
            .findings
            .iter()
            .filter(|f| f.severity == Severity::Warning)
        {
            warning
                .to_string()
                .lines()
                .for_each(|line| println!("cargo::warning={line}"));
        }
        // A line break would start a directive of the file name's choosing.
        let on_one_line = |text: &&String| !text.contains(['\n', '\r']);
        for path in self.details.watched.iter().filter(on_one_line) {
            println!("cargo::rerun-if-changed={path}");
        }
        for variable in self.details.variables.iter().filter(on_one_line) {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        if let Some(path) = &self.details.record_path {
            println!("cargo::rustc-env={PATH_VARIABLE}={}", path.display());
        }
    }

    #[doc(hidden)]
    pub fn details(&self) -> &Details {
        &self.details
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

/// Why an audit could not run at all. What is wrong with kernels is a [`Finding`] instead.
#[derive(Clone)]
pub struct Error {
    pub(crate) cause: String,
    pub(crate) fix: String,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }

    pub(crate) fn writing(path: &Path, error: std::io::Error) -> Self {
        Self::new(
            format!("cannot write {}: {error}", path.display()),
            "check that its folder is writable and the disk is not full",
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nhelp: {}", self.cause, self.fix)
    }
}

/// The message, as this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
