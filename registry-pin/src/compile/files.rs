//! Reads and writes files that other threads and processes may be using too.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::CompileError;

/// A short name for a value. It may differ between releases of Rust, so it only keys caches.
pub(super) fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf, CompileError> {
    std::path::absolute(path).map_err(|error| CompileError::io("resolve", path, error))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, CompileError> {
    fs::read(path).map_err(|error| CompileError::io("read", path, error))
}

pub(super) fn write(path: &Path, content: &[u8]) -> Result<(), CompileError> {
    match write_atomically(path, content) {
        Ok(_) => Ok(()),
        Err(error) => Err(CompileError::io("write", path, error)),
    }
}

/// Replaces the file at `path`, whole or not at all, and makes the folders that lead to it. Returns
/// whether it did, as a file that has these bytes already is left alone.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    let path = std::path::absolute(path)?;
    if fs::read(&path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // A file that `tempfile` opened itself could be read only by its owner.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(true)
}

/// A folder in `parent` that no other thread or process uses.
pub(super) fn scratch_in(parent: &Path) -> Result<TempDir, CompileError> {
    TempDir::with_prefix_in("scratch-", parent)
        .map_err(|error| CompileError::io("create a folder in", parent, error))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_new_file_gets_ordinary_permissions() {
        let folder = TempDir::new().unwrap();
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let ordinary = folder.path().join("ordinary");
        fs::write(&ordinary, "").unwrap();

        let path = folder.path().join("new/file");
        assert!(write_atomically(&path, b"one").unwrap());
        assert_eq!(mode(&path), mode(&ordinary));
        assert!(!write_atomically(&path, b"one").unwrap());

        assert!(write_atomically(&path, b"two").unwrap());
        assert_eq!(read(&path).unwrap(), b"two");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}
