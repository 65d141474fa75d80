//! Keeps the table's `targets` at the GPUs that every kernel has code for, so that a binary which
//! later lacks one is an error. It does so until the user changes the key.

use std::collections::{BTreeSet, HashSet};

use registry_audit::check::serves;
use registry_audit::manifest::values;
use registry_model::lock::Lock;
use registry_model::record::Record;
use registry_model::target::TargetId;
use registry_model::wording::listing;

use super::Before;

/// Whether the lock shows that the key is as `add` left it, and no source is compiled for it.
pub fn are_ours(before: &Before<'_>) -> bool {
    let Before { manifest, lock, .. } = before;
    manifest.lock
        && values(&manifest.targets) == lock.added.targets
        && manifest.sources.iter().all(|it| it.targets.is_some())
}

/// The targets of the binaries that all kernels serve. Kernels that have `targets` of their own, or
/// only the code of sources, are not held to the table's.
pub fn served_by_all(record: &Record, lock: &Lock, before: &Before<'_>) -> Vec<TargetId> {
    let outputs = lock.sources.values().flat_map(|set| &set.outputs);
    let outputs: HashSet<&String> = outputs.map(|output| &output.path).collect();
    let mut bound = Vec::new();
    let mut targets = BTreeSet::new();
    for kernel in &record.kernels {
        let declaration = before.manifest.kernel(&kernel.name);
        let objects = kernel.code.iter().map(|code| &lock.objects[code.object]);
        let binaries = objects.filter(|it| !it.transient && !outputs.contains(&it.object.path));
        let own = Vec::from_iter(binaries.map(|used| used.object.target));
        if declaration.is_none_or(|it| it.targets.is_none()) && !own.is_empty() {
            bound.push(kernel);
            targets.extend(own);
        }
    }
    targets.retain(|target| bound.iter().all(|kernel| serves(kernel, record, target)));
    targets.into_iter().collect()
}

pub fn note_on(targets: &[TargetId]) -> String {
    match targets {
        [] => "removed `targets`, as no GPU has code for every kernel".to_owned(),
        _ => format!(
            "set `targets` to {}, which every kernel has code for",
            listing(targets)
        ),
    }
}
