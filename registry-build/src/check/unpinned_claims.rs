//! A build cannot read machine code, so rustc is left only the claims that the lock has.

use registry_model::lock::Lock;
use registry_model::record::Kernel;
use registry_model::types::{Source, Verdict};

use crate::package::Package;
use crate::report::Details;

/// Marks an argument as not checked if only rustc could compare it with the machine code, and no
/// build would be told what that shows.
pub(crate) fn mark_unpinned_claims(package: &Package, details: &mut Details) {
    let why = if package.manifest.lock {
        "its type: kernels.lock lacks what the machine code shows; run `cargo kernels accept`"
    } else {
        "its type: with `lock = false`, a build does not learn what the machine code shows"
    };
    for (kernel, verdicts) in details.record.kernels.iter().zip(&mut details.verdicts) {
        if has_the_claims_of(&package.pinned, kernel) {
            continue;
        }
        for verdict in verdicts.iter_mut().filter(|it| needs_pinned_claims(it)) {
            verdict.sources.retain(|it| *it != Source::MachineCode);
            verdict.unchecked = Some(why.to_owned());
        }
    }
}

fn needs_pinned_claims(verdict: &Verdict) -> bool {
    verdict.is_left_to_rustc && verdict.sources.contains(&Source::MachineCode)
}

fn has_the_claims_of(lock: &Lock, kernel: &Kernel) -> bool {
    let Some(pinned) = lock.kernels.get(&kernel.name) else {
        return false;
    };
    kernel
        .evidence
        .iter()
        .filter(|it| it.source == Source::MachineCode)
        .all(|it| pinned.evidence.contains(it) || pinned.more_evidence.contains(it))
}
