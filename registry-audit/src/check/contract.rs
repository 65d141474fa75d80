//! Checks that each name in a kernel's expressions means something.

use registry_model::contract::{Condition, Expression};
use registry_model::record::Kernel;
use registry_model::types::ArgType;
use registry_model::wording::listing;

use super::args::declared_args;
use crate::finding::{Code, Finding, Findings, Span};
use crate::manifest::Declaration;

pub(super) fn check(declaration: &Declaration, kernel: &Kernel, findings: &mut Findings) {
    // With a wrong number of arguments, the declared names are not the kernel's.
    if declared_args(declaration, &kernel.args).len() != declaration.declared_args().len() {
        return;
    }
    let mut expressions = counts(declaration);
    for &(count, span) in &expressions {
        if let Some(value @ ..0) = count.constant() {
            let finding = Finding::new(Code::InvalidValue, span, format!("`{count}` is negative"));
            findings.add(finding.found(value.to_string()).fix("count from 0 up"));
        }
    }
    for condition in &declaration.requires {
        if let Condition::Aligned { pointer, .. } = &condition.value {
            check_pointer(kernel, pointer, &condition.span, findings);
        }
        let sides = condition.sides().into_iter();
        expressions.extend(sides.map(|side| (side, &condition.span)));
    }

    let mut used = Vec::new();
    for (expression, span) in expressions {
        for variable in expression.variables() {
            used.push(&variable.name);
            if let Err(unknown) = kernel.home_of(variable) {
                let message = format!("`{variable}` is not an integer of `{}`", kernel.name);
                let finding = Finding::new(Code::InvalidValue, span, message);
                findings.add(finding.found(unknown.found).fix(unknown.fix));
            }
        }
    }
    for size in declaration.launch.iter().flat_map(|launch| &launch.sizes) {
        if !used.contains(&&size.value) {
            let message = format!("nothing depends on the size `{size}`");
            let fix = "use it in a length or in `launch`, or remove it";
            findings.add(Finding::new(Code::InvalidValue, &size.span, message).fix(fix));
        }
    }
}

/// What [`Kernel::counts`] gives, with the place of each.
fn counts(declaration: &Declaration) -> Vec<(&Expression, &Span)> {
    let mut counts = Vec::new();
    for arg in declaration.declared_args() {
        counts.extend(arg.ty.length().map(|it| (&it.elements, &arg.span)));
    }
    if let Some(launch) = &declaration.launch {
        for count in launch.grid.iter().chain([&launch.dynamic_lds]) {
            counts.push((&count.value, &count.span));
        }
    }
    counts
}

fn check_pointer(kernel: &Kernel, name: &str, span: &Span, findings: &mut Findings) {
    let mut pointers = Vec::new();
    for arg in &kernel.args {
        if arg.ty.as_ref().is_some_and(ArgType::is_pointer) {
            pointers.push(arg.name.as_str());
        }
    }
    if !pointers.contains(&name) {
        let message = format!("`{name}` is not a pointer or a slice of `{}`", kernel.name);
        findings.add(
            Finding::new(Code::InvalidValue, span, message)
                .found(format!("these: {}", listing(pointers)))
                .fix("name one of those; for an integer, write a condition like `n % 16 == 0`"),
        );
    }
}
