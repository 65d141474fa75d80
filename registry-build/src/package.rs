//! What every step of an audit starts from, and none changes.

use std::io;
use std::path::{Path, PathBuf};

use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_model::lock::{self, InvalidLock, Lock};
use registry_model::types::Evidence;

use crate::files::Files;
use crate::finding::{Code, Finding};
use crate::manifest::Manifest;

/// Says what a kernel's machine code adds to the evidence that is known. The command supplies it, so
/// that users need not compile a decoder.
pub type MachineCodeReader =
    fn(&CodeObject<'_>, &AmdKernel<'_>, known: &[Evidence]) -> Option<Evidence>;

/// A package's manifest and lock.
pub(crate) struct Package {
    pub manifest: Manifest,
    /// The lock that is there; empty if there is none.
    pub pinned: Lock,
    /// Whether the manifest wants a lock, and there is none.
    pub lock_is_missing: bool,
    /// Where compiled sources are cached, and a build leaves its results.
    pub work_dir: PathBuf,
    /// `None` in a build, which takes what the machine code shows from the lock.
    pub read_machine_code: Option<MachineCodeReader>,
}

impl Package {
    /// Reads the lock. If it is damaged, that is the only finding.
    pub fn open(
        manifest: Manifest,
        work_dir: &Path,
        files: &mut Files,
    ) -> Result<Self, Box<Finding>> {
        let pinned = if manifest.lock {
            read_lock(files)
        } else {
            Ok(Some(Lock::default()))
        };
        match pinned {
            Ok(pinned) => Ok(Self {
                manifest,
                lock_is_missing: pinned.is_none(),
                pinned: pinned.unwrap_or_default(),
                work_dir: work_dir.to_owned(),
                read_machine_code: None,
            }),
            Err(InvalidLock { cause, fix }) => Err(Box::new(
                Finding::new(
                    Code::InvalidLock,
                    &manifest.span,
                    "kernels.lock cannot be read",
                )
                .found(cause)
                .fix(fix),
            )),
        }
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
