//! Holds a replacement against the CUDA kernel that it replaces.

use std::collections::{BTreeSet, HashMap};

use registry_formats::hash_list;
use registry_model::record::{self, Original};

use crate::context::{Context, Purpose, unreadable};
use crate::finding::{Finding, Span};
use crate::lock::{LAYOUT_LEGEND, Lock, Signature, Slot, layout};
use crate::manifest::Kernel;

/// For each library with `ptx-hashes`: where that key is, and each listed name and hash.
pub(super) type HashLists<'a> = HashMap<&'a str, (&'a Span, BTreeSet<(String, String)>)>;

pub(super) fn read_hash_lists<'a>(cx: &mut Context<'a>) -> HashLists<'a> {
    let mut lists = HashLists::new();
    if cx.purpose == Purpose::Docs {
        return lists;
    }
    for library in &cx.manifest.libraries {
        let findings_before = cx.findings.len();
        let mut listed = BTreeSet::new();
        for glob in &library.ptx_hashes {
            for path in cx.expand_required(glob) {
                cx.files.required.insert(path.clone());
                match read_hash_list(cx, &path, &glob.span) {
                    Ok(entries) => listed.extend(
                        entries
                            .into_iter()
                            .map(|e| (e.name, format!("{:016x}", e.hash))),
                    ),
                    Err(finding) => cx.report(*finding),
                }
            }
        }
        // A list that could not be read would seem to lack every hash.
        if let (Some(glob), true) = (
            library.ptx_hashes.first(),
            cx.findings.len() == findings_before,
        ) {
            lists.insert(&library.name, (&glob.span, listed));
        }
    }
    lists
}

fn read_hash_list(
    cx: &mut Context<'_>,
    path: &str,
    span: &Span,
) -> Result<Vec<hash_list::Entry>, Box<Finding>> {
    let text = cx
        .files
        .read_text(path)
        .map_err(|error| unreadable(path, span, error))?;
    hash_list::parse(&text).map_err(|error| {
        Box::new(
            Finding::new(
                "invalid-hash-list",
                span,
                format!("{path} is not a list of `NAME HEX`"),
            )
            .fix(error.to_string()),
        )
    })
}

/// Adds to `row` the modules that the kernel replaces, and what their PTX says of its types.
pub(super) fn check(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    signature: &Signature,
    facts: &Lock,
    hash_lists: &HashLists<'_>,
    row: &mut record::Kernel,
) {
    let Some(name) = &kernel.replaces else { return };
    let Some(library) = facts.libraries.get(name.as_str()) else {
        return;
    };
    for symbol in &signature.symbols {
        let Some(original) = library.kernels.get(symbol) else {
            continue;
        };
        let (expected, found) = (
            layout(&original.args),
            layout(signature.args.iter().map(Slot::place)),
        );
        if expected != found {
            let message = format!(
                "`{}` does not take the arguments of the kernel that it replaces",
                kernel.name
            );
            cx.report(
                Finding::new("ptx-layout", &name.span, message)
                    .expected(format!("{expected}\nfor `{symbol}` in the PTX of `{name}`"))
                    .found(format!("{found}\nin the AMD code"))
                    .fix(format!(
                        "give the replacement the same parameters, and rebuild it\n{LAYOUT_LEGEND}"
                    )),
            );
            continue;
        }
        cx.pass(
            "replacement",
            format!("{} in {name}", kernel.name),
            expected,
            found,
        );
        row.evidence.extend(original.evidence.iter().cloned());

        for release in &library.releases {
            for module in release
                .modules
                .iter()
                .filter(|module| module.symbols.contains(symbol))
            {
                if let Some((span, listed)) = hash_lists.get(name.as_str())
                    && !listed.contains(&(symbol.clone(), module.ptx_fnv1a64.clone()))
                {
                    let message = format!(
                        "`ptx-hashes` does not list `{}` as it is in {}",
                        kernel.name, release.file
                    );
                    let fix = format!(
                        "if it replaces that PTX too, add the line `{symbol} {}`",
                        module.ptx_fnv1a64
                    );
                    cx.report(Finding::new("unlisted-ptx", span, message).fix(fix));
                }
                row.originals.push(Original {
                    symbol: symbol.clone(),
                    library: name.to_string(),
                    ptx_hash: module.ptx_fnv1a64.clone(),
                    ptx_size: module.ptx_size,
                    fatbin_hash: module.fatbin_fnv1a64.clone(),
                    fatbin_size: module.fatbin_size,
                });
            }
        }
    }
    row.originals.sort();
    row.originals.dedup();
    row.evidence.sort();
    row.evidence.dedup();
}
