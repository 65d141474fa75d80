//! Learns all that a compilation depends on.
//!
//! A compiler lists the headers that it read, and nothing else: not the files that flags or the
//! assembler read, nor the places where it looked in vain. Those come from the flags and from the
//! text of the sources. Where that is in doubt, more is listed than was needed.

mod of_flags;
mod paths;
mod survey;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use registry_model::digest::Sha256;
use serde::{Deserialize, Serialize};

pub(super) use of_flags::VARIABLES;
pub(super) use paths::from_dependency_file;
use paths::name_of;
pub(super) use survey::Subject;

use super::{CompileError, files};

/// The `sources` in `folder` and all the files that their text asks for, with these `flags` and no
/// compiler. Paths are relative to `folder`, unless a source names a file by an absolute one.
pub fn files_named_by(
    folder: &Path,
    sources: &[String],
    flags: &[String],
) -> Result<BTreeSet<PathBuf>, CompileError> {
    let subject = Subject {
        root: &files::absolute(&Path::new(".").join(folder))?,
        work: None,
        sources: sources.iter().map(String::as_str).collect(),
        flags: flags.to_vec(),
        toolchain_folders: Vec::new(),
    };
    Ok(subject.expected_inputs()?.read)
}

/// What a compilation depends on. The package's paths are relative to its folder, and may be pinned;
/// the machine's are absolute.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// Every file that was read.
    pub read: BTreeSet<PathBuf>,
    /// Those of them that are not text, so that their line endings matter.
    pub binary: BTreeSet<PathBuf>,
    /// The digest of each of the package's files, as the compiler read it.
    pub digests: BTreeMap<PathBuf, Sha256>,
    /// The paths that have no file, and where one might be read in place of another, or be found by
    /// `__has_include`.
    pub absent: BTreeSet<PathBuf>,
    /// The files that an `#include` could mean, but that were not read.
    pub passed_over: BTreeSet<PathBuf>,
    /// What else the result depends on, which no list of files can stand for.
    pub unpinnable: BTreeSet<Unpinnable>,
}

/// Something that can change an object while all the pinned files stay as they are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unpinnable {
    /// What it is.
    pub cause: String,
    /// How to do without it.
    pub fix: String,
    /// Whether [`Inputs::read`] still tells this machine of each change, as a cache needs.
    pub is_tracked: bool,
}

impl Inputs {
    pub(super) fn refuse(&mut self, cause: String, fix: &str) {
        self.unpinnable.insert(Unpinnable {
            cause,
            fix: fix.to_owned(),
            is_tracked: false,
        });
    }
}
