//! The evidence on each piece of a kernel's code, kept apart. What one target, member or phase says
//! of its types is no word on another.

use std::collections::HashSet;

use registry_model::code::Object;
use registry_model::lock::{Lock, Signature, Uses};
use registry_model::record::Kernel;
use registry_model::types::{Evidence, Verdict, what_is_unchecked};

use crate::manifest::Declaration;

/// One symbol in one object, and what it says.
pub(super) struct CodeEvidence<'a> {
    pub object: &'a Object,
    pub symbol: &'a str,
    /// The family's member that it is, or is a phase of.
    pub member: &'a str,
    pub evidence: Vec<Evidence>,
}

impl CodeEvidence<'_> {
    pub fn label(&self) -> String {
        format!("`{}` in {}", self.symbol, self.object)
    }
}

/// The pieces of the kernel's code that say different things: of those that say the same of one
/// symbol in one variant, only the first. There are none in the usual case, where all its code says the same.
pub(super) fn where_it_differs<'a>(
    declaration: &Declaration,
    signature: &Signature,
    uses: &Uses<'a>,
    facts: &'a Lock,
) -> Vec<CodeEvidence<'a>> {
    // A member's PTX says what its callers send, whichever of its code receives it.
    let of_ptx = |member| ptx_evidence(declaration, member, facts);
    let has_one_ptx = signature
        .symbols
        .windows(2)
        .all(|pair| of_ptx(pair[0].as_str()) == of_ptx(pair[1].as_str()));
    if has_one_ptx && uses.iter().all(|(_, entry)| entry.evidence.is_none()) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for &(index, entry) in uses {
        let symbol = entry.entry.symbol.as_str();
        let member = entry.phase_of.as_deref().unwrap_or(symbol);
        let object = &facts.objects[index].object;
        if seen.insert((member, &entry.evidence, symbol, &object.variant)) {
            let mut evidence = signature.evidence_of(entry);
            evidence.extend(of_ptx(member));
            distinct.push(CodeEvidence {
                object,
                symbol,
                member,
                evidence,
            });
        }
    }
    distinct.sort_by_key(|piece| piece.member);
    distinct
}

fn ptx_evidence(declaration: &Declaration, member: &str, facts: &Lock) -> Vec<Evidence> {
    let originals = declaration.originals_of(member, facts).into_iter();
    let evidence = originals.flat_map(|(_, original)| &original.evidence);
    evidence.cloned().collect()
}

/// An argument is checked only if it is checked in all the code.
pub(super) fn note_gaps(code: &[CodeEvidence<'_>], kernel: &Kernel, verdicts: &mut [Verdict]) {
    for (index, verdict) in verdicts.iter_mut().enumerate() {
        if verdict.unchecked.is_some() {
            continue;
        }
        for piece in code {
            if let Some(gap) = what_is_unchecked(&kernel.args, index, &piece.evidence) {
                verdict.unchecked = Some(format!("for {}, {gap}", piece.label()));
                break;
            }
        }
    }
}
