//! The public entry to an audit: which package, and which operation on it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, io};

use crate::check::Packaging;
use crate::files::{Files, TemporaryFolder};
use crate::finding::{self, Findings, Severity};
use crate::operation::Operation;
use crate::package::{MachineCodeReader, Package};
use crate::{Error, ErrorKind, Report, manifest};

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
    work_dir: Option<PathBuf>,
    operation: Operation,
    manifest_text: Option<String>,
    packaging: Option<Packaging>,
    read_machine_code: Option<MachineCodeReader>,
}

impl Audit {
    /// The audit of `cargo kernels audit`, for the package in `folder`: it reads every binary
    /// whole, and changes nothing. Only what the machine code shows is taken from the lock.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            root: folder.into(),
            work_dir: None,
            operation: Operation::Audit,
            manifest_text: None,
            packaging: None,
            read_machine_code: None,
        }
    }

    /// The audit of a build script, which leaves in `OUT_DIR` what `kernel_registry!` needs.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotInBuildScript`] if Cargo's variables are not set.
    pub fn from_env() -> Result<Self, Error> {
        let work_dir = folder_from_cargo("OUT_DIR")?.join("kernel-registry");
        let root = folder_from_cargo("CARGO_MANIFEST_DIR")?;
        let operation = match env::var_os("DOCS_RS") {
            Some(_) => Operation::Docs,
            None => Operation::Build,
        };
        Ok(Self::new(root).work_dir(work_dir).operation(operation))
    }

    /// Chooses what [`Self::run`] does.
    #[doc(hidden)]
    pub fn operation(self, operation: Operation) -> Self {
        Self { operation, ..self }
    }

    /// Caches compiled sources in `folder`, in place of a temporary one.
    #[doc(hidden)]
    pub fn work_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            work_dir: Some(folder.into()),
            ..self
        }
    }

    /// Audits `text` in place of `Cargo.toml`, so that an edit can be tried before it is saved.
    #[doc(hidden)]
    pub fn manifest_text(self, text: String) -> Self {
        Self {
            manifest_text: Some(text),
            ..self
        }
    }

    /// Also reports each file that a build needs and that is not among `files`.
    #[doc(hidden)]
    pub fn packaged(self, files: BTreeSet<String>, severity: Severity) -> Self {
        Self {
            packaging: Some(Packaging { files, severity }),
            ..self
        }
    }

    /// Reads the kernels' machine code too, with `reader`.
    #[doc(hidden)]
    pub fn machine_code(self, reader: MachineCodeReader) -> Self {
        Self {
            read_machine_code: Some(reader),
            ..self
        }
    }

    /// Runs the audit. A failed audit is an `Ok` whose [`Report::passed`] is false.
    ///
    /// # Errors
    ///
    /// If `Cargo.toml` cannot be read or has no table of kernels, or a file cannot be written.
    pub fn run(&self) -> Result<Report, Error> {
        let temporary = TemporaryFolder::new();
        let work_dir = self.work_dir.as_deref().unwrap_or(temporary.path());
        let mut files = Files::new(&self.root, work_dir);
        files.watch_variable("DOCS_RS");

        let in_manifest = |error: Error| error.in_file(&self.root.join("Cargo.toml"));
        let text = self.read_manifest(&mut files).map_err(in_manifest)?;
        let mut mistakes = Vec::new();
        let manifest = manifest::read(&text, &mut mistakes).map_err(in_manifest)?;

        let mut report = Report::new(Findings::default());
        match manifest.map(|manifest| Package::open(manifest, work_dir, &mut files)) {
            Some(Ok(mut package)) => {
                package.read_machine_code = self.read_machine_code;
                report = self
                    .operation
                    .run(package, files, self.packaging.as_ref())?;
            }
            Some(Err(invalid_lock)) => mistakes.push(*invalid_lock),
            None => {}
        }
        report.findings.append(&mut mistakes);
        finding::locate(&mut report.findings, &text);
        Ok(report)
    }

    fn read_manifest(&self, files: &mut Files) -> Result<String, Error> {
        match &self.manifest_text {
            Some(text) => Ok(text.clone()),
            None => files.read_text("Cargo.toml").map_err(unreadable_manifest),
        }
    }
}

fn unreadable_manifest(error: io::Error) -> Error {
    let fix = "name the folder of a package";
    Error::new(ErrorKind::UnreadableManifest, error.to_string(), fix).caused_by(error)
}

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
