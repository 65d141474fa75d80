//! Turns the matches of `generate` into ordinary declarations, so that no later step knows of them.

use std::collections::{BTreeMap, BTreeSet};

use registry_audit::check::defect_finding;
use registry_audit::finding::{Code, Finding, Findings, Severity, grouped};
use registry_audit::generated::{declaration, pinned_names};
use registry_audit::manifest::{At, Declaration};
use registry_audit::package::Package;
use registry_model::lock::{LeftOutKernel, Lock};
use registry_model::names::{NameIndex, Role, Symbol, launch_names};

use super::search::{Found, Holder, Match};
use super::{agreement, left_out, triton, unresolved};

/// A symbol that `generate` selects.
#[derive(Default)]
struct Selected {
    /// The indexes of the patterns that select it.
    patterns: BTreeSet<usize>,
    code: Vec<Match>,
}

/// Declares each symbol that is selected, unless an entry has it or it cannot be used. If a file
/// could not be read, a pattern that selects nothing is not reported: its kernels may be in that file.
pub(super) fn declare(package: &mut Package, found: &mut Found, all_was_read: bool) -> Findings {
    let mut findings = Findings::default();
    let patterns = &package.manifest.generate;
    // An entry that was left out for a mistake could not keep its symbol from `generate`.
    if patterns.is_empty() || package.manifest.is_partial {
        return findings;
    }
    let mut selected = by_symbol(std::mem::take(&mut found.of_patterns));
    // A pattern is of use if it fits an entry's kernel, even in a file that is absent or the entry's own.
    let index = NameIndex::of(Role::Selection, patterns);
    let mut useful_patterns = BTreeSet::new();
    for declared in found.of_kernels.values().flatten().flat_map(Match::symbols) {
        let symbol = &declared.entry.symbol;
        selected.remove(symbol);
        useful_patterns.extend(index.demangle_and_fit(symbol).iter().map(|fit| fit.name));
    }
    let mut left_out = not_compiled(patterns, &index, &mut selected, found);
    let mut matched = BTreeSet::from_iter(selected.values().flat_map(|it| it.patterns.clone()));
    matched.extend(left_out.iter().flat_map(|(patterns, _)| patterns));
    for (index, pattern) in patterns.iter().enumerate() {
        if all_was_read && !matched.contains(&index) && !useful_patterns.contains(&index) {
            let manifest = &package.manifest;
            findings.add(unresolved::nothing_selected(manifest, pattern, &found.seen));
        }
    }

    let names = choose_names(
        package,
        &Vec::from_iter(selected.keys().map(String::as_str)),
    );
    let mut kernels = Vec::new();
    for (symbol, mut selected) in selected {
        let span = &patterns[selected.patterns.first().copied().unwrap_or(0)].span;
        let kernel = declaration(&names[&symbol], &Symbol::demangled(&symbol), span);
        match obstacle(&kernel, &mut selected.code, &found.objects, &package.pinned) {
            Some(obstacle) => {
                left_out.push((selected.patterns, not_generated(&kernel, &symbol, obstacle)));
            }
            None => {
                useful_patterns.extend(selected.patterns);
                let name = kernel.name.to_string();
                found.of_kernels.insert(name, selected.code);
                kernels.push(kernel);
            }
        }
    }
    for (patterns, finding) in left_out {
        // One kernel must not spoil a wide pattern, but a pattern that gives nothing is a mistake.
        if patterns.is_subset(&useful_patterns) {
            findings.add(finding.severity(Severity::Warning));
        } else {
            findings.add(finding);
        }
    }
    package.manifest.add_kernels(kernels);
    findings
}

/// A finding for each source that has selected kernels which could not be compiled, with the patterns
/// that select those. Such a kernel is not `selected` for its other targets either.
fn not_compiled(
    patterns: &[At<String>],
    index: &NameIndex<usize>,
    selected: &mut BTreeMap<String, Selected>,
    found: &Found,
) -> Vec<(BTreeSet<usize>, Finding)> {
    let mut wanted = Vec::new();
    for kernel in &found.left_out {
        if let Some(other) = selected.get_mut(&kernel.symbol) {
            other
                .code
                .retain(|it| !is_of_its_source(kernel, &found.objects[it.object]));
            // Another source may have the kernel in plain C++.
            if !other.code.is_empty() {
                continue;
            }
            selected.remove(&kernel.symbol);
        }
        if index.any_fits(&kernel.symbol) {
            wanted.push(kernel);
        }
    }
    let mut findings = Vec::new();
    for kernels in grouped(wanted, |it| &it.source) {
        let fits = kernels
            .iter()
            .flat_map(|it| index.demangle_and_fit(&it.symbol));
        let selecting = BTreeSet::from_iter(fits.map(|fit| fit.name));
        let span = &patterns[selecting.first().copied().unwrap_or(0)].span;
        findings.push((selecting, left_out::not_generated(&kernels, span)));
    }
    findings
}

fn is_of_its_source(kernel: &LeftOutKernel, holder: &Holder) -> bool {
    let origin = holder.object.origin.as_ref();
    origin.is_some_and(|it| it.source == kernel.source)
}

fn by_symbol(matches: Vec<Match>) -> BTreeMap<String, Selected> {
    let mut all = BTreeMap::<_, Selected>::new();
    for found in matches {
        let selected = all.entry(found.main.entry.symbol.clone()).or_default();
        selected.patterns.insert(found.fit.name);
        // Later patterns find the same code again.
        if selected
            .code
            .last()
            .is_none_or(|it| it.object != found.object)
        {
            selected.code.push(found);
        }
    }
    all
}

/// The first error that the code of `matches` would give, if `kernel` declared it.
fn obstacle(
    kernel: &Declaration,
    matches: &mut Vec<Match>,
    objects: &[Holder],
    pinned: &Lock,
) -> Option<Finding> {
    // Only an entry can have `triton = true`, and without that any block would be launched.
    if let Some(found) = matches.iter().find(|it| objects[it.object].is_tritons()) {
        let object = &objects[found.object].object.identity;
        return Some(triton::without_the_key(kernel, vec![object]));
    }
    let mut findings = Findings::default();
    // No absent object serves `generate`.
    let mut no_doubts = Findings::default();
    agreement::signature(
        kernel,
        matches,
        objects,
        pinned,
        &mut findings,
        &mut no_doubts,
    );
    for found in matches.iter() {
        for defect in &found.main.defects {
            let object = &objects[found.object].object.identity;
            findings.add(defect_finding(kernel, defect, vec![object]));
        }
    }
    findings.list.into_iter().find(Finding::is_error)
}

/// A symbol keeps the name that the lock has for it, so not even a new overload renames a function.
fn choose_names(package: &Package, symbols: &[&str]) -> BTreeMap<String, String> {
    let pinned = pinned_names(package);
    let mut names = BTreeMap::new();
    let mut unnamed = Vec::new();
    for &symbol in symbols {
        match pinned.get(symbol) {
            Some(&name) => _ = names.insert(symbol.to_owned(), name.to_owned()),
            None => unnamed.push(symbol),
        }
    }
    let entries = package.manifest.kernels.iter();
    let taken = entries
        .map(|kernel| kernel.name.as_str())
        .chain(names.values().map(String::as_str));
    let new_names = launch_names(&unnamed, taken);
    names.extend(unnamed.into_iter().map(str::to_owned).zip(new_names));
    names
}

fn not_generated(kernel: &Declaration, symbol: &str, obstacle: Finding) -> Finding {
    let name = &kernel.name;
    let message = format!("`{name}` gets no function: {}", obstacle.message);
    let fix = format!(
        "narrow `generate` to leave it out, or see to `{}`: {}\n\
         its entry under `kernels` would start as `{name} = {{ symbol = \"{symbol}\" }}`",
        obstacle.code, obstacle.fix
    );
    Finding::new(Code::NotGenerated, &name.span, message)
        .sides_of(obstacle)
        .fix(fix)
}
