//! What pinning a package would write. All is decided before the first file changes.

use std::fs;
use std::path::{Path, PathBuf};

use registry_audit::{Error, Report};
use registry_model::lock;
use registry_model::text::decode_lossy;

use crate::changes::Change;
use crate::compile::write_atomically;

/// The result of [`accept`](crate::accept) or [`prebuild`](crate::prebuild).
#[derive(Debug)]
pub struct Plan {
    pub report: Report,
    /// How the binaries differ from the lock that is there.
    pub changes: Vec<Change>,
    /// The prebuilt objects and their line tables, and then the lock. There are none unless the
    /// report has passed.
    pub files: Vec<NewFile>,
    /// The assembly and IR that were kept on request.
    pub intermediates: Vec<PathBuf>,
    /// Whether any of the code can have a line table.
    pub has_lines: bool,
}

#[derive(Debug)]
pub struct NewFile {
    /// Relative to the package.
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Plan {
    /// Writes the files into the package at `root`, and returns the paths of those that changed. The
    /// lock comes last, so that an interruption leaves a build that fails.
    pub fn write(&self, root: &Path) -> Result<Vec<String>, Error> {
        let mut written = Vec::new();
        for file in self.files.iter().filter(|file| !file.is_in(root)) {
            let on_disk = root.join(&file.path);
            write_atomically(&on_disk, &file.bytes).map_err(|it| Error::writing(&on_disk, it))?;
            written.push(file.path.clone());
        }
        Ok(written)
    }
}

impl NewFile {
    /// Whether the package at `root` has it already.
    pub fn is_in(&self, root: &Path) -> bool {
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
