//! Checks that each kernel has code for each of its `targets`.

use std::collections::BTreeSet;

use registry_model::record::{Kernel, Record};
use registry_model::target::{TargetId, best_for};
use registry_model::wording::listing;

use crate::finding::{Finding, Findings};
use crate::manifest::At;
use crate::package::Package;

/// This needs the binaries, as the lock has no objects of sources that are compiled in the build.
pub(crate) fn coverage(package: &Package, record: &Record) -> Findings {
    let mut findings = package.new_findings();
    for kernel in &record.kernels {
        let Some(declaration) = package.manifest.kernel(&kernel.name) else {
            continue;
        };
        let built_for = targets_with_code(kernel, record);
        for wanted in package.manifest.targets_of(declaration) {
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
fn targets_with_code(kernel: &Kernel, record: &Record) -> BTreeSet<TargetId> {
    let objects = kernel.code.iter().map(|code| &record.objects[code.object]);
    let has_plain_code = objects.clone().any(|object| object.variant.is_none());
    let counted = objects.filter(|object| object.variant.is_none() || !has_plain_code);
    counted.map(|object| object.target).collect()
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
}
