//! Reports bytes that a kernel's machine code uses, and that no launch would fill.

use registry_model::record::Kernel;
use registry_model::types::first_unfilled_use;

use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

pub(super) fn check(declaration: &Declaration, kernel: &Kernel, findings: &mut Findings) {
    let Some(unfilled) = first_unfilled_use(&kernel.args, &kernel.evidence) else {
        return;
    };
    let message = format!(
        "the code of `{}` uses bytes that no launch would fill",
        kernel.name
    );
    let fix = match unfilled.is_skipped {
        true => "take that argument out of `skip-args`, and declare it",
        false => "add the argument to the kernel's metadata",
    };
    let finding = Finding::new(Code::FieldLayout, &declaration.name.span, message)
        .found(unfilled.to_string())
        .fix(format!(
            "{fix}; if their value does not matter, add `allow = [\"field-layout\"]`"
        ));
    findings.add_unless_waived(declaration, finding);
}
