//! Turns each kernel's matches into one signature, if they are unambiguous and agree.

use std::collections::{BTreeMap, BTreeSet};

use super::Content;
use super::search::{Found, Match, Search};
use super::unresolved::{is_unambiguous, report_missing_symbols};
use crate::context::Context;
use crate::finding::Finding;
use crate::lock::{self, Lock, Signature, Slot, Use, layout};
use crate::manifest::Kernel;

/// The kernels and objects of the facts, with the contents of those objects.
pub(super) fn settle(cx: &mut Context<'_>, search: Search<'_>) -> (Lock, Vec<Content>) {
    let Search {
        objects,
        matches,
        seen,
        ..
    } = search;
    let (mut objects, contents): (Vec<_>, Vec<_>) = objects.into_iter().unzip();
    // With a file unread, a missing symbol is no news.
    let all_was_read = !cx.has_errors();

    let mut facts = Lock::default();
    for (kernel, mut matches) in cx.manifest.kernels.iter().zip(matches) {
        let best = matches.iter().map(|found| found.fit).max();
        matches.retain(|found| Some(found.fit) == best);
        if all_was_read {
            report_missing_symbols(cx, kernel, &matches, &seen);
        }
        let symbols: BTreeSet<String> = matches
            .iter()
            .map(|m| m.kernel.entry.symbol.clone())
            .collect();
        if matches.is_empty() || !is_unambiguous(cx, kernel, &symbols) {
            continue;
        }
        drop_duplicates(cx, kernel, &mut matches, &objects);
        for found in &matches {
            check_match(cx, kernel, found, &objects[found.object]);
        }
        if !layouts_agree(cx, kernel, &matches, &objects) {
            continue;
        }
        let (symbols, args) = (Vec::from_iter(symbols), matches[0].kernel.args.clone());
        let signature = Signature {
            symbols,
            family: kernel.is_family(),
            args,
            evidence: Vec::new(),
        };
        facts.kernels.insert(kernel.name.to_string(), signature);
        for Match {
            object,
            kernel: main,
            phases,
            ..
        } in matches
        {
            let entry = |found: Found, phase_of| Use {
                kernel: kernel.name.to_string(),
                phase_of,
                entry: found.entry,
            };
            let symbol = main.entry.symbol.clone();
            let entries = &mut objects[object].entries;
            entries.push(entry(main, None));
            entries.extend(
                phases
                    .into_iter()
                    .map(|phase| entry(phase, Some(symbol.clone()))),
            );
        }
    }

    let mut used: Vec<_> = objects
        .into_iter()
        .zip(contents)
        .filter(|(o, _)| !o.entries.is_empty())
        .collect();
    used.sort_by_cached_key(|(o, _)| {
        (
            o.path.clone(),
            o.target.clone(),
            o.variant.clone(),
            o.sha256.clone(),
        )
    });
    let (objects, contents) = used.into_iter().unzip();
    (Lock { objects, ..facts }, contents)
}

/// Leaves one match for each symbol, target and variant. Copies of one object are no conflict.
fn drop_duplicates(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    matches: &mut Vec<Match>,
    objects: &[lock::Object],
) {
    let mut first = BTreeMap::new();
    let mut conflict = None;
    matches.retain(|found| {
        let (object, symbol) = (&objects[found.object], &found.kernel.entry.symbol);
        let key = (symbol.clone(), &object.target, &object.variant);
        let (kept, kept_index) = *first.entry(key).or_insert((object, found.object));
        if kept.sha256 != object.sha256 {
            conflict.get_or_insert_with(|| (symbol.clone(), kept, object));
        }
        kept_index == found.object
    });
    if let Some((symbol, one, other)) = conflict {
        let message = format!("two different objects have `{symbol}` for {}", one.target);
        cx.report(
            Finding::new("duplicate-symbol", kernel.symbols.span(), message)
                .found(format!(
                    "{}, SHA-256 {}\n{}, SHA-256 {}",
                    one.path, one.sha256, other.path, other.sha256
                ))
                .fix(format!(
                    "give `{}` its own `objects` with only one, or make one a variant",
                    kernel.name
                )),
        );
    }
}

fn check_match(cx: &mut Context<'_>, kernel: &Kernel, found: &Match, object: &lock::Object) {
    let symbol = &found.kernel.entry.symbol;
    for phase in &kernel.phases {
        let wanted = phase.replace("{}", symbol);
        if found
            .phases
            .iter()
            .all(|found| found.entry.symbol != wanted)
        {
            cx.report(
                Finding::new(
                    "missing-phase",
                    &phase.span,
                    format!("{object} has `{symbol}`, but not `{wanted}`"),
                )
                .fix("build the phase into the same object, or move it to `optional-phases`"),
            );
        }
    }
    for Found {
        entry,
        descriptor_kernarg_size,
        ..
    } in std::iter::once(&found.kernel).chain(&found.phases)
    {
        if let Some(size) = descriptor_kernarg_size.filter(|size| *size != entry.kernarg_size) {
            let message = format!("`{}` contradicts itself in {object}", entry.symbol);
            let finding = Finding::new("descriptor", kernel.symbols.span(), message)
                .expected(format!(
                    "{} bytes of arguments, as its metadata says",
                    entry.kernarg_size
                ))
                .found(format!("{size} in its kernel descriptor"))
                .fix(r#"correct `.amdhsa_kernarg_size`, or add `allow = ["descriptor"]`"#);
            cx.report_for(kernel, finding);
        }
    }
}

fn layouts_agree(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    matches: &[Match],
    objects: &[lock::Object],
) -> bool {
    let key = |slot: &'_ Slot| {
        (
            slot.place(),
            slot.kind.clone(),
            kernel.skips(slot.name.as_deref()),
        )
    };
    let first = &matches[0];
    let expected: Vec<_> = first.kernel.args.iter().map(key).collect();
    let mut all = matches.iter().flat_map(|m| {
        std::iter::once(&m.kernel)
            .chain(&m.phases)
            .map(move |f| (m, f))
    });
    let Some((other, found)) =
        all.find(|(_, found)| !found.args.iter().map(key).eq(expected.iter().cloned()))
    else {
        return true;
    };

    let describe = |found: &Found, object: usize| {
        let skipped = |slot: &Slot| {
            if kernel.skips(slot.name.as_deref()) {
                "(skipped)"
            } else {
                ""
            }
        };
        let args = layout(
            found
                .args
                .iter()
                .map(|slot| format!("{slot}{}", skipped(slot))),
        );
        format!(
            "{args}\nfor `{}` in {}",
            found.entry.symbol, objects[object]
        )
    };
    let fix = if found.entry.symbol == first.kernel.entry.symbol {
        "rebuild the objects from one source, or narrow the kernel with its own `objects` or `targets`"
    } else if found.entry.symbol == other.kernel.entry.symbol {
        "narrow `symbols`, and declare each signature as a family of its own"
    } else {
        "give the phase the same parameters, or declare it as a kernel of its own"
    };
    cx.report(
        Finding::new(
            "layout-differs",
            &kernel.name.span,
            format!("`{}` has more than one argument layout", kernel.name),
        )
        .expected(describe(&first.kernel, first.object))
        .found(describe(found, other.object))
        .fix(format!("{fix}\n{}", lock::LAYOUT_LEGEND)),
    );
    false
}
