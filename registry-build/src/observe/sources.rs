//! The objects of `sources`: compiled now, or prebuilt and proved to be fresh.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use registry_model::hash::{hex, sha256};

use super::objects::invalid_binary;
use super::search::{Provenance, Search};
use super::{Content, Origin};
use crate::compile::{self, CompileError, Compiled, Job};
use crate::context::{Context, Purpose};
use crate::files::normalize;
use crate::finding::{Finding, Severity, Span, listing};
use crate::lock::{Output, Prebuilt};
use crate::manifest::{At, Sources, values};

/// What compiling leaves beside the objects.
#[derive(Default)]
pub(crate) struct Products {
    /// The prebuilt objects to write, once the audit has passed.
    pub prebuilt_files: Vec<(String, Vec<u8>)>,
    pub intermediates: Vec<PathBuf>,
}

pub(super) fn offer_all(
    cx: &mut Context<'_>,
    search: &mut Search<'_>,
) -> (Products, BTreeMap<String, Prebuilt>) {
    let (mut products, mut pins) = (Products::default(), BTreeMap::new());
    let (mut sets, mut jobs) = (Vec::new(), Vec::new());
    for (set, sources) in cx.manifest.sources.iter().enumerate() {
        let job = job(cx, sources);
        match &sources.prebuilt {
            _ if job.files.is_empty() => {}
            Some(folder) if cx.purpose != Purpose::Prebuild => {
                let pinned = offer_prebuilt(cx, search, set, &job, folder);
                pins.extend(pinned.map(|pinned| (sources.name.to_string(), pinned)));
            }
            _ => {
                sets.push(set);
                jobs.push(job);
            }
        }
    }
    if !jobs.is_empty() {
        cx.files
            .variables
            .extend(compile::WATCHED_VARIABLES.iter().map(ToString::to_string));
    }
    let results = compile::compile(&jobs).unwrap_or_else(|error| {
        let sources = &cx.manifest.sources[sets[error.job.unwrap_or(0)]];
        cx.report(compile_failure(&sources.name.span, error));
        Vec::new()
    });

    for ((&set, job), objects) in sets.iter().zip(&jobs).zip(results) {
        let sources = &cx.manifest.sources[set];
        let mut pin = settings(job);
        report_warnings(cx, sources, &objects);
        for object in objects {
            let inputs = note_inputs(cx, &object);
            let path = match &sources.prebuilt {
                Some(folder) => {
                    let path = plan_output(cx, folder, &object, &mut products);
                    pin_output(cx, sources, &mut pin, &path, &object, inputs);
                    path
                }
                // One file may be compiled twice, with different flags.
                None if jobs
                    .iter()
                    .filter(|job| job.files.contains(&object.source))
                    .count()
                    > 1 =>
                {
                    format!("{} as {}", object.source, sources.name)
                }
                None => object.source.clone(),
            };
            products.intermediates.extend(object.intermediates);
            let origin = Origin {
                set,
                source: object.source,
            };
            offer(
                cx,
                search,
                &path,
                &object.stripped,
                Some(object.debug),
                origin,
            );
        }
        if sources.prebuilt.is_some() {
            pins.insert(sources.name.to_string(), pin);
        }
    }
    (products, pins)
}

fn job(cx: &mut Context<'_>, sources: &Sources) -> Job {
    let mut files: Vec<_> = sources
        .files
        .iter()
        .flat_map(|glob| cx.expand_required(glob))
        .collect();
    files.sort();
    files.dedup();
    let mut targets = values(&cx.manifest.targets);
    targets.sort();
    targets.dedup();
    Job {
        root: cx.files.path(""),
        work: cx.work_dir.join("compiled"),
        files,
        flags: sources.flags.clone(),
        targets,
        code_object_version: sources.code_object_version,
        link: sources.link,
        keep_intermediates: sources.keep_intermediates,
    }
}

fn offer(
    cx: &mut Context<'_>,
    search: &mut Search<'_>,
    path: &str,
    bytes: &[u8],
    debug: Option<Vec<u8>>,
    origin: Origin,
) {
    let sources = &cx.manifest.sources[origin.set];
    let from = Provenance {
        path,
        variant: None,
        shared: true,
        transient: sources.prebuilt.is_none(),
    };
    if let Err(error) = search.offer(
        from,
        bytes,
        Content {
            debug,
            origin: Some(origin),
            ..Content::default()
        },
    ) {
        cx.report(invalid_binary(path, &sources.name.span, &error));
    }
}

pub(crate) fn compile_failure(span: &Span, error: CompileError) -> Finding {
    let finding = Finding::new("compile-failed", span, error.message);
    let finding = if error.output.is_empty() {
        finding
    } else {
        finding.found(format!("this output:\n{}", error.output))
    };
    finding.fix(
        error
            .fix
            .unwrap_or_else(|| "correct what the compiler reports".to_owned()),
    )
}

fn report_warnings(cx: &mut Context<'_>, sources: &Sources, objects: &[Compiled]) {
    // Each target would repeat the warnings of a source.
    let warned = objects.iter().filter(|object| !object.warnings.is_empty());
    for (source, warnings) in warned
        .map(|o| (&o.source, &o.warnings))
        .collect::<BTreeMap<_, _>>()
    {
        cx.report(
            Finding::new(
                "compiler-warning",
                &sources.name.span,
                format!("{source} compiles with warnings"),
            )
            .found(format!("this output:\n{warnings}"))
            .fix("correct them, or silence them in `flags`")
            .severity(Severity::Warning),
        );
    }
}

/// Has Cargo watch all that `object` was compiled from, and returns the package's own files.
fn note_inputs(cx: &mut Context<'_>, object: &Compiled) -> Vec<String> {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    cx.files.watched.extend(object.inputs.iter().map(text));
    let own = object.inputs.iter().filter(|path| path.is_relative());
    let own: Vec<String> = own.map(|path| normalize(&text(path))).collect();
    cx.files.required.extend(own.iter().cloned());
    own
}

fn plan_output(
    cx: &mut Context<'_>,
    folder: &At<String>,
    object: &Compiled,
    products: &mut Products,
) -> String {
    // Windows allows no colon in a name.
    let target = object.target.to_string().replace(':', "-");
    let stem = Path::new(&object.source)
        .file_stem()
        .unwrap_or_default()
        .display();
    let path = normalize(&format!("{folder}/{target}/{stem}.hsaco"));
    if products
        .prebuilt_files
        .iter()
        .any(|(planned, _)| *planned == path)
    {
        cx.report(
            Finding::new(
                "conflicting-keys",
                &folder.span,
                format!("two sources would be built into {path}"),
            )
            .fix(format!(
                "rename {}, or give it other `sources` with another folder",
                object.source
            )),
        );
    }
    products
        .prebuilt_files
        .push((path.clone(), object.stripped.clone()));
    path
}

fn pin_output(
    cx: &mut Context<'_>,
    sources: &Sources,
    pin: &mut Prebuilt,
    path: &str,
    object: &Compiled,
    inputs: Vec<String>,
) {
    let (path, source, sha256) = (
        path.to_owned(),
        object.source.clone(),
        hex(&sha256(&object.stripped)),
    );
    pin.outputs.push(Output {
        path,
        source,
        sha256,
    });
    for input in inputs {
        if let Some(bytes) = cx.read(&input, &sources.name.span) {
            pin.input_sha256.insert(input, source_digest(&bytes));
        }
    }
}

/// The part of a pin that comes from the manifest.
fn settings(job: &Job) -> Prebuilt {
    let mut targets: Vec<String> = job.targets.iter().map(ToString::to_string).collect();
    targets.sort();
    Prebuilt {
        files: job.files.clone(),
        targets,
        flags: job.flags.clone(),
        code_object_version: job.code_object_version,
        link: job.link,
        ..Prebuilt::default()
    }
}

/// Git may check a source out with either line ending.
fn source_digest(bytes: &[u8]) -> String {
    let ends_line = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n');
    let unix: Vec<u8> = (0..bytes.len())
        .filter(|&at| !ends_line(at))
        .map(|at| bytes[at])
        .collect();
    hex(&sha256(&unix))
}

fn offer_prebuilt(
    cx: &mut Context<'_>,
    search: &mut Search<'_>,
    set: usize,
    job: &Job,
    folder: &At<String>,
) -> Option<Prebuilt> {
    let name = &cx.manifest.sources[set].name;
    let pinned = cx.pinned.sources.get(name.as_str());
    let objects = pinned.ok_or_else(|| "kernels.lock has no record of them".to_owned());
    match objects.and_then(|pinned| read_if_fresh(cx, pinned, job, folder)) {
        Ok(objects) => {
            for (output, bytes) in pinned?.outputs.iter().zip(objects) {
                offer(
                    cx,
                    search,
                    &output.path,
                    &bytes,
                    None,
                    Origin {
                        set,
                        source: output.source.clone(),
                    },
                );
            }
        }
        Err(reason) => cx.report(
            Finding::new(
                "stale-prebuilt",
                &folder.span,
                format!("the prebuilt objects of `{name}` are not up to date"),
            )
            .found(reason)
            .fix("run `cargo kernels build`, which needs clang, and commit what it writes"),
        ),
    }
    pinned.cloned()
}

/// The bytes of each output, or why they do not follow from today's sources.
fn read_if_fresh(
    cx: &mut Context<'_>,
    pinned: &Prebuilt,
    job: &Job,
    folder: &str,
) -> Result<Vec<Vec<u8>>, String> {
    let now = settings(job);
    let version = |pin: &Prebuilt| {
        vec![
            pin.code_object_version
                .map_or("the default".into(), |v| v.to_string()),
        ]
    };
    for (key, then, now) in [
        ("files", &pinned.files, &now.files),
        ("targets", &pinned.targets, &now.targets),
        ("flags", &pinned.flags, &now.flags),
        ("code-object-version", &version(pinned), &version(&now)),
        (
            "link",
            &vec![pinned.link.to_string()],
            &vec![now.link.to_string()],
        ),
    ] {
        if then != now {
            return Err(format!(
                "`{key}` changed from {} to {}",
                listing(then),
                listing(now)
            ));
        }
    }
    if let Some(moved) = pinned
        .outputs
        .iter()
        .find(|output| !Path::new(&output.path).starts_with(normalize(folder)))
    {
        return Err(format!("`prebuilt` changed since {} was built", moved.path));
    }

    let mut read = |path: &str, pinned: &str, digest: fn(&[u8]) -> String| {
        cx.files.required.insert(path.to_owned());
        let bytes = cx
            .files
            .read(path)
            .map_err(|error| format!("{path} cannot be read: {error}"))?;
        match digest(&bytes) {
            now if now == pinned => Ok(bytes),
            now => Err(format!(
                "{path} changed: its SHA-256 was {pinned}\nand is now {now}"
            )),
        }
    };
    for (path, digest) in &pinned.input_sha256 {
        read(path, digest, source_digest)?;
    }
    pinned
        .outputs
        .iter()
        .map(|output| read(&output.path, &output.sha256, |bytes| hex(&sha256(bytes))))
        .collect()
}
