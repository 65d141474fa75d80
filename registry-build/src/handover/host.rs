//! Has the HIP sources that ask for it compiled for the host, for `Device::cpu()`.

use std::collections::BTreeMap;

use crate::compile::host::{self, Unit};
use crate::compile::{Headers, is_hip_or_cuda};
use crate::files::Files;
use crate::finding::{Finding, Findings, Severity};
use crate::manifest::Sources;
use crate::observe::{Observed, compile_failure};
use crate::package::Package;

/// Returns the linker symbol of the host builds, if there are any.
pub(crate) fn build_for_host(
    package: &Package,
    files: &mut Files,
    observed: &Observed,
) -> (Option<String>, Findings) {
    let (owners, units): (Vec<&Sources>, Vec<Unit<'_>>) =
        units(package, observed).into_iter().unzip();
    let mut findings = package.new_findings();
    match host::build(&package.work_dir, &files.path(""), &units) {
        Ok(build) => {
            for inputs in &build.inputs {
                files.watch_inputs(inputs);
            }
            for warning in build.warnings {
                let finding = Finding::new("cpu-build", &owners[0].name.span, warning);
                findings.add(finding.severity(Severity::Warning));
            }
            (build.symbol, findings)
        }
        Err(error) => {
            let owner = owners[error.job.unwrap_or(0)];
            findings.add(compile_failure(&owner.name.span, error));
            (None, findings)
        }
    }
}

/// One unit for each source, with the manifest's entry that it belongs to.
fn units<'a>(package: &'a Package, observed: &'a Observed) -> Vec<(&'a Sources, Unit<'a>)> {
    let mut units = BTreeMap::new();
    for (used, content) in observed.objects() {
        let (Some(origin), Some(bytes)) = (&content.origin, &content.bytes) else {
            continue;
        };
        let sources = &package.manifest.sources[origin.set];
        if sources.wants_host_build().is_none() || !is_hip_or_cuda(&origin.source) {
            continue;
        }
        let new_unit = Unit {
            source: origin.source.clone(),
            flags: sources.flags.clone(),
            headers: Headers::of(&origin.source, sources.headers),
            object_paths: Vec::new(),
            object: bytes,
            kernels: Vec::new(),
        };
        let (_, unit) = units
            .entry((origin.set, &origin.source))
            .or_insert((sources, new_unit));
        unit.object_paths.push(used.object.path.clone());
        // A kernel with its own `targets` is in only some of a source's objects, so the object with
        // the most kernels is used. Of equals it is the first, and by name the targets with waves
        // of 32 come before those of 64.
        if used.entries.len() > unit.kernels.len() {
            unit.object = bytes;
            unit.kernels = used
                .entries
                .iter()
                .map(|used| used.entry.symbol.clone())
                .collect();
        }
    }
    for (_, unit) in units.values_mut() {
        unit.object_paths.dedup();
        unit.kernels.sort();
        unit.kernels.dedup();
    }
    units.into_values().collect()
}
