//! Checks that a kernel takes the same numbers on every target, where its Rust type would fit
//! others too. The caller chooses a member, a phase or a variant, and so knows what that takes. But
//! the GPU chooses the target.

use registry_model::leaf::Class;
use registry_model::record::Kernel;
use registry_model::types::{Outcome, Statement, Verdict, statements_on};

use super::code_evidence::CodeEvidence;
use super::same_types::types_differ;
use crate::finding::Findings;
use crate::manifest::Declaration;

/// What each of two targets takes an argument for, in words, if they differ.
type Difference = fn(Statement<'_>, Statement<'_>) -> Option<[String; 2]>;

pub(super) fn check(
    declaration: &Declaration,
    code: &[CodeEvidence<'_>],
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    // Who writes `c_void` or bytes has chosen to fill them as each target needs.
    let difference: Difference = if declaration.has_chosen_args {
        other_numbers
    } else {
        other_formats
    };
    for (index, verdict) in verdicts.iter_mut().enumerate() {
        let arg = &kernel.args[index];
        if arg.ty.is_none() || verdict.outcome() == Outcome::Wrong {
            continue;
        }
        let mut members = code.chunk_by(|a, b| a.member == b.member);
        if let Some(sides) = members.find_map(|it| first_conflict(it, kernel, index, difference)) {
            verdict.has_other_fault = true;
            findings.add_unless_waived(declaration, types_differ(declaration, &arg.name, sides));
        }
    }
}

fn first_conflict<'c, 'a>(
    code: &'c [CodeEvidence<'a>],
    kernel: &Kernel,
    index: usize,
    difference: Difference,
) -> Option<[(&'c CodeEvidence<'a>, String); 2]> {
    let mut richest = Vec::new();
    for piece in code {
        if let Some(&statement) = statements_on(&kernel.args, index, &piece.evidence).first() {
            richest.push((piece, statement));
        }
    }
    for (position, &(one, of_one)) in richest.iter().enumerate() {
        for &(other, of_other) in &richest[position + 1..] {
            if one.symbol == other.symbol
                && one.object.variant == other.object.variant
                && let Some([ours, theirs]) = difference(of_one, of_other)
            {
                return Some([(one, ours), (other, theirs)]);
            }
        }
    }
    None
}

/// Rust holds all 8-bit floats as `u8`, and both half and bfloat16 as `u16`.
fn other_formats(one: Statement<'_>, other: Statement<'_>) -> Option<[String; 2]> {
    let formats = one.differing_formats(other)?;
    Some(formats.map(|format| format!("floats in the format {}", format.name())))
}

/// Other formats, or numbers of another size or kind. Integers of 16 bits may hold a float's bits.
fn other_numbers(one: Statement<'_>, other: Statement<'_>) -> Option<[String; 2]> {
    if let Some(formats) = other_formats(one, other) {
        return Some(formats);
    }
    let [ours, theirs] = [one, other].map(size_and_kind);
    (ours? != theirs?).then(|| [one, other].map(|statement| format!("`{}`", statement.ty)))
}

/// The size of the numbers that the argument is or leads to, and whether they are `f32` or `f64`.
fn size_and_kind(Statement { ty, evidence }: Statement<'_>) -> Option<(u32, bool)> {
    let size = evidence.size_of(ty.innermost())?;
    let class = evidence.leaf(ty.innermost())?.class;
    Some((size, class == Class::Float && size > 2))
}
