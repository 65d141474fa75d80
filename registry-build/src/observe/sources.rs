//! The objects of `sources`: compiled now, or prebuilt and proved to be up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use registry_formats::code_object::CodeObject;
use registry_model::glob;
use registry_model::lock::Prebuilt;
use registry_model::target::TargetId;

use super::search::{Provenance, Search};
use super::{Content, Origin, Reading, invalid_binary, prebuilt};
use crate::compile::{self, CompileError, Compiled, Inputs, Job};
use crate::files::Files;
use crate::finding::{Code, Finding, Findings, Severity, Span};
use crate::manifest::{Sources, values};
use crate::package::Package;

/// What sources leave beside their objects.
#[derive(Default)]
pub(crate) struct Products {
    /// What each set of prebuilt objects was made from.
    pub pins: BTreeMap<String, Prebuilt>,
    /// The path and the bytes of each prebuilt object and line table to write, once the audit has passed.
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
    /// The target that it was to be compiled for, unless the lock does not tell.
    pub target: Option<TargetId>,
}

/// The objects of each set of `sources`, by its index.
pub(super) type SourceObjects = Vec<(usize, Vec<SourceObject>)>;

pub(super) fn make_all(
    package: &Package,
    files: &mut Files,
    reading: Reading,
) -> (SourceObjects, Products, Findings) {
    let mut findings = Findings::default();
    let mut products = Products::default();
    let mut objects = Vec::new();

    // These sets of the manifest's `sources` are to be compiled, by these jobs.
    let mut sets = Vec::new();
    let mut jobs = Vec::new();
    for (set, sources) in package.manifest.sources.iter().enumerate() {
        let job = Job {
            ignores_cache: reading.compiles_prebuilt,
            ..job(package, sources, files, &mut findings)
        };
        if job.files.is_empty() {
            continue;
        }
        match &sources.prebuilt {
            Some(folder) if !reading.compiles_prebuilt => {
                let pin = package.pinned.sources.get(sources.name.as_str());
                let pin = pin.cloned();
                match prebuilt::read(pin.as_ref(), &job, folder, files) {
                    Ok(read) => {
                        objects.push((set, read));
                        if let Some(pin) = &pin {
                            findings.append(prebuilt::check_the_rest(
                                sources, folder, &job, pin, files,
                            ));
                        }
                    }
                    Err(reason) => findings.add(prebuilt::stale(sources, folder, reason)),
                }
                products
                    .pins
                    .extend(pin.map(|pin| (sources.name.to_string(), pin)));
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
    let mut findings = Findings::default();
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
    let mut targets = values(package.manifest.targets_to_compile(sources));
    targets.sort();
    targets.dedup();
    Job {
        root: files.path(""),
        work: package.work_dir.join("compiled"),
        files: paths,
        flags: sources.flags.clone(),
        targets,
        code_object_version: sources.code_object_version,
        headers: sources.headers,
        link: sources.link,
        keep_intermediates: sources.keep_intermediates,
        ignores_cache: false,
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
    let results = compile::compile(jobs).unwrap_or_else(|error| {
        let sources = &package.manifest.sources[sets[error.job.unwrap_or(0)]];
        findings.add(compile_failure(&sources.name.span, error));
        Vec::new()
    });
    for object in results.iter().flatten() {
        files.watch_inputs(&object.inputs);
        for input in own_inputs(&object.inputs) {
            files.require(&input);
        }
    }
    results
}

/// The files of the package that were read.
fn own_inputs(inputs: &Inputs) -> Vec<String> {
    own_paths(&inputs.read)
}

/// Those of `paths` that are the package's, as the lock spells them.
pub(super) fn own_paths(paths: &BTreeSet<PathBuf>) -> Vec<String> {
    let own = paths.iter().filter(|path| path.is_relative());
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
            target: Some(object.target),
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
    if let Some(finding) = overridden_key(sources, object) {
        // All the targets of a source usually share the fault.
        if !findings
            .list
            .iter()
            .any(|other| other.message == finding.message)
        {
            findings.add(finding);
        }
    }
    let from = Provenance {
        path: &object.path,
        variant: sources.variant.as_deref(),
        shared: true,
        transient: sources.prebuilt.is_none(),
    };
    if let Err(error) = search.look_in(from, &object.bytes, object.content(set)) {
        findings.add(invalid_binary(&object.path, &sources.name.span, error));
    }
}

/// The finding for an object that is not what the manifest asks for.
fn overridden_key(sources: &Sources, object: &SourceObject) -> Option<Finding> {
    let target = object.target?;
    let made = CodeObject::parse(&object.bytes).ok()?;
    let version = sources.code_object_version.filter(|_| !target.is_generic());
    let finding = |key: &str| {
        let message = format!("{} is not compiled as `{key}` says", object.source);
        Finding::new(Code::OverriddenKey, &sources.name.span, message)
    };
    if made.target != target {
        let fix = "remove what sets the GPU or its features from `flags` and from the source, and \
                   name them in `targets`";
        return Some(
            finding("targets")
                .expected(target.to_string())
                .found(made.target.to_string())
                .fix(fix),
        );
    }
    let version = version.filter(|&version| version != made.version)?;
    let fix = format!(
        "set `code-object-version = {}`, or remove the flag, module flag or directive that sets it",
        made.version
    );
    Some(
        finding("code-object-version")
            .expected(version.to_string())
            .found(made.version.to_string())
            .fix(fix),
    )
}

fn compile_failure(span: &Span, error: CompileError) -> Finding {
    let mut finding = Finding::new(Code::CompileFailed, span, error.message);
    if !error.output.is_empty() {
        finding = finding.compiler_output(&error.output);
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
            Finding::new(Code::CompilerWarning, &sources.name.span, message)
                .compiler_output(warnings)
                .fix("correct them, or silence them in `flags`")
                .severity(Severity::Warning),
        );
    }
}
