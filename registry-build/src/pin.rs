//! Writes what was accepted: the prebuilt objects, their line tables and the lock.

use std::fs;
use std::path::{Path, PathBuf};

use registry_model::lock::{self, Lock};

use crate::Error;
use crate::files::{Files, write_atomically};
use crate::observe::Observed;
use crate::package::Package;

/// Returns the paths of the files that changed. The lock comes last, so that an interruption leaves
/// a build that fails.
pub(crate) fn write(
    package: &Package,
    files: &Files,
    observed: &Observed,
) -> Result<Vec<String>, Error> {
    let mut written = Vec::new();
    let mut write = |path: &str, bytes: &[u8]| {
        let on_disk = files.path(path);
        if write_atomically(&on_disk, bytes).map_err(|error| Error::writing(&on_disk, error))? {
            written.push(path.to_owned());
        }
        Ok(())
    };
    for (path, bytes) in &observed.products.prebuilt_files {
        write(path, bytes)?;
    }
    if package.manifest.lock {
        let lock = Lock {
            checks: Some(2),
            ..observed.facts.clone()
        };
        let text = lock.to_text();
        if !has_text(&files.path(lock::FILE_NAME), &text) {
            write(lock::FILE_NAME, text.as_bytes())?;
        }
    }
    Ok(written)
}

/// Git on Windows changes a file's line endings, and an editor may add a byte-order mark.
fn has_text(path: &Path, text: &str) -> bool {
    let old = fs::read_to_string(path).unwrap_or_default();
    old.trim_start_matches('\u{feff}').lines().eq(text.lines())
}

/// Writes the lock for `facts` into the work folder, and returns its path.
pub(crate) fn write_spare_copy(package: &Package, facts: &Lock) -> Result<PathBuf, Error> {
    let path = package.work_dir.join(lock::FILE_NAME);
    let mut lock = facts.clone();
    if package.lock_is_missing {
        lock.checks = Some(2);
    }
    match write_atomically(&path, lock.to_text().as_bytes()) {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::writing(&path, error)),
    }
}
