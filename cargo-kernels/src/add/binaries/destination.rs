//! Where a release's files go in the package, and which pinned files it is a new release of.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use registry_model::lock::UsedObject;
use registry_model::target::TargetId;

use super::release::{File, Release};
use super::upgrade::Followed;
use crate::add::{Before, COPIES, folder_in_package, folder_part, path_in_package};
use crate::binary::stem;
use crate::{Failure, files};

#[derive(Default)]
pub struct Destination {
    /// What goes before a file's name to make its path in the package: empty, or ending in `/`.
    pub prefix: String,
    /// Whether the files are outside the package, and must be copied there.
    pub is_for_copies: bool,
    /// The folders for the objects that are taken out of the release's libraries.
    pub folders_of_parts: BTreeSet<String>,
    /// The pinned files that the release stands for.
    pub earlier: BTreeSet<String>,
    /// Whether it lacks some object that is pinned in those, or has it under another name.
    pub is_upgrade: bool,
}

/// The pinned objects that no `sources` made, beside the code that the release has.
struct Pinned<'a> {
    objects: Vec<&'a UsedObject>,
    /// Each pinned symbol, with each target for which the release has its kernel.
    released: HashSet<(&'a str, TargetId)>,
}

impl Destination {
    pub fn choose(path: &Path, release: &Release, before: &Before<'_>) -> Result<Self, Failure> {
        let pinned = Pinned::new(release, before);
        let mut destination = match release.is_folder {
            true => Self::of_folder(path, before, &pinned)?,
            false => Self::of_file(path, release, before, &pinned)?,
        };
        // The paths that the objects would have, whether or not their files are taken apart.
        let mut paths = HashSet::new();
        for object in &release.objects {
            paths.insert(destination.path_of_whole(&object.file));
            if !object.file.is_bare {
                let folder = destination.folder_of_parts(&object.file);
                paths.insert(format!("{folder}{}", object.own_path));
                destination.folders_of_parts.insert(folder);
            }
        }
        let mut folders = Vec::from_iter(&destination.folders_of_parts);
        if release.is_folder {
            folders.push(&destination.prefix);
        }
        for folder in folders {
            let is_the_users = !destination.is_for_copies && *folder == destination.prefix;
            // Among copies, a file that the user put there is no part of any release, unless the new
            // one has that name. Then the two would be mixed, and replacing it is refused.
            let relatives = pinned
                .relatives_under(folder)
                .into_iter()
                .filter(|it| is_the_users || paths.contains(it) || before.is_a_copy_or_gone(it));
            destination.earlier.extend(relatives);
        }

        let digests: HashSet<_> = release.objects.iter().map(|it| it.sha256).collect();
        let mut objects = pinned.objects.iter().map(|used| &used.object);
        destination.is_upgrade = objects.any(|it| {
            let is_released = digests.contains(&it.sha256) && paths.contains(&it.path);
            destination.earlier.contains(&it.path) && !is_released
        });
        Ok(destination)
    }

    fn of_folder(folder: &Path, before: &Before<'_>, pinned: &Pinned<'_>) -> Result<Self, Failure> {
        let inside = folder_in_package(before.package, folder)?;
        Ok(Self {
            is_for_copies: inside.is_none(),
            prefix: inside.unwrap_or_else(|| pinned.folder_for_copies(folder)),
            ..Self::default()
        })
    }

    fn of_file(
        path: &Path,
        release: &Release,
        before: &Before<'_>,
        pinned: &Pinned<'_>,
    ) -> Result<Self, Failure> {
        let (in_package, is_for_copies) = path_in_package(before.package, path)?;
        let first = &release.objects[0];
        let earlier = match is_for_copies {
            true => pinned.earlier_copy(&first.file),
            false => Some(in_package.as_str()),
        };
        // Builds for several targets often differ only in their folder.
        let folder = files::real_path(path.parent().unwrap_or(path));
        let of_that_name = pinned
            .objects
            .iter()
            .filter(|it| it.object.path == in_package);
        let targets = Vec::from_iter(of_that_name.map(|used| used.object.target));
        let is_for_others = !targets.is_empty() && !targets.contains(&first.target);
        let prefix = match earlier {
            Some(earlier) => folder_part(earlier).to_owned(),
            None if is_for_others || folder.ends_with(first.target.folder_name()) => {
                format!("{COPIES}/{}/", first.target.folder_name())
            }
            None => format!("{COPIES}/"),
        };
        Ok(Self {
            prefix,
            is_for_copies,
            earlier: earlier.into_iter().map(str::to_owned).collect(),
            ..Self::default()
        })
    }

    /// Whether `path` is that of an object which was taken out of one of the release's files.
    pub fn is_part(&self, path: &str) -> bool {
        self.folders_of_parts.iter().any(|it| path.starts_with(it))
    }

    pub fn path_of_whole(&self, file: &File) -> String {
        format!("{}{}", self.prefix, file.name)
    }

    /// The folder for the objects of `file`, if that is taken apart.
    pub fn folder_of_parts(&self, file: &File) -> String {
        let stem = stem(&file.path);
        match self.is_for_copies {
            true => format!("{}{}{stem}/", self.prefix, folder_part(&file.name)),
            false => format!("{COPIES}/{stem}/"),
        }
    }
}

impl<'a> Pinned<'a> {
    fn new(release: &'a Release, before: &'a Before<'_>) -> Self {
        let outputs = before.lock.sources.values().flat_map(|set| &set.outputs);
        let outputs: HashSet<&String> = outputs.map(|output| &output.path).collect();
        let mut objects = Vec::from_iter(&before.lock.objects);
        objects.retain(|used| !outputs.contains(&used.object.path));
        let mut released = HashSet::new();
        let entries = objects.iter().flat_map(|used| &used.entries);
        let symbols = BTreeSet::from_iter(entries.map(|it| it.entry.symbol.as_str()));
        let followed = Followed::new(symbols.iter().copied(), release);
        for symbol in symbols {
            let copies = release.kernels.get(followed.now(symbol));
            released.extend(
                copies
                    .into_iter()
                    .flatten()
                    .map(|it| (symbol, it.object.target)),
            );
        }
        Self { objects, released }
    }

    /// Unrelated folders may have one name, such as `out`. Each is copied to its own, as an upgrade
    /// of one would otherwise remove the files of the other.
    fn folder_for_copies(&self, folder: &Path) -> String {
        let name = telling_name(folder);
        let mut prefix = format!("{COPIES}/{name}/");
        let mut number = 1;
        while self
            .objects
            .iter()
            .any(|it| it.object.path.starts_with(&prefix))
            && self.relatives_under(&prefix).is_empty()
        {
            number += 1;
            prefix = format!("{COPIES}/{name}-{number}/");
        }
        prefix
    }

    /// The files under `prefix`, if the release is of their kind: the name alone does not tell.
    fn relatives_under(&self, prefix: &str) -> Vec<String> {
        // A lock's objects are sorted by path.
        let first = self.objects.partition_point(|it| *it.object.path < *prefix);
        let from_there = self.objects[first..].iter();
        let under = from_there.take_while(|it| it.object.path.starts_with(prefix));
        if !under.clone().any(|used| self.shares_a_kernel(used)) {
            return Vec::new();
        }
        under.map(|it| it.object.path.clone()).collect()
    }

    /// The one file in [`COPIES`] that is `file` in some release.
    fn earlier_copy(&self, file: &File) -> Option<&'a str> {
        let mut paths = BTreeSet::new();
        for used in self.objects.iter().filter(|it| it.object.variant.is_none()) {
            let path = Path::new(&used.object.path);
            let are_libraries = used.object.path.contains(".so") && file.name.contains(".so");
            let has_the_name =
                path.ends_with(&file.name) || are_libraries && stem(path) == stem(&file.path);
            if path.starts_with(COPIES) && has_the_name && self.shares_a_kernel(used) {
                paths.insert(used.object.path.as_str());
            }
        }
        match paths.len() {
            1 => paths.pop_first(),
            _ => None,
        }
    }

    /// Whether the release has one of the object's pinned symbols, for the same target.
    fn shares_a_kernel(&self, used: &UsedObject) -> bool {
        let mut symbols = used.entries.iter().map(|it| it.entry.symbol.as_str());
        symbols.any(|symbol| self.released.contains(&(symbol, used.object.target)))
    }
}

/// The folder's name, unless that is also the name of the folder that it is copied into.
fn telling_name(folder: &Path) -> String {
    let whole = files::real_path(folder);
    let mut names = whole.iter().rev().map(|name| name.to_string_lossy());
    let name = names.find(|name| name != COPIES).unwrap_or_default();
    // The manifest's patterns pass over hidden folders.
    match name.trim_start_matches(['.', '/', '\\']) {
        "" => "binaries".to_owned(),
        name => name.to_owned(),
    }
}
