//! Sees that the lock still speaks for the package, and that the binaries are the ones that it pins.
//!
//! Nothing is searched for, and no type is read. That is sound only while a search would find the
//! same: the keys that choose code are as they were, and no file is new or has changed.

mod objects;

use std::collections::HashSet;

use crate::facts::Facts;
use crate::files::Files;
use crate::finding::{Code, Finding, Findings, Span, subject, verb};
use crate::package::Package;
use crate::{generated, libraries, prebuilt};

const ACCEPT: &str = "if the change is intended, run `cargo kernels accept`";

/// For a change after which a search might find the same code.
const ACCEPT_OR_PIN: &str = "run `cargo kernels accept`\n\
    or add `features = [\"pin\"]` to `registry-build`, so that a build searches for itself";

/// The facts of a package that is as its lock has it, whose manifest is then completed from the
/// lock. The error says how it differs.
pub fn verify(package: &mut Package, files: &mut Files) -> Result<Facts, Findings> {
    if let Some(finding) = unusable_lock(package).or_else(|| source_to_compile(package)) {
        return Err(finding.into());
    }
    let mut findings = other_declarations(package);
    let of_sources = prebuilt::read_all(package, files, &mut findings);
    if findings.has_errors() {
        return Err(findings);
    }
    let contents = objects::read_pinned(package, &of_sources, files, &mut findings);
    if findings.has_errors() {
        return Err(findings);
    }

    generated::declare_pinned_matches(package);
    findings.append(generated::give_pinned_args(package));
    for library in &package.manifest.libraries {
        let found = libraries::find_files(library, files, &mut findings);
        if let Some(pinned) = package.pinned.libraries.get(library.name.as_str()) {
            for file in &found {
                libraries::check_pins(file, &pinned.releases, files, &mut findings);
            }
        }
    }
    Ok(Facts {
        lock: package.pinned.clone(),
        contents,
        findings,
    })
}

/// The finding for a package with no lock that can stand in for reading its binaries.
pub(crate) fn unusable_lock(package: &Package) -> Option<Finding> {
    let span = &package.manifest.span;
    if !package.manifest.lock {
        let other_fix = "remove `lock = false`, and run `cargo kernels accept`";
        return Some(needs_pin("`lock = false`", span, other_fix));
    }
    if package.lock_is_missing {
        return package.missing_lock();
    }
    if package.pinned.selection.is_none() {
        let other_fix = "run `cargo kernels accept`, which writes format 2";
        return Some(needs_pin("a kernels.lock of format 1", span, other_fix));
    }
    None
}

fn source_to_compile(package: &Package) -> Option<Finding> {
    let mut all = package.manifest.sources.iter();
    let name = &all.find(|sources| sources.prebuilt.is_none())?.name;
    let other_fix = "give them a `prebuilt` folder, and run `cargo kernels build`";
    let what = format!("compiling the sources `{name}`");
    Some(needs_pin(&what, &name.span, other_fix))
}

fn needs_pin(what: &str, span: &Span, other_fix: &str) -> Finding {
    let message = format!("{what} needs the Cargo feature `pin`");
    let fix = format!("add `features = [\"pin\"]` to `registry-build`\nor {other_fix}");
    Finding::new(Code::MissingFeature, span, message).fix(fix)
}

/// How the manifest's choice of code differs from the one that the lock was written for.
fn other_declarations(package: &Package) -> Findings {
    let Package {
        manifest, pinned, ..
    } = package;
    let mut findings = Findings::default();
    let mut outdated = |span: &Span, message: String, fix: &str| {
        findings.add(Finding::new(Code::OutdatedLock, span, message).fix(fix));
    };
    if pinned.selection != Some(manifest.selection()) {
        let message =
            "kernels.lock was written for other `objects`, `variants`, `sources` or `generate`";
        outdated(&manifest.span, message.to_owned(), ACCEPT_OR_PIN);
    }

    let mut new = Vec::new();
    let mut edited = Vec::new();
    for kernel in &manifest.kernels {
        match pinned.kernels.get(kernel.name.as_str()) {
            None => new.push(kernel.name.as_str()),
            Some(signature)
                if signature.selection != kernel.selection()
                    || kernel.args.is_none() && signature.generated.is_none() =>
            {
                edited.push(kernel.name.as_str());
            }
            Some(_) => {}
        }
    }
    let place_of = |name| {
        manifest
            .kernel(name)
            .map_or(&manifest.span, |it| &it.name.span)
    };
    if let Some(&first) = new.first() {
        let is = verb(&new, "is", "are");
        let message = format!("{} {is} not in kernels.lock", subject(&new));
        outdated(place_of(first), message, ACCEPT);
    }
    if let Some(&first) = edited.first() {
        let who = subject(&edited);
        let message = format!("kernels.lock was written for other keys of {who}");
        outdated(place_of(first), message, ACCEPT_OR_PIN);
    }

    let generated: HashSet<&str> = generated::pinned_names(package).into_values().collect();
    let mut gone = Vec::from_iter(pinned.kernels.keys().map(String::as_str));
    gone.retain(|name| manifest.kernel(name).is_none() && !generated.contains(name));
    // An entry that was left out for a mistake has its finding already.
    if !gone.is_empty() && !manifest.is_partial {
        let is = verb(&gone, "is", "are");
        let who = subject(&gone);
        let message = format!("kernels.lock pins {who}, which {is} no longer declared");
        outdated(&manifest.span, message, ACCEPT);
    }

    for library in &manifest.libraries {
        for kernel in manifest.replacements_for(library) {
            let is_pinned = |symbol: &String| !kernel.originals_of(symbol, pinned).is_empty();
            if !pinned.symbols_of(&kernel.name).iter().all(is_pinned) && edited.is_empty() {
                let message = format!("what `{}` replaces is not in kernels.lock", kernel.name);
                outdated(&kernel.name.span, message, ACCEPT);
            }
        }
    }
    findings
}
