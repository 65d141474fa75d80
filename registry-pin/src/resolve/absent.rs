//! What the lock notes of pinned files that are not on this machine, for the machines that have them.

use std::collections::{BTreeMap, BTreeSet};

use registry_audit::binaries::{Binary, SideFiles, side_paths};
use registry_audit::finding::{Code, Finding, Severity};
use registry_model::lock::{Lock, UsedObject};

use crate::catalog::{self, Kernel};

/// An object as far as the lock knows it.
pub(super) fn as_pinned(used: &UsedObject, pinned: &Lock) -> catalog::Object {
    let mut kernels = BTreeMap::new();
    for entry in &used.entries {
        if let Some(signature) = pinned.kernels.get(&entry.kernel) {
            let kernel = Kernel {
                entry: entry.entry.clone(),
                wave_size: entry.wave_size,
                slots: signature.args.clone(),
                defects: Vec::new(),
                triton: None,
                code_digest: entry.code_fnv1a64,
            };
            kernels.insert(entry.entry.symbol.clone(), kernel);
        }
    }
    catalog::Object {
        identity: used.object.clone(),
        kernel_count: kernels.len(),
        kernels,
        defect: None,
        is_tritons: false,
        bytes: None,
        side: SideFiles::default(),
        origin: None,
    }
}

pub(super) fn not_here(binary: &Binary<'_>) -> Finding {
    let message = format!("{} is pinned but not here, so it was not read", binary.path);
    Finding::new(Code::MissingFile, binary.span, message)
        .fix("put it back, or drop its pin with `cargo kernels accept --prune`")
        .severity(Severity::Warning)
}

/// Gives `facts` the digests that `pinned` has for the `absent` files. If anything else has changed,
/// a search of them might now find more, so they count as unsearched until they are read.
pub(super) fn note_all(mut absent: BTreeSet<String>, pinned: &Lock, facts: &mut Lock) {
    let still_pinned = BTreeSet::from_iter(facts.objects.iter().map(|used| &used.object.path));
    absent.retain(|path| still_pinned.contains(path));

    let side_files = BTreeSet::from_iter(absent.iter().flat_map(|path| side_paths(path)));
    for file in &pinned.searched {
        if absent.contains(&file.path) || side_files.contains(&file.path) {
            facts.searched.insert(file.clone());
        }
    }
    if is_the_same_search(pinned, facts) {
        absent.retain(|path| pinned.unsearched.contains(path));
    }
    facts.unsearched = absent;
}

/// Whether both were made by the same keys, and `facts` of no new or changed file.
pub(super) fn is_the_same_search(pinned: &Lock, facts: &Lock) -> bool {
    let [old_keys, new_keys] = [pinned, facts].map(|lock| {
        let kernels = lock.kernels.iter();
        kernels.map(|(name, signature)| (name, signature.selection))
    });
    let [old_objects, new_objects] = [pinned, facts].map(|lock| {
        let stored = lock.objects.iter().filter(|used| !used.transient);
        stored.map(|used| &used.object)
    });
    pinned.selection == facts.selection
        && facts.searched.is_subset(&pinned.searched)
        && pinned.sources == facts.sources
        && old_keys.eq(new_keys)
        && old_objects.eq(new_objects)
}
