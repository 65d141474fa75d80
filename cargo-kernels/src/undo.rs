//! Changes to several files that either all stand, or none.

use std::fs;
use std::path::{Path, PathBuf};

use registry_pin::compile::write_atomically;

use crate::Failure;

/// Puts files back as they were when it is dropped, so that a failure leaves nothing half done.
#[derive(Default)]
pub struct Undo {
    /// Each with its earlier content, if it was there.
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The folders that were made, each after the one that holds it.
    folders: Vec<PathBuf>,
}

impl Undo {
    /// Notes what to put back, for a file that something else is about to write.
    pub fn keep_content_of(&mut self, path: &Path) {
        match fs::read(path) {
            Err(_) if path.exists() => {}
            content => self.files.push((path.to_owned(), content.ok())),
        }
    }

    /// Writes a new file, and returns whether it was not there with these bytes already. If another
    /// file is there, the error ends in `fix`.
    pub fn create(&mut self, path: &Path, bytes: &[u8], fix: &str) -> Result<bool, Failure> {
        if path.exists() && !has_content(path, bytes) {
            let message = format_args!("is another file already; {fix}");
            return Err(Failure::at(path, message));
        }
        self.replace(path, bytes)
    }

    /// Writes a file whatever is there, and returns whether that changed it.
    pub fn replace(&mut self, path: &Path, bytes: &[u8]) -> Result<bool, Failure> {
        if has_content(path, bytes) {
            return Ok(false);
        }
        let folders = path.ancestors().skip(1);
        let missing: Vec<&Path> = folders.take_while(|folder| !folder.exists()).collect();
        self.folders
            .extend(missing.into_iter().rev().map(Path::to_owned));
        self.keep_content_of(path);
        write(path, bytes).map(|()| true)
    }

    /// Removes a file, if it is there.
    pub fn remove(&mut self, path: &Path) -> Result<(), Failure> {
        if !path.exists() {
            return Ok(());
        }
        self.keep_content_of(path);
        fs::remove_file(path).map_err(|error| {
            let message = format_args!("cannot be removed: {error}; check its folder");
            Failure::at(path, message)
        })
    }

    /// Lets all the changes stand.
    pub fn keep_changes(mut self) {
        self.files.clear();
        self.folders.clear();
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        for (path, content) in self.files.iter().rev() {
            _ = match content {
                Some(content) => write_atomically(path, content).map(drop),
                None => fs::remove_file(path),
            };
        }
        for folder in self.folders.iter().rev() {
            _ = fs::remove_dir(folder);
        }
    }
}

fn has_content(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|old| old == bytes)
}

/// Writes a whole file, or leaves it as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write_atomically(path, bytes).map(drop).map_err(|error| {
        let message = format_args!("cannot be written: {error}; check its folder and the disk");
        Failure::at(path, message)
    })
}
