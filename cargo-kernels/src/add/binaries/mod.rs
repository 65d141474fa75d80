//! Adding a binary, or a folder of them: its files join `objects`, and its kernels `kernels`.
//!
//! The binaries are read into a [`Tree`]. Each symbol's code is sorted into builds, and the builds
//! into the groups that get an entry each. Only the objects that those need reach the package.

mod builds;
mod elsewhere;
mod families;
mod home;
mod keys;
mod padding;
mod placement;
mod tree;
mod upgrade;
mod variants;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use registry_audit::binaries::{json_path, ttir_path};
use registry_model::lock::Lock;
use registry_model::names::{Closest, NameIndex, Role, Symbol};
use registry_model::text::printable;
use registry_model::wording::listing;
use registry_model::{glob, pattern};

use super::edit::{NewEntry, Written};
use super::{Change, prebuilt};
use crate::package::Package;
use crate::{Failure, files, output};
use builds::Build;
use elsewhere::PinnedElsewhere;
use families::Group;
use home::Home;
use placement::Placement;
use tree::Tree;

const NOTHING_TO_DECLARE: &str =
    "none of these kernels can be declared as it is; see the warnings above";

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
    let mut entries = change.manifest.entries();
    change.upgraded = upgrade::kernels_in(&home, &lock);
    upgrade::check_keys_are_pinned(&entries, &change.upgraded, &lock)?;
    let renewable = upgrade::take_renewable(&mut entries, &home, &tree, &lock);

    // An upgrade brings no kernel unasked, as the user may have left it out on purpose.
    let takes_all = names.is_empty() && !home.is_upgrade;
    let in_use = symbols_of(&change.upgraded, &lock);
    let all = tree.kernels.keys().map(String::as_str);
    let named = NameIndex::of(Role::Selection, names).select(all.clone().map(Symbol::demangled));
    let (symbols, others): (Vec<&str>, Vec<&str>) =
        all.partition(|symbol| takes_all || in_use.contains(symbol) || named.contains_key(symbol));
    let mut builds: Vec<Build<'_>> = symbols
        .iter()
        .flat_map(|symbol| builds::of(symbol, &tree))
        .collect();
    let placement = Placement::new(&tree, &home, &builds);

    let declared = Declared::new(&entries, change, &tree, &lock);
    let mut elsewhere = PinnedElsewhere::new(&home, &lock);
    let (old, new): (Vec<&str>, Vec<&str>) = symbols.iter().partition(|it| declared.has(it));
    for symbol in new {
        builds::warn_of_obstacles(symbol, &tree);
    }
    let mut needed = objects_of_declared(&old, &tree, &mut elsewhere);
    builds.retain(|build| !declared.has_build(build, &placement));
    needed.extend(builds.iter().flat_map(|it| &it.code).map(|it| it.object));
    match (needed.is_empty(), elsewhere.advice()) {
        (true, Some(advice)) => return Err(Failure::at(path, advice)),
        (true, None) => return Err(Failure::at(path, NOTHING_TO_DECLARE)),
        (false, Some(advice)) => output::warning(format_args!("{}: {advice}", output::path(path))),
        (false, None) => {}
    }
    let undeclared = others.iter().filter(|symbol| !declared.has(symbol)).count();
    if names.is_empty() && undeclared > 0 {
        change.notes.push(format!(
            "left out {} that had no entry; to declare all, add the release with `'*'`",
            output::count(undeclared, "kernel")
        ));
    }

    change.files.clone_from(&home.earlier);
    change
        .files
        .extend(needed.iter().map(|&it| placement.path(it)));
    // The manifest's `sources` name a prebuilt object already.
    if !change.compiles_prebuilt {
        put_into_package(&needed, &placement, package, &lock, change)?;
    }
    let groups = families::group(builds, &tree, &renewable);
    let taken: Vec<&str> = entries.iter().map(|entry| entry.key.as_str()).collect();
    let mut new = Vec::new();
    for (group, key) in groups.iter().zip(keys::choose(&groups, &tree, &taken)) {
        new.push(entry(key, group, &tree, &placement));
    }
    change.notes.extend(note_on_new_args(&new, &renewable));
    change.offer = variants::offer(&groups, &new, &tree);
    change.declared = change.manifest.put_kernels(new, &renewable)?;
    Ok(())
}

/// The objects that give the declared `symbols` code which the package has in no other file.
fn objects_of_declared<'a>(
    symbols: &[&'a str],
    tree: &Tree,
    elsewhere: &mut PinnedElsewhere<'a>,
) -> BTreeSet<usize> {
    let mut objects = BTreeSet::new();
    for &symbol in symbols {
        let copies = Vec::from_iter(&tree.kernels[symbol]);
        for code in builds::without_equal_copies(&copies, tree) {
            if !elsewhere.has(symbol, tree.object_of(code).target) {
                objects.insert(code.object);
            }
        }
    }
    objects
}

/// The calls of these kernels must be looked at, even where they still compile.
fn note_on_new_args(new: &[NewEntry], renewed: &[Written]) -> Option<String> {
    let old_args: HashMap<_, _> = renewed.iter().map(|it| (&it.key, &it.args)).collect();
    let mut keys = Vec::new();
    for entry in new {
        if old_args
            .get(&entry.key)
            .is_some_and(|old| **old != entry.signature.args)
        {
            keys.push(format!("`{}`", entry.key));
        }
    }
    (!keys.is_empty()).then(|| format!("wrote new `args` for {}; check the calls", listing(keys)))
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
    let index = NameIndex::of(Role::Selection, names);
    let filter =
        |symbol: &str| names.is_empty() || pinned.contains(symbol) || index.any_fits(symbol);
    let tree = if path.is_dir() {
        Tree::of_folder(path, &filter)?
    } else {
        let bytes = files::open(path)?;
        let with_types = prebuilt::with_types(package, lock, &bytes)?;
        if with_types.is_some() {
            change.compiles_prebuilt = true;
        }
        Tree::of_file(path, with_types.as_deref().unwrap_or(&bytes), &filter)?
    };
    if tree.objects.iter().all(|object| object.kernel_count == 0) {
        let message = "its code objects have no kernels; add the file that has them";
        return Err(Failure::at(path, message));
    }
    let fits = tree
        .kernels
        .keys()
        .flat_map(|it| index.demangle_and_fit(it));
    let matched: HashSet<usize> = fits.map(|fit| fit.name).collect();
    for (position, name) in names.iter().enumerate() {
        if !matched.contains(&position) {
            let fix = "`cargo kernels inspect FILE --kernel '*'` lists them";
            let message = format_args!("no kernel matches `{}`; {fix}", printable(name));
            return Err(Failure::at(path, message));
        }
    }
    Ok(tree)
}

/// The pinned symbols of the kernels with these keys. They come along unasked.
fn symbols_of<'a>(keys: &BTreeSet<String>, lock: &'a Lock) -> HashSet<&'a str> {
    let entries = lock.objects.iter().flat_map(|used| &used.entries);
    let theirs = entries.filter(|used| keys.contains(&used.kernel));
    theirs.map(|used| used.entry.symbol.as_str()).collect()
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
            let object = package.root().join(&used.object.path);
            change.undo.remove(&json_path(&object))?;
            change.undo.remove(&ttir_path(&object))?;
        }
    }
    placement.copy(needed, package, change)?;
    if !outdated.is_empty() {
        let count = output::count(outdated.len(), "file");
        let note = format!("removed {count} of the earlier release");
        change.notes.push(note);
    }
    change.removed.clone_from(&outdated);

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
    /// The indexes of the entries that mean each symbol.
    owners: HashMap<&'a str, Vec<usize>>,
    generated: HashSet<&'a str>,
}

impl<'a> Declared<'a> {
    fn new(entries: &'a [Written], change: &Change, tree: &'a Tree, lock: &'a Lock) -> Self {
        let mut names = NameIndex::default();
        for (index, entry) in entries.iter().enumerate() {
            let role = if entry.is_family {
                Role::Family
            } else {
                Role::Kernel
            };
            for (place, name) in entry.symbols.iter().enumerate() {
                names.add((index, place), role, name);
            }
        }
        // A name that fits a pinned symbol more closely does not mean a new one.
        let uses = lock.objects.iter().flat_map(|used| &used.entries);
        let pinned: BTreeSet<&str> = uses.map(|used| used.entry.symbol.as_str()).collect();
        let mut symbols = pinned.clone();
        symbols.extend(tree.kernels.keys().map(String::as_str));
        let fits = symbols.iter().flat_map(|it| names.demangle_and_fit(it));
        let closest: Closest<_> = fits.collect();
        let mut owners = HashMap::<_, Vec<usize>>::new();
        for &symbol in &symbols {
            for fit in names.demangle_and_fit(symbol) {
                if pinned.contains(symbol) || closest.is_meant(&fit) {
                    owners.entry(symbol).or_default().push(fit.name.0);
                }
            }
        }
        let selection = change.manifest.selection();
        let generated = selection.select(symbols.into_iter().map(Symbol::demangled));
        Self {
            entries,
            owners,
            generated: generated.into_keys().collect(),
        }
    }

    fn has(&self, symbol: &str) -> bool {
        self.generated.contains(symbol) || self.owners.contains_key(symbol)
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
        let owners = self.owners.get(build.symbol);
        owners.into_iter().flatten().any(|&index| {
            let globs = &self.entries[index].objects;
            let finds_it = |glob: &String| paths.iter().any(|path| glob::matches(glob, path));
            globs.is_empty() || globs.iter().any(finds_it)
        })
    }
}
