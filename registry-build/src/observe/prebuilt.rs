//! `prebuilt` objects: pinning what they were made from, and proving later that they still follow
//! from it, with no compiler.

use std::collections::BTreeSet;
use std::path::Path;

use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::{Output, Prebuilt};
use registry_model::target::TargetId;
use registry_model::wording::listing;

use super::sources::{Products, SourceObject, own_paths};
use crate::compile::{self, Compiled, Inputs, Job, Unpinnable};
use crate::files::Files;
use crate::finding::{Code, Finding, Findings};
use crate::line_tables;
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
    let mut unpinnable = BTreeSet::new();
    let mut changed = BTreeSet::new();
    for object in compiled {
        let path = output_path(folder, &object.source, object.target);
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
            findings.add(Finding::new(Code::ConflictingKeys, &folder.span, message).fix(fix));
        }
        products
            .prebuilt_files
            .push((path.clone(), object.stripped.clone()));
        pin.outputs.push(Output {
            path: path.clone(),
            source: object.source.clone(),
            sha256: Sha256::of(&object.stripped),
        });
        changed.extend(pin_inputs(&mut pin, &object.inputs, files));
        unpinnable.extend(object.inputs.unpinnable.iter().cloned());
        objects.push(SourceObject::compiled(path, object));
    }
    if !changed.is_empty() {
        let reason = format!("{} changed during the compilation", listing(changed));
        findings.add(stale(sources, folder, reason));
    }
    for cause in &unpinnable {
        findings.add(refusal(sources, cause));
    }
    for (output, object) in pin.outputs.iter().zip(&objects) {
        if let Some(debug) = &object.debug {
            let table = line_tables::file_for(&output.path, output.sha256, debug, &pin);
            products.prebuilt_files.extend(table);
        }
    }
    products.pins.insert(sources.name.to_string(), pin);
    objects
}

/// Adds the package's part of `inputs` to `pin`. Returns the paths that are no longer as the compiler
/// found them.
fn pin_inputs(pin: &mut Prebuilt, inputs: &Inputs, files: &mut Files) -> Vec<String> {
    let mut changed = Vec::new();
    for input in inputs.read.iter().filter(|path| path.is_relative()) {
        let path = glob::normalize(&input.to_string_lossy());
        let bytes = files.read(&path).unwrap_or_default();
        let digest = Sha256::of(&bytes);
        if inputs.digests.get(input) != Some(&digest) {
            changed.push(path.clone());
        }
        if inputs.binary.contains(input) {
            pin.binary_sha256.insert(path.clone(), digest);
        }
        pin.input_sha256.insert(path, source_digest(&bytes));
    }
    for path in own_paths(&inputs.absent) {
        if is_there(&files.path(&path)) {
            changed.push(path.clone());
        }
        pin.absent.insert(path);
    }
    changed
}

/// Whether a file has exactly this name. Where case is ignored, `Math.h` must not count as `math.h`,
/// or a crate would build on one system and not on another.
fn is_there(path: &Path) -> bool {
    let Some(folder) = path.parent().filter(|_| path.is_file()) else {
        return false;
    };
    let Ok(entries) = folder.read_dir() else {
        return true;
    };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    names.any(|name| Some(&*name) == path.file_name())
}

fn output_path(folder: &str, source: &str, target: TargetId) -> String {
    // Windows allows no colon in a name.
    let target = target.to_string().replace(':', "-");
    let stem = Path::new(source).file_stem().unwrap_or_default();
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
        headers: job.headers.map(|headers| headers.name().to_owned()),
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
    if let Some(moved) = pin
        .outputs
        .iter()
        .find(|output| !Path::new(&output.path).starts_with(glob::normalize(folder)))
    {
        return Err(format!("`prebuilt` changed since {} was built", moved.path));
    }
    for (path, &pinned) in &pin.input_sha256 {
        read_pinned(files, path, pinned, source_digest)?;
    }
    let mut objects = Vec::new();
    for output in &pin.outputs {
        let mut targets = job.targets.iter().copied();
        objects.push(SourceObject {
            target: targets
                .find(|&target| output_path(folder, &output.source, target) == output.path),
            path: output.path.clone(),
            bytes: read_pinned(files, &output.path, output.sha256, Sha256::of)?,
            debug: None,
            source: output.source.clone(),
        });
    }
    Ok(objects)
}

/// Checks that the `pin` of objects that [`read`] has passed is whole, and that no new file matters.
pub(super) fn check_the_rest(
    sources: &Sources,
    folder: &At<String>,
    job: &Job,
    pin: &Prebuilt,
    files: &mut Files,
) -> Findings {
    let mut findings = Findings::default();
    let mut needed = Vec::new();
    for file in &job.files {
        let name = compile::name_of(file.as_ref(), &job.root);
        needed.extend(own_paths(&BTreeSet::from([name])));
    }
    let result = check_outputs(pin, job, folder).and(check_inputs(pin, &needed, files));
    if let Err(reason) = result {
        findings.add(stale(sources, folder, reason));
    }
    findings
}

/// There must be one object for each source and target, where `cargo kernels build` puts it.
fn check_outputs(pin: &Prebuilt, job: &Job, folder: &str) -> Result<(), String> {
    let mut unexpected: BTreeSet<_> = pin
        .outputs
        .iter()
        .map(|output| (output.path.clone(), output.source.as_str()))
        .collect();
    for source in job.object_sources().map_err(|error| error.message)? {
        for &target in &job.targets {
            let path = output_path(folder, source, target);
            if !unexpected.remove(&(path.clone(), source)) {
                return Err(format!(
                    "kernels.lock has no record of {path}, from {source}"
                ));
            }
        }
    }
    match unexpected.first() {
        Some((path, _)) => Err(format!("kernels.lock pins {path}, which no source gives")),
        None => Ok(()),
    }
}

/// `needed` are files that the objects are known to depend on.
fn check_inputs(pin: &Prebuilt, needed: &[String], files: &mut Files) -> Result<(), String> {
    files.watch_for(pin.absent.iter().map(Path::new));
    if let Some(path) = pin.absent.iter().find(|path| is_there(&files.path(path))) {
        return Err(format!("{path} is new, and the compiler may read it"));
    }
    if let Some(path) = needed
        .iter()
        .find(|path| !pin.input_sha256.contains_key(*path))
    {
        return Err(format!(
            "kernels.lock does not pin {path}, which the compiler reads"
        ));
    }
    for (path, &pinned) in &pin.binary_sha256 {
        read_pinned(files, path, pinned, Sha256::of)?;
    }
    Ok(())
}

fn refusal(sources: &Sources, unpinnable: &Unpinnable) -> Finding {
    let message = format!(
        "the prebuilt objects of `{}` depend on something that cannot be pinned",
        sources.name
    );
    Finding::new(Code::UnpinnableInput, &sources.name.span, message)
        .found(&unpinnable.cause)
        .fix(format!(
            "{}\nor remove `prebuilt`, so that each build compiles them",
            unpinnable.fix
        ))
}

/// Each key of the manifest that is pinned, with its values as a message shows them.
fn shown_settings(pin: &Prebuilt) -> [(&'static str, Vec<String>); 6] {
    let version = pin
        .code_object_version
        .map_or("the default".into(), |version| version.to_string());
    let headers = pin.headers.as_deref().unwrap_or("the default");
    [
        ("files", pin.files.clone()),
        (
            "targets",
            pin.targets.iter().map(ToString::to_string).collect(),
        ),
        ("flags", pin.flags.clone()),
        ("code-object-version", vec![version]),
        ("headers", vec![headers.to_owned()]),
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
    Finding::new(Code::StalePrebuilt, &folder.span, message)
        .found(reason)
        .fix("run `cargo kernels build`, which needs clang, and commit what it writes")
}
