//! Checks that a kernel has code for each of its `targets`.

use std::collections::BTreeSet;

use registry_model::target::TargetId;

use crate::context::Context;
use crate::finding::{Finding, listing};
use crate::lock::Object;
use crate::manifest::Kernel;

/// `objects` are those that hold the kernel, or any member of a family.
pub(super) fn check(cx: &mut Context<'_>, kernel: &Kernel, mut objects: Vec<&Object>) {
    // A variant cannot fill a gap in plain code, as a launch never falls back to one.
    if objects.iter().any(|object| object.variant.is_none()) {
        objects.retain(|object| object.variant.is_none());
    }
    let built_for: BTreeSet<TargetId> = objects
        .iter()
        .filter_map(|object| object.target.parse().ok())
        .collect();

    for wanted in cx.manifest.targets_of(kernel) {
        let runs = |gpu: &TargetId| {
            built_for
                .iter()
                .filter(|code| code.runs_on(gpu).is_ok())
                .max_by_key(|code| code.rank())
        };
        let gpus = wanted.settings();
        let Some(unserved) = gpus.iter().find(|gpu| runs(gpu).is_none()) else {
            let serving: BTreeSet<_> = gpus.iter().filter_map(runs).collect();
            cx.pass(
                "target",
                kernel.name.to_string(),
                wanted.to_string(),
                listing(serving),
            );
            continue;
        };
        let mut found = format!("code for {}", listing(&built_for));
        for near in built_for
            .iter()
            .filter(|code| code.processor() == unserved.processor())
        {
            found.extend(
                near.runs_on(unserved)
                    .err()
                    .map(|reason| format!("\n{near} does not run on {unserved}: {reason}")),
            );
        }
        cx.report(
            Finding::new("missing-target", &wanted.span, format!("`{}` has no code that runs on {wanted}", kernel.name))
                .found(found)
                .fix(format!(
                    "add an object built with `--offload-arch={wanted}`, or give `{}` its own `targets`",
                    kernel.name
                )),
        );
    }
}
