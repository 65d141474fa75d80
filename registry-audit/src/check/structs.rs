//! Checks that the macro can generate each of the manifest's `structs`, and that rustc can compare
//! each type of the user's.

use std::collections::BTreeSet;

use registry_model::record::{Kernel, Record};
use registry_model::types::{CType, statements_on};
use registry_model::wording::listing;

use super::args::declared_args;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::{At, Declaration, Manifest};
use crate::package::Package;
use crate::struct_limits::{self, Excess};

pub(crate) fn structs(package: &Package, record: &Record) -> Findings {
    let mut findings = Findings::default();
    let all_evidence = record.kernels.iter().flat_map(|kernel| &kernel.evidence);
    let described = record.types_by_name();
    for name in &package.manifest.structs {
        if let Some((c_name, evidence)) = described.get(name.as_str()) {
            if let Some(excess) = struct_limits::to_generate(c_name, evidence) {
                findings.add(too_large_to_generate(name, &excess));
            }
            continue;
        }
        let mut known = BTreeSet::new();
        for evidence in all_evidence.clone() {
            known.extend(evidence.structs.keys().cloned());
        }
        let message = format!("no declared kernel's DWARF describes `{name}`");
        let fix = "compile with `-g -fstandalone-debug`, or write the struct with \
                   `#[derive(KernelArg)]`\n\
                   if no kernel takes it any more, take it out of `structs`";
        findings.add(
            Finding::new(Code::UnknownStruct, &name.span, message)
                .found(format!("these structs: {}", listing(known)))
                .fix(fix),
        );
    }
    findings
}

fn too_large_to_generate(name: &At<String>, excess: &Excess) -> Finding {
    let message = format!("`{name}` is too large to generate");
    let fix = "take it out of `structs`, and declare it as a byte array, or as `c_void` behind a \
               pointer; or hide a part of it behind `void*` in the kernel";
    Finding::new(Code::StructLimit, &name.span, message)
        .found(excess.to_string())
        .fix(fix)
}

/// Reports each argument with a type of the user's whose C struct is too large to compare it with.
pub(super) fn check_own_types(
    manifest: &Manifest,
    declaration: &Declaration,
    kernel: &Kernel,
    findings: &mut Findings,
) {
    for (index, declared) in declared_args(declaration, &kernel.args) {
        let Some(named) = declared.ty.named_type() else {
            continue;
        };
        let Some(excess) = excess_of_argument(kernel, index) else {
            continue;
        };
        // A generated struct has one finding, however many arguments name it.
        if manifest.structs.iter().any(|it| it.as_str() == named) {
            continue;
        }
        let message = format!(
            "`{}` of `{}` is too large for rustc to compare with `{named}`",
            declared.name, kernel.name
        );
        let fix = "declare it as a byte array, or as `c_void` behind a pointer; if your type \
                   describes only a part of it, add `allow = [\"struct-limit\"]`";
        let finding = Finding::new(Code::StructLimit, &declared.span, message)
            .found(excess.to_string())
            .fix(fix);
        findings.add_unless_waived(declaration, finding);
    }
}

fn excess_of_argument(kernel: &Kernel, index: usize) -> Option<Excess> {
    for statement in statements_on(&kernel.args, index, &kernel.evidence) {
        if let CType::Named(name) = statement.ty.innermost()
            && let Some(excess) = struct_limits::to_compare(name, statement.evidence)
        {
            return Some(excess);
        }
    }
    None
}
