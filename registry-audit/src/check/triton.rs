//! Checks what is particular to a kernel with `triton = true`.

use registry_model::code::{Entry, Object};
use registry_model::layout::Slot;
use registry_model::record::Kernel;
use registry_model::triton::{SCRATCH_NAMES, TritonNeeds, is_unused_scratch};

use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

/// What each piece of the kernel's code needs; nothing unless Triton compiled it.
pub(super) fn needs(kernel: &Kernel) -> Vec<TritonNeeds> {
    let mut needs = Vec::new();
    for code in &kernel.code {
        needs.extend(code.entry.triton);
    }
    needs
}

/// Where the lock stands in for an object, it may be from before the key was added or removed.
/// Returns whether the facts fit the key.
pub(super) fn check_key(
    declaration: &Declaration,
    kernel: &Kernel,
    objects: &[Object],
    findings: &mut Findings,
) -> bool {
    let has_key = declaration.triton().is_some();
    let mut all_code = kernel.code.iter();
    let Some(code) = all_code.find(|code| code.entry.triton.is_some() != has_key) else {
        return true;
    };
    let message = format!(
        "kernels.lock pins `{}` {} `triton = true`, and {} was not read",
        kernel.name,
        if has_key { "without" } else { "with" },
        objects[code.object]
    );
    let undo = if has_key { "remove" } else { "put back" };
    let fix = format!(
        "{undo} `triton = true`\nor run `cargo kernels accept` where that object and its JSON are"
    );
    findings.add(Finding::new(Code::OutdatedLock, &declaration.name.span, message).fix(fix));
    false
}

/// A safe function must refuse the values that the code is wrong for, and only a `.ttir` names those.
pub(super) fn check_assumptions_are_known(
    declaration: &Declaration,
    kernel: &Kernel,
    objects: &[Object],
    findings: &mut Findings,
) {
    let is_unknown = |entry: &Entry| entry.triton.is_some() && entry.assumes.is_none();
    let code = kernel.code.iter().find(|code| is_unknown(&code.entry));
    let (Some(launch), Some(code)) = (&declaration.launch, code) else {
        return;
    };
    let message = format!(
        "`{}` has a safe launch, but what Triton assumed of its arguments is not known",
        kernel.name
    );
    let fix = "copy Triton's `.ttir` to beside the object, and run `cargo kernels accept`\n\
               or, if `requires` says all that it was compiled for, add `allow = [\"triton\"]`";
    let finding = Finding::new(Code::Triton, &launch.span, message)
        .found(format!(
            "no `.ttir` that describes {}",
            objects[code.object]
        ))
        .fix(fix);
    findings.add_unless_waived(declaration, finding);
}

/// A scratch pointer has a name, but `skip-args` must not send a null for one that is used.
pub(super) fn check_skipped_scratch(
    declaration: &Declaration,
    slots: &[Slot],
    kernel: &Kernel,
    findings: &mut Findings,
) {
    let needs = needs(kernel);
    if needs.is_empty() {
        return;
    }
    for skipped in &declaration.skip_args {
        let name = Some(&skipped.value);
        let index = slots.iter().position(|slot| slot.name.as_ref() == name);
        if SCRATCH_NAMES.contains(&skipped.as_str())
            && index.is_some_and(|index| !is_unused_scratch(&needs, index, slots.len()))
        {
            let message = format!("`{}` uses `{skipped}`, by Triton's JSON", kernel.name);
            let fix = "take it out of `skip-args`, and declare it in `args`";
            findings.add(Finding::new(Code::InvalidValue, &skipped.span, message).fix(fix));
        }
    }
}

/// A safe launch has one geometry for all code, so one that would be refused is known now. Its block
/// is checked like any kernel's.
pub(super) fn check_safe_launch(
    declaration: &Declaration,
    kernel: &Kernel,
    findings: &mut Findings,
) {
    let Some(launch) = &declaration.launch else {
        return;
    };
    let needs = needs(kernel);
    let most = needs.iter().map(|needs| needs.dynamic_lds).max();
    if let (Some(most), Some(given)) = (most, launch.dynamic_lds.constant())
        && given < most.into()
    {
        let message = format!(
            "`{}` uses more dynamic LDS than its launch gives it",
            kernel.name
        );
        findings.add(
            Finding::new(Code::SafeLaunch, &launch.span, message)
                .expected(format!("at least {most} bytes, by Triton's JSON"))
                .found(format!("{given} bytes"))
                .fix(format!("write `dynamic-lds = {most}` in `launch`")),
        );
    }
}
