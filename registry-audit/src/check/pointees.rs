//! Holds a replacement's pointers against those in the name of its original. Equal symbols need no
//! such check, but a name without parameters also fits a kernel that takes `double*` for `float*`.

use registry_model::layout::Slot;
use registry_model::lock::{Lock, Uses};
use registry_model::record::Kernel;
use registry_model::types::{CType, Verdict};

use super::replacement::originals;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

pub(super) fn check(
    declaration: &Declaration,
    uses: &Uses<'_>,
    facts: &Lock,
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    let Some(library) = &declaration.replaces else {
        return;
    };
    let signature = &facts.kernels[&kernel.name];
    let evidence = signature.evidence_by_member(uses);
    let mut reported = Vec::new();
    for (member, symbol, original) in originals(declaration, facts) {
        let Some(own) = evidence.get(member.as_str()) else {
            continue;
        };
        // Other sizes have a finding of their own, as has a value of another type.
        if !original.has_the_sizes_of(signature.args.iter().map(Slot::place)) {
            continue;
        }
        for other in original.other_types_in(own) {
            let is_pointer = matches!(other.sent, CType::Pointer { .. });
            let (Some(arg), Some(verdict)) =
                (kernel.args.get(other.index), verdicts.get_mut(other.index))
            else {
                continue;
            };
            if !is_pointer || reported.contains(&other.index) {
                continue;
            }
            reported.push(other.index);
            verdict.has_other_fault = true;
            let message = format!(
                "argument `{}` of `{}` points to another type than in the kernel that it replaces",
                arg.name, kernel.name
            );
            let fix = "give the replacement the same parameter, and rebuild it; if it means to use \
                       those bits so, add `allow = [\"types-differ\"]`";
            let finding = Finding::new(Code::TypesDiffer, &library.span, message)
                .expected(format!(
                    "`{}`, as in `{}`",
                    other.sent,
                    facts.source_name(symbol)
                ))
                .found(format!("`{}`", other.taken))
                .fix(fix);
            findings.add_unless_waived(declaration, finding);
        }
    }
}
