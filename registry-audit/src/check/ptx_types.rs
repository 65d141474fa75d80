//! Holds a replacement's own types against the PTX that it replaces. A declared number is compared
//! with both, but an argument that is mere bytes would let them differ unseen.

use registry_model::claim::Kind;
use registry_model::record::{Arg, Kernel};
use registry_model::types::{
    ArgClaims, CType, Evidence, Scalar, Source, Statement, Verdict, statements_on,
};

use super::code_evidence::CodeEvidence;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

pub(super) fn check(
    declaration: &Declaration,
    code: &[CodeEvidence<'_>],
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    let Some(library) = &declaration.replaces else {
        return;
    };
    let mut of_each_piece: Vec<_> = code.iter().map(|piece| &piece.evidence).collect();
    if of_each_piece.is_empty() {
        of_each_piece.push(&kernel.evidence);
    }
    for (index, arg) in kernel.args.iter().enumerate() {
        let Some(declared) = &arg.ty else { continue };
        if !declared.is_bytes() {
            continue;
        }
        let Some((sent, taken)) = of_each_piece
            .iter()
            .find_map(|evidence| conflict(&kernel.args, index, evidence))
        else {
            continue;
        };
        let message = format!(
            "`{}` takes argument `{}` as another type than the kernel that it replaces",
            kernel.name, arg.name
        );
        let fix = "give the replacement the same parameter, and rebuild it; if it means to use \
                   those bits so, add `allow = [\"types-differ\"]`";
        let finding = Finding::new(Code::TypesDiffer, &library.span, message)
            .expected(sent)
            .found(taken)
            .fix(fix);
        verdicts[index].has_other_fault = true;
        findings.add_unless_waived(declaration, finding);
    }
}

/// What callers send and what the replacement takes, if no one type could be both.
fn conflict(args: &[Arg], index: usize, evidence: &[Evidence]) -> Option<(String, String)> {
    let (of_ptx, own): (Vec<_>, Vec<_>) = statements_on(args, index, evidence)
        .into_iter()
        .partition(|statement| statement.evidence.source == Source::Ptx);
    let mut taken = Vec::new();
    for statement in own {
        taken.extend(kind_of(statement).map(|kind| (kind, statement.evidence.source)));
    }
    for claim in ArgClaims::on(args, index, evidence).claims {
        if claim.size == args[index].size {
            taken.push((claim.kind, Source::MachineCode));
        }
    }
    let describe = |kind: Kind, source: Source| {
        format!(
            "{}, according to {}",
            kind.in_a_sentence(),
            source.witness()
        )
    };
    for sent in of_ptx.into_iter().filter_map(kind_of) {
        if let Some(&(kind, source)) = taken.iter().find(|(kind, _)| kind.excludes(sent)) {
            return Some((describe(sent, Source::Ptx), describe(kind, source)));
        }
    }
    None
}

/// What kind of number the argument is, if it is one.
fn kind_of(statement: Statement<'_>) -> Option<Kind> {
    match statement.ty {
        CType::Scalar(Scalar::F32) => Some(Kind::F32),
        CType::Scalar(Scalar::F64) => Some(Kind::F64),
        CType::Scalar(_) | CType::Integer(_) | CType::Long { .. } => Some(Kind::Integer),
        _ => None,
    }
}
