//! The objects of `sources`: compiled now, or prebuilt and proved to be up to date.

mod prebuilt;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use registry_audit::facts::Facts;
use registry_audit::files::Files;
use registry_audit::finding::{Code, Finding, Findings, Severity, Span};
use registry_audit::manifest::{Cpu, Sources};
use registry_audit::package::Package;
use registry_audit::prebuilt::{SourceObject, read_all, settings};
use registry_formats::code_object::CodeObject;
use registry_model::digest::Sha256;
use registry_model::glob;
use registry_model::lock::{LeftOutKernel, Prebuilt};
use registry_model::source::Language;

use crate::NewFile;
use crate::compile::{self, CompileError, Compiled, Job};

/// The part of the work folder that has the cache of compiled objects.
pub(crate) const WORK_FOLDER: &str = "compiled";

/// The objects of `sources`, and what comes with them.
#[derive(Default)]
pub(crate) struct SourceCode {
    pub objects: Vec<Arc<SourceObject>>,
    /// What each set of prebuilt objects was made from.
    pub pins: BTreeMap<String, Prebuilt>,
    /// The prebuilt objects and line tables to write, once the audit has passed.
    pub new_files: Vec<NewFile>,
    pub intermediates: Vec<PathBuf>,
    /// The kernels that an object lacks, for any of its targets.
    pub left_out: BTreeSet<LeftOutKernel>,
    pub findings: Findings,
}

/// A set of the manifest's `sources` that is to be compiled.
struct Set<'a> {
    index: usize,
    sources: &'a Sources,
    settings: Prebuilt,
}

/// Proves that the prebuilt objects are up to date, and compiles all other sources.
pub(crate) fn compile_unless_prebuilt(package: &Package, files: &mut Files) -> SourceCode {
    let mut code = compile_some(package, files, |it| it.prebuilt.is_none());
    let prebuilt = read_all(package, files, &mut code.findings);
    code.objects.splice(..0, prebuilt);
    for sources in package
        .manifest
        .sources
        .iter()
        .filter(|it| it.prebuilt.is_some())
    {
        if let Some((name, pin)) = package.pinned.sources.get_key_value(sources.name.as_str()) {
            code.pins.insert(name.clone(), pin.clone());
            code.left_out.extend(pin.left_out.iter().cloned());
        }
    }
    code
}

/// Compiles the sets that are wanted, or takes them from the cache.
pub(crate) fn compile_some(
    package: &Package,
    files: &mut Files,
    is_wanted: impl Fn(&Sources) -> bool,
) -> SourceCode {
    let mut code = SourceCode::default();
    let sets = sets(package, files, &mut code.findings, is_wanted);
    let jobs = Vec::from_iter(sets.iter().map(|set| job(package, set, files)));
    add_compiled(package, &sets, &jobs, files, &mut code);
    code
}

/// Compiles all sources anew, whatever the cache has.
pub(crate) fn compile_all(package: &Package, files: &mut Files) -> SourceCode {
    let mut code = SourceCode::default();
    let sets = sets(package, files, &mut code.findings, |_| true);
    let mut jobs = Vec::from_iter(sets.iter().map(|set| job(package, set, files)));
    for job in &mut jobs {
        job.ignores_cache = true;
    }
    add_compiled(package, &sets, &jobs, files, &mut code);
    code
}

fn sets<'a>(
    package: &'a Package,
    files: &mut Files,
    findings: &mut Findings,
    is_wanted: impl Fn(&Sources) -> bool,
) -> Vec<Set<'a>> {
    let mut sets = Vec::new();
    for (index, sources) in package.manifest.sources.iter().enumerate() {
        if is_wanted(sources) {
            let settings = settings(&package.manifest, sources, files, findings);
            sets.push(Set {
                index,
                sources,
                settings,
            });
        }
    }
    sets.retain(|set| !set.settings.files.is_empty());
    sets
}

fn job(package: &Package, set: &Set<'_>, files: &Files) -> Job {
    let mut targets = set.settings.targets.clone();
    targets.sort();
    Job {
        root: files.path(""),
        work: package.work_dir.join(WORK_FOLDER),
        files: set.settings.files.clone(),
        flags: set.sources.flags.clone(),
        targets,
        code_object_version: set.sources.code_object_version,
        headers: set.sources.headers,
        link: set.sources.link,
        keep_intermediates: set.sources.keep_intermediates,
        ignores_cache: false,
    }
}

fn add_compiled(
    package: &Package,
    sets: &[Set<'_>],
    jobs: &[Job],
    files: &mut Files,
    code: &mut SourceCode,
) {
    let results = compile(sets, jobs, files, &mut code.findings);
    for (set, compiled) in sets.iter().zip(results) {
        report_warnings(set.sources, &compiled, &mut code.findings);
        for object in &compiled {
            code.intermediates.extend_from_slice(&object.intermediates);
            code.left_out.extend(object.left_out.iter().cloned());
        }
        if let Some(folder) = &set.sources.prebuilt {
            prebuilt::plan(set, folder, compiled, files, code);
            continue;
        }
        for object in compiled {
            // It has no file, so it is called by its source, which two sets may compile differently.
            let mut path = object.source.clone();
            if jobs.iter().filter(|job| job.files.contains(&path)).count() > 1 {
                path = format!("{path} as {}", set.sources.name);
            }
            code.objects.push(set.object(path, object));
        }
    }
    for object in &code.objects {
        let finding = overridden_key(&package.manifest.sources[object.set], object);
        // All the targets of a source usually share the fault.
        if let Some(finding) = finding
            && code
                .findings
                .list
                .iter()
                .all(|it| it.message != finding.message)
        {
            code.findings.add(finding);
        }
    }
}

impl Set<'_> {
    fn object(&self, path: String, compiled: Compiled) -> Arc<SourceObject> {
        Arc::new(SourceObject {
            set: self.index,
            source: compiled.source,
            path,
            is_prebuilt: self.sources.prebuilt.is_some(),
            target: compiled.target,
            sha256: Sha256::of(&compiled.stripped),
            bytes: compiled.stripped,
            debug: Some(compiled.debug),
        })
    }
}

/// Whether a build with the `cpu` feature could keep a line table for any of the code.
pub(crate) fn can_have_lines(package: &Package, facts: &Facts) -> bool {
    facts.contents.iter().any(|content| match &content.origin {
        Some(origin) => {
            let cpu = package.manifest.sources[origin.set].cpu.as_deref();
            Language::of(&origin.source).is_some_and(Language::has_debug_information)
                && !matches!(cpu, Some(Cpu::Never))
        }
        None => {
            let bytes = content.bytes.as_deref();
            bytes.and_then(registry_formats::lines::of_object).is_some()
        }
    })
}

/// The objects of each job, or nothing after a finding. Cargo watches all that the compiler read.
fn compile(
    sets: &[Set<'_>],
    jobs: &[Job],
    files: &mut Files,
    findings: &mut Findings,
) -> Vec<Vec<Compiled>> {
    let results = compile::compile(jobs).unwrap_or_else(|error| {
        let sources = sets[error.job.unwrap_or(0)].sources;
        findings.add(compile_failure(&sources.name.span, error));
        Vec::new()
    });
    for inputs in results.iter().flatten().map(|object| &object.inputs) {
        for variable in compile::watched_variables() {
            files.watch_variable(variable);
        }
        for path in &inputs.read {
            files.watch(&path.to_string_lossy());
        }
        files.watch_for(inputs.absent.iter().map(PathBuf::as_path));
        for input in own_paths(&inputs.read) {
            files.require(&input);
        }
    }
    results
}

/// Those of `paths` that are the package's, as the lock spells them.
fn own_paths(paths: &BTreeSet<PathBuf>) -> Vec<String> {
    let own = paths.iter().filter(|path| path.is_relative());
    own.map(|path| glob::normalize(&path.to_string_lossy()))
        .collect()
}

/// The finding for an object that is not what the manifest asks for.
fn overridden_key(sources: &Sources, object: &SourceObject) -> Option<Finding> {
    let target = object.target;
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
