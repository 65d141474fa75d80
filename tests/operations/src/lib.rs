//! Lets a test run any operation on a package, and compare their results.

use std::fmt;
use std::ops::Deref;
use std::path::Path;

pub use registry_audit::finding::{Finding, Severity};
pub use registry_audit::{Error, ErrorKind, Location};
pub use registry_pin::Packaging;
use registry_pin::compile::write_atomically;
use registry_pin::trials::Trials;

/// What can be done with a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// A build with the feature `pin`.
    Build,
    /// A build without it.
    BuildWithoutPin,
    /// A build on docs.rs.
    Docs,
    /// `cargo kernels audit`.
    Audit,
    /// `cargo kernels accept`.
    Accept {
        /// Whether it has `--prune`.
        prune: bool,
    },
    /// `cargo kernels build`.
    Prebuild,
}

/// The report of an operation, and what it did to the package.
#[derive(Debug)]
pub struct Report {
    report: registry_audit::Report,
    /// The files that changed.
    pub written: Vec<String>,
    /// Whether any of the code that was pinned can have a line table.
    pub has_lines: bool,
    /// Those of each safe kernel, if it pinned.
    pub trials: Vec<Trials>,
}

impl Operation {
    /// Runs it on the package in `root`, whose folder `out` takes what a build leaves.
    pub fn run_in(self, root: &Path) -> Report {
        self.run(&Location::new(root, &root.join("out"))).unwrap()
    }

    /// Runs it as a build script or the command would.
    pub fn run(self, location: &Location) -> Result<Report, Error> {
        let plan = match self {
            Self::Build => return registry_pin::build(location).map(Report::from),
            Self::BuildWithoutPin => return registry_audit::build(location).map(Report::from),
            Self::Docs => return registry_pin::docs(location).map(Report::from),
            Self::Audit => return Ok(registry_pin::audit(location, None)?.report.into()),
            Self::Accept { prune: false } => registry_pin::accept(location)?,
            Self::Accept { prune: true } => registry_pin::accept_and_prune(location)?,
            Self::Prebuild => registry_pin::prebuild(location)?,
        };
        let mut written = Vec::new();
        for file in plan.files_to_write(&location.root) {
            let path = location.root.join(&file.path);
            write_atomically(&path, &file.bytes).map_err(|it| Error::writing(&path, it))?;
            written.push(file.path);
        }
        Ok(Report {
            written,
            has_lines: plan.has_lines,
            trials: plan.trials,
            report: plan.report,
        })
    }
}

/// The audit of the package in `root`, if `cargo package` would include what `packaging` lists.
pub fn audit_with_packaging(root: &Path, packaging: &Packaging) -> Report {
    let location = Location::new(root, &root.join("out"));
    let audited = registry_pin::audit(&location, Some(packaging));
    audited.unwrap().report.into()
}

impl From<registry_audit::Report> for Report {
    fn from(report: registry_audit::Report) -> Self {
        Self {
            report,
            written: Vec::new(),
            has_lines: false,
            trials: Vec::new(),
        }
    }
}

impl Report {
    /// As users get them from `registry-build`.
    pub fn findings(&self) -> &[Finding] {
        &self.report.findings
    }
}

impl Deref for Report {
    type Target = registry_audit::Report;

    fn deref(&self) -> &Self::Target {
        &self.report
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.fmt(f)
    }
}
