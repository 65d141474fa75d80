//! Reports what is wrong with a kernel's code, whatever is declared of it.

use std::collections::BTreeMap;

use registry_formats::code_object::Defect;
use registry_model::code::Object;
use registry_model::wording::listing;

use crate::facts::Facts;
use crate::finding::{Finding, Findings, Severity};
use crate::manifest::{Declaration, Manifest};

/// One finding for each defect of a kernel, however many objects have it.
pub(super) fn check(manifest: &Manifest, facts: &Facts) -> Findings {
    let mut objects_by_defect = BTreeMap::<(&str, &Defect), Vec<&Object>>::new();
    for (used, content) in facts.objects() {
        for entry in &used.entries {
            for defect in content
                .defects
                .get(&entry.entry.symbol)
                .into_iter()
                .flatten()
            {
                let objects = objects_by_defect.entry((&entry.kernel, defect));
                objects.or_default().push(&used.object);
            }
        }
    }
    let mut findings = Findings::default();
    for ((name, defect), objects) in objects_by_defect {
        if let Some(kernel) = manifest.kernel(name) {
            findings.add_unless_waived(kernel, defect_finding(kernel, defect, objects));
        }
    }
    // Several kernels may be declared with one symbol.
    findings.drop_repeats();
    findings
}

/// The finding for a kernel whose code has `defect` in these `objects`.
pub fn defect_finding(kernel: &Declaration, defect: &Defect, objects: Vec<&Object>) -> Finding {
    let message = format!("{} in {}", defect.message, listing(objects));
    let mut finding =
        Finding::new(defect.kind.code(), kernel.symbols.span(), message).fix(&defect.fix);
    finding.expected.clone_from(&defect.expected);
    finding.found.clone_from(&defect.found);
    if !defect.kind.forbids_use() {
        finding.severity = Severity::Warning;
    }
    finding
}
