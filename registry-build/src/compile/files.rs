//! Files in a work folder, which other threads and processes may be using too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, process};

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

/// Replaces a file in one step, unless it has this content already.
pub(super) fn write(path: &Path, content: &[u8]) -> Result<(), CompileError> {
    if fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let scratch = Scratch::new(path.parent().unwrap_or(path))?;
    let draft = scratch.join("draft");
    fs::write(&draft, content)
        .and_then(|()| fs::rename(&draft, path))
        .map_err(|error| CompileError::io("write", path, error))
}

/// A temporary folder that no other thread or process uses. It is removed on drop.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn new(parent: &Path) -> Result<Self, CompileError> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = parent.join(format!("scratch-{}-{number}", process::id()));
        fs::create_dir_all(&path).map_err(|error| CompileError::io("create", &path, error))?;
        Ok(Self(path))
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A folder that cannot be removed wastes space, but does no harm.
        let _ = fs::remove_dir_all(&self.0);
    }
}
