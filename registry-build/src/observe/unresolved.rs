//! The findings for a name that fits no kernel, or several.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::text::closest;

use super::search::Match;
use crate::context::Context;
use crate::finding::{Finding, listing};
use crate::manifest::{At, Kernel, Symbols};
use registry_model::names::{demangle, function_name, pattern_matches};

/// Each suggestion searches all symbols, and a wrong file can make thousands go missing at once.
const MOST_SEARCHES: usize = 20;

pub(super) fn report_missing_symbols(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    matches: &[Match],
    seen: &BTreeMap<String, String>,
) {
    let missing: Vec<&At<String>> = match &kernel.symbols {
        Symbols::One(symbol) => matches.is_empty().then_some(symbol).into_iter().collect(),
        Symbols::Family(patterns) => {
            let is_used = |pattern: &str| {
                matches
                    .iter()
                    .any(|m| pattern_matches(pattern, &m.kernel.entry.symbol))
            };
            patterns
                .iter()
                .filter(|pattern| !is_used(pattern))
                .collect()
        }
    };
    for symbol in missing {
        let finding = Finding::new(
            "missing-symbol",
            &symbol.span,
            format!("no object has a kernel `{symbol}`"),
        );
        if cx.findings.len() >= MOST_SEARCHES {
            cx.report(finding.fix("check `objects`, and compare `symbol` with `cargo kernels inspect FILE --kernel '*'`"));
            continue;
        }
        let elsewhere = seen
            .iter()
            .find(|(name, _)| **name == symbol.value || pattern_matches(symbol, name));
        cx.report(match elsewhere {
            Some((name, place)) => finding.found(format!("`{name}` in {place}")).fix(format!(
                "widen the `objects` or `targets` that apply to `{}`",
                kernel.name
            )),
            None if seen.is_empty() => finding
                .found("no kernels at all")
                .fix("name the binaries in `objects`, or their sources in `sources`"),
            None => suggest_symbol(finding, symbol, seen),
        });
    }
}

fn demangled(symbol: &str) -> String {
    let name = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
    name.strip_prefix("void ")
        .map(str::to_owned)
        .unwrap_or(name)
}

fn suggest_symbol(finding: Finding, symbol: &str, seen: &BTreeMap<String, String>) -> Finding {
    // Enough to find the likely one, without demangling a whole library for every mistake.
    let wanted = function_name(symbol);
    let namesakes = seen.keys().filter(|name| name.contains(wanted));
    let names: Vec<String> = namesakes
        .chain(seen.keys())
        .take(200)
        .map(|name| demangled(name))
        .collect();
    let functions = names.iter().map(|name| function_name(name));
    let meant =
        closest(symbol, seen.keys().map(String::as_str)).or_else(|| closest(wanted, functions));
    let fix = match meant.filter(|meant| *meant != wanted) {
        Some(meant) => format!("did you mean `symbol = \"{meant}\"`?"),
        None => "set `symbol` to one of them; `cargo kernels inspect FILE --kernel '*'` lists all"
            .into(),
    };
    let mut shown = BTreeSet::new();
    finding
        .found(listing(names.iter().filter(|name| shown.insert(*name))))
        .fix(fix)
}

pub(super) fn is_unambiguous(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    symbols: &BTreeSet<String>,
) -> bool {
    let Symbols::One(name) = &kernel.symbols else {
        return true;
    };
    if symbols.len() > 1 {
        let candidates = symbols
            .iter()
            .map(|symbol| format!("\n{}", demangled(symbol)));
        cx.report(
            Finding::new(
                "ambiguous-symbol",
                &name.span,
                format!("`{name}` could be {} kernels", symbols.len()),
            )
            .found(format!("these:{}", candidates.collect::<String>()))
            .fix("set `symbol` to one of them, or declare a family with `symbols`"),
        );
    }
    symbols.len() == 1
}
