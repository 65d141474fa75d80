//! Checks that all the code of a kernel has the same types, where its author has declared none to
//! hold against each piece of it: with no `args`, and in a struct that is generated from one of them.

use std::collections::HashMap;

use registry_model::record::Kernel;
use registry_model::types::{ArgClaims, Source, Statement, Verdict, statements_on};

use super::code_evidence::CodeEvidence;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::{Declaration, Manifest};

pub(super) fn check(
    manifest: &Manifest,
    declaration: &Declaration,
    code: &[CodeEvidence<'_>],
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    for (index, arg) in kernel.args.iter().enumerate() {
        let Some(declared) = &arg.ty else { continue };
        // Phases and variants may take one buffer for different things, which `c_void` allows.
        let is_undeclared_value = declaration.has_chosen_args && !arg.pointer;
        let is_generated = manifest
            .structs
            .iter()
            .any(|name| declared.named_type() == Some(name));
        if (is_undeclared_value || is_generated)
            && let Some(finding) = first_conflict(declaration, code, kernel, index)
        {
            verdicts[index].has_other_fault = true;
            findings.add_unless_waived(declaration, finding);
        }
    }
}

/// A family's members may rightly differ, so each is compared only with its own targets and phases.
fn first_conflict(
    declaration: &Declaration,
    code: &[CodeEvidence<'_>],
    kernel: &Kernel,
    index: usize,
) -> Option<Finding> {
    for of_one_member in code.chunk_by(|a, b| a.member == b.member) {
        let mut statements = Vec::new();
        for piece in of_one_member {
            let own = statements_on(&kernel.args, index, &piece.evidence);
            let richest = own
                .into_iter()
                .find(|statement| statement.evidence.source != Source::Ptx);
            statements.extend(richest.map(|statement| (piece, statement)));
        }
        for (position, &one) in statements.iter().enumerate() {
            for &other in &statements[position + 1..] {
                if one.1.contradicts(other.1, &kernel.args[index]) {
                    let struct_name = one.1.differing_definition(other.1);
                    let sides = [one, other]
                        .map(|(piece, statement)| (piece, describe(statement, struct_name)));
                    return Some(types_differ(declaration, &kernel.args[index].name, sides));
                }
            }
        }
        if declaration.has_chosen_args
            && let Some(finding) = conflict_in_the_code(declaration, of_one_member, kernel, index)
        {
            return Some(finding);
        }
    }
    None
}

/// Where the objects are stripped, one may still use as a float what another uses as an integer.
fn conflict_in_the_code(
    declaration: &Declaration,
    code: &[CodeEvidence<'_>],
    kernel: &Kernel,
    index: usize,
) -> Option<Finding> {
    let arg = &kernel.args[index];
    let mut first_uses = HashMap::new();
    for piece in code {
        for claim in ArgClaims::on(&kernel.args, index, &piece.evidence).claims {
            let (first_piece, first) = *first_uses.entry(claim.offset).or_insert((piece, claim));
            if first.kind.excludes(claim.kind) {
                let sides = [(first_piece, first), (piece, claim)].map(|(piece, claim)| {
                    (
                        piece,
                        format!("{}, by `{}`", claim.kind.in_a_sentence(), claim.proof),
                    )
                });
                return Some(types_differ(declaration, &arg.name, sides));
            }
        }
    }
    None
}

fn describe(statement: Statement<'_>, struct_name: Option<&str>) -> String {
    match struct_name {
        Some(name) => statement.evidence.definition_of(name),
        None => format!("`{}`", statement.ty),
    }
}

/// Each side is a piece of code, and what it takes the argument for.
pub(super) fn types_differ(
    declaration: &Declaration,
    arg: &str,
    sides: [(&CodeEvidence<'_>, String); 2],
) -> Finding {
    let [expected, found] = sides.map(|(piece, what)| format!("{what}\nfor {}", piece.label()));
    let message = format!(
        "argument `{arg}` of `{}` has more than one type",
        declaration.name
    );
    let fix = "rebuild the objects from one source, narrow the kernel with its own `objects` or \
               `targets`, or add `allow = [\"types-differ\"]`";
    Finding::new(Code::TypesDiffer, &declaration.name.span, message)
        .expected(expected)
        .found(found)
        .fix(fix)
}
