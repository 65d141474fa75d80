//! Reading the files that a command is given.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use registry_model::glob;
use registry_pin::catalog::file::Contents;
use walkdir::{DirEntry, WalkDir};

use crate::Failure;

/// Opens a regular file.
pub fn open(path: &Path) -> Result<Contents, Failure> {
    Contents::open(path).map_err(|error| unreadable(path, error))
}

/// The regular files in a folder and all below it, sorted. Links to files count, but links to
/// folders are not followed, as they may form a loop.
pub fn walk(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    files_among(folder, WalkDir::new(folder).into_iter())
}

/// The files of [`walk`] that the manifest's wildcards would find, down to `depth` levels.
pub fn visible(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Failure> {
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter();
    files_among(
        folder,
        entries.filter_entry(|it| glob::finds("*", it.path())),
    )
}

fn files_among(
    folder: &Path,
    entries: impl Iterator<Item = Result<DirEntry, walkdir::Error>>,
) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for entry in entries {
        match entry {
            Ok(entry) if entry.path().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                let cause = error
                    .io_error()
                    .map_or(error.to_string(), io::Error::to_string);
                return Err(unreadable(error.path().unwrap_or(folder), cause));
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

fn unreadable(path: &Path, error: impl Display) -> Failure {
    Failure::at(
        path,
        format_args!("cannot be read: {error}; check the path"),
    )
}
