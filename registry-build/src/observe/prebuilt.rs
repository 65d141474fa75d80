//! `prebuilt` objects: pinning what they were made from, and proving later that they still follow
//! from it, with no compiler.

use std::path::Path;

use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::{Output, Prebuilt};
use registry_model::wording::listing;

use super::sources::{Products, SourceObject, own_inputs};
use crate::compile::{Compiled, Job};
use crate::files::Files;
use crate::finding::{Finding, Findings};
use crate::manifest::{At, Sources};

/// Adds to `products` the files that objects which were just compiled will become, and their pin.
pub(super) fn plan(
    sources: &Sources,
    folder: &At<String>,
    job: &Job,
    compiled: Vec<Compiled>,
    files: &mut Files,
    products: &mut Products,
    findings: &mut Findings,
) -> Vec<SourceObject> {
    let mut pin = settings(job);
    let mut objects = Vec::new();
    for object in compiled {
        let path = output_path(folder, &object);
        if products
            .prebuilt_files
            .iter()
            .any(|(planned, _)| *planned == path)
        {
            let message = format!("two sources would be built into {path}");
            let fix = format!(
                "rename {}, or give it other `sources` with another folder",
                object.source
            );
            findings.add(Finding::new("conflicting-keys", &folder.span, message).fix(fix));
        }
        products
            .prebuilt_files
            .push((path.clone(), object.stripped.clone()));
        pin.outputs.push(Output {
            path: path.clone(),
            source: object.source.clone(),
            sha256: Sha256::of(&object.stripped),
        });
        for input in own_inputs(&object) {
            if let Some(bytes) = files.read_or_report(&input, &sources.name.span, findings) {
                pin.input_sha256.insert(input, source_digest(&bytes));
            }
        }
        objects.push(SourceObject::compiled(path, object));
    }
    products.pins.insert(sources.name.to_string(), pin);
    objects
}

fn output_path(folder: &str, object: &Compiled) -> String {
    // Windows allows no colon in a name.
    let target = object.target.to_string().replace(':', "-");
    let stem = Path::new(&object.source).file_stem().unwrap_or_default();
    glob::normalize(&format!("{folder}/{target}/{}.hsaco", stem.display()))
}

/// The part of a pin that comes from the manifest.
fn settings(job: &Job) -> Prebuilt {
    let mut targets = job.targets.clone();
    targets.sort_by_cached_key(ToString::to_string);
    Prebuilt {
        files: job.files.clone(),
        targets,
        flags: job.flags.clone(),
        code_object_version: job.code_object_version,
        link: job.link,
        ..Prebuilt::default()
    }
}

/// Git may check a source out with either line ending, so CRLF counts as LF.
fn source_digest(bytes: &[u8]) -> Sha256 {
    let mut unix = Vec::with_capacity(bytes.len());
    for (at, &byte) in bytes.iter().enumerate() {
        if !bytes[at..].starts_with(b"\r\n") {
            unix.push(byte);
        }
    }
    Sha256::of(&unix)
}

/// The pinned objects, or why they do not follow from today's sources.
pub(super) fn read(
    pin: Option<&Prebuilt>,
    job: &Job,
    folder: &str,
    files: &mut Files,
) -> Result<Vec<SourceObject>, String> {
    let pin = pin.ok_or("kernels.lock has no record of them")?;
    for ((key, then), (_, now)) in shown_settings(pin)
        .into_iter()
        .zip(shown_settings(&settings(job)))
    {
        if then != now {
            return Err(format!(
                "`{key}` changed from {} to {}",
                listing(then),
                listing(now)
            ));
        }
    }
    let folder = glob::normalize(folder);
    if let Some(moved) = pin
        .outputs
        .iter()
        .find(|output| !Path::new(&output.path).starts_with(&folder))
    {
        return Err(format!("`prebuilt` changed since {} was built", moved.path));
    }
    for (path, &pinned) in &pin.input_sha256 {
        read_pinned(files, path, pinned, source_digest)?;
    }
    let mut objects = Vec::new();
    for output in &pin.outputs {
        objects.push(SourceObject {
            path: output.path.clone(),
            bytes: read_pinned(files, &output.path, output.sha256, Sha256::of)?,
            debug: None,
            source: output.source.clone(),
        });
    }
    Ok(objects)
}

/// Each key of the manifest that is pinned, with its values as a message shows them.
fn shown_settings(pin: &Prebuilt) -> [(&'static str, Vec<String>); 5] {
    let version = pin
        .code_object_version
        .map_or("the default".into(), |version| version.to_string());
    [
        ("files", pin.files.clone()),
        (
            "targets",
            pin.targets.iter().map(ToString::to_string).collect(),
        ),
        ("flags", pin.flags.clone()),
        ("code-object-version", vec![version]),
        ("link", vec![pin.link.to_string()]),
    ]
}

fn read_pinned(
    files: &mut Files,
    path: &str,
    pinned: Sha256,
    digest: fn(&[u8]) -> Sha256,
) -> Result<Vec<u8>, String> {
    files.require(path);
    let bytes = files
        .read(path)
        .map_err(|error| format!("{path} cannot be read: {error}"))?;
    match digest(&bytes) {
        now if now == pinned => Ok(bytes),
        now => Err(format!(
            "{path} changed: its SHA-256 was {pinned}\nand is now {now}"
        )),
    }
}

pub(super) fn stale(sources: &Sources, folder: &At<String>, reason: String) -> Finding {
    let message = format!(
        "the prebuilt objects of `{}` are not up to date",
        sources.name
    );
    Finding::new("stale-prebuilt", &folder.span, message)
        .found(reason)
        .fix("run `cargo kernels build`, which needs clang, and commit what it writes")
}
