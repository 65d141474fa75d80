//! Reads the files of `objects` and `variants`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use registry_formats::container;
use registry_model::glob;
use registry_model::lines::LineTable;
use registry_model::lock::Lock;

use super::search::{Provenance, Search};
use super::sources::{SourceObject, SourceObjects};
use super::{Content, Reading, invalid_binary};
use crate::files::Files;
use crate::finding::{Code, Finding, Findings, Severity, Span};
use crate::manifest::{At, Manifest};
use crate::package::Package;

/// A glob of the manifest, and whom it is for.
struct Listing<'a> {
    glob: &'a At<String>,
    /// Whether it is for all kernels that have no `objects` of their own.
    shared: bool,
    variant: Option<&'a str>,
}

/// A file, with what all the globs that match it say of it.
struct Input<'a> {
    path: String,
    /// The place of the first of those globs.
    span: &'a Span,
    shared: bool,
    variants: BTreeSet<&'a str>,
}

/// A prebuilt object. It is one object with its source's types, however a glob reaches it: by its
/// own path, through a link, or as a copy.
struct Output<'a> {
    /// The index of its `sources`.
    set: usize,
    object: &'a SourceObject,
    /// Its canonical path, if it has been written.
    on_disk: Option<PathBuf>,
}

pub(super) fn search_all(
    package: &Package,
    files: &mut Files,
    reading: Reading,
    of_sources: &SourceObjects,
    search: &mut Search<'_>,
) -> Findings {
    let mut findings = Findings::default();
    let absent = if reading.prunes {
        BTreeSet::new()
    } else {
        absent_pinned_files(package, files)
    };
    let outputs = prebuilt_outputs(package, of_sources, files);
    // An output may be about to be written for the first time.
    let mut expected = absent.clone();
    expected.extend(outputs.iter().map(|output| output.object.path.clone()));
    for mut input in inputs(&package.manifest, files, &expected, &mut findings) {
        if let Some(output) = output_at(&input.path, &outputs, files) {
            // The object of a variant's source is never plain code, though `objects` may match it.
            let variant = package.manifest.sources[output.set].variant.as_deref();
            input.variants.extend(variant);
            search_bytes(
                &input,
                &output.object.bytes,
                std::slice::from_ref(output),
                search,
                &mut findings,
            );
        } else if !absent.contains(&input.path) {
            if let Some(bytes) = files.read_or_report(&input.path, input.span, &mut findings)
                // A glob over a `prebuilt` folder finds the line tables too.
                && !LineTable::is_one(&bytes)
            {
                search_bytes(&input, &bytes, &outputs, search, &mut findings);
            }
        } else if search_pins(&input, &package.pinned, search) && !reading.trusts_pins {
            let message = format!("{} is pinned but not here, so it was not read", input.path);
            findings.add(
                Finding::new(Code::MissingFile, input.span, message)
                    .fix("put it back, or drop its pin with `cargo kernels accept --prune`")
                    .severity(Severity::Warning),
            );
        }
    }
    findings
}

fn prebuilt_outputs<'a>(
    package: &Package,
    of_sources: &'a SourceObjects,
    files: &Files,
) -> Vec<Output<'a>> {
    let mut outputs = Vec::new();
    for (set, objects) in of_sources {
        if package.manifest.sources[*set].prebuilt.is_some() {
            for object in objects {
                let on_disk = files.path(&object.path).canonicalize().ok();
                outputs.push(Output {
                    set: *set,
                    object,
                    on_disk,
                });
            }
        }
    }
    outputs
}

/// The output that `path` leads to. The file there is not read, as it may be about to be replaced.
fn output_at<'o, 'a>(
    path: &str,
    outputs: &'o [Output<'a>],
    files: &Files,
) -> Option<&'o Output<'a>> {
    if outputs.is_empty() {
        return None;
    }
    let on_disk = files.path(path).canonicalize().ok();
    outputs
        .iter()
        .find(|output| output.object.path == path || on_disk.is_some() && output.on_disk == on_disk)
}

/// Code that is not embedded need not be on the build machine: its pins stand in for it.
fn absent_pinned_files(package: &Package, files: &Files) -> BTreeSet<String> {
    let is_external = |name: &str| {
        package
            .manifest
            .kernel(name)
            .is_some_and(|kernel| !kernel.is_embedded())
    };
    let mut absent = BTreeSet::new();
    for used in &package.pinned.objects {
        let path = &used.object.path;
        if used.entries.iter().all(|entry| is_external(&entry.kernel)) && !files.path(path).exists()
        {
            absent.insert(path.clone());
        }
    }
    absent
}

fn listings(manifest: &Manifest) -> Vec<Listing<'_>> {
    let mut listings = Vec::new();
    for glob in &manifest.objects {
        listings.push(Listing {
            glob,
            shared: true,
            variant: None,
        });
    }
    for variant in &manifest.variants {
        for glob in &variant.objects {
            listings.push(Listing {
                glob,
                shared: true,
                variant: Some(&variant.name),
            });
        }
    }
    // Thousands of kernels may name one glob, which is expanded once.
    let mut seen = BTreeSet::new();
    for glob in manifest
        .kernels
        .iter()
        .flat_map(|kernel| kernel.objects.iter().flatten())
    {
        if seen.insert(glob.as_str()) {
            listings.push(Listing {
                glob,
                shared: false,
                variant: None,
            });
        }
    }
    listings
}

/// Every file that a glob matches, on this machine or among the `expected`, sorted by path.
fn inputs<'a>(
    manifest: &'a Manifest,
    files: &mut Files,
    expected: &BTreeSet<String>,
    findings: &mut Findings,
) -> Vec<Input<'a>> {
    let mut inputs = BTreeMap::new();
    for Listing {
        glob,
        shared,
        variant,
    } in listings(manifest)
    {
        let mut paths: Vec<String> = expected
            .iter()
            .filter(|path| glob::matches(glob, path))
            .cloned()
            .collect();
        if paths.is_empty() {
            paths = files.expand_required(glob, findings);
        } else {
            paths.extend(files.expand(glob));
        }
        for path in paths {
            let new = Input {
                path: path.clone(),
                span: &glob.span,
                shared,
                variants: BTreeSet::new(),
            };
            let input = inputs.entry(path).or_insert(new);
            input.shared |= shared;
            input.variants.extend(variant);
        }
    }
    inputs.into_values().collect()
}

impl Input<'_> {
    /// One for each of its variants. A variant's file is not also plain code, though `objects` may
    /// match it.
    fn provenances(&self) -> Vec<Provenance<'_>> {
        let plain = Provenance {
            path: &self.path,
            variant: None,
            shared: self.shared,
            transient: false,
        };
        if self.variants.is_empty() {
            return vec![plain];
        }
        self.variants
            .iter()
            .map(|&variant| Provenance {
                variant: Some(variant),
                ..plain
            })
            .collect()
    }
}

/// Returns whether any kernel needs the absent file.
fn search_pins(input: &Input<'_>, pinned: &Lock, search: &mut Search<'_>) -> bool {
    let mut is_needed = false;
    for used in pinned
        .objects
        .iter()
        .filter(|used| used.object.path == input.path)
    {
        for from in input.provenances() {
            is_needed |= search.look_in_pins(from, used, pinned);
        }
    }
    is_needed
}

/// Sources with different types can compile to the same bytes, and a copy then has neither's types.
fn only_output_with<'o, 'a>(bytes: &[u8], outputs: &'o [Output<'a>]) -> Option<&'o Output<'a>> {
    let mut equal = outputs.iter().filter(|output| output.object.bytes == bytes);
    equal.next().filter(|_| equal.next().is_none())
}

fn search_bytes(
    input: &Input<'_>,
    bytes: &[u8],
    outputs: &[Output<'_>],
    search: &mut Search<'_>,
    findings: &mut Findings,
) {
    let Input { path, span, .. } = input;
    if container::is_split(bytes) {
        return findings.add(split_library(path, span));
    }
    let mut has_objects = false;
    let result = container::for_each_object(bytes, |object| {
        has_objects = true;
        let output = only_output_with(object, outputs);
        for from in input.provenances() {
            let content = output
                .map(|output| output.object.content(output.set))
                .unwrap_or_default();
            search.look_in(
                from,
                object,
                Content {
                    file: Some(path.clone()),
                    ..content
                },
            )?;
        }
        Ok(())
    });
    if let Err(error) = result {
        findings.add(invalid_binary(path, span, error));
    } else if !has_objects {
        let message = format!("{path} holds no AMD code object");
        findings.add(
            Finding::new(Code::InvalidBinary, span, message).fix(container::describe_other(bytes)),
        );
    }
}

fn split_library(path: &str, span: &Span) -> Finding {
    let message = format!(
        "{path} is a split library: its GPU code is in kpack archives, which a build does not read"
    );
    Finding::new(Code::InvalidBinary, span, message).fix(
        "in its place, list the code objects that `cargo kernels add` or `cargo kernels extract` takes out of the installed library",
    )
}
