//! The public entry to an audit.

use std::env;
use std::path::PathBuf;

#[cfg(not(feature = "pin"))]
use registry_audit as operations;
use registry_audit::{Location, handover};
#[cfg(feature = "pin")]
use registry_pin as operations;

use crate::{Error, ErrorKind, Report};

/// An audit of one package, for the cases that [`audit`](crate::audit()) does not serve.
///
/// ```no_run
/// // in `main` of build.rs: take warnings as errors
/// let report = registry_build::Audit::from_env()?.run()?;
/// assert!(report.findings().is_empty(), "{report}");
/// report.emit();
/// # Ok::<(), registry_build::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Audit {
    root: PathBuf,
    /// Where a build leaves its results; `None` outside a build.
    work_dir: Option<PathBuf>,
}

impl Audit {
    /// An audit of the package in `folder` that changes nothing. With the feature `pin` it is that of
    /// `cargo kernels audit`, and reads every binary whole; without, it checks what a build does.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            root: folder.into(),
            work_dir: None,
        }
    }

    /// The audit of a build script, which leaves in `OUT_DIR` what `kernel_registry!` needs.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotInBuildScript`] if Cargo's variables are not set.
    pub fn from_env() -> Result<Self, Error> {
        Ok(Self {
            work_dir: Some(folder_from_cargo("OUT_DIR")?.join("kernel-registry")),
            root: folder_from_cargo("CARGO_MANIFEST_DIR")?,
        })
    }

    /// Runs the audit. A failed audit is an `Ok` whose [`Report::passed`] is false.
    ///
    /// # Errors
    ///
    /// If `Cargo.toml` cannot be read or has no table of kernels, or a file cannot be written.
    pub fn run(&self) -> Result<Report, Error> {
        let Some(work_dir) = &self.work_dir else {
            let report = operations::check_with_no_build(&self.root)?;
            return Ok(Report::new(report, None));
        };
        let location = Location::new(&self.root, work_dir);
        let mut report = match env::var_os(ON_DOCS_RS) {
            Some(_) => operations::docs(&location)?,
            None => operations::build(&location)?,
        };
        report.dependencies.variables.insert(ON_DOCS_RS.to_owned());
        Ok(Report::new(report, Some(handover::record_path(work_dir))))
    }
}

const ON_DOCS_RS: &str = "DOCS_RS";

fn folder_from_cargo(variable: &str) -> Result<PathBuf, Error> {
    match env::var_os(variable) {
        Some(folder) => Ok(folder.into()),
        None => Err(Error::new(
            ErrorKind::NotInBuildScript,
            format!("{variable} is not set"),
            "call this from `build.rs`",
        )),
    }
}
