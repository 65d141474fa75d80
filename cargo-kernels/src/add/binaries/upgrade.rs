//! What a new release of declared binaries may change in the manifest.

use std::collections::{BTreeSet, HashSet};

use registry_model::lock::Lock;

use super::home::Home;
use super::placement::Placement;
use super::tree::Tree;
use crate::add::edit::Written;
use crate::add::signature::Signature;
use crate::files;
use crate::package::Package;

/// The keys of the kernels that have code in the files that are upgraded.
pub fn kernels_in(home: &Home, lock: &Lock) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for used in &lock.objects {
        if home.is_upgrade && home.earlier.contains(&used.object.path) {
            keys.extend(used.entries.iter().map(|entry| entry.kernel.clone()));
        }
    }
    keys
}

/// Takes out of `entries` those that can be written afresh for the new release with nothing lost:
/// all their code is upgraded, and they say only what `add` would say of the old code.
pub fn take_renewable(
    entries: &mut Vec<Written>,
    home: &Home,
    placement: &Placement<'_>,
    lock: &Lock,
) -> Vec<Written> {
    let mut keys = kernels_in(home, lock);
    for used in &lock.objects {
        if !home.earlier.contains(&used.object.path) || used.object.variant.is_some() {
            for entry in &used.entries {
                keys.remove(&entry.kernel);
            }
        }
    }
    let is_renewable = |entry: &mut Written| {
        // A path of the user's tree may be the user's choice. Those of a library's parts are ours.
        let has_our_paths = entry.objects.iter().all(|path| placement.is_part(path));
        keys.contains(&entry.key) && has_our_paths && is_unedited(entry, lock)
    };
    entries.extract_if(.., is_renewable).collect()
}

fn is_unedited(entry: &Written, lock: &Lock) -> bool {
    let Some(pinned) = lock.kernels.get(&entry.key) else {
        return false;
    };
    let evidence: BTreeSet<_> = pinned.all_evidence().cloned().collect();
    let evidence = Vec::from_iter(evidence);
    !entry.has_other_keys
        && entry.symbols == pinned.symbols
        && entry.args == Signature::new(&pinned.args, &evidence, entry.skip_args.clone()).args
}

/// Whether the user took only some kernels of the earlier release, and so wants no new ones unasked.
pub fn was_a_choice(package: &Package, home: &Home, lock: &Lock) -> bool {
    let entries = lock.objects.iter().flat_map(|used| &used.entries);
    let pinned: HashSet<&str> = entries.map(|used| used.entry.symbol.as_str()).collect();
    let is_unpinned = |symbol: &str| !pinned.contains(symbol);
    // A file of the package that the user has replaced no longer shows what it had.
    home.is_upgrade
        && home.is_outside
        && home.earlier.iter().any(|path| {
            let path = package.root().join(path);
            let tree = files::open(&path).and_then(|it| Tree::of_file(&path, &it, &is_unpinned));
            let kernels = tree.map(|tree| tree.kernels).unwrap_or_default();
            kernels.values().flatten().any(|it| it.obstacle.is_none())
        })
}
