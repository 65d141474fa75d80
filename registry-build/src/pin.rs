//! Writes what was accepted: the prebuilt objects and the lock.

use std::path::PathBuf;

use registry_model::lock::{self, Lock};
use registry_model::revision::Revision;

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
            checks: Revision::LATEST,
            ..observed.facts.clone()
        };
        write(lock::FILE_NAME, lock.to_text().as_bytes())?;
    }
    Ok(written)
}

/// Writes the lock for `facts` into the work folder, and returns its path.
pub(crate) fn write_spare_copy(package: &Package, facts: &Lock) -> Result<PathBuf, Error> {
    let path = package.work_dir.join(lock::FILE_NAME);
    // A build takes an earlier lock's word for much, so it cannot raise that lock's revision.
    let lock = match facts.checks.is_first() {
        true if package.lock_is_missing => Lock {
            checks: Revision::LATEST,
            ..facts.clone()
        },
        true => facts.in_first_revision(),
        false => facts.clone(),
    };
    match write_atomically(&path, lock.to_text().as_bytes()) {
        Ok(_) => Ok(path),
        Err(error) => Err(Error::writing(&path, error)),
    }
}
