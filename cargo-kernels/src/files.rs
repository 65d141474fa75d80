//! Reading the files that a command is given.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::Failure;

/// Below this size, copying a file is cheaper than mapping it.
const SMALLEST_MAPPED: u64 = 256 << 10;

/// The bytes of a file.
pub enum Contents {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

/// Opens a regular file. A large one is mapped, so that only the parts used are read.
pub fn open(path: &Path) -> Result<Contents, Failure> {
    try_open(path).map_err(|error| unreadable(path, &error))
}

/// Does what [`open`] does, for a caller that writes its own error message.
pub fn try_open(path: &Path) -> io::Result<Contents> {
    // The kind of file is checked first, because opening a named pipe would block.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() >= SMALLEST_MAPPED {
        // SAFETY: the map is read-only, and this program never writes to a file in place. Like a
        // linker, it relies on no other process rewriting an input while it runs.
        if let Ok(map) = unsafe { Mmap::map(&File::open(path)?) } {
            return Ok(Contents::Mapped(map));
        }
    }
    fs::read(path).map(Contents::Copied)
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
