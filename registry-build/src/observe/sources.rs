//! The objects of `sources`: compiled now, or prebuilt and proved to be up to date.

use std::collections::BTreeMap;
use std::path::PathBuf;

use registry_model::glob;
use registry_model::lock::Prebuilt;

use super::search::{Provenance, Search};
use super::{Content, Origin, Reading, invalid_binary, prebuilt};
use crate::compile::{self, CompileError, Compiled, Job};
use crate::files::Files;
use crate::finding::{Finding, Findings, Severity, Span};
use crate::manifest::{Sources, values};
use crate::package::Package;

/// What sources leave beside their objects.
#[derive(Default)]
pub(crate) struct Products {
    /// What each set of prebuilt objects was made from.
    pub pins: BTreeMap<String, Prebuilt>,
    /// The path and the bytes of each prebuilt object to write, once the audit has passed.
    pub prebuilt_files: Vec<(String, Vec<u8>)>,
    pub intermediates: Vec<PathBuf>,
}

/// An object that a source gave, now or when it was prebuilt.
pub(super) struct SourceObject {
    /// What the lock and the record call it.
    pub path: String,
    pub bytes: Vec<u8>,
    /// The same code with debug information, if it was just compiled.
    pub debug: Option<Vec<u8>>,
    pub source: String,
}

/// The objects of each set of `sources`, by its index.
pub(super) type SourceObjects = Vec<(usize, Vec<SourceObject>)>;

pub(super) fn make_all(
    package: &Package,
    files: &mut Files,
    reading: Reading,
) -> (SourceObjects, Products, Findings) {
    let mut findings = package.new_findings();
    let mut products = Products::default();
    let mut objects = Vec::new();

    // These sets of the manifest's `sources` are to be compiled, by these jobs.
    let mut sets = Vec::new();
    let mut jobs = Vec::new();
    for (set, sources) in package.manifest.sources.iter().enumerate() {
        let job = job(package, sources, files, &mut findings);
        if job.files.is_empty() {
            continue;
        }
        match &sources.prebuilt {
            Some(folder) if !reading.compiles_prebuilt => {
                let pin = package.pinned.sources.get(sources.name.as_str());
                products
                    .pins
                    .extend(pin.map(|pin| (sources.name.to_string(), pin.clone())));
                match prebuilt::read(pin, &job, folder, files) {
                    Ok(read) => objects.push((set, read)),
                    Err(reason) => findings.add(prebuilt::stale(sources, folder, reason)),
                }
            }
            _ => {
                sets.push(set);
                jobs.push(job);
            }
        }
    }

    let results = compile(package, &sets, &jobs, files, &mut findings);
    for ((&set, job), compiled) in sets.iter().zip(&jobs).zip(results) {
        let sources = &package.manifest.sources[set];
        report_warnings(sources, &compiled, &mut findings);
        for object in &compiled {
            products
                .intermediates
                .extend_from_slice(&object.intermediates);
        }
        objects.push((
            set,
            match &sources.prebuilt {
                Some(folder) => prebuilt::plan(
                    sources,
                    folder,
                    job,
                    compiled,
                    files,
                    &mut products,
                    &mut findings,
                ),
                None => transient_objects(sources, &jobs, compiled),
            },
        ));
    }
    (objects, products, findings)
}

pub(super) fn search_all(
    package: &Package,
    objects: &SourceObjects,
    search: &mut Search<'_>,
) -> Findings {
    let mut findings = package.new_findings();
    for (set, objects) in objects {
        for object in objects {
            search_object(package, *set, object, search, &mut findings);
        }
    }
    findings
}

fn job(package: &Package, sources: &Sources, files: &mut Files, findings: &mut Findings) -> Job {
    let mut paths = Vec::new();
    for glob in &sources.files {
        paths.extend(files.expand_required(glob, findings));
    }
    paths.sort();
    paths.dedup();
    let mut targets = values(&package.manifest.targets);
    targets.sort();
    targets.dedup();
    Job {
        root: files.path(""),
        work: package.work_dir.join("compiled"),
        files: paths,
        flags: sources.flags.clone(),
        targets,
        code_object_version: sources.code_object_version,
        link: sources.link,
        keep_intermediates: sources.keep_intermediates,
    }
}

/// The objects of each job, or nothing after a finding. Cargo watches all that the compiler read.
fn compile(
    package: &Package,
    sets: &[usize],
    jobs: &[Job],
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<Vec<Compiled>> {
    if !jobs.is_empty() {
        for variable in compile::WATCHED_VARIABLES {
            files.watch_variable(variable);
        }
    }
    let results = compile::compile(jobs).unwrap_or_else(|error| {
        let sources = &package.manifest.sources[sets[error.job.unwrap_or(0)]];
        findings.add(compile_failure(&sources.name.span, error));
        Vec::new()
    });
    for object in results.iter().flatten() {
        for input in &object.inputs {
            files.watch(&input.to_string_lossy());
        }
        for input in own_inputs(object) {
            files.require(&input);
        }
    }
    results
}

/// The files of the package that `object` was compiled from.
pub(super) fn own_inputs(object: &Compiled) -> Vec<String> {
    let own = object.inputs.iter().filter(|path| path.is_relative());
    own.map(|path| glob::normalize(&path.to_string_lossy()))
        .collect()
}

/// Objects that are compiled in each build have no file, so they are called by their source.
fn transient_objects(
    sources: &Sources,
    jobs: &[Job],
    compiled: Vec<Compiled>,
) -> Vec<SourceObject> {
    let mut objects = Vec::new();
    for object in compiled {
        // One file may be compiled twice, with different flags.
        let path = match jobs
            .iter()
            .filter(|job| job.files.contains(&object.source))
            .count()
        {
            0 | 1 => object.source.clone(),
            _ => format!("{} as {}", object.source, sources.name),
        };
        objects.push(SourceObject::compiled(path, object));
    }
    objects
}

impl SourceObject {
    /// `set` is the index of its `sources`.
    pub fn content(&self, set: usize) -> Content {
        let origin = Origin {
            set,
            source: self.source.clone(),
        };
        Content {
            debug: self.debug.clone(),
            origin: Some(origin),
            ..Content::default()
        }
    }

    pub fn compiled(path: String, object: Compiled) -> Self {
        Self {
            path,
            bytes: object.stripped,
            debug: Some(object.debug),
            source: object.source,
        }
    }
}

fn search_object(
    package: &Package,
    set: usize,
    object: &SourceObject,
    search: &mut Search<'_>,
    findings: &mut Findings,
) {
    let sources = &package.manifest.sources[set];
    let from = Provenance {
        path: &object.path,
        variant: None,
        shared: true,
        transient: sources.prebuilt.is_none(),
    };
    if let Err(error) = search.look_in(from, &object.bytes, object.content(set)) {
        findings.add(invalid_binary(&object.path, &sources.name.span, error));
    }
}

pub(crate) fn compile_failure(span: &Span, error: CompileError) -> Finding {
    let mut finding = Finding::new("compile-failed", span, error.message);
    if !error.output.is_empty() {
        finding = finding.found(format!("this output:\n{}", error.output));
    }
    finding.fix(
        error
            .fix
            .as_deref()
            .unwrap_or("correct what the compiler reports"),
    )
}

fn report_warnings(sources: &Sources, objects: &[Compiled], findings: &mut Findings) {
    // Each target would repeat the warnings of a source.
    let mut warnings_by_source = BTreeMap::new();
    for object in objects.iter().filter(|object| !object.warnings.is_empty()) {
        warnings_by_source.insert(&object.source, &object.warnings);
    }
    for (source, warnings) in warnings_by_source {
        let message = format!("{source} compiles with warnings");
        findings.add(
            Finding::new("compiler-warning", &sources.name.span, message)
                .found(format!("this output:\n{warnings}"))
                .fix("correct them, or silence them in `flags`")
                .severity(Severity::Warning),
        );
    }
}
