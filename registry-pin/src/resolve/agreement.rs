//! Turns each kernel's matches into one signature, if they are unambiguous and agree.

use std::collections::BTreeSet;

use registry_audit::facts::{Content, Facts};
use registry_audit::files::Files;
use registry_audit::finding::{Code, Finding, Findings, Layout};
use registry_audit::manifest::Declaration;
use registry_audit::package::Package;
use registry_model::code::Object;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Globals, Lock, Signature, Use, UsedObject};

use super::search::{Found, Holder, Match};
use super::{copies, phases, unresolved};
use crate::catalog::{self, Kernel};

/// The kernels and objects of the facts, and the catalog's object for each of those. `findings` are
/// those of reading the files.
pub(super) fn facts(
    package: &Package,
    mut found: Found,
    findings: Findings,
    doubts: &mut Findings,
    files: &mut Files,
) -> (Facts, Vec<catalog::Object>) {
    let Package {
        manifest, pinned, ..
    } = package;
    // If a file could not be read, missing symbols are not reported: they may be in that file.
    let all_was_read = !findings.has_errors();
    let mut facts = Facts {
        findings,
        ..Facts::default()
    };
    let mut findings = Findings::default();
    let mut used: Vec<_> = found.objects.iter().map(unused).collect();
    for kernel in &manifest.kernels {
        let name = kernel.name.as_str();
        let mut matches = found.of_kernels.remove(name).unwrap_or_default();
        if all_was_read && !kernel.is_generated {
            unresolved::report_missing(manifest, kernel, &matches, &found, &mut findings);
        }
        // Several patterns of a family may mean one member.
        matches.dedup_by_key(|found| (found.object, found.main.entry.symbol.clone()));
        if let Some(signature) = signature(
            kernel,
            &mut matches,
            &found.objects,
            pinned,
            &mut findings,
            doubts,
        ) {
            facts.lock.kernels.insert(name.to_owned(), signature);
            for found in matches {
                let (object, content) = &mut used[found.object];
                add_entries(kernel, found, object, content);
            }
        }
    }
    facts.findings.append(findings);

    let mut all: Vec<_> = used.into_iter().zip(found.objects).collect();
    all.retain(|((used, _), _)| !used.entries.is_empty());
    all.sort_by_cached_key(|((used, _), _)| order_in_the_lock(&used.object));
    let mut objects = Vec::new();
    for ((used, content), holder) in all {
        if let Some(file) = &holder.file
            && manifest.embeds(&used)
        {
            files.require(file);
        }
        facts.lock.objects.push(used);
        facts.contents.push(content);
        objects.push(holder.object);
    }
    (facts, objects)
}

/// The object as the facts have it, as yet with no entries.
fn unused(holder: &Holder) -> (UsedObject, Content) {
    let used = UsedObject {
        object: holder.object.identity.clone(),
        entries: Vec::new(),
        globals: Globals::default(),
        transient: holder.is_transient(),
    };
    let content = Content {
        bytes: holder.object.bytes.clone(),
        origin: holder.object.origin.clone(),
        ..Content::default()
    };
    (used, content)
}

/// Targets go by their names, so that a longer table of processors cannot reorder a lock.
fn order_in_the_lock(object: &Object) -> impl Ord + use<> {
    (
        object.path.clone(),
        object.target.to_string(),
        object.variant.clone(),
        object.sha256,
    )
}

pub(super) fn signature(
    kernel: &Declaration,
    matches: &mut Vec<Match>,
    objects: &[Holder],
    pinned: &Lock,
    findings: &mut Findings,
    doubts: &mut Findings,
) -> Option<Signature> {
    let symbols: BTreeSet<String> = matches
        .iter()
        .map(|found| found.main.entry.symbol.clone())
        .collect();
    if let Some(finding) = unresolved::ambiguity(kernel, &symbols) {
        findings.add(finding);
        return None;
    }
    copies::keep_the_first(kernel, matches, objects, pinned, findings, doubts);
    phases::report_missing(kernel, matches, objects, findings);
    if let Some(finding) = differing_layout(kernel, matches, objects) {
        findings.add(finding);
        return None;
    }
    Some(Signature {
        symbols: symbols.into_iter().collect(),
        family: kernel.is_family(),
        selection: kernel.selection(),
        args: matches.first()?.main.slots.clone(),
        ..Signature::default()
    })
}

fn add_entries(kernel: &Declaration, found: Match, used: &mut UsedObject, content: &mut Content) {
    let main = found.main.entry.symbol.clone();
    for (index, code) in [found.main].into_iter().chain(found.phases).enumerate() {
        content.defects.extend(code.defects);
        used.entries.push(Use {
            kernel: kernel.name.to_string(),
            phase_of: (index > 0).then(|| main.clone()),
            evidence: None,
            wave_size: code.wave_size,
            code_fnv1a64: code.entry.triton.and(code.code_digest),
            entry: code.entry,
        });
    }
}

fn differing_layout(
    kernel: &Declaration,
    matches: &[Match],
    objects: &[Holder],
) -> Option<Finding> {
    let first = matches.first()?;
    let (other, symbol) = matches.iter().find_map(|other| {
        let symbol = other
            .symbols()
            .find(|symbol| !takes_the_same(kernel, &first.main.slots, &symbol.slots))?;
        Some((other, symbol))
    })?;
    let fix = if symbol.entry.symbol == first.main.entry.symbol {
        "rebuild the objects from one source, or narrow the kernel with its own `objects` or `targets`"
    } else if symbol.entry.symbol == other.main.entry.symbol {
        "narrow `symbols`, and declare each signature as a family of its own"
    } else {
        "give the phase the same parameters, or declare it as a kernel of its own"
    };
    let message = format!("`{}` has more than one argument layout", kernel.name);
    Some(
        Finding::new(Code::LayoutDiffers, &kernel.name.span, message)
            .layouts(
                layout_of(kernel, &first.main, &objects[first.object].object.identity),
                layout_of(kernel, symbol, &objects[other.object].object.identity),
            )
            .fix(fix),
    )
}

/// Names matter only as far as `skip-args` goes by them.
fn takes_the_same(kernel: &Declaration, one: &[Slot], other: &[Slot]) -> bool {
    layout::same(one, other)
        && one
            .iter()
            .zip(other)
            .all(|(a, b)| kernel.skips(a) == kernel.skips(b))
}

fn layout_of(kernel: &Declaration, symbol: &Kernel, object: &Object) -> Layout {
    let origin = format!("for `{}` in {object}", symbol.entry.symbol);
    Layout::new(symbol.slots.clone(), origin).declared_by(kernel)
}
