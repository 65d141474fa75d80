//! The findings for a name that fits no kernel, or several.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use registry_model::names::{
    NameIndex, Role, changed_parameters, demangle, function_name, launch_names, qualified_name,
    successors,
};
use registry_model::pattern;
use registry_model::text::closest;
use registry_model::wording::listing;

use super::left_out;
use super::search::{Found, Match};
use registry_audit::finding::{Code, Finding, Findings};
use registry_audit::manifest::{At, Declaration, Manifest, Symbols};

/// Each suggestion searches all symbols, and a wrong file can make thousands go missing at once.
const MOST_SEARCHES: usize = 20;

/// This many names are enough to find the likely one, without demangling a whole library.
const MOST_DEMANGLED: usize = 200;

const LISTS_ALL: &str = "`cargo kernels inspect FILE --kernel '*'` lists all";

/// Reports each name of `kernel` that none of its `matches` has.
pub(super) fn report_missing(
    manifest: &Manifest,
    kernel: &Declaration,
    matches: &[Match],
    found: &Found,
    findings: &mut Findings,
) {
    let seen = &found.seen;
    for name in unmatched_names(kernel, matches) {
        let index = NameIndex::of(Role::Selection, &[name.as_str()]);
        let meant = Vec::from_iter(
            found
                .left_out
                .iter()
                .filter(|it| index.any_fits(&it.symbol)),
        );
        if !meant.is_empty() {
            findings.add(left_out::missing(name, &meant, &name.span));
            continue;
        }
        let finding = Finding::new(
            Code::MissingSymbol,
            &name.span,
            format!("no object has a kernel `{name}`"),
        );
        if findings.list.len() < MOST_SEARCHES {
            let finding = explain(finding, kernel, name, seen);
            findings.add(mention_templates(finding, manifest, name, seen));
        } else {
            let fix = "check `objects`, and compare `symbol` with \
                       `cargo kernels inspect FILE --kernel '*'`";
            findings.add(finding.fix(fix));
        }
    }
}

/// The finding for a pattern of `generate` that selects no kernel.
pub(super) fn nothing_selected(
    manifest: &Manifest,
    pattern: &At<String>,
    seen: &BTreeMap<String, String>,
) -> Finding {
    let message = format!("no kernel of `objects`, `variants` or `sources` matches `{pattern}`");
    let mut finding = Finding::new(Code::MissingSymbol, &pattern.span, message);
    if seen.is_empty() {
        finding = no_kernels_at_all(finding);
    } else {
        let mut fix = "remove the pattern, or write it for one of those".to_owned();
        if let Some(meant) = closest(pattern, seen.keys().map(String::as_str)) {
            fix += &format!(", such as `{meant}`");
        }
        finding = finding.found(listing_of_kernels(seen.keys())).fix(fix);
    }
    mention_templates(finding, manifest, pattern, seen)
}

/// Demangles only those of the `symbols` that it shows.
fn listing_of_kernels<'a>(symbols: impl Iterator<Item = &'a String>) -> String {
    listing(symbols.map(|symbol| Demangled(symbol)))
}

struct Demangled<'a>(&'a str);

impl fmt::Display for Demangled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&demangled(self.0))
    }
}

fn no_kernels_at_all(finding: Finding) -> Finding {
    finding
        .found("no kernels at all")
        .fix("name the binaries in `objects`, or their sources in `sources`")
}

/// A template is no kernel until a source instantiates it, which one that launches it from C++ does
/// unasked.
fn mention_templates(
    mut finding: Finding,
    manifest: &Manifest,
    name: &str,
    seen: &BTreeMap<String, String>,
) -> Finding {
    let instance = match name.rfind('>') {
        _ if manifest.sources.is_empty() => return finding,
        Some(end) if !has_wildcards(&name[..end]) => name[..=end].trim_start_matches("void "),
        None if !seen.is_empty() => return finding,
        _ => "NAME<ARGUMENTS>",
    };
    if fitting(Role::Selection, name, seen).next().is_some() {
        return finding;
    }
    let line = format!(
        "a template is compiled only for the instances that its source asks for; after it, add\n\
         `template __global__ decltype({instance}) {instance};`"
    );
    finding.fix = match seen.is_empty() {
        true => line,
        false => format!("{}\n{line}", finding.fix),
    };
    finding
}

/// A `*` that follows a word of the template's arguments is taken for a pointer.
fn has_wildcards(name: &str) -> bool {
    let (path, arguments) = name.split_once('<').unwrap_or((name, ""));
    let mut each = arguments.split([',', '<']);
    !pattern::is_literal(path) || each.any(|it| it.trim().starts_with('*') || it.contains('?'))
}

fn unmatched_names<'a>(kernel: &'a Declaration, matches: &[Match]) -> Vec<&'a At<String>> {
    match &kernel.symbols {
        Symbols::One(name) if matches.is_empty() => vec![name],
        Symbols::One(_) => Vec::new(),
        Symbols::Family(patterns) => {
            let matched: HashSet<usize> = matches.iter().map(|found| found.fit.name).collect();
            let unmatched = (0..patterns.len()).filter(|place| !matched.contains(place));
            unmatched.map(|place| &patterns[place]).collect()
        }
    }
}

/// The symbols of `seen` that `name` fits, each with its place.
fn fitting<'a>(
    role: Role,
    name: &str,
    seen: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
    let index = NameIndex::of(role, &[name]);
    seen.iter()
        .filter(move |(symbol, _)| index.any_fits(symbol))
}

fn explain(
    finding: Finding,
    kernel: &Declaration,
    name: &str,
    seen: &BTreeMap<String, String>,
) -> Finding {
    let role = match kernel.symbols {
        Symbols::One(_) => Role::Kernel,
        Symbols::Family(_) => Role::Family,
    };
    match fitting(role, name, seen).next() {
        Some((symbol, place)) => finding.found(format!("`{symbol}` in {place}")).fix(format!(
            "widen the `objects` or `targets` that apply to `{}`",
            kernel.name
        )),
        None if seen.is_empty() => no_kernels_at_all(finding),
        None => match successor(name, seen) {
            Some(symbol) => signature_changed(finding, kernel, name, symbol),
            None => suggest_symbol(finding, kernel, name, seen),
        },
    }
}

/// The symbol that the kernel has now, if `name` is one that it had.
fn successor<'a>(name: &str, seen: &'a BTreeMap<String, String>) -> Option<&'a str> {
    let namesakes = fitting(Role::Kernel, &qualified_name(name)?, seen);
    let namesakes = namesakes.map(|(symbol, _)| symbol.as_str());
    successors([name], namesakes).into_values().next()
}

fn signature_changed(mut finding: Finding, kernel: &Declaration, old: &str, new: &str) -> Finding {
    let what = match changed_parameters(old, new) {
        Some(_) => "its signature changed",
        None => "its symbol changed",
    };
    finding.message += &format!(", as {what}");
    let fix = match kernel.symbols {
        Symbols::One(_) => format!("set `symbol = \"{new}\"`, and check its `args`"),
        Symbols::Family(_) => format!("put `{new}` in its place in `symbols`"),
    };
    finding
        .expected(demangled(old))
        .found(demangled(new))
        .fix(fix)
}

fn suggest_symbol(
    finding: Finding,
    kernel: &Declaration,
    name: &str,
    seen: &BTreeMap<String, String>,
) -> Finding {
    let function = function_name(name);
    let namesakes = seen.keys().filter(|symbol| symbol.contains(function));
    let mut candidates = Vec::new();
    for symbol in namesakes.chain(seen.keys()).take(MOST_DEMANGLED) {
        let candidate = demangled(symbol);
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    let near_symbol = closest(name, seen.keys().map(String::as_str));
    let near_function = closest(
        function,
        candidates.iter().map(|candidate| function_name(candidate)),
    );
    let meant = near_symbol.or(near_function).filter(|&it| it != function);
    let fix = match &kernel.symbols {
        Symbols::Family(patterns) => fix_for_a_family(patterns.len(), meant),
        Symbols::One(_) => match generated_as(name, seen).as_deref().or(meant) {
            Some(meant) => format!("did you mean `symbol = \"{meant}\"`?"),
            None => format!("set `symbol` to one of them; {LISTS_ALL}"),
        },
    };
    let (namesakes, others): (Vec<_>, Vec<_>) = seen.keys().partition(|it| it.contains(function));
    let symbols = namesakes.into_iter().chain(others);
    finding.found(listing_of_kernels(symbols)).fix(fix)
}

/// For a family with so many `patterns`. `meant` is a symbol that is spelt much like the missing one.
fn fix_for_a_family(patterns: usize, meant: Option<&str>) -> String {
    match meant {
        // Members are spelt much alike, so a near one is seldom the one that is missing.
        _ if patterns > 1 => {
            format!("if that member is gone, take it out of `symbols`; {LISTS_ALL}")
        }
        Some(meant) => format!("did you mean `symbols = [\"{meant}\"]`?"),
        None => format!("set `symbols` to one of them; {LISTS_ALL}"),
    }
}

/// The name of the kernel whose function `generate` would call `key`.
fn generated_as(key: &str, seen: &BTreeMap<String, String>) -> Option<String> {
    let symbols = Vec::from_iter(seen.keys().take(MOST_DEMANGLED).map(String::as_str));
    let names = launch_names(&symbols, std::iter::empty());
    let symbol = symbols[names.iter().position(|name| name == key)?];
    let is_overloaded = |name: &String| fitting(Role::Kernel, name, seen).count() > 1;
    let name = qualified_name(symbol).filter(|name| !is_overloaded(name));
    Some(name.unwrap_or_else(|| symbol.to_owned()))
}

fn demangled(symbol: &str) -> String {
    let name = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
    name.strip_prefix("void ")
        .map(str::to_owned)
        .unwrap_or(name)
}

/// The finding for a single kernel whose name matched more than one of `symbols`.
pub(super) fn ambiguity(kernel: &Declaration, symbols: &BTreeSet<String>) -> Option<Finding> {
    let Symbols::One(name) = &kernel.symbols else {
        return None;
    };
    if symbols.len() < 2 {
        return None;
    }
    let candidates: Vec<String> = symbols.iter().map(|symbol| demangled(symbol)).collect();
    let message = format!("`{name}` could be {} kernels", symbols.len());
    Some(
        Finding::new(Code::AmbiguousSymbol, &name.span, message)
            .found(format!("these:\n{}", candidates.join("\n")))
            .fix("set `symbol` to one of them, or declare a family with `symbols`"),
    )
}
