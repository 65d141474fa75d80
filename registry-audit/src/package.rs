//! Opens a package for an operation: reads its manifest and its lock.

use std::io;
use std::path::{Path, PathBuf};

use registry_model::lock::{self, InvalidLock, Lock};

use crate::check::Checked;
use crate::files::{Files, Unsaved};
use crate::finding::{self, Code, Finding};
use crate::manifest::{self, Manifest};
use crate::{Error, ErrorKind, Report};

/// Where a package is.
#[derive(Debug, Clone)]
pub struct Location {
    /// The folder with its `Cargo.toml`.
    pub root: PathBuf,
    /// Where compiled sources are cached, and a build leaves its results.
    pub work_dir: PathBuf,
    /// Read in place of `Cargo.toml`, so that an edit can be tried before it is saved.
    pub manifest_text: Option<String>,
    /// The binaries that come with that edit.
    pub unsaved: Unsaved,
}

/// A package's manifest and lock.
pub struct Package {
    /// Operations complete it with the kernels that `generate` selects, and with chosen `args`.
    pub manifest: Manifest,
    /// The lock that is there; empty if there is none.
    pub pinned: Lock,
    /// Whether the manifest wants a lock, and there is none.
    pub lock_is_missing: bool,
    pub work_dir: PathBuf,
}

impl Location {
    pub fn new(root: &Path, work_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            work_dir: work_dir.to_owned(),
            manifest_text: None,
            unsaved: Unsaved::new(),
        }
    }
}

/// Runs `steps` on the package, unless its manifest or its lock is past use.
pub fn run(
    location: &Location,
    steps: impl FnOnce(&mut Package, &mut Files) -> Result<Checked, Error>,
) -> Result<Report, Error> {
    let mut files = Files::new(&location.root, &location.work_dir);
    files.unsaved.clone_from(&location.unsaved);
    let in_manifest = |error: Error| error.in_file(&location.root.join("Cargo.toml"));
    let text = read_manifest(location, &mut files).map_err(in_manifest)?;
    let mut mistakes = Vec::new();
    let manifest = manifest::read(&text, &mut mistakes).map_err(in_manifest)?;

    let mut checked = Checked::default();
    match manifest.map(|manifest| Package::open(manifest, location, &mut files)) {
        Some(Ok(mut package)) => checked = steps(&mut package, &mut files)?,
        Some(Err(invalid_lock)) => mistakes.push(*invalid_lock),
        None => {}
    }
    let mut findings = checked.findings.list;
    findings.append(&mut mistakes);
    finding::locate(&mut findings, &text);
    Ok(Report {
        findings,
        passed_checks: checked.findings.passed,
        record: checked.record,
        verdicts: checked.verdicts,
        dependencies: files.into_dependencies(),
    })
}

fn read_manifest(location: &Location, files: &mut Files) -> Result<String, Error> {
    if let Some(text) = &location.manifest_text {
        return Ok(text.clone());
    }
    files.read_text("Cargo.toml").map_err(|error| {
        let fix = "name the folder of a package";
        Error::new(ErrorKind::UnreadableManifest, error.to_string(), fix).caused_by(error)
    })
}

impl Package {
    fn open(
        manifest: Manifest,
        location: &Location,
        files: &mut Files,
    ) -> Result<Self, Box<Finding>> {
        let mut pinned = None;
        if manifest.lock {
            pinned = read_lock(files).map_err(|InvalidLock { cause, fix }| {
                let message = "kernels.lock cannot be read";
                let finding = Finding::new(Code::InvalidLock, &manifest.span, message);
                finding.found(cause).fix(fix)
            })?;
        }
        Ok(Self {
            lock_is_missing: manifest.lock && pinned.is_none(),
            manifest,
            pinned: pinned.unwrap_or_default(),
            work_dir: location.work_dir.clone(),
        })
    }

    /// The finding for a package that wants a lock and has none.
    pub fn missing_lock(&self) -> Option<Finding> {
        if !self.lock_is_missing {
            return None;
        }
        let manifest = &self.manifest;
        let is_prebuilt = manifest.sources.iter().any(|it| it.prebuilt.is_some());
        let command = if is_prebuilt { "build" } else { "accept" };
        let message = "there is no kernels.lock to pin the binaries";
        let mut fix = format!("run `cargo kernels {command}`, and commit the file that it writes");
        if manifest.uses_of_the_lock().is_empty() {
            fix += "\nor add `lock = false`, to build with no pins";
        }
        Some(Finding::new(Code::MissingLock, &manifest.span, message).fix(fix))
    }
}

fn read_lock(files: &mut Files) -> Result<Option<Lock>, InvalidLock> {
    files.require(lock::FILE_NAME);
    match files.read_text(lock::FILE_NAME) {
        Ok(text) => Lock::parse(&text).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(InvalidLock {
            cause: error.to_string(),
            fix: "make it readable, and save it as UTF-8",
        }),
    }
}
