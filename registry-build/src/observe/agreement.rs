//! Turns each kernel's matches into one signature, if they are unambiguous and agree.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::code_object::Defect;
use registry_model::code::Object;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Signature, Use, UsedObject};
use registry_model::names::Closest;
use registry_model::wording::listing;

use super::search::{Match, Search, Symbol};
use super::{Content, Observed, copies, phases, unresolved};
use crate::finding::{Code, Finding, Findings, Layout, Severity};
use crate::manifest::Declaration;
use crate::package::Package;

/// The kernels and objects of the facts. Unless `all_was_read`, a missing symbol is no news.
pub(super) fn facts(
    package: &Package,
    search: Search<'_>,
    all_was_read: bool,
) -> (Observed, Findings) {
    let mut findings = Findings::default();
    let mut observed = Observed::default();
    let (mut objects, contents): (Vec<_>, Vec<_>) = search.objects.into_iter().unzip();

    for (kernel, mut matches) in package.manifest.kernels.iter().zip(search.matches) {
        keep_the_closest(&mut matches);
        if all_was_read {
            unresolved::report_missing(
                &package.manifest,
                kernel,
                &matches,
                &search.seen,
                &mut findings,
            );
        }
        // Several patterns of a family may mean one member.
        matches.dedup_by_key(|found| (found.object, found.main.entry.symbol.clone()));
        let signature = signature(kernel, &mut matches, &objects, &contents, &mut findings);
        if let Some(signature) = signature {
            observed
                .facts
                .kernels
                .insert(kernel.name.to_string(), signature);
            for found in matches {
                add_entries(kernel, found, &mut objects);
            }
        }
    }

    // A defect of a whole object is found once for each of its kernels.
    findings.drop_repeats();

    let mut objects: Vec<_> = objects.into_iter().zip(contents).collect();
    objects.retain(|(used, _)| !used.entries.is_empty());
    objects.sort_by_cached_key(|(used, _)| order_in_the_lock(&used.object));
    (observed.facts.objects, observed.contents) = objects.into_iter().unzip();
    (observed, findings)
}

/// Of the symbols that a name could stand for, only those that it describes best are meant.
pub(super) fn keep_the_closest(matches: &mut Vec<Match>) {
    let closest: Closest<usize> = matches.iter().map(|found| found.fit).collect();
    matches.retain(|found| closest.is_meant(&found.fit));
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
    objects: &[UsedObject],
    contents: &[Content],
    findings: &mut Findings,
) -> Option<Signature> {
    let symbols: BTreeSet<String> = matches
        .iter()
        .map(|found| found.main.entry.symbol.clone())
        .collect();
    if let Some(finding) = unresolved::ambiguity(kernel, &symbols) {
        findings.add(finding);
        return None;
    }
    copies::keep_the_first(kernel, matches, objects, contents, findings);
    phases::report_missing(kernel, matches, objects, findings);
    report_defects(kernel, matches, objects, findings);
    if let Some(finding) = differing_layout(kernel, matches, objects) {
        findings.add(finding);
        return None;
    }
    Some(Signature {
        symbols: symbols.into_iter().collect(),
        family: kernel.is_family(),
        args: matches.first()?.main.args.clone(),
        ..Signature::default()
    })
}

fn add_entries(kernel: &Declaration, found: Match, objects: &mut [UsedObject]) {
    let entries = &mut objects[found.object].entries;
    let main = found.main.entry.symbol.clone();
    entries.push(Use {
        kernel: kernel.name.to_string(),
        phase_of: None,
        evidence: None,
        wave_size: found.main.wave_size,
        entry: found.main.entry,
    });
    for phase in found.phases {
        entries.push(Use {
            kernel: kernel.name.to_string(),
            phase_of: Some(main.clone()),
            evidence: None,
            wave_size: phase.wave_size,
            entry: phase.entry,
        });
    }
}

/// One finding for each defect, however many objects have it.
fn report_defects(
    kernel: &Declaration,
    matches: &[Match],
    objects: &[UsedObject],
    findings: &mut Findings,
) {
    let mut objects_by_defect = BTreeMap::<&Defect, Vec<&Object>>::new();
    for found in matches {
        for defect in found.symbols().flat_map(|symbol| &symbol.defects) {
            objects_by_defect
                .entry(defect)
                .or_default()
                .push(&objects[found.object].object);
        }
    }
    for (defect, objects) in objects_by_defect {
        let message = format!("{} in {}", defect.message, listing(objects));
        let mut finding =
            Finding::new(defect.kind.code(), kernel.symbols.span(), message).fix(&defect.fix);
        finding.expected.clone_from(&defect.expected);
        finding.found.clone_from(&defect.found);
        if !defect.kind.forbids_use() {
            finding.severity = Severity::Warning;
        }
        findings.add_unless_waived(kernel, finding);
    }
}

fn differing_layout(
    kernel: &Declaration,
    matches: &[Match],
    objects: &[UsedObject],
) -> Option<Finding> {
    let first = matches.first()?;
    let (other, symbol) = matches.iter().find_map(|other| {
        let symbol = other
            .symbols()
            .find(|symbol| !takes_the_same(kernel, &first.main.args, &symbol.args))?;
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
                layout_of(kernel, &first.main, &objects[first.object].object),
                layout_of(kernel, symbol, &objects[other.object].object),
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

fn layout_of(kernel: &Declaration, symbol: &Symbol, object: &Object) -> Layout {
    let origin = format!("for `{}` in {object}", symbol.entry.symbol);
    Layout::new(symbol.args.clone(), origin).declared_by(kernel)
}
