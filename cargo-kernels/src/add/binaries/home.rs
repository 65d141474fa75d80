//! Where a tree's files go in the package, and which pinned files they are a new release of.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use registry_model::lock::{Lock, UsedObject};

use super::tree::{File, Object, Tree};
use crate::add::{COPIES, folder_in_package, path_in_package};
use crate::binary::{folder_of, stem};
use crate::package::Package;
use crate::{Failure, files};

/// A package that holds more than twice this cannot be published on crates.io.
const LARGEST_WHOLE_COPY: usize = 5_000_000;

pub struct Home {
    /// What goes before a file's name to make its path in the package: empty, or ending in `/`.
    pub prefix: String,
    /// Whether the files must be copied there.
    pub is_outside: bool,
    /// The pinned files that the tree stands for.
    pub earlier: BTreeSet<String>,
    /// Whether it lacks some object that is pinned in those, or has it under another name.
    pub is_upgrade: bool,
}

impl Home {
    pub fn choose(
        package: &Package,
        path: &Path,
        tree: &Tree,
        lock: &Lock,
    ) -> Result<Self, Failure> {
        let outputs = lock.sources.values().flat_map(|sources| &sources.outputs);
        let outputs: HashSet<&String> = outputs.map(|output| &output.path).collect();
        let mut pinned: Vec<&UsedObject> = lock.objects.iter().collect();
        pinned.retain(|used| !outputs.contains(&used.object.path));

        let mut home = match tree.is_folder {
            true => Self::of_folder(package, path, tree, &pinned)?,
            false => Self::of_file(package, path, tree, &pinned)?,
        };
        for file in tree.files.iter().filter(|file| !file.is_bare) {
            let folder = home.folder_of_parts(file);
            home.earlier.extend(relatives_under(&folder, tree, &pinned));
        }
        let digests: HashSet<_> = tree.objects.iter().map(|it| it.sha256).collect();
        let paths = home.possible_paths(tree);
        let mut objects = pinned.iter().map(|used| &used.object);
        home.is_upgrade = objects.any(|it| {
            let is_in_the_tree = digests.contains(&it.sha256) && paths.contains(&it.path);
            home.earlier.contains(&it.path) && !is_in_the_tree
        });
        Ok(home)
    }

    /// The paths that the tree's objects would have, whether or not their files are taken apart.
    fn possible_paths(&self, tree: &Tree) -> HashSet<String> {
        let mut paths = HashSet::from_iter(tree.files.iter().map(|it| self.path_of_whole(it)));
        for object in &tree.objects {
            paths.insert(self.folder_of_parts(&tree.files[object.file]) + &object.own_path);
        }
        paths
    }

    fn new(prefix: String, is_outside: bool, earlier: BTreeSet<String>) -> Self {
        Self {
            prefix,
            is_outside,
            earlier,
            is_upgrade: false,
        }
    }

    fn of_folder(
        package: &Package,
        folder: &Path,
        tree: &Tree,
        pinned: &[&UsedObject],
    ) -> Result<Self, Failure> {
        let inside = folder_in_package(package, folder)?;
        let is_outside = inside.is_none();
        let prefix = inside.unwrap_or_else(|| folder_for_copies(folder, tree, pinned));
        let earlier = relatives_under(&prefix, tree, pinned);
        Ok(Self::new(prefix, is_outside, earlier))
    }

    fn of_file(
        package: &Package,
        path: &Path,
        tree: &Tree,
        pinned: &[&UsedObject],
    ) -> Result<Self, Failure> {
        let (in_package, is_outside) = path_in_package(package, path)?;
        if !is_outside {
            let prefix = folder_part(&in_package).to_owned();
            return Ok(Self::new(prefix, false, BTreeSet::from([in_package])));
        }
        if let Some(earlier) = earlier_copy(&tree.files[0], tree, pinned) {
            let prefix = folder_part(earlier).to_owned();
            return Ok(Self::new(
                prefix,
                true,
                BTreeSet::from([earlier.to_owned()]),
            ));
        }
        // Builds for several targets often differ only in their folder.
        let target = tree.objects[0].target;
        let folder = files::real_path(path.parent().unwrap_or(path));
        let is_in_target_folder = folder.ends_with(folder_of(target));
        let mut of_that_name = pinned.iter().filter(|it| it.object.path == in_package);
        let is_for_others = of_that_name.clone().next().is_some()
            && of_that_name.all(|used| used.object.target != target);
        let prefix = match is_in_target_folder || is_for_others {
            true => format!("{COPIES}/{}/", folder_of(target)),
            false => format!("{COPIES}/"),
        };
        Ok(Self::new(prefix, true, BTreeSet::new()))
    }

    /// Whether `file` is of no use as it is, whichever of its kernels are wanted.
    pub fn always_takes_apart(&self, file: &File, object: &Object) -> bool {
        let is_large = !file.is_bare && file.size > LARGEST_WHOLE_COPY;
        object.bundle.is_archived || self.is_outside && is_large
    }

    /// Whether `path` is that of an object which was taken out of one of the tree's files.
    pub fn is_part(&self, path: &str, tree: &Tree) -> bool {
        let mut libraries = tree.files.iter().filter(|file| !file.is_bare);
        libraries.any(|file| path.starts_with(&self.folder_of_parts(file)))
    }

    pub fn path_of_whole(&self, file: &File) -> String {
        format!("{}{}", self.prefix, file.name)
    }

    /// The folder for the objects of `file`, if that is taken apart.
    pub fn folder_of_parts(&self, file: &File) -> String {
        let stem = stem(&file.path);
        match self.is_outside {
            true => format!("{}{}{stem}/", self.prefix, folder_part(&file.name)),
            false => format!("{COPIES}/{stem}/"),
        }
    }
}

/// Unrelated trees may have one name, such as `out`. Each gets its own folder, as an upgrade of one
/// would otherwise remove the files of the other.
fn folder_for_copies(folder: &Path, tree: &Tree, pinned: &[&UsedObject]) -> String {
    let name = telling_name(folder);
    let mut prefix = format!("{COPIES}/{name}/");
    let mut number = 1;
    while pinned.iter().any(|it| it.object.path.starts_with(&prefix))
        && relatives_under(&prefix, tree, pinned).is_empty()
    {
        number += 1;
        prefix = format!("{COPIES}/{name}-{number}/");
    }
    prefix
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

/// The pinned files under `prefix`, if the tree is of their kind: the name alone does not tell.
fn relatives_under(prefix: &str, tree: &Tree, pinned: &[&UsedObject]) -> BTreeSet<String> {
    let mut under = pinned.to_vec();
    under.retain(|used| used.object.path.starts_with(prefix));
    if !under.iter().any(|used| shares_a_kernel(used, tree)) {
        return BTreeSet::new();
    }
    under.iter().map(|it| it.object.path.clone()).collect()
}

/// The one file in [`COPIES`] that is `file` in some release.
fn earlier_copy<'a>(file: &File, tree: &Tree, pinned: &[&'a UsedObject]) -> Option<&'a str> {
    let mut paths = BTreeSet::new();
    for used in pinned.iter().filter(|used| used.object.variant.is_none()) {
        let path = Path::new(&used.object.path);
        let are_libraries = used.object.path.contains(".so") && file.name.contains(".so");
        let has_the_name =
            path.ends_with(&file.name) || are_libraries && stem(path) == stem(&file.path);
        if path.starts_with(COPIES) && has_the_name && shares_a_kernel(used, tree) {
            paths.insert(used.object.path.as_str());
        }
    }
    paths.pop_first().filter(|_| paths.is_empty())
}

/// Whether the tree has one of the object's pinned symbols, for the same target.
fn shares_a_kernel(used: &UsedObject, tree: &Tree) -> bool {
    let symbols = used.entries.iter().map(|used| &used.entry.symbol);
    let mut code = symbols.filter_map(|it| tree.kernels.get(it)).flatten();
    code.any(|code| tree.object_of(code).target == used.object.target)
}

/// All of `path` up to its last `/`, and with it.
pub fn folder_part(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}
