//! Adding a binary, or a folder of them: its files join `objects`, and its kernels `kernels`.
//!
//! The binaries are read into a [`Tree`]. Each symbol's code is sorted into builds, and the builds
//! into the groups that get an entry each. Only the objects that those need reach the package.

mod builds;
mod families;
mod home;
mod keys;
mod padding;
mod placement;
mod tree;
mod upgrade;
mod variants;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use registry_build::internal::Operation;
use registry_build::triton::json_path;
use registry_model::lock::Lock;
use registry_model::names::{NameIndex, symbol_matches};
use registry_model::text::printable;
use registry_model::{glob, pattern};

use super::edit::{NewEntry, Written};
use super::{Change, prebuilt};
use crate::kernel_pattern::matches_kernel;
use crate::package::Package;
use crate::{Failure, files};
use builds::Build;
use families::Group;
use home::Home;
use placement::Placement;
use tree::Tree;

/// Copies what is needed of the binaries at `path` into the package, and edits the manifest. `names`
/// say which kernels to declare; with none, all are.
pub fn prepare(
    package: &Package,
    path: &Path,
    names: &[String],
    change: &mut Change,
) -> Result<(), Failure> {
    let lock = super::read_lock(package);
    let tree = read(package, path, names, &lock, change)?;
    let home = Home::choose(package, path, &tree, &lock)?;
    let takes_all = names.is_empty() && !upgrade::was_a_choice(package, &home, &lock);
    let in_use = symbols_in(&home, &lock);
    let mut symbols = Vec::new();
    for symbol in tree.kernels.keys() {
        if takes_all || in_use.contains(symbol.as_str()) || is_named(symbol, names) {
            symbols.push(symbol.as_str());
        }
    }
    let builds: Vec<Build<'_>> = symbols
        .iter()
        .flat_map(|symbol| builds::of(symbol, &tree))
        .collect();
    let placement = Placement::new(&tree, &home, &builds);

    let mut entries = change.manifest.entries();
    let renewable = upgrade::take_renewable(&mut entries, &home, &placement, &lock);
    let declared = Declared::new(&entries, change);
    let mut needed = BTreeSet::new();
    for symbol in symbols {
        if declared.has(symbol) {
            let code = Vec::from_iter(&tree.kernels[symbol]);
            let distinct = builds::without_equal_copies(&code, &tree);
            needed.extend(distinct.iter().map(|code| code.object));
        } else {
            builds::warn_of_obstacles(symbol, &tree);
        }
    }
    let mut builds = builds;
    builds.retain(|build| !declared.has_build(build, &placement));
    needed.extend(builds.iter().flat_map(|it| &it.code).map(|it| it.object));
    if needed.is_empty() {
        let message = "none of these kernels can be declared as it is; see the warnings above";
        return Err(Failure::at(path, message));
    }

    // The manifest's `sources` name a prebuilt object already.
    if change.operation != Operation::Prebuild {
        put_into_package(&needed, &placement, package, &lock, change)?;
    }
    let groups = families::group(builds, &tree, &renewable);
    let taken: Vec<&str> = entries.iter().map(|entry| entry.key.as_str()).collect();
    let mut new = Vec::new();
    for (group, key) in groups.iter().zip(keys::choose(&groups, &tree, &taken)) {
        new.push(entry(key, group, &tree, &placement));
    }
    change.offer = variants::offer(&groups, &new, &tree);
    change.upgraded = upgrade::kernels_in(&home, &lock);
    change.declared = change.manifest.put_kernels(new, &renewable)?;
    Ok(())
}

/// Reads the kernels that are named, and those that may be declared already.
fn read(
    package: &Package,
    path: &Path,
    names: &[String],
    lock: &Lock,
    change: &mut Change,
) -> Result<Tree, Failure> {
    let entries = lock.objects.iter().flat_map(|used| &used.entries);
    let pinned: HashSet<&str> = entries.map(|used| used.entry.symbol.as_str()).collect();
    let filter =
        |symbol: &str| names.is_empty() || pinned.contains(symbol) || is_named(symbol, names);
    let tree = if path.is_dir() {
        Tree::of_folder(path, &filter)?
    } else {
        let bytes = files::open(path)?;
        let with_types = prebuilt::with_types(package, lock, &bytes)?;
        if with_types.is_some() {
            change.operation = Operation::Prebuild;
        }
        Tree::of_file(path, with_types.as_deref().unwrap_or(&bytes), &filter)?
    };
    if tree.objects.iter().all(|object| object.kernel_count == 0) {
        let message = "its code objects have no kernels; add the file that has them";
        return Err(Failure::at(path, message));
    }
    for name in names {
        if !tree.kernels.keys().any(|symbol| is_meant(name, symbol)) {
            let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
            let message = format_args!("no kernel matches `{}`; {fix}", printable(name));
            return Err(Failure::at(path, message));
        }
    }
    Ok(tree)
}

fn is_named(symbol: &str, names: &[String]) -> bool {
    names.iter().any(|name| is_meant(name, symbol))
}

/// A name may be written as for `inspect`, or as in the manifest.
fn is_meant(name: &str, symbol: &str) -> bool {
    matches_kernel(name, symbol) || symbol_matches(name, symbol)
}

/// The symbols that are declared from the files that are upgraded. They come along unasked.
fn symbols_in<'a>(home: &Home, lock: &'a Lock) -> HashSet<&'a str> {
    let mut symbols = HashSet::new();
    for used in &lock.objects {
        if home.is_upgrade && home.earlier.contains(&used.object.path) {
            symbols.extend(used.entries.iter().map(|it| it.entry.symbol.as_str()));
        }
    }
    symbols
}

fn put_into_package(
    needed: &BTreeSet<usize>,
    placement: &Placement<'_>,
    package: &Package,
    lock: &Lock,
    change: &mut Change,
) -> Result<(), Failure> {
    let outdated = placement.outdated(needed);
    for path in &outdated {
        change.undo.remove(&package.root().join(path))?;
    }
    for used in lock
        .objects
        .iter()
        .filter(|it| outdated.contains(&it.object.path))
    {
        if used.entries.iter().any(|it| it.entry.triton.is_some()) {
            change
                .undo
                .remove(&json_path(&package.root().join(&used.object.path)))?;
        }
    }
    placement.copy(needed, package, change)?;
    if !outdated.is_empty() {
        let count = crate::output::count(outdated.len(), "file");
        let note = format!("removed {count} of the earlier release");
        change.notes.push(note);
    }

    let globs = placement.globs(needed);
    let pinned = lock.objects.iter().map(|used| &used.object.path);
    let pinned = pinned.filter(|path| !outdated.contains(*path));
    let present: Vec<&String> = pinned.chain(globs.values().flatten()).collect();
    change.manifest.remove_objects(|glob| {
        outdated.iter().any(|path| glob::matches(glob, path))
            && !present.iter().any(|path| glob::matches(glob, path))
    });
    for (glob, paths) in &globs {
        change.manifest.add_objects(glob, paths)?;
    }
    Ok(())
}

fn entry(key: String, group: &Group<'_>, tree: &Tree, placement: &Placement<'_>) -> NewEntry {
    let mut symbols = Vec::new();
    let mut objects = BTreeSet::new();
    for build in &group.builds {
        symbols.push(match group.is_family {
            true => pattern::escape(build.symbol),
            false => build.symbol.to_owned(),
        });
        if build.has_rivals {
            objects.extend(placement.globs_of(build));
        }
    }
    NewEntry {
        key,
        symbols,
        is_family: group.is_family,
        objects: objects.into_iter().collect(),
        signature: group.signature(tree),
    }
}

/// What the manifest has already, in entries that stay as they are or through `generate`.
struct Declared<'a> {
    entries: &'a [Written],
    names: NameIndex<'a>,
    generated: registry_model::names::Selection,
}

impl<'a> Declared<'a> {
    fn new(entries: &'a [Written], change: &Change) -> Self {
        let mut names = NameIndex::default();
        for (index, entry) in entries.iter().enumerate() {
            for name in &entry.symbols {
                match entry.is_family {
                    true => names.add_pattern(index, name),
                    false => names.add_name(index, name),
                }
            }
        }
        Self {
            entries,
            names,
            generated: change.manifest.selection(),
        }
    }

    fn has(&self, symbol: &str) -> bool {
        !self.generated.patterns_for(symbol).is_empty() || !self.names.owners_of(symbol).is_empty()
    }

    /// An entry with its own `objects` leaves the other builds of its symbol undeclared.
    fn has_build(&self, build: &Build<'_>, placement: &Placement<'_>) -> bool {
        if !build.has_rivals {
            return self.has(build.symbol);
        }
        let paths: Vec<String> = build
            .code
            .iter()
            .map(|it| placement.path(it.object))
            .collect();
        let owners = self.names.owners_of(build.symbol);
        owners.iter().any(|&(index, _)| {
            let globs = &self.entries[index].objects;
            let finds_it = |glob: &String| paths.iter().any(|path| glob::matches(glob, path));
            globs.is_empty() || globs.iter().any(finds_it)
        })
    }
}
