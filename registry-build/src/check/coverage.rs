//! Checks that each kernel has code for each of its `targets`.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::record::{Kernel, Record};
use registry_model::revision::Revision;
use registry_model::target::{Processor, TargetId, best_for};
use registry_model::wording::listing;

use crate::finding::{Finding, Findings};
use crate::manifest::At;
use crate::observe::Observed;
use crate::package::Package;

/// This needs the binaries, as the lock has no objects of sources that are compiled in the build.
pub(crate) fn coverage(package: &Package, record: &Record, observed: &Observed) -> Findings {
    let manifest = &package.manifest;
    let mut findings = package.new_findings();
    // For each object of the record, the `targets` of its source, if that has its own.
    let mut own_targets = Vec::new();
    for (_, content) in observed.objects() {
        let sources = content.origin.as_ref().map(|it| &manifest.sources[it.set]);
        own_targets.push(sources.and_then(|sources| sources.targets.as_deref()));
    }
    for kernel in &record.kernels {
        let Some(declaration) = manifest.kernel(&kernel.name) else {
            continue;
        };
        let objects = objects_that_count(kernel, record);
        let built_for = objects
            .iter()
            .map(|&it| record.objects[it].target)
            .collect();
        let required = match targets_of_sources(&objects, &own_targets) {
            Some(targets) if declaration.targets.is_none() => targets,
            _ => manifest.targets_of(declaration).iter().collect(),
        };
        for wanted in required {
            match serving(&built_for, wanted) {
                Ok(serving) => findings.pass(
                    "target",
                    kernel.name.clone(),
                    wanted.to_string(),
                    listing(serving),
                ),
                Err(gpu) => findings.add(missing_target(kernel, wanted, gpu, &built_for)),
            }
        }
    }
    findings
}

/// Any member of a family counts. A variant cannot fill a gap in plain code, as a launch never
/// falls back to one.
fn objects_that_count(kernel: &Kernel, record: &Record) -> BTreeSet<usize> {
    let mut objects: BTreeSet<usize> = kernel.code.iter().map(|code| code.object).collect();
    let is_plain = |&index: &usize| record.objects[index].variant.is_none();
    if objects.iter().any(is_plain) {
        objects.retain(is_plain);
    }
    objects
}

/// If all of `objects` come from sources with their own `targets`, those replace the table's.
fn targets_of_sources<'a>(
    objects: &BTreeSet<usize>,
    own_targets: &[Option<&'a [At<TargetId>]>],
) -> Option<Vec<&'a At<TargetId>>> {
    let mut targets = BTreeMap::new();
    for &index in objects {
        for target in own_targets[index]? {
            targets.insert(target.value, target);
        }
    }
    Some(targets.into_values().collect())
}

/// The code that the GPUs of `wanted` would load, or the first of them that has none. Those that
/// the first revision did not know come last.
fn serving(
    built_for: &BTreeSet<TargetId>,
    wanted: &TargetId,
) -> Result<BTreeSet<TargetId>, TargetId> {
    let mut serving = BTreeSet::new();
    let mut gpus = wanted.settings();
    gpus.sort_by_key(|gpu| required_since(wanted, gpu));
    for gpu in gpus {
        serving.insert(*best_for(&gpu, built_for, |code| **code).ok_or(gpu)?);
    }
    Ok(serving)
}

/// A family can gain a member, which the crates that are already published do not serve.
fn required_since(wanted: &TargetId, gpu: &TargetId) -> Revision {
    let is_later_member = Some(gpu.processor()) == Processor::from_name("gfx1154");
    if is_later_member && wanted.processor().is_generic() {
        Revision::SECOND
    } else {
        Revision::FIRST
    }
}

fn missing_target(
    kernel: &Kernel,
    wanted: &At<TargetId>,
    gpu: TargetId,
    built_for: &BTreeSet<TargetId>,
) -> Finding {
    let name = &kernel.name;
    let mut found = format!("code for {}", listing(built_for));
    for near in built_for {
        if near.processor() == gpu.processor()
            && let Err(reason) = near.runs_on(&gpu)
        {
            found += &format!("\n{near} does not run on {gpu}: {reason}");
        }
    }
    let message = format!("`{name}` has no code that runs on {wanted}");
    let fix = format!(
        "add an object built with `--offload-arch={wanted}`, or give `{name}` its own `targets`"
    );
    Finding::new("missing-target", &wanted.span, message)
        .found(found)
        .fix(fix)
        .since(required_since(wanted, &gpu))
}
