//! What a new release of declared binaries may change in the manifest.

use std::collections::{BTreeSet, HashSet};

use registry_model::lock::Lock;
use registry_model::triton::SCRATCH_NAMES;
use registry_model::types::{Evidence, Source};

use super::home::Home;
use super::tree::Tree;
use crate::Failure;
use crate::add::edit::Written;
use crate::add::signature::Signature;
use crate::add::triton;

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
/// their code, and they say only what `add` would say of the pinned code.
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
            // A path of the user's tree may be the user's choice. Those of a library's parts are ours.
            && entry.objects.iter().all(|path| home.is_part(path, tree))
            && is_unedited(entry, lock)
            && !would_lose_its_types(entry, tree, lock)
    };
    entries.extract_if(.., is_renewable).collect()
}

fn is_unedited(entry: &Written, lock: &Lock) -> bool {
    let Some(pinned) = lock.kernels.get(&entry.key) else {
        return false;
    };
    let evidence: BTreeSet<_> = pinned.evidence.iter().cloned().collect();
    let mut skipped = entry.skip_args.clone();
    for name in SCRATCH_NAMES {
        if entry.is_tritons && !entry.args.iter().any(|arg| arg.starts_with(name)) {
            skipped.push(name.to_owned());
        }
    }
    let written = Signature::new(&pinned.args, &Vec::from_iter(evidence), skipped);
    let is_ours = |line: &String| {
        written.remarks.contains(line)
            || entry.is_tritons && triton::could_have_written(line, &entry.args)
    };
    !entry.has_other_keys
        && entry.symbols == pinned.symbols
        && entry.args == written.args
        && entry.comments.iter().all(is_ours)
}

/// Whether the new code lacks the debug information or the `.ttir` that gave the entry its `args`.
fn would_lose_its_types(entry: &Written, tree: &Tree, lock: &Lock) -> bool {
    let pinned = lock.kernels[&entry.key].evidence.iter();
    let all_code = entry.symbols.iter().filter_map(|it| tree.kernels.get(it));
    for code in all_code.flatten() {
        for source in [Source::Dwarf, Source::Ttir] {
            let is_from_it = |it: &Evidence| it.source == source && it.unread.is_none();
            if pinned.clone().any(is_from_it) && !code.evidence.iter().any(is_from_it) {
                return true;
            }
        }
    }
    false
}

/// An entry whose key was changed since the lock was written would look like one kernel that goes, and
/// another that comes, and nothing would be compared.
pub fn check_keys_are_pinned(
    entries: &[Written],
    upgraded: &BTreeSet<String>,
    lock: &Lock,
) -> Result<(), Failure> {
    let keys: HashSet<&String> = entries.iter().map(|entry| &entry.key).collect();
    let mut without_entry = upgraded.iter().filter(|key| !keys.contains(key));
    let unpinned = entries
        .iter()
        .filter(|it| !lock.kernels.contains_key(&it.key));
    let renamed = without_entry.find_map(|old| {
        let new = unpinned
            .clone()
            .find(|it| it.symbols == lock.symbols_of(old))?;
        Some((old, &new.key))
    });
    match renamed {
        Some((old, new)) => Err(Failure::new(format_args!(
            "kernels.lock still has `{new}` as `{old}`; run `cargo kernels accept` first"
        ))),
        None => Ok(()),
    }
}
