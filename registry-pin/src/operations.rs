//! What can be done with a package: a function for each operation, made of shared steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use registry_audit::binaries::absent_pinned_files;
use registry_audit::check::{self, Checked};
use registry_audit::facts::Facts;
use registry_audit::files::Files;
use registry_audit::manifest::Sources;
use registry_audit::package::{self, Package};
use registry_audit::verify::verify;
use registry_audit::{Error, Location, Report, generated, handover};
use registry_model::lock::Library;
use registry_model::target::TargetId;

use crate::changes::{self, Change};
use crate::compile::{self, Attempt, CompileError, Job};
use crate::packaging::{self, Packaging};
use crate::resolve::{self, Resolved, evidence, libraries};
use crate::sources::{self, SourceCode};
use crate::trials::{Trials, try_promises};
use crate::{Plan, catalog, drift, generate};

/// The result of [`audit`].
#[derive(Debug)]
pub struct Audited {
    pub report: Report,
    /// The libraries whose kernels are replaced, by their key in the manifest.
    pub libraries: BTreeMap<String, Library>,
    /// One for each safe kernel, unless the declarations have an error.
    pub trials: Vec<Trials>,
}

/// The result of [`describe`].
pub struct Described {
    pub report: Report,
    /// Each has its `origin`, with the debug information.
    pub objects: Vec<catalog::Object>,
}

/// A build: checks the package, and leaves the record for the macro. It reads no more than the lock
/// leaves open.
pub fn build(location: &Location) -> Result<Report, Error> {
    package::run(location, |package, files| {
        let (facts, mut checked) = match verify(package, files) {
            Ok(mut facts) => {
                let checked = check::all(package, files, &mut facts);
                (facts, checked)
            }
            Err(_) => {
                files.forget_what_was_reported();
                check_what_is_not_pinned(package, files)
            }
        };
        handover::write(package, files, &facts, &mut checked)?;
        Ok(checked)
    })
}

fn check_what_is_not_pinned(package: &mut Package, files: &mut Files) -> (Facts, Checked) {
    let of_sources = sources::compile_unless_prebuilt(package, files);
    let absent = absent_pinned_files(package, files);
    let mut resolved = resolve::kernels(package, files, of_sources, &absent);
    evidence::read_unless_pinned(package, &mut resolved);
    let mut facts = resolved.facts;
    libraries::check_pins(package, files, &mut facts);
    generate::keep_or_choose_args(package, &mut facts);
    let mut checked = check::all(package, files, &mut facts);
    drift::report(package, &facts.lock, &mut checked);
    (facts, checked)
}

/// A build on docs.rs, where the lock stands in for the binaries.
pub fn docs(location: &Location) -> Result<Report, Error> {
    package::run(location, |package, files| {
        // With no lock, binaries can still be read there, but no source can be compiled.
        let (facts, mut checked) = if !package.manifest.lock && package.manifest.sources.is_empty()
        {
            check_what_is_not_pinned(package, files)
        } else {
            check_the_lock(package)
        };
        handover::write(package, files, &facts, &mut checked)?;
        Ok(checked)
    })
}

fn check_the_lock(package: &mut Package) -> (Facts, Checked) {
    resolve::demangle_symbols(&mut package.pinned);
    generated::declare_pinned_matches(package);
    let mut facts = Facts::of_the_lock(package);
    generate::keep_or_choose_args(package, &mut facts);
    let mut checked = check::declarations(package, &mut facts);
    drift::report(package, &facts.lock, &mut checked);
    (facts, checked)
}

/// `cargo kernels audit`: reads everything, and writes nothing. With `packaging` it also reports
/// each file that a build needs and that would not be packaged.
pub fn audit(location: &Location, packaging: Option<&Packaging>) -> Result<Audited, Error> {
    let mut libraries = BTreeMap::new();
    let mut trials = Vec::new();
    let report = package::run(location, |package, files| {
        let of_sources = sources::compile_unless_prebuilt(package, files);
        let absent = absent_pinned_files(package, files);
        let mut facts = read_whole(package, files, of_sources, &absent);
        libraries::compare_releases(package, files, &mut facts);
        generate::keep_or_choose_args(package, &mut facts);
        let mut checked = check::all(package, files, &mut facts);
        trials = try_promises(package, files, &facts, &mut checked);
        drift::report(package, &facts.lock, &mut checked);
        drift::warn_if_builds_know_less(package, &facts.lock, &mut checked);
        if let Some(packaging) = packaging
            && !package.manifest.is_partial
        {
            let findings = packaging::check(package, files, packaging);
            checked.findings.append(findings);
        }
        libraries = facts.lock.libraries;
        Ok(checked)
    })?;
    Ok(Audited {
        report,
        libraries,
        trials,
    })
}

/// The [`audit`] of the package in `root`, which compiles in a temporary folder.
pub fn check_with_no_build(root: &Path) -> Result<Report, Error> {
    let work_dir = tempfile::tempdir().map_err(|it| Error::writing(&std::env::temp_dir(), it))?;
    Ok(audit(&Location::new(root, work_dir.path()), None)?.report)
}

/// `cargo kernels accept`: pins the binaries as they are.
pub fn accept(location: &Location) -> Result<Plan, Error> {
    pin(location, sources::compile_unless_prebuilt, Absent::KeepPins)
}

/// Like [`accept`], but it forgets the pinned files that are not on this machine.
pub fn accept_and_prune(location: &Location) -> Result<Plan, Error> {
    pin(location, sources::compile_unless_prebuilt, Absent::Forget)
}

/// `cargo kernels build`: compiles the `prebuilt` sources, and pins everything.
pub fn prebuild(location: &Location) -> Result<Plan, Error> {
    pin(location, sources::compile_all, Absent::KeepPins)
}

/// What becomes of pinned files that are not on this machine.
enum Absent {
    KeepPins,
    Forget,
}

fn pin(
    location: &Location,
    make_sources: fn(&Package, &mut Files) -> SourceCode,
    of_absent: Absent,
) -> Result<Plan, Error> {
    let mut changes: Vec<Change> = Vec::new();
    let mut trials = Vec::new();
    let mut new_files = Vec::new();
    let mut intermediates: Vec<PathBuf> = Vec::new();
    let mut has_lines = false;
    let mut lock = None;
    let mut earlier_outputs = Vec::new();
    let report = package::run(location, |package, files| {
        let (absent, releases) = match of_absent {
            Absent::KeepPins => (
                absent_pinned_files(package, files),
                package.pinned.libraries.clone(),
            ),
            Absent::Forget => Default::default(),
        };
        let mut of_sources = make_sources(package, files);
        let prebuilt_files = std::mem::take(&mut of_sources.new_files);
        intermediates = std::mem::take(&mut of_sources.intermediates);
        let mut facts = read_whole(package, files, of_sources, &absent);
        libraries::adopt_releases(package, files, &releases, &mut facts);
        generate::choose_args(package, &mut facts);
        let mut checked = check::all(package, files, &mut facts);
        trials = try_promises(package, files, &facts, &mut checked);

        let manifest = &package.manifest;
        if checked.facts_are_whole && !manifest.is_partial && manifest.lock {
            changes = changes::between_locks(&package.pinned, &facts.lock);
        }
        if !manifest.is_partial && !checked.findings.has_errors() {
            has_lines = sources::can_have_lines(package, &facts);
            new_files = prebuilt_files;
            let earlier = package.pinned.sources.values();
            earlier_outputs.extend(earlier.flat_map(|set| set.outputs.clone()));
            facts.lock.keep_added(&package.pinned.added);
            lock = manifest.lock.then_some(facts.lock);
        }
        Ok(checked)
    })?;
    Ok(Plan {
        report,
        changes,
        trials,
        lock,
        prebuilt: new_files,
        earlier_outputs,
        intermediates,
        has_lines,
    })
}

/// Finds the kernels and reads all their evidence, whatever the lock says of them.
fn read_whole(
    package: &mut Package,
    files: &mut Files,
    of_sources: SourceCode,
    absent: &BTreeSet<String>,
) -> Facts {
    let mut resolved: Resolved = resolve::kernels(package, files, of_sources, absent);
    evidence::read_all(package, &mut resolved);
    resolved.facts.findings.append(resolved.unread_files);
    resolved.facts
}

/// For `cargo kernels add`: compiles some of the `sources`, and reads all their kernels.
pub fn describe(
    location: &Location,
    is_wanted: impl Fn(&Sources) -> bool,
) -> Result<Described, Error> {
    let mut objects = Vec::new();
    let report = package::run(location, |package, files| {
        let of_sources = sources::compile_some(package, files, is_wanted);
        let all = of_sources.objects.iter();
        objects.extend(all.filter_map(|it| catalog::Object::of_source(it).ok()));
        Ok(Checked::refused(of_sources.findings))
    })?;
    Ok(Described { report, objects })
}

/// For `cargo kernels add`: compiles each of `files` as a new entry of `sources` would, whatever becomes
/// of the others. The cache keeps the objects for the audit.
pub fn attempt(
    location: &Location,
    files: &[String],
    flags: &[String],
    targets: &[TargetId],
) -> Result<BTreeMap<String, Attempt>, CompileError> {
    compile::compile_each(&Job {
        root: location.root.clone(),
        work: location.work_dir.join(sources::WORK_FOLDER),
        files: files.to_vec(),
        flags: flags.to_vec(),
        targets: targets.to_vec(),
        ..Job::default()
    })
}
