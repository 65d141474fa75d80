//! Holds a replacement against the CUDA kernel that it replaces.

use std::collections::HashSet;

use registry_formats::hash_list;
use registry_model::digest::Fnv1a;
use registry_model::layout::{self, Slot};
use registry_model::lock::{Library, Lock, Module, PtxSignature, Release, Signature};
use registry_model::record::{Kernel, Original};
use registry_model::types::named_slots;
use registry_model::wording::listing;

use crate::files::{Files, unreadable};
use crate::finding::{Code, Finding, Findings, Layout, Span, distinct};
use crate::manifest::{Declaration, Globs};
use crate::package::Package;

/// Adds to `kernel` the modules that it replaces, and what their PTX says of its types.
pub(super) fn check(
    declaration: &Declaration,
    signature: &Signature,
    facts: &Lock,
    kernel: &mut Kernel,
    findings: &mut Findings,
) {
    let Some(name) = &declaration.replaces else {
        return;
    };
    let Some(library) = facts.libraries.get(name.as_str()) else {
        return;
    };
    // The members of a family usually share a wrong layout.
    let mut reported = Vec::new();
    for (member, symbol, original) in originals(declaration, facts) {
        let expected = layout::describe(&original.args);
        let found = layout::describe(signature.args.iter().map(Slot::place));
        let has_the_sizes = original.has_the_sizes_of(signature.args.iter().map(Slot::place));
        if original.has_the_layout_of(signature) {
            let subject = format!("{} in {name}", kernel.name);
            findings.pass("replacement", subject, expected, found);
        } else if !reported.contains(&expected) {
            let origin = format!("for `{}` in `{name}`", facts.source_name(symbol));
            let theirs = original.args.iter().copied().map(Slot::at).collect();
            let theirs = Layout::new(theirs, origin);
            let own = own_layout(signature, facts.source_name(member)).named_by(declaration);
            if !has_the_sizes {
                findings.add(other_layout(declaration, &name.span, theirs, own));
            } else {
                let layouts = (expected != found).then_some((theirs, own));
                let finding = other_offsets(declaration, &name.span, layouts);
                findings.add_unless_waived(declaration, finding);
            }
            reported.push(expected);
        }
        if !has_the_sizes {
            continue;
        }
        kernel.evidence.extend(original.evidence.iter().cloned());
        for (_, module) in modules_with(library, symbol) {
            kernel.originals.push(Original {
                symbol: symbol.clone(),
                replacement: member.clone(),
                library: name.to_string(),
                ptx_hash: module.ptx_fnv1a64,
                ptx_size: module.ptx_size,
                fatbin_hash: module.fatbin_fnv1a64,
                fatbin_size: module.fatbin_size,
            });
        }
    }
    kernel.originals.sort();
    kernel.originals.dedup();
    kernel.evidence.sort();
    kernel.evidence.dedup();
}

/// Each of the kernel's own symbols, with the symbol and the signature of each kernel that it replaces.
pub(super) fn originals<'a>(
    declaration: &Declaration,
    facts: &'a Lock,
) -> Vec<(&'a String, &'a String, &'a PtxSignature)> {
    let mut all = Vec::new();
    for member in facts.symbols_of(&declaration.name) {
        for (symbol, original) in declaration.originals_of(member, facts) {
            all.push((member, symbol, original));
        }
    }
    all
}

fn own_layout(signature: &Signature, name: &str) -> Layout {
    // PTX does not tell pointers from values, so that is no difference.
    let mut slots = Vec::new();
    for slot in named_slots(&signature.args, &signature.evidence) {
        slots.push(Slot {
            kind: layout::VALUE.to_owned(),
            ..slot
        });
    }
    Layout::new(slots, format!("for `{name}` in the AMD code"))
}

fn other_layout(declaration: &Declaration, span: &Span, original: Layout, own: Layout) -> Finding {
    let message = format!(
        "`{}` does not take the arguments of the kernel that it replaces",
        declaration.name
    );
    Finding::new(Code::PtxLayout, span, message)
        .layouts(original, own)
        .fix("give the replacement the same parameters, and rebuild it")
}

/// `layouts` are the original's and the replacement's, unless only some other module differs.
fn other_offsets(
    declaration: &Declaration,
    span: &Span,
    layouts: Option<(Layout, Layout)>,
) -> Finding {
    let message = format!(
        "`{}` has its arguments at other offsets than the kernel that it replaces",
        declaration.name
    );
    let fix = "where the original has a parameter that is aligned to more than 16, its offsets vary \
               with NVIDIA's GPU, and no source can match them; if you launch it only with \
               `launch_pointers`, which needs none, add `allow = [\"ptx-offsets\"]` to its entry\n\
               where it has none, give the replacement's parameters its alignment, and rebuild it";
    let finding = Finding::new(Code::PtxOffsets, span, message).fix(fix);
    match layouts {
        Some((original, own)) => finding.layouts(original, own),
        None => finding.found("an original whose offsets differ between its modules"),
    }
}

pub(super) fn modules_with<'a>(
    library: &'a Library,
    symbol: &String,
) -> Vec<(&'a Release, &'a Module)> {
    let mut modules = Vec::new();
    for release in &library.releases {
        for module in &release.modules {
            if module.symbols.contains(symbol) {
                modules.push((release, module));
            }
        }
    }
    modules
}

/// The kernels' names and the hashes of their modules, as a library's `ptx-hashes` lists them.
type Listed = HashSet<(String, Fnv1a)>;

/// Checks that each library's `ptx-hashes` lists every module that is replaced.
pub(crate) fn listed_hashes(package: &Package, files: &mut Files, facts: &Lock) -> Findings {
    let mut findings = Findings::default();
    for library in &package.manifest.libraries {
        let Some(first) = library.ptx_hashes.first() else {
            continue;
        };
        let mut unread = Findings::default();
        let listed = read_hash_lists(&library.ptx_hashes, files, &mut unread);
        // A list that could not be read would seem to lack every hash.
        if !unread.has_errors()
            && let Some(observed) = facts.libraries.get(library.name.as_str())
        {
            for declaration in package.manifest.replacements_for(library) {
                let originals = originals(declaration, facts).into_iter();
                let symbols = Vec::from_iter(originals.map(|(_, symbol, _)| symbol));
                if let Some(finding) =
                    unlisted(declaration, &symbols, observed, &listed, &first.span)
                {
                    findings.add(finding);
                }
            }
        }
        findings.append(unread);
    }
    findings
}

fn read_hash_lists(globs: &Globs, files: &mut Files, findings: &mut Findings) -> Listed {
    let mut listed = Listed::new();
    for glob in globs {
        for path in files.expand_required(glob, findings) {
            files.require(&path);
            match files.read_text(&path).map(|text| hash_list::parse(&text)) {
                Ok(Ok(entries)) => {
                    listed.extend(entries.into_iter().map(|entry| (entry.name, entry.hash)))
                }
                Ok(Err(error)) => {
                    let message = format!("{path} is not a list of `NAME HEX`");
                    findings.add(
                        Finding::new(Code::InvalidHashList, &glob.span, message)
                            .fix(error.to_string()),
                    );
                }
                Err(error) => findings.add(unreadable(&path, &glob.span, &error)),
            }
        }
    }
    listed
}

/// One finding for a kernel, however many members, releases and targets lack a line.
fn unlisted(
    declaration: &Declaration,
    symbols: &[&String],
    library: &Library,
    listed: &Listed,
    span: &Span,
) -> Option<Finding> {
    let mut files = Vec::new();
    let mut lines = Vec::new();
    for &symbol in symbols {
        for (release, module) in modules_with(library, symbol) {
            let hash = match module.is_ptx() {
                true => module.ptx_fnv1a64,
                false => module.fatbin_fnv1a64,
            };
            if !listed.contains(&(symbol.clone(), hash)) {
                files.push(release.file.clone());
                lines.push(format!("`{symbol} {hash}`"));
            }
        }
    }
    let fix = match &distinct(lines)[..] {
        [] => return None,
        [line] => format!("if it replaces that PTX too, add the line {line}"),
        lines => format!(
            "if it replaces that PTX too, add the lines\n{}",
            lines.join("\n")
        ),
    };
    let message = format!(
        "`ptx-hashes` does not list `{}` as it is in {}",
        declaration.name,
        listing(distinct(files))
    );
    Some(Finding::new(Code::UnlistedPtx, span, message).fix(fix))
}
