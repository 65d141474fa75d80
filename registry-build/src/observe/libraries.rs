//! The vendor libraries whose kernels are replaced, and which of their releases are pinned.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::{container, fatbin, ptx};

use super::objects::invalid_binary;
use super::release;
use crate::context::{Context, Purpose, unreadable};
use crate::finding::{Finding, Severity, Span, listing};
use crate::lock::{self, Lock, Place, PtxSignature, Release, layout};
use crate::manifest::Library;

/// A file of a library that is on this machine.
struct Present<'a> {
    path: String,
    span: &'a Span,
}

pub(super) fn observe_all(cx: &mut Context<'_>, facts: &Lock) -> BTreeMap<String, lock::Library> {
    let mut libraries = BTreeMap::new();
    for library in &cx.manifest.libraries {
        let replacements = (cx.manifest.kernels.iter())
            .filter(|kernel| kernel.replaces.as_deref() == Some(&library.name))
            .filter_map(|kernel| facts.kernels.get(kernel.name.as_str()));
        let symbols: BTreeSet<&str> = replacements
            .flat_map(|s| &s.symbols)
            .map(String::as_str)
            .collect();
        let files = find_files(cx, library);
        if !symbols.is_empty() && (library.optional || !files.is_empty()) {
            libraries.insert(
                library.name.to_string(),
                observe(cx, library, &files, &symbols),
            );
        }
    }
    libraries
}

fn find_files<'a>(cx: &mut Context<'_>, library: &'a Library) -> Vec<Present<'a>> {
    let mut files = Vec::new();
    if let Some(variable) = &library.env {
        files.extend(cx.files.variable(variable).map(|path| Present {
            path,
            span: &variable.span,
        }));
    }
    // The variable's file is enough for a library that must be there.
    let may_be_absent = library.optional || !files.is_empty();
    for glob in &library.paths {
        let paths = if may_be_absent {
            cx.files.expand(glob)
        } else {
            cx.expand_required(glob)
        };
        if !may_be_absent {
            cx.files.required.extend(paths.iter().cloned());
        }
        files.extend(paths.into_iter().map(|path| Present {
            path,
            span: &glob.span,
        }));
    }
    if let (Some(variable), false, true) = (&library.env, may_be_absent, library.paths.is_empty()) {
        cx.report(
            Finding::new(
                "missing-file",
                &variable.span,
                format!("`{variable}` is not set"),
            )
            .fix(format!(
                "set it to the file of `{}`, or add `optional = true`",
                library.name
            )),
        );
    }
    files
}

fn observe(
    cx: &mut Context<'_>,
    library: &Library,
    files: &[Present<'_>],
    symbols: &BTreeSet<&str>,
) -> lock::Library {
    let mut facts = cx
        .pinned
        .libraries
        .get(library.name.as_str())
        .cloned()
        .unwrap_or_default();
    keep_only(&mut facts, symbols);
    let is_pinned = facts.kernels.len() == symbols.len();
    if cx.purpose.prunes() {
        facts = lock::Library::default();
    }

    for file in files {
        if is_pinned && cx.purpose == Purpose::Build {
            check_pins(cx, library, file, &facts.releases);
            continue;
        }
        let Some((release, kernels)) = read_release(cx, file, symbols) else {
            continue;
        };
        if is_pinned && !cx.purpose.writes_lock() {
            check_release(cx, library, file, &release, &facts.releases);
            continue;
        }
        for kernel in &kernels {
            add_signature(cx, file, kernel, &mut facts);
        }
        match facts
            .releases
            .iter_mut()
            .find(|pinned| pinned.sha256 == release.sha256)
        {
            Some(pinned) => pinned.modules = release.modules,
            None => facts.releases.push(release),
        }
    }
    facts
        .releases
        .sort_by(|a, b| (&a.file, &a.sha256).cmp(&(&b.file, &b.sha256)));
    if !cx.has_errors() {
        report_missing_kernels(cx, library, &facts, symbols, !files.is_empty());
    }
    facts
}

/// Forgets the kernels that are no longer replaced.
fn keep_only(facts: &mut lock::Library, symbols: &BTreeSet<&str>) {
    facts
        .kernels
        .retain(|symbol, _| symbols.contains(symbol.as_str()));
    for release in &mut facts.releases {
        for module in &mut release.modules {
            module
                .symbols
                .retain(|symbol| symbols.contains(symbol.as_str()));
        }
        release.modules.retain(|module| !module.symbols.is_empty());
    }
    facts.releases.retain(|release| !release.modules.is_empty());
}

/// A build's check, whose cost follows the pinned fatbins and not the library.
fn check_pins(cx: &mut Context<'_>, library: &Library, file: &Present<'_>, pinned: &[Release]) {
    let mut opened = match cx.files.open(&file.path) {
        Ok(opened) => opened,
        Err(error) => return cx.report(unreadable(&file.path, file.span, error)),
    };
    if pinned
        .iter()
        .any(|release| release::has_pins_in_place(&mut opened, release))
    {
        return;
    }
    let Some(bytes) = cx.read(&file.path, file.span) else {
        return;
    };
    let finding = match release::find_moved_pins(&bytes, pinned) {
        Ok(Some(_)) => return,
        Ok(None) => no_fatbin(file, &bytes).unwrap_or_else(|| unpinned(library, file, pinned)),
        Err(error) => invalid_binary(&file.path, file.span, &error),
    };
    // The table comes from the lock, so an optional file cannot make it wrong.
    cx.report(finding.severity(if library.optional {
        Severity::Warning
    } else {
        Severity::Error
    }));
}

fn check_release(
    cx: &mut Context<'_>,
    library: &Library,
    file: &Present<'_>,
    release: &Release,
    pinned: &[Release],
) {
    match pinned.iter().find(|pinned| pinned.pins_the_same(release)) {
        Some(same) => {
            let digests =
                |r: &Release| listing(r.modules.iter().map(|module| &module.fatbin_sha256));
            cx.pass(
                "release",
                file.path.clone(),
                digests(same),
                digests(release),
            );
        }
        None => cx.report(unpinned(library, file, pinned)),
    }
}

fn unpinned(library: &Library, file: &Present<'_>, pinned: &[Release]) -> Finding {
    let releases: Vec<_> = pinned
        .iter()
        .map(|r| format!("\n{}, SHA-256 {}", r.file, r.sha256))
        .collect();
    Finding::new(
        "unpinned-release",
        file.span,
        format!(
            "{} is not a pinned release of `{}`",
            file.path, library.name
        ),
    )
    .expected(format!(
        "the replaced kernels' fatbins as they are in one of:{}",
        releases.concat()
    ))
    .found("other bytes, whose kernels may work differently and would not be replaced")
    .fix("check your replacements against this release, then run `cargo kernels accept`")
}

fn no_fatbin(file: &Present<'_>, bytes: &[u8]) -> Option<Finding> {
    fatbin::scan(bytes)
        .is_ok_and(|fatbins| fatbins.is_empty())
        .then(|| {
            Finding::new(
                "invalid-binary",
                file.span,
                format!("{} holds no NVIDIA fatbin", file.path),
            )
            .fix(container::describe_other(bytes))
        })
}

fn read_release(
    cx: &mut Context<'_>,
    file: &Present<'_>,
    symbols: &BTreeSet<&str>,
) -> Option<(Release, Vec<ptx::PtxKernel>)> {
    let bytes = cx.read(&file.path, file.span)?;
    let finding = match release::read(&lock::portable(&file.path), &bytes, symbols) {
        Ok((release, kernels)) if !kernels.is_empty() => return Some((release, kernels)),
        Ok(_) => no_fatbin(file, &bytes).unwrap_or_else(|| {
            Finding::new("missing-original", file.span, format!("{} has none of the replaced kernels", file.path))
                .expected(format!("PTX for one of {}", listing(symbols)))
                .fix("give the replacement the original's name; `cargo kernels inspect FILE --kernel '*'` lists them")
        }),
        Err(error) => invalid_binary(&file.path, file.span, &error),
    };
    cx.report(finding);
    None
}

fn add_signature(
    cx: &mut Context<'_>,
    file: &Present<'_>,
    kernel: &ptx::PtxKernel,
    facts: &mut lock::Library,
) {
    let args: Vec<Place> = kernel
        .params
        .iter()
        .map(|p| Place {
            offset: p.offset,
            size: p.size,
        })
        .collect();
    let new = || PtxSignature {
        args: args.clone(),
        evidence: Vec::new(),
    };
    let signature = facts.kernels.entry(kernel.name.clone()).or_insert_with(new);
    if signature.args != args {
        let message = format!(
            "the parameters of `{}` differ between releases",
            kernel.name
        );
        return cx.report(
            Finding::new("ptx-layout", file.span, message)
                .expected(format!("{}, as in the others", layout(&signature.args)))
                .found(format!("{} in {}", layout(&args), file.path))
                .fix("one kernel cannot replace both: leave a release out, and run `cargo kernels accept --prune`"),
        );
    }
    signature
        .evidence
        .extend(registry_formats::types::ptx_evidence(kernel));
    signature.evidence.sort();
    signature.evidence.dedup();
}

fn report_missing_kernels(
    cx: &mut Context<'_>,
    library: &Library,
    facts: &lock::Library,
    symbols: &BTreeSet<&str>,
    is_present: bool,
) {
    let name = &library.name;
    for symbol in symbols
        .iter()
        .filter(|symbol| !facts.kernels.contains_key(**symbol))
    {
        let (message, fix) = match is_present {
            true => (
                format!("no release of `{name}` has PTX for `{symbol}`"),
                "give the replacement the original's name; `cargo kernels inspect FILE --kernel '*'` lists them",
            ),
            false => (
                format!("`{symbol}` of `{name}` is not pinned yet, and the library is not here"),
                "put a release at `paths` or name it in `env`, and run `cargo kernels accept`",
            ),
        };
        cx.report(Finding::new("missing-original", &name.span, message).fix(fix));
    }
}
