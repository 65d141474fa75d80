//! Reports what is wrong with a kernel's code, whatever is declared of it.

use std::collections::HashMap;

use registry_formats::code_object::Defect;
use registry_model::code::Object;
use registry_model::wording::listing;

use crate::facts::Facts;
use crate::finding::{Finding, Findings, Severity, grouped};
use crate::manifest::{Declaration, Manifest};

/// One finding for each defect of a kernel, however many objects have it.
pub(super) fn check(manifest: &Manifest, facts: &Facts) -> Findings {
    let mut all = Vec::new();
    let mut keys = Vec::new();
    for (used, content) in facts.objects() {
        let mut by_symbol = HashMap::<&str, Vec<&Defect>>::new();
        for defect in &content.defects {
            let symbol = defect.symbol.as_deref().unwrap_or_default();
            by_symbol.entry(symbol).or_default().push(defect);
        }
        for entry in &used.entries {
            let symbol = entry.entry.symbol.as_str();
            for &defect in by_symbol.get(symbol).into_iter().flatten() {
                keys.push(format!("{} {defect}", entry.kernel));
                all.push((&entry.kernel, defect, &used.object));
            }
        }
    }
    let mut findings = Findings::default();
    for group in grouped(0..keys.len(), |index| &keys[index]) {
        let (name, defect, _) = all[group[0]];
        let mut objects = Vec::from_iter(group.iter().map(|&index| all[index].2));
        objects.dedup();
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
    // What may go wrong in an `unsafe` launch is its caller's to rule out. A safe one has no such caller.
    if !defect.kind.forbids_use() && kernel.launch.is_none() {
        finding.severity = Severity::Warning;
    }
    finding
}
