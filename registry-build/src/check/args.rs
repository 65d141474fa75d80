//! Holds a kernel's `args` against its layout and its types.

use std::collections::HashSet;

use registry_model::names::is_identifier;
use registry_model::record::{self, Arg};
use registry_model::types::{ArgType, Evidence, Source};

use crate::context::Context;
use crate::evidence::{self, Verdict};
use crate::finding::{Finding, Span, counted, listing};
use crate::lock::Slot;
use crate::manifest::{self, At, Kernel};

/// Fills in `row.args`, and returns a verdict for each. `place` names an object with the kernel.
pub(super) fn check(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    slots: &[Slot],
    place: &str,
    row: &mut record::Kernel,
) -> Vec<Verdict> {
    check_slots(cx, kernel, slots);
    let names = slots.iter().map(|slot| {
        (
            slot.name.as_deref(),
            slot.offset,
            slot.size,
            slot.is_pointer(),
        )
    });
    row.args = plain_args(names, &row.evidence);
    for (arg, slot) in row.args.iter_mut().zip(slots) {
        arg.ty.take_if(|_| kernel.skips(slot.name.as_deref()));
    }
    let unchecked = |why: &str| {
        vec![
            Verdict {
                unchecked: Some(why.to_owned()),
                ..Verdict::default()
            };
            slots.len()
        ]
    };
    let Some(declared) = &kernel.args else {
        adopt_known_scalars(row);
        return unchecked("there are no `args`, so this is the binary's own word");
    };

    let passed = row.args.iter().filter(|arg| arg.ty.is_some()).count();
    if declared.len() != passed {
        let suggestion = suggested_args(&row.args, &row.evidence).0;
        cx.report(
            Finding::new(
                "arg-count",
                &declared.span,
                format!("`{}` has the wrong number of arguments", kernel.name),
            )
            .expected(format!(
                "{}, as in {place}",
                counted(passed as u64, "argument")
            ))
            .found(declared.len().to_string())
            .fix(format!("by the binary, `args = {suggestion:?}`")),
        );
        return unchecked("`args` has the wrong length");
    }

    let suggestions = evidence::suggest(&row.args, &row.evidence).0;
    let mut declared = declared.iter();
    let (mut spans, mut fitting) = (Vec::new(), Vec::new());
    for (arg, suggestion) in row.args.iter_mut().zip(&suggestions) {
        let declaration = arg.ty.as_ref().and_then(|_| declared.next());
        spans.push(declaration.map(|declaration| &declaration.span));
        fitting.push(declaration.and_then(|declaration| {
            (arg.name, arg.ty) = (declaration.name.clone(), Some(declaration.ty.clone()));
            fits(cx, kernel, declaration, arg, suggestion, place).then_some(&declaration.span)
        }));
    }

    if kernel.launch.is_some() {
        check_hazards(cx, kernel, row, &spans);
    }

    let mut verdicts = evidence::check(&row.args, &row.evidence);
    for ((verdict, arg), span) in verdicts.iter_mut().zip(&row.args).zip(fitting) {
        // Every argument's place and kind come from there, if not its type.
        let metadata = Source::Metadata.label();
        verdict.checked_against.retain(|source| source != metadata);
        verdict.checked_against.insert(0, metadata.to_owned());
        // An argument of the wrong size or kind would only be reported twice.
        let (Some(span), Some(ty)) = (span, &arg.ty) else {
            continue;
        };
        if verdict.mismatches.is_empty() {
            let observed = format!(
                "{}:{}, by {}",
                arg.offset,
                arg.size,
                verdict.checked_against.join(" and ")
            );
            cx.pass(
                "argument",
                format!("{}.{}", kernel.name, arg.name),
                ty.to_string(),
                observed,
            );
        }
        for mismatch in verdict.mismatches.iter().cloned() {
            let finding = Finding::new(
                mismatch.code,
                span,
                format!("in `{}`, {}", kernel.name, mismatch.message),
            );
            cx.report_for(
                kernel,
                finding
                    .expected(mismatch.expected)
                    .found(mismatch.found)
                    .fix(mismatch.fix),
            );
        }
    }
    verdicts
}

/// No `allow` waives these, as it would make a safe function of an unsafe one.
fn check_hazards(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    row: &record::Kernel,
    spans: &[Option<&Span>],
) {
    for (index, (arg, span)) in row.args.iter().zip(spans).enumerate() {
        if let (Some(span), Some(ty)) = (span, &arg.ty)
            && let Some(hazard) = evidence::hazard(&row.args, index, &row.evidence)
        {
            let message = format!(
                "the safe kernel `{}` cannot take `{}: {ty}`",
                kernel.name, arg.name
            );
            cx.report(
                Finding::new("safe-launch", span, message)
                    .found(hazard.cause)
                    .fix(hazard.fix),
            );
        }
    }
}

/// With no `args`, a `float` must not become a `u32` where the binary says what it is.
fn adopt_known_scalars(row: &mut record::Kernel) {
    let suggestions = evidence::suggest(&row.args, &row.evidence).0;
    for (arg, suggestion) in row.args.iter_mut().zip(suggestions) {
        if let (Some(ty), ArgType::Scalar(_)) = (&mut arg.ty, &suggestion) {
            *ty = suggestion;
        }
    }
}

fn check_slots(cx: &mut Context<'_>, kernel: &Kernel, slots: &[Slot]) {
    let name = &kernel.name;
    for slot in slots
        .iter()
        .filter(|slot| !slot.is_pointer() && slot.kind != Slot::VALUE)
    {
        cx.report(
            Finding::new(
                "unsupported-arg",
                &name.span,
                format!("`{name}` takes an argument that HIP cannot pass"),
            )
            .expected("values, and pointers to global memory")
            .found(format!("`{}` at offset {}", slot.kind, slot.offset))
            .fix("declare local memory inside the kernel, and pass images as buffers"),
        );
    }
    let names: std::collections::BTreeSet<&str> = slots
        .iter()
        .filter_map(|slot| slot.name.as_deref())
        .collect();
    for skipped in kernel
        .skip_args
        .iter()
        .filter(|skipped| !names.contains(skipped.as_str()))
    {
        cx.report(
            Finding::new(
                "invalid-value",
                &skipped.span,
                format!("`{name}` has no argument `{skipped}` to skip"),
            )
            .found(format!("these names in its metadata: {}", listing(&names)))
            .fix("use one of those exactly, or remove it"),
        );
    }
}

/// Checks kind and size, as far as they are known here: the macro checks those of a named type.
fn fits(
    cx: &mut Context<'_>,
    kernel: &Kernel,
    declared: &At<manifest::Arg>,
    arg: &Arg,
    suggestion: &ArgType,
    place: &str,
) -> bool {
    let manifest::Arg { name, ty } = &declared.value;
    let Some(size) = ty.size() else { return true };
    let describe = |pointer, size| match pointer {
        true => "a pointer".to_owned(),
        false => format!("a value of {}", counted(size, "byte")),
    };
    let is_pointer = matches!(ty, ArgType::Pointer { .. });
    let (code, what) = match (size == arg.size.into(), is_pointer == arg.pointer) {
        (true, true) => return true,
        (true, false) => ("arg-kind", "kind"),
        // Not to be waived, as the bytes would not fit.
        (false, false) => ("arg-size", "kind and size"),
        (false, true) => ("arg-size", "size"),
    };
    let message = format!(
        "argument `{name}` of `{}` has the wrong {what}",
        kernel.name
    );
    let finding = Finding::new(code, &declared.span, message)
        .expected(format!("{} at offset {}, as in {place}", describe(arg.pointer, arg.size.into()), arg.offset))
        .found(format!("`{ty}`, {}", describe(is_pointer, size)))
        .fix(format!("check the order of `args` against the kernel's source; `{name}: {suggestion}` would fit here"));
    cx.report_for(kernel, finding);
    false
}

/// The arguments of a kernel with no `args`, from each one's name, offset, size and pointerhood.
pub fn plain_args<'a>(
    slots: impl Iterator<Item = (Option<&'a str>, u32, u32, bool)>,
    evidence: &[Evidence],
) -> Vec<Arg> {
    let mut taken = HashSet::new();
    let arg = |(index, (name, offset, size, pointer)): (usize, (Option<&str>, _, _, _))| {
        let name = name.or_else(|| {
            evidence
                .iter()
                .find_map(|evidence| evidence.arg_name(index))
        });
        let mut name = name.map(|name| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        let mut name = name
            .take_if(|name| is_identifier(name))
            .unwrap_or_else(|| format!("arg{index}"));
        while !taken.insert(name.clone()) {
            name += &format!("_{index}");
        }
        Arg {
            name,
            offset,
            size,
            pointer,
            ty: Some(ArgType::plain(pointer, size)),
        }
    };
    slots.enumerate().map(arg).collect()
}

/// The richest `args` that the evidence supports, and the `structs` that they need.
pub fn suggested_args(args: &[Arg], evidence: &[Evidence]) -> (Vec<String>, Vec<String>) {
    let (types, structs) = evidence::suggest(args, evidence);
    let passed = args.iter().zip(types).filter(|(arg, _)| arg.ty.is_some());
    (
        passed
            .map(|(arg, ty)| format!("{}: {ty}", arg.name))
            .collect(),
        structs,
    )
}
