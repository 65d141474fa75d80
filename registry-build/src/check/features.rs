//! Refuses a `cpu` key whose feature can never be turned on.

use registry_model::revision::Revision;
use registry_model::text::closest;

use crate::finding::{Finding, Findings};
use crate::manifest::Cpu;
use crate::package::Package;

pub(crate) fn features(package: &Package) -> Findings {
    let mut findings = package.new_findings();
    let known = &package.manifest.features;
    for cpu in package.manifest.sources.iter().flat_map(|it| &it.cpu) {
        if let Cpu::WithFeature(feature) = &cpu.value
            && !known.contains(feature)
        {
            let fix = match closest(feature, known.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `cpu = \"{meant}\"`?"),
                None => format!(
                    "add `{feature} = [\"registry-build/cpu\", \"registry-runtime/cpu\"]` \
                     under `[features]`"
                ),
            };
            let message = format!("the package has no feature `{feature}`");
            let finding = Finding::new("invalid-value", &cpu.span, message);
            findings.add(finding.fix(fix).since(Revision::SECOND));
        }
    }
    findings
}
