//! What a new release of declared binaries may change in the manifest.

use std::collections::BTreeSet;

use registry_model::lock::Lock;
use registry_model::triton::SCRATCH_NAMES;
use registry_model::types::Source;

use super::home::Home;
use super::tree::Tree;
use crate::add::edit::Written;
use crate::add::signature::Signature;

/// The keys of the kernels that have code in the files that the tree stands for.
pub fn kernels_in(home: &Home, lock: &Lock) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for used in &lock.objects {
        if home.earlier.contains(&used.object.path) {
            keys.extend(used.entries.iter().map(|entry| entry.kernel.clone()));
        }
    }
    keys
}

/// Takes out of `entries` those that can be written afresh for the tree with nothing lost: it has all
/// their code, and they say only what `add` would say of the pinned code. Unless it is a new
/// release, only a family can change, by gaining members.
pub fn take_renewable(
    entries: &mut Vec<Written>,
    home: &Home,
    tree: &Tree,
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
        keys.contains(&entry.key)
            && (home.is_upgrade || entry.is_family)
            // A path of the user's tree may be the user's choice. Those of a library's parts are ours.
            && entry.objects.iter().all(|path| home.is_part(path, tree))
            && is_unedited(entry, lock)
            && !would_lose_its_types(entry, tree)
    };
    entries.extract_if(.., is_renewable).collect()
}

fn is_unedited(entry: &Written, lock: &Lock) -> bool {
    let Some(pinned) = lock.kernels.get(&entry.key) else {
        return false;
    };
    let evidence: BTreeSet<_> = pinned.all_evidence().cloned().collect();
    let mut skipped = entry.skip_args.clone();
    for name in SCRATCH_NAMES {
        if entry.is_tritons && !entry.args.iter().any(|arg| arg.starts_with(name)) {
            skipped.push(name.to_owned());
        }
    }
    !entry.has_additions
        && entry.symbols == pinned.symbols
        && entry.args == Signature::new(&pinned.args, &Vec::from_iter(evidence), skipped).args
}

/// Triton's objects alone give no names, and few types.
fn would_lose_its_types(entry: &Written, tree: &Tree) -> bool {
    let all_code = entry.symbols.iter().filter_map(|it| tree.kernels.get(it));
    let mut evidence = all_code.flatten().map(|code| &code.evidence);
    entry.is_tritons && evidence.any(|all| all.iter().all(|it| it.source != Source::Ttir))
}
