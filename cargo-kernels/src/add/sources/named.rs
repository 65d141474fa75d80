//! The sources that the user named, and their way into the package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use registry_model::digest::Sha256;
use registry_model::pattern;
use registry_model::source::Language;
use registry_pin::compile::files_named_by;

use super::finds;
use super::flags::Flags;
use crate::add::{Before, COPIES, Change, NOT_UTF8, folder_in_package};
use crate::{Failure, files, output};

pub struct Named {
    /// Their paths in the package, sorted.
    pub paths: Vec<String>,
    /// The user's flags, with paths as the package has them.
    pub flags: Vec<String>,
    /// If a folder was named, how its `paths` start.
    pub folder: Option<String>,
    /// What to call them in `sources`.
    pub key: String,
    /// For those from outside the package, the original's digest by the copy's path.
    pub originals: BTreeMap<String, Sha256>,
}

/// Where the package has the files of a folder and those below it.
struct Placement {
    folder: PathBuf,
    /// How their paths start in the package; empty, or with a final `/`.
    prefix: String,
}

impl Named {
    /// Finds the sources at `path`. If they are outside the package, they are copied into it.
    pub fn at(
        path: &Path,
        flags: &[String],
        before: &Before<'_>,
        change: &mut Change,
    ) -> Result<Self, Failure> {
        let package = before.package;
        let flags = Flags::parse(flags)?;
        let is_folder = path.is_dir();
        let (folder, sources) = if is_folder {
            let folder = real(path)?;
            let sources = sources_in(&folder, usize::MAX)?;
            (folder, sources)
        } else {
            files::open(path)?;
            // The name is not resolved, so that a link keeps it.
            let folder = real(&Path::new(".").join(path).with_file_name(""))?;
            let source = folder.join(path.file_name().unwrap_or_default());
            (folder, vec![source])
        };

        let own = Placement {
            folder: real(package.root())?,
            prefix: String::new(),
        };
        let mut copies = None;
        let mut originals = BTreeMap::new();
        if folder_in_package(package, &folder)?.is_none() {
            let mut needed = needed_files(&folder, &sources, &flags)?;
            needed.retain(|file| !file.starts_with(&own.folder));
            let placement = Placement::of_copies(&folder, &needed, is_folder);
            let named = if is_folder { &folder } else { &sources[0] };
            originals = placement.copy(&needed, named, before, change)?;
            copies = Some(placement);
        }
        let home = copies.as_ref().unwrap_or(&own);
        let mut paths = Vec::new();
        for source in &sources {
            let path = home.path_of(source);
            paths.push(path.ok_or_else(|| Failure::at(source, NOT_UTF8))?);
        }
        let name = match is_folder {
            true => folder.file_name(),
            false => path.file_stem(),
        };
        Ok(Self {
            paths,
            originals,
            flags: flags.spelt_with(|path| own.path_of(path).or_else(|| home.path_of(path))),
            folder: home.path_of(&folder).filter(|_| is_folder).map(with_slash),
            key: name.map_or(COPIES.into(), |name| name.to_string_lossy().into()),
        })
    }

    /// The `files` that find the `wanted` ones. Those of a whole folder also find what is put there later.
    pub fn globs(&self, wanted: &[String]) -> Vec<String> {
        let folder = match &self.folder {
            Some(folder) if wanted == self.paths => folder,
            _ => return wanted.iter().map(|path| pattern::escape(path)).collect(),
        };
        let has_subfolders = wanted.iter().any(|path| path[folder.len()..].contains('/'));
        let depth = if has_subfolders { "**/" } else { "" };
        let mut globs = BTreeSet::new();
        for path in wanted {
            let extension = Path::new(path).extension().unwrap_or_default().display();
            globs.insert(format!("{}{depth}*.{extension}", pattern::escape(folder)));
        }
        globs.into_iter().collect()
    }
}

impl Placement {
    /// The copies keep their places relative to each other, so that each `#include` still works.
    fn of_copies(folder: &Path, needed: &BTreeSet<PathBuf>, is_folder: bool) -> Self {
        let has_all = |ancestor: &&Path| needed.iter().all(|file| file.starts_with(ancestor));
        let common = folder.ancestors().find(has_all).unwrap_or(folder);
        let name = common.file_name().unwrap_or(COPIES.as_ref());
        let mut prefix = format!("{COPIES}/");
        if (is_folder || common != folder) && name != COPIES {
            prefix += &format!("{}/", name.display());
        }
        Self {
            folder: common.to_owned(),
            prefix,
        }
    }

    /// `None` if `path` is not in the folder, or is not UTF-8.
    fn path_of(&self, path: &Path) -> Option<String> {
        let inside = path.strip_prefix(&self.folder).ok()?;
        inside.to_str()?;
        let whole = self.prefix.clone() + &output::portable_path(inside);
        Some(whole.trim_end_matches('/').to_owned())
    }

    /// Copies what is `needed` for the file or folder `named`. Returns each original's digest.
    fn copy(
        &self,
        needed: &BTreeSet<PathBuf>,
        named: &Path,
        before: &Before<'_>,
        change: &mut Change,
    ) -> Result<BTreeMap<String, Sha256>, Failure> {
        let named_copy = self.path_of(named).unwrap_or_default();
        let mut originals = BTreeMap::new();
        let transaction = &mut change.update.transaction;
        let mut copied = 0;
        for file in needed {
            let Some(copy) = self.path_of(file) else {
                continue;
            };
            let bytes = files::open(file)?;
            originals.insert(copy.clone(), Sha256::of(&bytes));
            // The original has nothing new, and the user may have mended the copy.
            if before.is_as_copied(&copy, &bytes) && before.package.root().join(&copy).exists() {
                continue;
            }
            let is_in_use = before.manifest.sources.iter().any(|set| finds(set, &copy));
            let may_lose = |old: &[u8]| !is_in_use && before.is_as_copied(&copy, old);
            let refusal = format!(
                "is another file already, and differs from {}\n\
                 to take that in its place, remove this one and repeat the command; to go on with \
                 this one, add {} instead; to have both, rename yours",
                output::path(file),
                output::path(&before.package.root().join(&named_copy)),
            );
            copied +=
                usize::from(transaction.put(&copy, Some(bytes[..].into()), may_lose, &refusal)?);
        }
        // The compiler must find them among the package's own headers.
        transaction.apply_for_now()?;
        if copied > 0 {
            let count = output::count(copied, "file");
            let note = format!("copied {count} to {}", self.prefix);
            change.notes.push(note);
        }
        Ok(originals)
    }
}

/// The `sources` in `folder`, and the files that they or the `flags` ask for by a relative path.
fn needed_files(
    folder: &Path,
    sources: &[PathBuf],
    flags: &Flags,
) -> Result<BTreeSet<PathBuf>, Failure> {
    let relative = |path: &Path| Some(output::portable_path(&relative_to(folder, path)?));
    let names = Vec::from_iter(sources.iter().filter_map(|source| relative(source)));
    let named = files_named_by(folder, &names, &flags.spelt_with(relative))
        .map_err(|error| Failure::at(folder, error))?;
    let mut needed = BTreeSet::new();
    for name in named.iter().filter(|name| name.is_relative()) {
        let mut file = folder.to_owned();
        for part in name {
            match part == ".." {
                true => _ = file.pop(),
                false => file.push(part),
            }
        }
        needed.insert(file);
    }
    Ok(needed)
}

/// The way from `folder` to `path`, which have no links. On Windows there is none to another drive.
fn relative_to(folder: &Path, path: &Path) -> Option<PathBuf> {
    let mut way = PathBuf::new();
    for ancestor in folder.ancestors() {
        if let Ok(rest) = path.strip_prefix(ancestor) {
            return Some(way.join(rest));
        }
        way.push("..");
    }
    None
}

/// The sources in `folder` down to `depth` levels, sorted, less the hidden ones, which no glob would find.
pub fn sources_in(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Failure> {
    let mut sources = files::visible(folder, depth)?;
    sources.retain(|path| Language::of(&path.to_string_lossy()).is_some());
    Ok(sources)
}

fn real(path: &Path) -> Result<PathBuf, Failure> {
    path.canonicalize().map_err(|it| Failure::at(path, it))
}

fn with_slash(folder: String) -> String {
    if folder.is_empty() {
        folder
    } else {
        folder + "/"
    }
}
