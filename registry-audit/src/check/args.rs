//! Holds a kernel's `args` against its layout and its types.

use registry_model::layout::Slot;
use registry_model::record::{Arg, Kernel, plain_args};
use registry_model::triton::{TritonNeeds, is_unused_scratch};
use registry_model::types::{Evidence, Source, Verdict, choose_types, judge, suggest_declarations};
use registry_model::wording::{counted, listing};

use super::triton;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::{At, Declaration, DeclaredArg};

/// Fills in `kernel.args`, and returns a verdict for each. `place` names an object with the kernel.
pub(super) fn check(
    declaration: &Declaration,
    slots: &[Slot],
    place: &str,
    kernel: &mut Kernel,
    findings: &mut Findings,
) -> Vec<Verdict> {
    check_skipped_names(declaration, slots, findings);
    triton::check_skipped_scratch(declaration, slots, kernel, findings);
    kernel.args = passed_args(
        &declaration.skip_args,
        slots,
        &triton::needs(kernel),
        &kernel.evidence,
    );
    if let Some(finding) = wrong_count(declaration, kernel, place) {
        findings.add(finding);
        let verdict = Verdict {
            has_other_fault: true,
            ..Verdict::default()
        };
        return vec![verdict; slots.len()];
    }

    let declared = declared_args(declaration, &kernel.args);
    for &(index, declared) in &declared {
        kernel.args[index].name = declared.name.clone();
        kernel.args[index].ty = Some(declared.ty.clone());
    }
    let mut verdicts = judge(&kernel.args, &kernel.evidence);
    for (index, declared) in declared {
        let verdict = &mut verdicts[index];
        // Every argument's place and kind come from the metadata, even if its type does not.
        verdict.sources.retain(|source| *source != Source::Metadata);
        verdict.sources.insert(0, Source::Metadata);
        let misfit = verdict
            .has_other_fault
            .then(|| misfit(declared, kernel, index, place));
        match misfit.flatten() {
            Some(finding) => findings.add_unless_waived(declaration, finding),
            None => report_mismatches(declaration, declared, verdict, findings),
        }
    }
    verdicts
}

/// Each of the manifest's `args`, with the index of the argument that it declares. There are none if
/// their number is wrong.
pub(super) fn declared_args<'a>(
    declaration: &'a Declaration,
    args: &[Arg],
) -> Vec<(usize, &'a At<DeclaredArg>)> {
    let passed: Vec<usize> = (0..args.len())
        .filter(|&index| args[index].ty.is_some())
        .collect();
    let declared = declaration.declared_args();
    if declared.len() != passed.len() {
        return Vec::new();
    }
    passed.into_iter().zip(declared).collect()
}

/// An argument for each slot, as [`plain_args`] gives it. One that a caller does not pass has no type.
pub fn passed_args(
    skip_args: &[impl AsRef<str>],
    slots: &[Slot],
    needs: &[TritonNeeds],
    evidence: &[Evidence],
) -> Vec<Arg> {
    let mut args = plain_args(slots, evidence);
    for (index, slot) in slots.iter().enumerate() {
        let is_skipped = skip_args
            .iter()
            .any(|it| Some(it.as_ref()) == slot.name.as_deref());
        if is_skipped || is_unused_scratch(needs, index, slots.len()) {
            args[index].ty = None;
        }
    }
    args
}

fn check_skipped_names(declaration: &Declaration, slots: &[Slot], findings: &mut Findings) {
    let names = Vec::from_iter(slots.iter().filter_map(|slot| slot.name.as_deref()));
    for skipped in &declaration.skip_args {
        if !names.contains(&skipped.as_str()) {
            let message = format!("`{}` has no argument `{skipped}` to skip", declaration.name);
            findings.add(
                Finding::new(Code::InvalidValue, &skipped.span, message)
                    .found(format!("these names in its metadata: {}", listing(&names)))
                    .fix("use one of those exactly, or remove it"),
            );
        }
    }
}

fn wrong_count(declaration: &Declaration, kernel: &Kernel, place: &str) -> Option<Finding> {
    let declared = declaration.args.as_ref()?;
    let passed = kernel.args.iter().filter(|arg| arg.ty.is_some()).count();
    if declared.len() == passed {
        return None;
    }
    let message = format!("`{}` has the wrong number of arguments", kernel.name);
    let suggestion = suggest_declarations(&kernel.args, &kernel.evidence);
    Some(
        Finding::new(Code::ArgCount, &declared.span, message)
            .expected(format!(
                "{}, as in {place}",
                counted(passed as u64, "argument")
            ))
            .found(declared.len().to_string())
            .fix(format!("by the binary, `args = {suggestion:?}`")),
    )
}

/// Checks kind and size, as far as they are known here: the macro checks those of a named type.
fn misfit(
    declared: &At<DeclaredArg>,
    kernel: &Kernel,
    index: usize,
    place: &str,
) -> Option<Finding> {
    let DeclaredArg { name, ty } = &declared.value;
    let arg = &kernel.args[index];
    let size = ty.size()?;
    let (code, what) = match (size == u64::from(arg.size), ty.is_pointer() == arg.pointer) {
        (true, true) => return None,
        (true, false) => (Code::ArgKind, "kind"),
        // `arg-kind` could be waived, but then the bytes would not fit.
        (false, false) => (Code::ArgSize, "kind and size"),
        (false, true) => (Code::ArgSize, "size"),
    };
    let message = format!(
        "argument `{name}` of `{}` has the wrong {what}",
        kernel.name
    );
    let takes = describe(arg.pointer, arg.size.into());
    let mut chosen = kernel.args.clone();
    choose_types(&mut chosen, &kernel.evidence);
    let suggestion = chosen[index].ty.as_ref()?;
    let fix = format!(
        "check the order of `args` against the kernel's source; `{name}: {suggestion}` would fit here"
    );
    Some(
        Finding::new(code, &declared.span, message)
            .expected(format!("{takes} at offset {}, as in {place}", arg.offset))
            .found(format!("`{ty}`, {}", describe(ty.is_pointer(), size)))
            .fix(fix),
    )
}

fn describe(is_pointer: bool, size: u64) -> String {
    if is_pointer {
        "a pointer".to_owned()
    } else {
        format!("a value of {}", counted(size, "byte"))
    }
}

fn report_mismatches(
    declaration: &Declaration,
    declared: &At<DeclaredArg>,
    verdict: &Verdict,
    findings: &mut Findings,
) {
    let kernel = &declaration.name;
    for mismatch in &verdict.mismatches {
        let message = format!("in `{kernel}`, {}", mismatch.message);
        let finding = Finding::new(mismatch.code, &declared.span, message)
            .expected(&mismatch.expected)
            .found(&mismatch.found)
            .fix(&mismatch.fix);
        findings.add_unless_waived(declaration, finding);
    }
}
