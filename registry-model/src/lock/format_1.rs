//! Reads format 1, which is format 2 but for these differences:
//!
//! - It has no `selection`, `searched` or `cpp-names`. Only the binaries can give those.
//! - A kernel has a second list of evidence, `more-evidence`. Indexes count over both lists.
//! - It has the keys `checks` and `since`, which no longer mean anything.
//! - If it lacks `checks`, it does not say which code each piece of evidence is from.

use std::collections::HashSet;

use toml::de::{DeTable, DeValue};

use super::Lock;
use crate::source::Language;
use crate::types::{Caveat, Evidence, Source};

/// Makes one list of each kernel's evidence. Returns whether that evidence is pooled.
pub(super) fn join_evidence(document: &mut DeTable<'_>) -> bool {
    if let Some(DeValue::Table(kernels)) = document.get_mut("kernels").map(|it| it.get_mut()) {
        for (_, kernel) in kernels.iter_mut() {
            if let DeValue::Table(kernel) = kernel.get_mut() {
                join_lists(kernel);
            }
        }
    }
    !document.contains_key("checks")
}

fn join_lists(kernel: &mut DeTable<'_>) {
    let Some((key, more)) = kernel.remove_entry("more-evidence") else {
        return;
    };
    let first = kernel.get_mut("evidence").map(|it| it.get_mut());
    match (first, more.get_ref()) {
        (Some(DeValue::Array(first)), DeValue::Array(more)) => {
            for evidence in more {
                first.push(evidence.clone());
            }
        }
        // What is not a list is refused when it is read as one.
        (Some(DeValue::Array(_)) | None, _) => {
            let key = toml::Spanned::new(key.span(), "evidence".into());
            kernel.insert(key, more);
        }
        (Some(_), _) => {}
    }
}

/// The pool has no word on a phase, may lack the DWARF of a prebuilt object, and may have another
/// object's types for one that had none. Code that can be read again gets new evidence; for the rest,
/// these marks keep an argument from counting as checked.
pub(super) fn mark_gaps_of_pooled_evidence(lock: &mut Lock) {
    let outputs = lock.sources.values().flat_map(|set| &set.outputs);
    let stripped: HashSet<&str> = outputs
        .filter(|output| Language::of(&output.source).is_some_and(Language::has_debug_information))
        .map(|output| output.path.as_str())
        .collect();

    let mut of_each_entry = Vec::new();
    for used in &lock.objects {
        for entry in &used.entries {
            let signature = lock.kernels.get(&entry.kernel).cloned().unwrap_or_default();
            let unread = |source, why| Evidence::unread(source, signature.args.len(), why);
            let is_phase = entry.phase_of.is_some();
            let mut own = match is_phase {
                true => Vec::new(),
                false => signature.evidence_of(entry),
            };
            let has_dwarf = own.iter().any(|it| it.source == Source::Dwarf);
            if stripped.contains(used.object.path.as_str()) {
                if !has_dwarf && !signature.args.is_empty() {
                    let why =
                        "it was stripped, and kernels.lock lacks it; run `cargo kernels build`";
                    own.push(unread(Source::Dwarf, why));
                }
            } else if is_phase {
                let why = "its file is not here, and kernels.lock has no types for this phase";
                own.push(unread(Source::Metadata, why));
            } else {
                own.iter_mut().for_each(mark_as_pooled);
            }
            of_each_entry.push(own);
        }
    }
    lock.set_evidence(&of_each_entry);
}

/// It still refutes a wrong declaration, but confirms none. A mangled name holds for any object.
fn mark_as_pooled(evidence: &mut Evidence) {
    if evidence.source == Source::MangledName {
        return;
    }
    for arg in 0..evidence.args.len() {
        evidence.caveats.push(Caveat {
            arg,
            part: "what may differ in a file that is not here; run `cargo kernels accept` with it"
                .to_owned(),
            hides_pointer: false,
        });
    }
}
