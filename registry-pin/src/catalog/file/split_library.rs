//! Following a split library to the kpack archives that hold its GPU code.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use registry_formats::kpack::{self, Entry, Reference, TARGET_PLACEHOLDER};
use registry_formats::{Error, Result};
use registry_model::text::printable;

use super::Contents;

/// What to do when none of a library's archives is there.
pub const MISSING_ARCHIVE_FIX: &str =
    "install the package that has the library's code for your GPU, or name the archive itself";

/// A library whose bundles were moved to archives, and those of its archives that exist.
pub struct SplitLibrary {
    /// The name that each of its bundles has in an archive.
    pub bundles: Vec<String>,
    /// Where HIP looks for archives. A path may hold [`TARGET_PLACEHOLDER`].
    pub search_paths: Vec<PathBuf>,
    pub archives: Vec<Archive>,
}

pub struct Archive {
    pub path: PathBuf,
    /// The target that stands in the path, if one does. HIP opens the archive only for that.
    target: Option<String>,
    contents: Contents,
}

impl SplitLibrary {
    /// Opens the archives of the file at `path`, or returns `None` if that is no split library.
    /// Fails if its reference to them is damaged, or one that exists cannot be read.
    pub(super) fn follow(path: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        let Some(reference) = Reference::of(bytes)? else {
            return Ok(None);
        };
        let folder = real_folder(path);
        let mut search_paths = Vec::new();
        let mut archives = Vec::new();
        for search_path in reference.search_paths {
            // On Windows this names another machine, which reading a file must never contact.
            let is_remote = search_path.replace('\\', "/").starts_with("//");
            if !is_remote {
                for (path, target) in existing_files(&folder, search_path) {
                    archives.push(Archive::open(path, target)?);
                }
            }
            search_paths.push(folder.join(search_path));
        }
        Ok(Some(Self {
            bundles: reference.bundles,
            search_paths,
            archives,
        }))
    }

    /// The entries that HIP could load for this library, each with its archive. Fails if an
    /// archive is damaged.
    pub(super) fn entries(&self) -> Result<Vec<(&Archive, Entry<'_>)>> {
        let bundles: HashSet<&str> = self.bundles.iter().map(String::as_str).collect();
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for archive in &self.archives {
            for entry in kpack::entries(&archive.contents).map_err(|error| archive.locate(error))? {
                // Where two archives have the same entry, HIP takes the first.
                if bundles.contains(entry.bundle)
                    && archive.is_opened_for(entry.target)
                    && seen.insert((entry.bundle, entry.target))
                {
                    entries.push((archive, entry));
                }
            }
        }
        Ok(entries)
    }

    /// The error for a library whose code is in no archive that exists.
    pub(super) fn missing_archive(&self) -> Error {
        let paths: Vec<_> = self.search_paths.iter().map(|path| shown(path)).collect();
        let paths = paths.join(", ");
        Error::new(
            format_args!("it is a split library, and its GPU code was not found in {paths}"),
            MISSING_ARCHIVE_FIX,
        )
    }
}

impl Archive {
    fn open(path: PathBuf, target: Option<String>) -> Result<Self> {
        match Contents::open(&path) {
            Ok(contents) => Ok(Self {
                path,
                target,
                contents,
            }),
            Err(error) => Err(Error::new(
                format_args!("its archive {} cannot be read: {error}", shown(&path)),
                "check its permissions",
            )),
        }
    }

    fn is_opened_for(&self, target: &str) -> bool {
        self.target
            .as_deref()
            .is_none_or(|own| processor_of(own) == processor_of(target))
    }

    /// Adds this archive's path to an error about its contents.
    pub(super) fn locate(&self, error: Error) -> Error {
        error.within(shown(&self.path))
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn processor_of(target: &str) -> &str {
    target.split(':').next().unwrap_or(target)
}

/// The folder that search paths start from. HIP takes that of the file itself, not of a link to it.
fn real_folder(library: &Path) -> PathBuf {
    let mut path = library.to_owned();
    if path.is_symlink() {
        path = fs::canonicalize(&path).unwrap_or(path);
    }
    path.pop();
    path
}

/// The files that a search path leads to, each with the target that stands in its path.
fn existing_files(folder: &Path, search_path: &str) -> Vec<(PathBuf, Option<String>)> {
    let mut files = Vec::new();
    match search_path.split_once(TARGET_PLACEHOLDER) {
        None => files.push((folder.join(search_path), None)),
        Some((before, after)) => {
            for target in targets_in_names(folder, before, after) {
                files.push((
                    folder.join(format!("{before}{target}{after}")),
                    Some(target),
                ));
            }
        }
    }
    files.retain(|(path, _)| path.is_file());
    files
}

/// The targets that, between `before` and `after`, make the name of something that exists.
fn targets_in_names(folder: &Path, before: &str, after: &str) -> Vec<String> {
    let name_start = before
        .rfind(std::path::is_separator)
        .map_or(0, |separator| separator + 1);
    let (parent, prefix) = before.split_at(name_start);
    let suffix = after.split(std::path::is_separator).next().unwrap_or(after);
    // The dot is for a library that was named without a folder.
    let Ok(listing) = fs::read_dir(folder.join(parent).join(".")) else {
        return Vec::new();
    };
    let mut targets = Vec::new();
    for entry in listing.flatten() {
        if let Some(name) = entry.file_name().to_str()
            && let Some(rest) = name.strip_prefix(prefix)
            && let Some(target) = rest.strip_suffix(suffix)
            && target.starts_with("gfx")
        {
            targets.push(target.to_owned());
        }
    }
    targets.sort();
    targets
}
