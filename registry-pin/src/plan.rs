//! What pinning a package would write. All is decided before the first file changes.

use std::fs;
use std::path::{Path, PathBuf};

use registry_audit::Report;
use registry_model::lock::{self, Lock, Output};
use registry_model::text::decode_lossy;

use crate::changes::Change;
use crate::lock_text;
use crate::trials::Trials;

/// The result of [`accept`](crate::accept) or [`prebuild`](crate::prebuild).
#[derive(Debug)]
pub struct Plan {
    pub report: Report,
    /// How the binaries differ from the lock that is there.
    pub changes: Vec<Change>,
    /// One for each safe kernel, unless the declarations have an error.
    pub trials: Vec<Trials>,
    /// The new lock, if the report has passed and the manifest wants one.
    pub lock: Option<Lock>,
    /// The prebuilt objects and their line tables. There are none unless the report has passed.
    pub prebuilt: Vec<NewFile>,
    /// The prebuilt objects of the lock that is there.
    pub earlier_outputs: Vec<Output>,
    /// The assembly and IR that were kept on request.
    pub intermediates: Vec<PathBuf>,
    /// Whether any of the code can have a line table.
    pub has_lines: bool,
}

#[derive(Debug, Clone)]
pub struct NewFile {
    /// Relative to the package.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Plan {
    /// Its files that the package at `root` does not have as they are, with the lock last.
    pub fn files_to_write(&self, root: &Path) -> Vec<NewFile> {
        let mut files = self.prebuilt.clone();
        files.extend(self.lock.as_ref().map(|lock| NewFile {
            path: lock::FILE_NAME.to_owned(),
            bytes: lock_text(lock).into_bytes(),
        }));
        files.retain(|file| !file.is_in(root));
        files
    }
}

impl NewFile {
    /// Whether the package at `root` has it already.
    fn is_in(&self, root: &Path) -> bool {
        let Ok(old) = fs::read(root.join(&self.path)) else {
            return false;
        };
        if self.path != lock::FILE_NAME {
            return old == self.bytes;
        }
        // Git on Windows changes line endings.
        decode_lossy(&old)
            .lines()
            .eq(decode_lossy(&self.bytes).lines())
    }
}
