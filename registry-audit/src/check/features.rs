//! Refuses a `cpu` key that the features of Cargo cannot follow.

use registry_model::text::closest;

use crate::finding::{Code, Finding, Findings};
use crate::manifest::Cpu;
use crate::package::Package;

pub(crate) fn features(package: &Package) -> Findings {
    let mut findings = Findings::default();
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
            let finding = Finding::new(Code::InvalidValue, &cpu.span, message);
            findings.add(finding.fix(fix));
        }
    }
    findings
}

/// A `cpu` key that asks for line tables needs this crate's own feature.
pub(crate) fn cpu_feature(package: &Package) -> Findings {
    let mut findings = Findings::default();
    let sources = package.manifest.sources.iter();
    let mut keys = sources.filter(|it| it.keeps_lines()).flat_map(|it| &it.cpu);
    if !cfg!(feature = "cpu")
        && let Some(cpu) = keys.next()
    {
        let message = "keeping lines for the CPU device needs a Cargo feature";
        let fix = r#"add `features = ["cpu"]` to `registry-build`"#;
        findings.add(Finding::new(Code::MissingFeature, &cpu.span, message).fix(fix));
    }
    findings
}
