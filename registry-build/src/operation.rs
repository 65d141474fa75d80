//! What a build, a docs build, an audit and an accept each do. No step knows which of them it serves.

use registry_model::changes::Summary;

use crate::check::{self, Packaging};
use crate::files::Files;
use crate::finding::{Code, Findings};
use crate::observe::{self, Observed, Reading};
use crate::package::Package;
use crate::report::Details;
use crate::{Error, Report, drift, generate, handover, line_tables, pin};

/// What can be done with a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// A build: it reads no more than the pins need, and leaves the record for the macro.
    Build,
    /// A build on docs.rs: the lock stands in for the binaries.
    Docs,
    /// `cargo kernels audit`: it reads everything and writes nothing.
    Audit,
    /// `cargo kernels accept`: it writes the lock.
    Accept {
        /// Whether to drop the pins of files that are not there.
        prune: bool,
    },
    /// `cargo kernels build`: it writes the prebuilt objects and the lock.
    Prebuild,
    /// For `cargo kernels add`: it compiles the `prebuilt` sources to learn their types, and writes
    /// nothing.
    Describe,
}

impl Operation {
    pub(crate) fn run(
        self,
        mut package: Package,
        mut files: Files,
        packaging: Option<&Packaging>,
    ) -> Result<Report, Error> {
        let package = &mut package;
        let mut examined = match self {
            Self::Build => build(package, &mut files)?,
            Self::Docs => docs(package, &mut files)?,
            Self::Audit => audit(package, &mut files),
            Self::Accept { prune } => accept(
                package,
                &mut files,
                Reading {
                    prunes: prune,
                    ..Reading::FOR_A_NEW_LOCK
                },
            )?,
            Self::Describe => describe(package, &mut files),
            Self::Prebuild => {
                let reading = Reading {
                    compiles_prebuilt: true,
                    ..Reading::FOR_A_NEW_LOCK
                };
                accept(package, &mut files, reading)?
            }
        };
        if let Some(packaging) = packaging.filter(|_| !package.manifest.is_partial) {
            examined
                .findings
                .append(check::packaging(package, &files, packaging));
        }
        Ok(examined.into_report(files))
    }
}

fn build(package: &mut Package, files: &mut Files) -> Result<Examined, Error> {
    let mut examined = examine_binaries(package, files, Reading::ONLY_THE_PINS);
    if package.manifest.is_partial {
        return Ok(examined);
    }
    let mut drift = examined.drift(package);
    if drift.has_errors() && !examined.findings.has_errors() {
        // Those who lack the command can copy the lock that it would write.
        let copy = pin::write_spare_copy(package, &examined.observed.facts)?;
        drift::mention_spare_copy(&mut drift, &copy);
    }
    examined.findings.append(drift);
    examined.findings.append(check::cpu_feature(package));
    examined.hand_over(package, files)?;
    Ok(examined)
}

fn docs(package: &mut Package, files: &mut Files) -> Result<Examined, Error> {
    let manifest = &package.manifest;
    // With no lock, binaries can still be read there, but no source can be compiled.
    let (observed, findings) = if manifest.lock || !manifest.sources.is_empty() {
        observe_the_lock(package)
    } else {
        observe_binaries(package, files, Reading::EVERYTHING)
    };
    let mut examined = Examined::new(package, observed, findings);
    if !package.manifest.is_partial {
        examined.findings.append(examined.drift(package));
        examined.hand_over(package, files)?;
    }
    Ok(examined)
}

fn audit(package: &mut Package, files: &mut Files) -> Examined {
    let mut examined = examine_binaries(package, files, Reading::EVERYTHING);
    if !package.manifest.is_partial {
        examined.findings.append(examined.drift(package));
    }
    check::mark_unpinned_claims(package, &mut examined.details);
    examined
}

fn accept(package: &mut Package, files: &mut Files, reading: Reading) -> Result<Examined, Error> {
    let mut examined = examine_binaries(package, files, reading);
    if !package.manifest.is_partial && !examined.findings.has_errors() {
        examined.details.written = pin::write(package, files, &examined.observed)?;
        let mut objects = examined.observed.objects();
        examined.details.has_lines = objects.any(|(_, it)| line_tables::can_have(package, it));
    }
    Ok(examined)
}

fn describe(package: &Package, files: &mut Files) -> Examined {
    let (with_types, findings) = observe::prebuilt_with_types(package, files);
    Examined {
        observed: Observed::default(),
        facts_are_whole: false,
        findings,
        details: Details {
            with_types,
            ..Details::default()
        },
    }
}

/// Gathers the facts from the binaries, and completes the manifest with what `generate` selects.
fn observe_binaries(
    package: &mut Package,
    files: &mut Files,
    reading: Reading,
) -> (Observed, Findings) {
    let source_code = observe::source_code(package, files, reading);
    // An entry that was left out for a mistake could not keep its symbol from `generate`.
    if package.manifest.generate.is_empty() || package.manifest.is_partial {
        return observe::binaries(package, files, reading, source_code);
    }
    let survey = observe::survey(package, files, reading, &source_code);
    let (generated, mut findings) = generate::declare_matches(package, survey);
    let (mut observed, of_binaries) = observe::binaries(package, files, reading, source_code);
    findings.append(of_binaries);
    let facts = &mut observed.facts;
    findings.append(generate::declare_types(package, &generated, reading, facts));
    (observed, findings)
}

/// Likewise from the lock alone.
fn observe_the_lock(package: &mut Package) -> (Observed, Findings) {
    let generated = generate::declare_pinned_matches(package);
    let (mut observed, mut findings) = observe::lock_alone(package);
    let reading = Reading::ONLY_THE_PINS;
    let facts = &mut observed.facts;
    findings.append(generate::declare_types(package, &generated, reading, facts));
    (observed, findings)
}

/// The steps that every operation with binaries starts with.
fn examine_binaries(package: &mut Package, files: &mut Files, reading: Reading) -> Examined {
    let (observed, findings) = observe_binaries(package, files, reading);
    let mut examined = Examined::new(package, observed, findings);
    let record = &examined.details.record;
    if examined.facts_are_whole {
        examined
            .findings
            .append(check::coverage(package, record, &examined.observed));
    }
    examined.findings.append(check::listed_hashes(
        package,
        files,
        &examined.observed.facts,
    ));
    examined
}

/// The facts, and the result of holding the declarations against them.
struct Examined {
    observed: Observed,
    /// After a failure to read, what is missing from the facts would look like a change.
    facts_are_whole: bool,
    findings: Findings,
    details: Details,
}

impl Examined {
    fn new(package: &Package, observed: Observed, mut findings: Findings) -> Self {
        let facts_are_whole = !findings.has_errors();
        let checked = check::declarations(package, &observed.facts);
        findings.append(checked.findings);
        findings.append(check::features(package));
        let mut details = Details {
            record: checked.record,
            verdicts: checked.verdicts,
            ..Details::default()
        };
        if facts_are_whole && !package.manifest.is_partial {
            findings.append(check::structs(package, &details.record));
            if package.manifest.lock && package.pinned != observed.facts {
                let pinned = Summary::of(&package.pinned);
                details.changes = pinned.changes_to(&Summary::of(&observed.facts));
            }
        }
        Self {
            observed,
            facts_are_whole,
            findings,
            details,
        }
    }

    /// How the facts depart from the lock.
    fn drift(&self, package: &Package) -> Findings {
        if package.lock_is_missing {
            return drift::missing_lock(package);
        }
        if !package.manifest.lock || !self.facts_are_whole {
            return Findings::default();
        }
        let mut findings =
            drift::from_the_lock(package, &self.observed.facts, &self.details.changes);
        if self.findings.has_errors() {
            // Beside a real mistake, it is no news that the lock must be written again.
            findings
                .list
                .retain(|finding| !finding.has_code(Code::OutdatedLock));
        }
        findings
    }

    /// Leaves the record for the macro, unless something is wrong.
    fn hand_over(&mut self, package: &Package, files: &mut Files) -> Result<(), Error> {
        if !self.findings.has_errors() {
            let path = handover::write(package, files, &self.observed, &mut self.details.record)?;
            self.details.record_path = Some(path);
        }
        Ok(())
    }

    fn into_report(self, files: Files) -> Report {
        let mut report = Report::new(self.findings);
        report.details = Details {
            passed: report.details.passed,
            intermediates: self.observed.products.intermediates,
            libraries: self.observed.facts.libraries,
            dependencies: files.into_dependencies(),
            ..self.details
        };
        report
    }
}
