//! Proves with no compiler that `prebuilt` objects still follow from their sources.

use std::path::Path;
use std::sync::Arc;

use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::Prebuilt;
use registry_model::source::sources_by_object;
use registry_model::target::TargetId;
use registry_model::wording::listing;

use crate::files::Files;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::{At, Manifest, Sources, values};
use crate::package::Package;

/// An object that a source gave, now or when it was prebuilt.
pub struct SourceObject {
    /// An index into the manifest's `sources`.
    pub set: usize,
    pub source: String,
    /// What the lock and the record call it.
    pub path: String,
    /// Whether that is a file of the package. If not, each build compiles it.
    pub is_prebuilt: bool,
    /// The target that it was to be compiled for.
    pub target: TargetId,
    pub bytes: Vec<u8>,
    pub sha256: Sha256,
    /// The same code with debug information, if it was just compiled.
    pub debug: Option<Vec<u8>>,
}

/// The pinned objects of all `sources` that have a `prebuilt` folder, as far as they are up to date.
pub fn read_all(
    package: &Package,
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<Arc<SourceObject>> {
    let mut objects = Vec::new();
    for (set, sources) in package.manifest.sources.iter().enumerate() {
        let Some(folder) = &sources.prebuilt else {
            continue;
        };
        let now = settings(&package.manifest, sources, files, findings);
        if now.files.is_empty() {
            continue;
        }
        let pin = package.pinned.sources.get(sources.name.as_str());
        match read(set, pin, &now, folder, files) {
            Ok(read) => objects.extend(read.into_iter().map(Arc::new)),
            Err(reason) => findings.add(stale(sources, folder, reason)),
        }
    }
    objects
}

/// Whether a file has exactly this name. Where case is ignored, `Math.h` must not count as `math.h`,
/// or a crate would build on one system and not on another.
pub fn is_there(path: &Path) -> bool {
    let Some(folder) = path.parent().filter(|_| path.is_file()) else {
        return false;
    };
    let Ok(entries) = folder.read_dir() else {
        return true;
    };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    names.any(|name| Some(&*name) == path.file_name())
}

/// Where the object of `source` for `target` lies.
pub fn output_path(folder: &str, source: &str, target: TargetId) -> String {
    let target = target.folder_name();
    let stem = Path::new(source).file_stem().unwrap_or_default();
    glob::normalize(&format!("{folder}/{target}/{}.hsaco", stem.display()))
}

/// What the manifest asks of the compiler, as the part of a pin that comes from the manifest.
pub fn settings(
    manifest: &Manifest,
    sources: &Sources,
    files: &mut Files,
    findings: &mut Findings,
) -> Prebuilt {
    let mut paths = Vec::new();
    for glob in &sources.files {
        paths.extend(files.expand_required(glob, findings));
    }
    paths.sort();
    paths.dedup();
    let mut targets = values(manifest.targets_to_compile(sources));
    targets.sort_by_cached_key(ToString::to_string);
    targets.dedup();
    Prebuilt {
        files: paths,
        targets,
        flags: sources.flags.clone(),
        code_object_version: sources.code_object_version,
        headers: sources.headers.map(|headers| headers.name().to_owned()),
        link: sources.link,
        ..Prebuilt::default()
    }
}

/// Git may check text out with either line ending, so CRLF counts as LF.
pub fn text_digest(bytes: &[u8]) -> Sha256 {
    let mut unix = Vec::with_capacity(bytes.len());
    for (at, &byte) in bytes.iter().enumerate() {
        if !bytes[at..].starts_with(b"\r\n") {
            unix.push(byte);
        }
    }
    Sha256::of(&unix)
}

/// The pinned objects, or why they do not follow from the sources and the settings of `now`.
fn read(
    set: usize,
    pin: Option<&Prebuilt>,
    now: &Prebuilt,
    folder: &str,
    files: &mut Files,
) -> Result<Vec<SourceObject>, String> {
    let pin = pin.ok_or("kernels.lock has no record of them")?;
    for ((key, then), (_, now)) in shown_settings(pin).into_iter().zip(shown_settings(now)) {
        if then != now {
            let [then, now] = [then, now].map(listing);
            return Err(format!("`{key}` changed from {then} to {now}"));
        }
    }
    let is_moved = |path: &str| !Path::new(path).starts_with(glob::normalize(folder));
    if let Some(moved) = pin.outputs.iter().find(|output| is_moved(&output.path)) {
        return Err(format!("`prebuilt` changed since {} was built", moved.path));
    }
    check_inputs(pin, files)?;

    let mut objects = Vec::new();
    for sources in sources_by_object(&pin.files, pin.link) {
        let source = sources[0];
        for &target in &pin.targets {
            let path = output_path(folder, source, target);
            let mut outputs = pin.outputs.iter();
            let Some(output) = outputs.find(|it| it.path == path && it.source == source) else {
                return Err(format!(
                    "kernels.lock has no record of {path}, from {source}"
                ));
            };
            objects.push(SourceObject {
                set,
                source: source.to_owned(),
                is_prebuilt: true,
                target,
                bytes: read_pinned(files, &path, output.sha256, Sha256::of)?,
                sha256: output.sha256,
                path,
                debug: None,
            });
        }
    }
    let is_unknown = |path: &str| objects.iter().all(|object| object.path != path);
    if let Some(output) = pin.outputs.iter().find(|output| is_unknown(&output.path)) {
        let path = &output.path;
        return Err(format!("kernels.lock pins {path}, which no source gives"));
    }
    Ok(objects)
}

fn check_inputs(pin: &Prebuilt, files: &mut Files) -> Result<(), String> {
    for (path, &pinned) in &pin.input_sha256 {
        read_pinned(files, path, pinned, text_digest)?;
    }
    for (path, &pinned) in &pin.binary_sha256 {
        read_pinned(files, path, pinned, Sha256::of)?;
    }
    files.watch_for(pin.absent.iter().map(Path::new));
    if let Some(path) = pin.absent.iter().find(|path| is_there(&files.path(path))) {
        return Err(format!("{path} is new, and the compiler may read it"));
    }
    // A source may be pinned under another spelling of its path.
    let on_disk = |path: &String| files.path(path).canonicalize().ok();
    let is_pinned = |source: &String| {
        pin.input_sha256.contains_key(source)
            || pin
                .input_sha256
                .keys()
                .any(|it| on_disk(it) == on_disk(source))
    };
    match pin.files.iter().find(|source| !is_pinned(source)) {
        Some(path) => Err(format!(
            "kernels.lock does not pin {path}, which the compiler reads"
        )),
        None => Ok(()),
    }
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

pub fn stale(sources: &Sources, folder: &At<String>, reason: String) -> Finding {
    let message = format!(
        "the prebuilt objects of `{}` are not up to date",
        sources.name
    );
    Finding::new(Code::StalePrebuilt, &folder.span, message)
        .found(reason)
        .fix("run `cargo kernels build`, which needs clang, and commit what it writes")
}
