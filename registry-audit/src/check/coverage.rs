//! Checks that each kernel has code for each of its `targets`, and for those of its variants.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::record::{Kernel, Record};
use registry_model::target::{TargetId, best_for};
use registry_model::wording::listing;

use crate::facts::Facts;
use crate::finding::{Code, Finding, Findings, grouped, subject, verb};
use crate::manifest::{At, Declaration, Manifest, Variant};
use crate::package::Package;

/// Some of a kernel's code, and the targets that it must serve.
struct Demand<'a> {
    kernel: &'a str,
    /// Whether `generate` declared the kernel, so that it has no entry to give `targets`.
    is_generated: bool,
    /// The variant whose `targets` these are.
    variant: Option<&'a str>,
    built_for: BTreeSet<TargetId>,
    required: Vec<&'a At<TargetId>>,
}

/// A required target that is not served, and the first of its GPUs that has no code.
struct Gap<'a> {
    wanted: &'a At<TargetId>,
    gpu: TargetId,
}

/// This needs the binaries, as the lock has no objects of sources that are compiled in the build.
pub(crate) fn coverage(package: &Package, record: &Record, facts: &Facts) -> Findings {
    let manifest = &package.manifest;
    let mut findings = Findings::default();
    // For each object of the record, the `targets` of its source, if that has its own.
    let mut own_targets = Vec::new();
    for (_, content) in facts.objects() {
        let sources = content.origin.as_ref().map(|it| &manifest.sources[it.set]);
        own_targets.push(sources.and_then(|sources| sources.targets.as_deref()));
    }
    let mut demands = Vec::new();
    for kernel in &record.kernels {
        let Some(declaration) = manifest.kernel(&kernel.name) else {
            continue;
        };
        let objects = objects_that_count(kernel, record);
        let mut built_for = BTreeSet::new();
        built_for.extend(objects.iter().map(|&it| record.objects[it].target));
        let required = match targets_of_sources(&objects, &own_targets) {
            Some(targets) if declaration.targets.is_none() => targets,
            _ => manifest.targets_of(declaration).iter().collect(),
        };
        demands.push(Demand {
            kernel: &kernel.name,
            is_generated: declaration.is_generated,
            variant: None,
            built_for,
            required,
        });
        demands.extend(demands_of_variants(manifest, declaration, kernel, record));
    }
    report_gaps(&demands, &mut findings);
    // A kernel that was left out for a mistake may be the one that a variant is for.
    if !manifest.is_partial {
        let used = BTreeSet::from_iter(record.objects.iter().flat_map(|it| &it.variant));
        for variant in &manifest.variants {
            if !used.contains(&variant.name.value) {
                report_empty(variant, &mut findings);
            }
        }
    }
    findings
}

/// Whether `kernel` would pass with `wanted` among its `targets`.
pub fn serves(kernel: &Kernel, record: &Record, wanted: &TargetId) -> bool {
    let objects = objects_that_count(kernel, record).into_iter();
    serving(
        &objects.map(|it| record.objects[it].target).collect(),
        wanted,
    )
    .is_ok()
}

/// A variant need not have every kernel, so it demands nothing of one that it has no code for.
fn demands_of_variants<'a>(
    manifest: &'a Manifest,
    declaration: &Declaration,
    kernel: &'a Kernel,
    record: &Record,
) -> Vec<Demand<'a>> {
    let mut targets = BTreeMap::<&String, BTreeSet<TargetId>>::new();
    for object in kernel.code.iter().map(|it| &record.objects[it.object]) {
        if let Some(variant) = &object.variant {
            targets.entry(variant).or_default().insert(object.target);
        }
    }
    let mut demands = Vec::new();
    for (name, built_for) in targets {
        // A variant that only `sources` name has no entry, and no `targets`.
        if let Ok(index) = manifest
            .variants
            .binary_search_by(|it| it.name.value.cmp(name))
        {
            let variant = &manifest.variants[index];
            let mut required = Vec::from_iter(&variant.targets);
            required.retain(|wanted| is_among_own_targets(wanted, declaration));
            demands.push(Demand {
                kernel: &kernel.name,
                is_generated: declaration.is_generated,
                variant: Some(&variant.name),
                built_for,
                required,
            });
        }
    }
    demands
}

/// A kernel with its own `targets` ignores the objects for all others, so it cannot serve those.
fn is_among_own_targets(wanted: &TargetId, declaration: &Declaration) -> bool {
    let Some(own) = &declaration.targets else {
        return true;
    };
    own.iter()
        .any(|own| wanted.runs_on_some_of(own) || own.runs_on_some_of(wanted))
}

/// Kernels that lack the same targets, and have the same others, share one finding.
fn report_gaps(demands: &[Demand<'_>], findings: &mut Findings) {
    let mut unmet = Vec::new();
    for demand in demands {
        let gaps = demand.gaps(findings);
        if !gaps.is_empty() {
            let places: Vec<usize> = gaps.iter().map(|gap| gap.wanted.span.start).collect();
            unmet.push((demand, gaps, places));
        }
    }
    for group in grouped(&unmet, |(demand, _, places)| {
        (places, &demand.built_for, demand.is_generated)
    }) {
        let kernels: Vec<&str> = group.iter().map(|(demand, ..)| demand.kernel).collect();
        let (demand, gaps, _) = group[0];
        findings.add(missing_target(&kernels, demand, gaps));
    }
}

impl<'a> Demand<'a> {
    /// Notes the targets that are served as passed checks, and returns the others.
    fn gaps(&self, findings: &mut Findings) -> Vec<Gap<'a>> {
        let mut gaps = Vec::new();
        for &wanted in &self.required {
            match serving(&self.built_for, wanted) {
                Ok(serving) => {
                    let case = match self.variant {
                        Some(variant) => format!("{}, variant {variant}", self.kernel),
                        None => self.kernel.to_owned(),
                    };
                    findings.pass("target", case, wanted.to_string(), listing(serving));
                }
                Err(gpu) => gaps.push(Gap { wanted, gpu }),
            }
        }
        gaps
    }
}

fn report_empty(variant: &Variant, findings: &mut Findings) {
    let Some(first) = variant.targets.first() else {
        return;
    };
    let (name, targets) = (&variant.name, listing(&variant.targets));
    let message = format!("the variant `{name}` has no code that runs on {targets}");
    findings.add(
        Finding::new(Code::MissingTarget, &first.span, message)
            .found("no declared kernel in it")
            .fix("name its files in its `objects`, or remove the variant"),
    );
}

/// Any member of a family counts. A variant cannot fill a gap in plain code, as a launch never
/// falls back to one.
fn objects_that_count(kernel: &Kernel, record: &Record) -> Vec<usize> {
    let mut objects = Vec::from_iter(kernel.code.iter().map(|code| code.object));
    objects.dedup();
    let is_plain = |&index: &usize| record.objects[index].variant.is_none();
    if objects.iter().any(is_plain) {
        objects.retain(is_plain);
    }
    objects
}

/// If all of `objects` come from sources with their own `targets`, those replace the table's.
fn targets_of_sources<'a>(
    objects: &[usize],
    own_targets: &[Option<&'a [At<TargetId>]>],
) -> Option<Vec<&'a At<TargetId>>> {
    let mut targets: Vec<&At<TargetId>> = Vec::new();
    for &index in objects {
        for target in own_targets[index]? {
            if targets.iter().all(|known| known.value != target.value) {
                targets.push(target);
            }
        }
    }
    Some(targets)
}

/// The code that the GPUs of `wanted` would load, or the first of them that has none.
fn serving(
    built_for: &BTreeSet<TargetId>,
    wanted: &TargetId,
) -> Result<BTreeSet<TargetId>, TargetId> {
    let mut serving = BTreeSet::new();
    for gpu in wanted.settings() {
        serving.insert(*best_for(&gpu, built_for, |code| **code).ok_or(gpu)?);
    }
    Ok(serving)
}

fn missing_target(kernels: &[&str], demand: &Demand<'_>, gaps: &[Gap<'_>]) -> Finding {
    let mut found = format!("code for {}", listing(&demand.built_for));
    for Gap { gpu, .. } in gaps {
        for near in &demand.built_for {
            if near.processor() == gpu.processor()
                && let Err(reason) = near.runs_on(gpu)
            {
                found += &format!("\n{near} does not run on {gpu}: {reason}");
            }
        }
    }
    let mut message = format!(
        "{} {} no code that runs on {}",
        subject(kernels),
        verb(kernels, "has", "have"),
        listing(gaps.iter().map(|gap| gap.wanted))
    );
    let flags: Vec<String> = gaps
        .iter()
        .map(|gap| format!("--offload-arch={}", gap.wanted))
        .collect();
    let mut fix = format!("add an object built with `{}`", flags.join(" "));
    match (demand.variant, kernels) {
        (Some(variant), _) => {
            message = format!("in the variant `{variant}`, {message}");
            fix += " to the variant, or narrow its `targets`";
        }
        (None, _) if demand.is_generated => fix += ", or narrow `generate`",
        (None, [name]) => fix += &format!(", or give `{name}` its own `targets`"),
        (None, _) => fix += ", or give each kernel its own `targets`",
    }
    Finding::new(Code::MissingTarget, &gaps[0].wanted.span, message)
        .found(found)
        .fix(fix)
        .kernels(kernels)
}
