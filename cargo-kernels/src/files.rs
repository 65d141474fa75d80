//! Reading the files that a command is given.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use registry_pin::catalog::file::Contents;

use crate::Failure;

/// Opens a regular file.
pub fn open(path: &Path) -> Result<Contents, Failure> {
    Contents::open(path).map_err(|error| unreadable(path, &error))
}

/// The regular files in a folder and all below it, sorted. Links to files count, but links to
/// folders are not followed, as they may form a loop.
pub fn walk(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        let failure = |error| unreadable(&folder, &error);
        for entry in fs::read_dir(&folder).map_err(failure)? {
            let entry = entry.map_err(failure)?;
            let kind = entry.file_type().map_err(failure)?;
            let path = entry.path();
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() || path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Leaves each file in `paths` once: under its own name if that is among them, or else under the
/// first link to it.
pub fn without_repeats(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    if !paths.iter().any(|path| path.is_symlink()) {
        return paths;
    }
    let mut seen = HashSet::new();
    for path in paths.iter().filter(|path| !path.is_symlink()) {
        seen.insert(real_path(path));
    }
    paths.retain(|path| !path.is_symlink() || seen.insert(real_path(path)));
    paths
}

/// The path with no links in it, by which two names of one file can be told to be that.
pub fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::at(
        path,
        format_args!("cannot be read: {error}; check the path"),
    )
}
