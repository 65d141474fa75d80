//! The files and variables that describe a machine.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// A machine's `/sys`, `/proc`, `/boot` and `/dev`. What cannot be read counts as absent.
pub struct System {
    pub root: PathBuf,
}

impl System {
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let Ok(entries) = fs::read_dir(self.path(folder)) else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for entry in entries.flatten() {
            names.push(name_of(&entry.path()));
        }
        names.sort();
        names
    }
}

/// A file's text without the space around it; empty if there is none.
pub fn read(folder: &Path, name: &str) -> String {
    let bytes = fs::read(folder.join(name)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim().to_owned()
}

pub fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.to_string_lossy().into_owned())
}
