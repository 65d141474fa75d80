//! Which of a package's kernels have code for each GPU.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::record::{Kernel, Record};
use registry_model::target::{TargetId, best_for};
use serde::Serialize;

use super::Gpu;
use crate::Failure;
use crate::package::Package;

#[derive(Serialize)]
pub struct Coverage {
    pub package: String,
    /// If not, `kernels` may be incomplete.
    pub audit_passed: bool,
    pub kernels: Vec<KernelCoverage>,
}

/// A kernel, or one variant of it.
#[derive(Serialize)]
pub struct KernelCoverage {
    pub name: String,
    pub variant: Option<String>,
    /// All that it has code for.
    pub targets: BTreeSet<String>,
    /// For each GPU, in HIP's order.
    pub gpus: Vec<OnGpu>,
}

#[derive(Serialize)]
pub struct OnGpu {
    /// The target of the code that would be loaded.
    pub code: Option<String>,
    /// The members of a family that have no code, when others have.
    pub members_without_code: usize,
    /// If there is none, why each target does not do.
    pub reasons: Vec<String>,
}

impl Coverage {
    pub fn of(package: &Package, gpus: &[Gpu]) -> Result<Self, Failure> {
        let report = registry_pin::audit(&package.location(), None)?.report;
        let record = &report.record;
        let kernels = record
            .kernels
            .iter()
            .flat_map(|kernel| variants_of(kernel, record, gpus));
        Ok(Self {
            package: package.name.clone(),
            audit_passed: report.passed(),
            kernels: kernels.collect(),
        })
    }

    pub fn is_complete(&self) -> bool {
        let mut on_gpus = self.kernels.iter().flat_map(|kernel| &kernel.gpus);
        self.audit_passed && on_gpus.all(|gpu| gpu.code.is_some())
    }
}

/// The targets that have code, by the member's symbol.
type Members<'a> = BTreeMap<&'a str, Vec<TargetId>>;

fn variants_of(kernel: &Kernel, record: &Record, gpus: &[Gpu]) -> Vec<KernelCoverage> {
    let mut variants = BTreeMap::<_, Members>::new();
    for code in &kernel.code {
        let object = &record.objects[code.object];
        let member = if kernel.family {
            code.entry.symbol.as_str()
        } else {
            ""
        };
        let targets = variants
            .entry(&object.variant)
            .or_default()
            .entry(member)
            .or_default();
        targets.push(object.target);
    }
    let coverage = |(variant, members): (&Option<String>, Members)| KernelCoverage {
        name: kernel.name.clone(),
        variant: variant.clone(),
        targets: members
            .values()
            .flatten()
            .map(TargetId::to_string)
            .collect(),
        gpus: gpus
            .iter()
            .map(|gpu| on_gpu(&members, &gpu.target))
            .collect(),
    };
    variants.into_iter().map(coverage).collect()
}

fn on_gpu(members: &Members, device: &str) -> OnGpu {
    let Some(device) = TargetId::from_device_name(device) else {
        let reasons = vec![format!("`{device}` is not a target ID")];
        return OnGpu {
            code: None,
            members_without_code: 0,
            reasons,
        };
    };
    let targets: BTreeSet<TargetId> = members.values().flatten().copied().collect();
    let mut on_gpu = OnGpu {
        code: None,
        members_without_code: 0,
        reasons: Vec::new(),
    };
    match best_for(&device, &targets, |target| **target) {
        Some(best) => {
            on_gpu.code = Some(best.to_string());
            for targets in members.values() {
                if best_for(&device, targets, |target| **target).is_none() {
                    on_gpu.members_without_code += 1;
                }
            }
        }
        None => {
            let mismatches = targets
                .iter()
                .filter_map(|target| target.runs_on(&device).err());
            on_gpu.reasons = mismatches.map(|mismatch| mismatch.to_string()).collect();
        }
    }
    on_gpu
}
