//! Holds each declaration against the facts, and makes the record of it.

mod args;
mod coverage;
mod replacement;

use std::collections::BTreeSet;

use registry_model::record::{self, Code, Record};

use crate::context::{Context, Purpose};
use crate::evidence::{self, Verdict};
use crate::finding::{Finding, Severity, listing};
use crate::lock::{Lock, Use};
use crate::manifest::{Kernel, values};
pub use args::{plain_args, suggested_args};

/// The record, less what only a build can add, and the verdicts on each kernel's arguments.
pub(crate) fn check(cx: &mut Context<'_>, facts: &Lock) -> (Record, Vec<Vec<Verdict>>) {
    let facts_are_whole = !cx.has_errors();
    let mut record = Record {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        objects: facts.objects.iter().map(object).collect(),
        structs: values(&cx.manifest.structs),
        ..Record::default()
    };
    let mut verdicts = Vec::new();
    let hash_lists = replacement::read_hash_lists(cx);
    let uses = facts.uses_by_kernel();

    for kernel in &cx.manifest.kernels {
        let Some(signature) = facts.kernels.get(kernel.name.as_str()) else {
            continue;
        };
        let uses = uses
            .get(kernel.name.as_str())
            .map_or(&[][..], Vec::as_slice);
        let mut row = record::Kernel {
            name: kernel.name.to_string(),
            family: kernel.is_family(),
            launches_directly: cx.manifest.launches_directly(kernel),
            code: code(uses),
            phases: values(&kernel.phases),
            optional_phases: values(&kernel.optional_phases),
            launch: kernel.launch.as_deref().cloned(),
            evidence: signature.evidence.clone(),
            allow: values(&kernel.allow),
            ..record::Kernel::default()
        };
        replacement::check(cx, kernel, signature, facts, &hash_lists, &mut row);
        let place = uses.first().map_or("kernels.lock".into(), |&(index, _)| {
            facts.objects[index].to_string()
        });
        verdicts.push(args::check(cx, kernel, &signature.args, &place, &mut row));
        check_safe_block(cx, kernel, uses);
        // The lock has no objects of sources that are compiled during the build.
        if facts_are_whole && cx.purpose != Purpose::Docs {
            coverage::check(
                cx,
                kernel,
                uses.iter()
                    .map(|&(index, _)| &facts.objects[index])
                    .collect(),
            );
        }
        record.kernels.push(row);
    }
    if facts_are_whole && !cx.manifest.is_partial {
        check_structs(cx, &record);
    }
    (record, verdicts)
}

fn object(object: &crate::lock::Object) -> record::Object {
    record::Object {
        path: object.path.clone(),
        target: object.target.clone(),
        variant: object.variant.clone(),
        version: object.code_object_version,
        sha256: object.sha256.clone(),
        size: object.size,
        embedded: None,
    }
}

/// Each entry is followed by its phases.
fn code(uses: &[(usize, &Use)]) -> Vec<Code> {
    let mut code: Vec<Code> = Vec::new();
    for &(
        object,
        Use {
            phase_of, entry, ..
        },
    ) in uses
    {
        match (phase_of, code.last_mut()) {
            (Some(_), Some(last)) => last.phases.push(entry.clone()),
            _ => code.push(Code {
                object,
                entry: entry.clone(),
                phases: Vec::new(),
            }),
        }
    }
    code
}

/// A safe launch always has the same block, so one that cannot work is known now.
fn check_safe_block(cx: &mut Context<'_>, kernel: &Kernel, uses: &[(usize, &Use)]) {
    let Some(launch) = &kernel.launch else { return };
    let threads: u128 = launch.block.iter().map(|&size| u128::from(size)).product();
    let mut entries = uses
        .iter()
        .filter(|(_, entry)| entry.phase_of.is_none())
        .map(|(_, entry)| &entry.entry);
    let limit = entries.find_map(|entry| match entry.required_block {
        Some(required) if required != launch.block => Some(format!("exactly {required:?}")),
        _ if threads > entry.max_block_size.into() => {
            Some(format!("at most {} threads", entry.max_block_size))
        }
        _ => None,
    });
    if let Some(limit) = limit {
        cx.report(
            Finding::new(
                "launch-block",
                &launch.span,
                format!("`{}` was not compiled for this block", kernel.name),
            )
            .expected(limit)
            .found(format!("{:?}", launch.block))
            .fix("change `block`, or the kernel's launch bounds"),
        );
    }
}

fn check_structs(cx: &mut Context<'_>, record: &Record) {
    for name in &cx.manifest.structs {
        if !record
            .kernels
            .iter()
            .any(|kernel| evidence::can_generate(name, &kernel.evidence))
        {
            let evidence = record.kernels.iter().flat_map(|kernel| &kernel.evidence);
            let known: BTreeSet<_> = evidence.flat_map(|e| e.structs.keys()).collect();
            cx.report(
                Finding::new("unknown-struct", &name.span, format!("no declared kernel's DWARF describes `{name}`"))
                    .found(format!("these structs: {}", listing(known)))
                    .fix("compile with `-g -fstandalone-debug`, or write the struct with `#[derive(KernelArg)]`"),
            );
        }
    }
}

/// Reports the files that a build needs, and that `cargo package` would leave out.
pub(crate) fn packaging(cx: &mut Context<'_>, packaged: &BTreeSet<String>, severity: Severity) {
    let required = cx
        .files
        .required
        .iter()
        .filter(|path| cx.files.path(path).exists());
    let (included, left_out): (Vec<_>, Vec<_>) =
        required.cloned().partition(|path| packaged.contains(path));
    for path in included {
        cx.pass(
            "package",
            path,
            "packaged".to_owned(),
            "packaged".to_owned(),
        );
    }
    if !left_out.is_empty() {
        cx.report(
            Finding::new("not-packaged", &cx.manifest.span, "`cargo package` would leave out files that the build needs")
                .found(listing(left_out))
                .fix(
                    "keep them inside the package, and out of `.gitignore` and `exclude`, or list them in `include`\n\
                     what cannot be shipped can be an `optional` library, or a kernel with `embed = false`",
                )
                .severity(severity),
        );
    }
}
