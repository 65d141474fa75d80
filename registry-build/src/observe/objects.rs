//! Reads the files of `objects` and `variants`.

use std::collections::{BTreeMap, BTreeSet};

use registry_formats::container;

use super::Content;
use super::search::{Provenance, Search};
use crate::context::{Context, Purpose};
use crate::files::glob_matches;
use crate::finding::{Finding, Severity, Span};
use crate::manifest::{At, Manifest};

/// What the globs that match one file say of it.
struct Input<'a> {
    span: &'a Span,
    shared: bool,
    variants: BTreeSet<&'a str>,
}

/// A glob, and whom it is for.
struct Listed<'a> {
    glob: &'a At<String>,
    shared: bool,
    variant: Option<&'a str>,
}

pub(super) fn offer_all(cx: &mut Context<'_>, search: &mut Search<'_>) {
    let absent = absent_pinned_files(cx);
    let mut inputs = BTreeMap::new();
    for Listed {
        glob,
        shared,
        variant,
    } in globs(cx.manifest)
    {
        let mut paths: Vec<_> = absent
            .iter()
            .filter(|path| glob_matches(glob, path))
            .cloned()
            .collect();
        paths.extend(if paths.is_empty() {
            cx.expand_required(glob)
        } else {
            cx.files.expand(glob)
        });
        for path in paths {
            let new = || Input {
                span: &glob.span,
                shared,
                variants: BTreeSet::new(),
            };
            let input = inputs.entry(path).or_insert_with(new);
            input.shared |= shared;
            input.variants.extend(variant);
        }
    }
    for (path, input) in &inputs {
        // A variant's file is not also plain code, though `objects` may match it.
        let variants = input.variants.iter().copied().map(Some);
        let plain = input.variants.is_empty().then_some(None);
        let provenances: Vec<_> = (variants.chain(plain))
            .map(|variant| Provenance {
                path,
                variant,
                shared: input.shared,
                transient: false,
            })
            .collect();
        if absent.contains(path) {
            offer_absent(cx, search, &provenances, input.span);
        } else {
            offer_file(cx, search, &provenances, input.span);
        }
    }
}

fn globs(manifest: &Manifest) -> Vec<Listed<'_>> {
    let mut globs: Vec<_> = manifest
        .objects
        .iter()
        .map(|glob| Listed {
            glob,
            shared: true,
            variant: None,
        })
        .collect();
    for set in &manifest.variants {
        let variant = Some(set.name.as_str());
        globs.extend(set.objects.iter().map(|glob| Listed {
            glob,
            shared: true,
            variant,
        }));
    }
    let mut listed = BTreeSet::new();
    let own = manifest
        .kernels
        .iter()
        .flat_map(|kernel| kernel.objects.iter().flatten());
    let own = own.filter(|glob| listed.insert(glob.as_str()));
    globs.extend(own.map(|glob| Listed {
        glob,
        shared: false,
        variant: None,
    }));
    globs
}

/// Code that is not embedded need not be on the build machine: its pins stand in for it.
fn absent_pinned_files(cx: &Context<'_>) -> BTreeSet<String> {
    let is_external = |name: &str| {
        cx.manifest
            .kernel(name)
            .is_some_and(|kernel| !kernel.is_embedded())
    };
    (cx.pinned.objects.iter())
        .filter(|object| {
            !cx.purpose.prunes() && object.entries.iter().all(|e| is_external(&e.kernel))
        })
        .filter(|object| !cx.files.path(&object.path).exists())
        .map(|object| object.path.clone())
        .collect()
}

fn offer_absent(
    cx: &mut Context<'_>,
    search: &mut Search<'_>,
    from: &[Provenance<'_>],
    span: &Span,
) {
    let path = from[0].path;
    let mut is_needed = false;
    for object in cx
        .pinned
        .objects
        .iter()
        .filter(|object| object.path == path)
    {
        for &from in from {
            is_needed |= search.offer_pinned(from, object, cx.pinned);
        }
    }
    if is_needed && cx.purpose != Purpose::Build {
        cx.report(
            Finding::new(
                "missing-file",
                span,
                format!("{path} is pinned but not here, so it was not read"),
            )
            .fix("put it back, or drop its pin with `cargo kernels accept --prune`")
            .severity(Severity::Warning),
        );
    }
}

fn offer_file(cx: &mut Context<'_>, search: &mut Search<'_>, from: &[Provenance<'_>], span: &Span) {
    let path = from[0].path;
    let Some(bytes) = cx.read(path, span) else {
        return;
    };
    let mut objects = 0;
    let result = container::for_each_object(&bytes, |object| {
        objects += 1;
        let content = || Content {
            file: Some(path.to_owned()),
            ..Content::default()
        };
        from.iter()
            .try_for_each(|&from| search.offer(from, object, content()))
    });
    match result {
        Err(error) => cx.report(invalid_binary(path, span, &error)),
        Ok(()) if objects == 0 => cx.report(
            Finding::new(
                "invalid-binary",
                span,
                format!("{path} holds no AMD code object"),
            )
            .fix(container::describe_other(&bytes)),
        ),
        Ok(()) => {}
    }
}

pub(super) fn invalid_binary(path: &str, span: &Span, error: &registry_formats::Error) -> Finding {
    Finding::new("invalid-binary", span, format!("{path} cannot be used")).fix(error.to_string())
}
