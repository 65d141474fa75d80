//! Turns the patterns of `generate` into ordinary declarations, so that no later step knows of them.
//!
//! The matches are declared first, with no `args`. Their evidence is then gathered like that of any
//! kernel, and [`declare_types`] gives them the `args` that it supports.

mod structs;
mod types;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use registry_model::names::{
    NameIndex, Role, Symbol, can_name_kernel, demangle, launch_names, static_name,
};
use registry_model::text::printable;

use crate::finding::{Code, Finding, Findings, Severity, Span};
use crate::manifest::{At, Declaration};
use crate::observe::Survey;
use crate::package::Package;
pub(crate) use types::declare_types;

/// The keys of the kernels that `generate` has declared.
pub(crate) type Generated = BTreeSet<String>;

/// Declares each symbol that is selected, unless an entry has it or it cannot be used.
pub(crate) fn declare_matches(package: &mut Package, mut survey: Survey) -> (Generated, Findings) {
    let mut findings = std::mem::take(&mut survey.findings);
    let selected = std::mem::take(&mut survey.selected);
    let mut symbols = Vec::new();
    let mut useful_patterns = HashSet::<usize>::new();
    for (symbol, patterns) in &selected {
        if survey.declared.contains(symbol) {
            useful_patterns.extend(patterns);
        } else {
            symbols.push(symbol.as_str());
        }
    }

    let mut kernels = Vec::new();
    let mut left_out = Vec::new();
    for (symbol, name) in choose_names(package, &symbols) {
        let patterns = &selected[symbol];
        let kernel = declaration(name, symbol, &package.manifest.generate[patterns[0]].span);
        match survey.obstacle(&kernel, symbol) {
            Some(obstacle) => left_out.push((patterns, not_generated(&kernel, symbol, obstacle))),
            None => {
                useful_patterns.extend(patterns);
                kernels.push(kernel);
            }
        }
    }
    for (patterns, finding) in left_out {
        // One kernel must not spoil a wide pattern, but a pattern that gives nothing is a mistake.
        if patterns.iter().all(|index| useful_patterns.contains(index)) {
            findings.add(finding.severity(Severity::Warning));
        } else {
            findings.add(finding);
        }
    }
    (add_to_manifest(package, kernels), findings)
}

/// Declares the matches that the lock lists, for a build that reads no binary.
pub(crate) fn declare_pinned_matches(package: &mut Package) -> Generated {
    let manifest = &package.manifest;
    let names = pinned_names(package);
    let patterns = NameIndex::of(Role::Selection, &manifest.generate);
    let mut kernels = Vec::new();
    for (symbol, patterns) in patterns.select(names.keys().map(|it| Symbol::demangled(it))) {
        let span = &manifest.generate[patterns[0]].span;
        kernels.push(declaration(names[symbol].to_owned(), symbol, span));
    }
    add_to_manifest(package, kernels)
}

/// A symbol keeps the name that the lock has for it, so not even a new overload renames a function.
fn choose_names<'s>(package: &Package, symbols: &[&'s str]) -> BTreeMap<&'s str, String> {
    let pinned = pinned_names(package);
    let mut names = BTreeMap::new();
    let mut unnamed = Vec::new();
    for &symbol in symbols {
        match pinned.get(symbol) {
            Some(&name) => _ = names.insert(symbol, name.to_owned()),
            None => unnamed.push(symbol),
        }
    }
    let entries = package.manifest.kernels.iter();
    let taken = entries
        .map(|kernel| kernel.name.as_str())
        .chain(names.values().map(String::as_str));
    let new_names = launch_names(&unnamed, taken);
    names.extend(unnamed.into_iter().zip(new_names));
    names
}

/// The name of each match in the lock, by its symbol, unless an entry has since taken that name.
fn pinned_names(package: &Package) -> BTreeMap<&str, &str> {
    let mut taken = HashSet::from([static_name("registry")]);
    for kernel in &package.manifest.kernels {
        taken.insert(static_name(&kernel.name));
    }
    let mut names = BTreeMap::new();
    for (name, signature) in &package.pinned.kernels {
        if let [symbol] = &signature.symbols[..]
            && signature.generated.is_some()
            && can_name_kernel(name)
            && taken.insert(static_name(name))
        {
            names.insert(symbol.as_str(), name.as_str());
        }
    }
    names
}

/// `span` is the place of the pattern, where any finding on the kernel will point.
fn declaration(name: String, symbol: &str, span: &Span) -> Declaration {
    let mut kernel = Declaration::of_symbol(At::new(name, span), At::new(symbol.to_owned(), span));
    if let Some(signature) = demangle(symbol) {
        let signature = printable(&signature).replace('`', "'");
        kernel.doc = Some(format!("The kernel `{signature}`."));
    }
    kernel
}

fn add_to_manifest(package: &mut Package, mut kernels: Vec<Declaration>) -> Generated {
    let generated = kernels.iter().map(|it| it.name.to_string()).collect();
    let all = &mut package.manifest.kernels;
    all.append(&mut kernels);
    all.sort_by(|a, b| a.name.value.cmp(&b.name.value));
    generated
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
