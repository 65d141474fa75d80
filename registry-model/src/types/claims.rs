//! Holds a declared type against what the machine code does with its bytes.

use std::fmt;

use super::suggest::{suggest_one, suits_all};
use super::verdict::Mismatch;
use super::{ArgType, CType, Evidence, Scalar, Source, Statement};
use crate::claim::{Claim, Kind, Proof};
use crate::finding::Code;
use crate::leaf::{self, Leaf};
use crate::record::Arg;

/// What the machine code shows of one argument.
#[derive(Debug)]
pub struct ArgClaims<'a> {
    /// The argument as the code takes it. Where the metadata is false, it may be a pointer though
    /// that says a value, and be wider.
    pub as_used: Arg,
    /// The claims that lie within `as_used`, by offset. Of those that say the same, the first.
    pub claims: Vec<&'a Claim>,
}

impl<'a> ArgClaims<'a> {
    /// The claims of all the kernel's code on the argument at `index`.
    pub fn on(args: &[Arg], index: usize, evidence: &'a [Evidence]) -> Self {
        let mut as_used = args[index].clone();
        let mut claims = claims_starting_in(&as_used, evidence);
        if let Some(whole) = claims
            .iter()
            .find(|claim| can_replace_the_slot(claim, args, index))
        {
            as_used.size = whole.size;
            as_used.pointer = matches!(whole.kind, Kind::Pointer { .. });
        }
        // A claim on parts of two arguments, or on half a pointer, is about neither's type.
        claims.retain(|claim| match claim.kind {
            Kind::Integer => true,
            _ if as_used.pointer => claim.offset == as_used.offset && claim.size == as_used.size,
            _ => claim.end() <= as_used.offset.saturating_add(as_used.size),
        });
        Self { as_used, claims }
    }

    /// Whether the code writes through the argument.
    pub(super) fn is_written(&self) -> bool {
        self.as_used.pointer
            && self
                .claims
                .iter()
                .any(|claim| claim.kind == Kind::Pointer { written: true })
    }

    /// Whether `statement` is the metadata's or a `.ttir`'s, and false. The code overrules it then.
    pub(super) fn overrule(&self, statement: Statement<'_>) -> bool {
        let Statement { mut ty, evidence } = statement;
        while let CType::Array(element, _) = ty {
            ty = element;
        }
        matches!(evidence.source, Source::Metadata | Source::Ttir)
            && evidence
                .leaf(ty)
                .is_some_and(|leaf| self.first_against(leaf).is_some())
    }

    /// The first claim that contradicts an argument made only of `leaf`s.
    fn first_against(&self, leaf: Leaf) -> Option<&'a Claim> {
        self.claims.iter().copied().find(|claim| {
            let in_argument = (claim.offset - self.as_used.offset) as usize;
            !leaf::allows_use(leaf, in_argument % leaf.size.max(1), claim.kind)
        })
    }

    /// The first claim that contradicts `declared`, as far as the audit knows that type.
    fn first_against_declared(&self, declared: &ArgType) -> Option<&'a Claim> {
        let leaf = declared
            .without_arrays()
            .leaf()
            .filter(|_| !declared.is_bytes())?;
        self.first_against(leaf)
    }

    /// Each way in which `declared` contradicts the code. `better` is a type that does not.
    pub(super) fn mismatches(
        &self,
        declared: &ArgType,
        better: impl Fn() -> ArgType,
    ) -> Vec<Mismatch> {
        let mut faults = Vec::new();
        if let Some(claim) = self.first_against_declared(declared) {
            let is_of_kind = matches!(claim.kind, Kind::Pointer { .. }) || declared.is_pointer();
            faults.push((
                if is_of_kind {
                    Code::ArgKind
                } else {
                    Code::ArgType
                },
                claim,
            ));
        }
        let write = self
            .claims
            .iter()
            .find(|claim| claim.kind == Kind::Pointer { written: true });
        if let (ArgType::Pointer { mutable: false, .. }, Some(claim)) = (declared, write) {
            faults.push((Code::ConstPointer, claim));
        }

        let name = &self.as_used.name;
        let mut mismatches = Vec::new();
        for (code, claim) in faults {
            let used_as = claim.kind.in_a_sentence();
            let what = match claim.offset - self.as_used.offset {
                0 if claim.size >= self.as_used.size => "it".to_owned(),
                offset => format!("its bytes at offset {offset}"),
            };
            mismatches.push(Mismatch {
                code,
                message: format!(
                    "`{name}` is declared `{declared}`, but the code uses {what} as {used_as}"
                ),
                expected: format!(
                    "{used_as}, according to its machine code: `{}`",
                    claim.proof
                ),
                found: format!("`{declared}`"),
                fix: format!(
                    "write `{name}: {}`; if the kernel means to do that with a `{declared}`, add \
                     `allow = [\"{code}\"]`",
                    better()
                ),
            });
        }
        mismatches
    }

    /// The richest type that suits both the code and the `statements`. Where one target takes a
    /// float and another an integer, that is bytes.
    pub(super) fn suggest(&self, statements: &[Statement<'_>]) -> ArgType {
        let suggested = suggest_one(&self.as_used, statements);
        if let ArgType::Pointer {
            mutable,
            pointee,
            length,
        } = suggested
        {
            return ArgType::Pointer {
                mutable: mutable || self.is_written(),
                pointee,
                length,
            };
        }
        let float = match self.as_used.size {
            4 => Some(ArgType::Scalar(Scalar::F32)),
            8 => Some(ArgType::Scalar(Scalar::F64)),
            _ => None,
        };
        for candidate in [Some(suggested), float].into_iter().flatten() {
            if self.first_against_declared(&candidate).is_none()
                && suits_all(&candidate, statements)
            {
                return candidate;
            }
        }
        ArgType::bytes(self.as_used.size)
    }

    /// What the claims leave unchecked of `declared`; `None` if they show all of it.
    pub(super) fn gap(&self, declared: &ArgType) -> Option<String> {
        // An integer may hold two halves, but that does not show that it is an integer.
        let leaf = declared.without_arrays().leaf();
        let mut shown_up_to = self.as_used.offset;
        for claim in &self.claims {
            if matches!(claim.kind, Kind::F16 | Kind::F32 | Kind::F64)
                && leaf.is_none_or(|leaf| leaf.size == claim.size as usize)
                && claim.offset == shown_up_to
            {
                shown_up_to = claim.end();
            }
        }
        Some(match declared {
            _ if shown_up_to - self.as_used.offset == self.as_used.size => return None,
            ArgType::Pointer { .. } => {
                "its pointee: the machine code does not show its type".into()
            }
            ArgType::Scalar(_) if self.claims.iter().all(|claim| claim.kind == Kind::Integer) => {
                "its sign: the machine code shows only that it is an integer".into()
            }
            _ => format!(
                "some of its fields: the machine code shows only {}",
                self.describe()
            ),
        })
    }

    /// The claims in brief, by their offsets in the argument: `pointer at 0, f32 at 8`.
    pub fn describe(&self) -> String {
        let start = self.as_used.offset;
        let parts: Vec<String> = self
            .claims
            .iter()
            .map(|claim| format!("{} at {}", claim.kind.name(), claim.offset - start))
            .collect();
        parts.join(", ")
    }
}

/// The claims that start within the bytes of `arg`, by offset. Of those that say the same, the first.
pub fn claims_starting_in<'a>(arg: &Arg, evidence: &'a [Evidence]) -> Vec<&'a Claim> {
    let bytes = arg.offset..arg.offset.saturating_add(arg.size);
    let mut claims: Vec<&Claim> = Vec::new();
    for evidence in evidence {
        claims.extend(
            evidence
                .claims
                .iter()
                .filter(|claim| bytes.contains(&claim.offset)),
        );
    }
    claims.sort_by_key(|claim| (claim.offset, claim.kind));
    claims.dedup_by_key(|claim| (claim.offset, claim.kind));
    claims
}

/// Whether `claim` is of a pointer or an `f64` that fills the slot at `index`, and beyond it only
/// arguments that are skipped.
fn can_replace_the_slot(claim: &Claim, args: &[Arg], index: usize) -> bool {
    let arg = &args[index];
    if !matches!(claim.kind, Kind::Pointer { .. } | Kind::F64)
        || claim.offset != arg.offset
        || claim.size < arg.size
    {
        return false;
    }
    let mut end = arg.offset.saturating_add(arg.size);
    for next in &args[index + 1..] {
        if end >= claim.end() || next.ty.is_some() || next.offset != end {
            break;
        }
        end = end.saturating_add(next.size);
    }
    end >= claim.end()
}

/// Bytes that the code uses, and that no launch fills.
#[derive(Debug)]
pub struct UnfilledUse<'a> {
    offset: u32,
    /// Whether they are an argument that is skipped. Otherwise the metadata has none there.
    pub is_skipped: bool,
    proof: &'a Proof,
}

/// The first use of bytes that are skipped, or that the metadata does not declare.
pub fn first_unfilled_use<'a>(args: &[Arg], evidence: &'a [Evidence]) -> Option<UnfilledUse<'a>> {
    if let Some(undeclared) = evidence
        .iter()
        .find_map(|evidence| evidence.undeclared.first())
    {
        return Some(UnfilledUse {
            offset: undeclared.offset,
            is_skipped: false,
            proof: &undeclared.proof,
        });
    }
    // A skipped argument that a wider one covers is filled with that.
    let mut filled_up_to = 0;
    for (index, arg) in args.iter().enumerate() {
        if let Some(declared) = &arg.ty {
            let as_used = ArgClaims::on(args, index, evidence).as_used;
            if declared.size() == Some(as_used.size.into()) {
                filled_up_to = as_used.offset.saturating_add(as_used.size);
            }
        } else if let Some(claim) = claims_starting_in(arg, evidence)
            .into_iter()
            .find(|claim| claim.offset >= filled_up_to)
        {
            return Some(UnfilledUse {
                offset: claim.offset,
                is_skipped: true,
                proof: &claim.proof,
            });
        }
    }
    None
}

impl fmt::Display for UnfilledUse<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.is_skipped {
            "in an argument that is skipped"
        } else {
            "where it declares no argument"
        };
        write!(f, "`{}` uses offset {}, {what}", self.proof, self.offset)
    }
}
