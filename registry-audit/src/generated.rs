//! Completes the manifest with what its author left to us: the kernels that `generate` selects, and
//! the `args` of kernels that have none. Later steps see ordinary declarations.

use std::collections::{HashMap, HashSet};

use registry_model::lock::Signature;
use registry_model::names::{NameIndex, Role, Symbol, can_name_kernel, static_name};
use registry_model::text::printable;

use crate::finding::{Code, Finding, Findings, Span};
use crate::manifest::{At, Declaration, DeclaredArg, Manifest};
use crate::package::Package;

/// The declaration that `generate` makes. `span` is the place of the pattern, where any finding on
/// the kernel will point.
pub fn declaration(name: &str, symbol: &Symbol<'_>, span: &Span) -> Declaration {
    let [name, text] = [name, symbol.text].map(|it| At::new(it.to_owned(), span));
    let mut kernel = Declaration::of_symbol(name, text);
    kernel.is_generated = true;
    if let Some(signature) = &symbol.cpp_name {
        let signature = printable(signature).replace('`', "'");
        kernel.doc = Some(format!("The kernel `{signature}`."));
    }
    kernel
}

/// The name that the lock has for each symbol that `generate` selected, unless an entry has since
/// taken that name.
pub fn pinned_names(package: &Package) -> HashMap<&str, &str> {
    let mut taken = HashSet::from([static_name("registry")]);
    for kernel in &package.manifest.kernels {
        taken.insert(static_name(&kernel.name));
    }
    let mut names = HashMap::new();
    for (name, signature) in &package.pinned.kernels {
        if let [symbol] = &signature.symbols[..]
            && signature.was_selected_by_generate()
            && can_name_kernel(name)
            && taken.insert(static_name(name))
        {
            names.insert(symbol.as_str(), name.as_str());
        }
    }
    names
}

/// Declares the kernels that the lock lists for `generate`.
pub fn declare_pinned_matches(package: &mut Package) {
    let patterns = &package.manifest.generate;
    if patterns.is_empty() {
        return;
    }
    let names = pinned_names(package);
    let symbols = names.keys().map(|it| package.pinned.symbol(it));
    let mut kernels = Vec::new();
    for (symbol, selected_by) in NameIndex::of(Role::Selection, patterns).select(symbols) {
        let span = &patterns[selected_by[0]].span;
        let name = names[symbol];
        kernels.push(declaration(name, &package.pinned.symbol(symbol), span));
    }
    package.manifest.add_kernels(kernels);
}

/// The `args` that were chosen for a kernel, if the lock has them.
pub fn pinned_args(signature: &Signature) -> Option<Vec<DeclaredArg>> {
    let mut args = Vec::new();
    for text in signature.generated.as_ref()? {
        // Only an edited lock has a slice, which would promise a length that nothing checks.
        if text.contains('&') {
            return None;
        }
        args.push(text.parse().ok()?);
    }
    Some(args)
}

/// Gives the lock's `args` to each kernel that has none.
pub fn give_pinned_args(package: &mut Package) -> Findings {
    let mut findings = Findings::default();
    let mut chosen = HashMap::new();
    for kernel in package
        .manifest
        .kernels
        .iter()
        .filter(|it| it.args.is_none())
    {
        let name = &kernel.name;
        let Some(signature) = package.pinned.kernels.get(name.as_str()) else {
            continue;
        };
        if let Some(args) = pinned_args(signature) {
            chosen.insert(name.to_string(), args);
        } else {
            let message = format!("neither `{name}` nor kernels.lock has its `args`");
            let fix = "run `cargo kernels accept`, which chooses them";
            findings.add(Finding::new(Code::OutdatedLock, &name.span, message).fix(fix));
        }
    }
    give_args(&mut package.manifest, chosen);
    findings
}

/// Gives kernels their `chosen` arguments, and lists the structs that those name under `structs`.
pub fn give_args(manifest: &mut Manifest, mut chosen: HashMap<String, Vec<DeclaredArg>>) {
    if chosen.is_empty() {
        return;
    }
    // A type that an entry names is the user's own, unless it is listed already.
    let mut in_scope: HashSet<String> = manifest.structs.iter().map(At::to_string).collect();
    for kernel in &manifest.kernels {
        for arg in kernel.declared_args() {
            in_scope.extend(arg.ty.named_type().map(str::to_owned));
        }
    }
    for kernel in &mut manifest.kernels {
        let Some(args) = chosen.remove(kernel.name.as_str()) else {
            continue;
        };
        let span = &kernel.name.span;
        let mut declared = Vec::new();
        for arg in args {
            if let Some(named) = arg.ty.named_type()
                && in_scope.insert(named.to_owned())
            {
                manifest.structs.push(At::new(named.to_owned(), span));
            }
            declared.push(At::new(arg, span));
        }
        kernel.args = Some(At::new(declared, span));
        kernel.has_chosen_args = true;
    }
}
