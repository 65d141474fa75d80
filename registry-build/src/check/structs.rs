//! Checks that the macro can generate each of the manifest's `structs`.

use std::collections::BTreeSet;

use registry_model::record::Record;
use registry_model::wording::listing;

use crate::finding::{Finding, Findings};
use crate::package::Package;

pub(crate) fn structs(package: &Package, record: &Record) -> Findings {
    let mut findings = package.new_findings();
    let all_evidence = record.kernels.iter().flat_map(|kernel| &kernel.evidence);
    let described = record.types_by_name();
    for name in &package.manifest.structs {
        if described.contains_key(name.as_str()) {
            continue;
        }
        let known: BTreeSet<_> = all_evidence
            .clone()
            .flat_map(|evidence| evidence.structs.keys())
            .collect();
        let message = format!("no declared kernel's DWARF describes `{name}`");
        let fix = "compile with `-g -fstandalone-debug`, or write the struct with \
                   `#[derive(KernelArg)]`";
        findings.add(
            Finding::new("unknown-struct", &name.span, message)
                .found(format!("these structs: {}", listing(known)))
                .fix(fix),
        );
    }
    findings
}
