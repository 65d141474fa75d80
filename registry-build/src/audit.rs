//! The one audit that build scripts and `cargo kernels` share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs, io};

use crate::changes::Summary;
use crate::context::{Context, Purpose};
use crate::files::{Files, write_atomically};
use crate::finding::{self, Finding, Severity};
use crate::lock::{self, Lock};
use crate::manifest::{self, Manifest};
use crate::observe::{self, Observed};
use crate::report::{Details, Error, Report};
use crate::{check, drift, handover};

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
    purpose: Purpose,
    manifest_text: Option<String>,
    packaged: Option<(BTreeSet<String>, Severity)>,
}

impl Audit {
    /// The audit of `cargo kernels audit`, for the package in `folder`: it reads every binary
    /// whole, and changes nothing.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let (root, purpose) = (folder.into(), Purpose::Audit);
        Self {
            root,
            purpose,
            work_dir: None,
            manifest_text: None,
            packaged: None,
        }
    }

    /// The audit of a build script, which leaves in `OUT_DIR` what `kernel_registry!` needs.
    pub fn from_env() -> Result<Self, Error> {
        let folder = |variable| {
            let unset = || {
                Error::new(
                    format!("{variable} is not set"),
                    "call this from `build.rs`",
                )
            };
            env::var_os(variable).map(PathBuf::from).ok_or_else(unset)
        };
        let purpose = if env::var_os("DOCS_RS").is_some() {
            Purpose::Docs
        } else {
            Purpose::Build
        };
        let work_dir = folder("OUT_DIR")?.join("kernel-registry");
        Ok(Self::new(folder("CARGO_MANIFEST_DIR")?)
            .work_dir(work_dir)
            .purpose(purpose))
    }

    #[doc(hidden)]
    pub fn purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    /// Where compiled sources are cached, in place of a temporary folder.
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
            packaged: Some((files, severity)),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn accept(&self) -> Result<Report, Error> {
        self.clone().purpose(Purpose::Accept { prune: false }).run()
    }

    /// Runs the audit. A failed audit is an `Ok` whose [`Report::passed`] is false.
    pub fn run(&self) -> Result<Report, Error> {
        let temporary = TemporaryFolder::new();
        let work_dir = self.work_dir.as_deref().unwrap_or(&temporary.0);
        let mut files = Files::new(&self.root, work_dir);
        files.variables.insert("DOCS_RS".to_owned());

        let in_manifest = |Error { cause, fix }| {
            Error::new(
                format!("{}: {cause}", self.root.join("Cargo.toml").display()),
                fix,
            )
        };
        let unreadable =
            |error: io::Error| Error::new(error.to_string(), "name the folder of a package");
        let text = self
            .manifest_text
            .clone()
            .map_or_else(|| files.read_text("Cargo.toml"), Ok);
        let text = text.map_err(unreadable).map_err(in_manifest)?;

        let mut report = Report {
            findings: Vec::new(),
            details: Details::default(),
        };
        let mut findings = Vec::new();
        if let Some(manifest) = manifest::read(&text, &mut findings).map_err(in_manifest)? {
            match read_lock(&manifest, &mut files) {
                Ok(pinned) => report = self.audit(&manifest, pinned, files, work_dir)?,
                Err(finding) => findings.push(*finding),
            }
        }
        report.findings.append(&mut findings);
        finding::locate(&mut report.findings, &text);
        Ok(report)
    }

    fn audit(
        &self,
        manifest: &Manifest,
        pinned: Option<Lock>,
        files: Files,
        work_dir: &Path,
    ) -> Result<Report, Error> {
        let lock_is_missing = manifest.lock && pinned.is_none();
        let pinned = &pinned.unwrap_or_default();
        let (purpose, findings, passed) = (self.purpose, Vec::new(), Vec::new());
        let mut cx = Context {
            manifest,
            pinned,
            purpose,
            work_dir,
            files,
            findings,
            passed,
        };

        let observed = observe::observe(&mut cx);
        // After a failure to read, what is missing from the facts would look like a change.
        let facts_are_whole = !cx.has_errors();
        let (record, verdicts) = check::check(&mut cx, &observed.facts);
        let mut details = Details {
            record,
            verdicts,
            ..Details::default()
        };

        if manifest.is_partial {
            return Ok(Report {
                findings: cx.findings,
                details,
            });
        }
        if manifest.lock && facts_are_whole {
            details.changes = Summary::of(pinned).changes_to(&Summary::of(&observed.facts));
        }
        if purpose.writes_lock() {
            if !cx.has_errors() {
                details.written = write_pins(&cx, &observed)?;
            }
        } else if lock_is_missing {
            drift::report_missing_lock(&mut cx, &observed.facts)?;
        } else if manifest.lock && facts_are_whole {
            drift::report_changes(&mut cx, &observed.facts, &details.changes)?;
        }
        if let Some((packaged, severity)) = &self.packaged {
            check::packaging(&mut cx, packaged, *severity);
        }
        if purpose.is_in_cargo() && !cx.has_errors() {
            details.record_path = handover::write(&mut cx, &observed, &mut details.record)?;
        }

        let Files {
            watched,
            variables,
            required,
            ..
        } = cx.files;
        let (passed, intermediates) = (cx.passed, observed.compiled.intermediates);
        let details = Details {
            passed,
            required,
            watched,
            variables,
            intermediates,
            ..details
        };
        Ok(Report {
            findings: cx.findings,
            details,
        })
    }
}

fn read_lock(manifest: &Manifest, files: &mut Files) -> Result<Option<Lock>, Box<Finding>> {
    if !manifest.lock {
        return Ok(None);
    }
    files.required.insert(lock::FILE_NAME.to_owned());
    let lock = match files.read_text(lock::FILE_NAME) {
        Ok(text) => Lock::parse(&text),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => Err(Error::new(
            error.to_string(),
            "make it readable, and save it as UTF-8",
        )),
    };
    lock.map(Some).map_err(|Error { cause, fix }| {
        let finding = Finding::new(
            "invalid-lock",
            &manifest.span,
            "kernels.lock cannot be read",
        );
        Box::new(finding.found(cause).fix(fix))
    })
}

/// Writes the prebuilt objects, then the lock, so that an interruption leaves a build that fails.
fn write_pins(cx: &Context<'_>, observed: &Observed) -> Result<Vec<String>, Error> {
    let lock = cx.manifest.lock.then(|| {
        (
            lock::FILE_NAME.to_owned(),
            observed.facts.to_text().into_bytes(),
        )
    });
    let mut written = Vec::new();
    for (path, bytes) in observed.compiled.prebuilt_files.iter().chain(&lock) {
        let on_disk = cx.files.path(path);
        if fs::read(&on_disk).is_ok_and(|old| old == *bytes) {
            continue;
        }
        let folder = on_disk.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| write_atomically(&on_disk, bytes))
            .map_err(|e| Error::writing(&on_disk, e))?;
        written.push(path.clone());
    }
    Ok(written)
}

/// A folder that is created only if something is compiled, and removed afterwards.
struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    fn new() -> Self {
        use std::hash::{BuildHasher, RandomState};
        static FOLDERS: AtomicU32 = AtomicU32::new(0);

        // Unguessable, as others can write to the same parent.
        let name = RandomState::new().hash_one(FOLDERS.fetch_add(1, Ordering::Relaxed));
        Self(env::temp_dir().join(format!("kernel-registry-{name:016x}")))
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
