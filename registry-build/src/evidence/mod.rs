//! Holds declared arguments against the types that a binary gives them.
//!
//! Only the Rust compiler knows a type that the manifest names, so `kernel_registry!` checks those.

mod compare;
mod hazards;
mod suggest;

use compare::{Outcome, compare, may_write, opaque_parts};
pub(crate) use hazards::hazard;
use registry_model::record::Arg;
use registry_model::types::{ArgType, CType, Evidence};
pub use suggest::suggest;

/// The codes that `allow` can name: this module's findings, then those of the generated checks.
pub const CODES: [&str; 9] = [
    "arg-type",
    "arg-sign",
    "pointee-type",
    "const-pointer",
    "field-name",
    "field-layout",
    "field-type",
    "enum-value",
    "unchecked-pointee",
];

/// What the evidence says of one declared argument.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The sources that say something of its type, such as `DWARF`.
    pub checked_against: Vec<String>,
    /// What could not be checked, and why.
    pub unchecked: Option<String>,
    /// Where the declaration contradicts the evidence; at most one for each code.
    pub mismatches: Vec<Mismatch>,
}

/// One contradiction between a declaration and the evidence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// The finding's stable code, which `allow` can name.
    pub code: &'static str,
    /// What is wrong, naming the argument but not the kernel.
    pub message: String,
    /// The kernel's type, and the source that says so.
    pub expected: String,
    /// The declared type.
    pub found: String,
    /// What to write instead.
    pub fix: String,
}

/// One verdict for each of `args`.
pub fn check(args: &[Arg], evidence: &[Evidence]) -> Vec<Verdict> {
    let verdict = |(index, arg): (usize, &Arg)| match &arg.ty {
        Some(declared) if has_the_layout(declared, arg) => {
            judge(arg, declared, &claims(evidence, args.len(), index))
        }
        // Skipped, or wrong in a way that the audit reports without evidence.
        _ => Verdict::default(),
    };
    args.iter().enumerate().map(verdict).collect()
}

/// Whether the macro can generate the struct that the manifest's `structs` calls `name`.
pub fn can_generate(name: &str, evidence: &[Evidence]) -> bool {
    evidence
        .iter()
        .any(|evidence| evidence.find_type(name).is_some())
}

/// What one source says of one argument.
type Claim<'a> = (&'a CType, &'a Evidence);

/// The claims on the argument at `index` of `count`, the richest first.
fn claims(evidence: &[Evidence], count: usize, index: usize) -> Vec<Claim<'_>> {
    let mut claims: Vec<_> = (evidence.iter())
        .filter(|evidence| evidence.args.len() == count)
        .map(|evidence| (&evidence.args[index].ty, evidence))
        .filter(|(ty, _)| **ty != CType::Unknown)
        .collect();
    claims.sort_by_key(|(_, evidence)| evidence.source);
    claims
}

fn has_the_layout(declared: &ArgType, arg: &Arg) -> bool {
    declared.size().is_none_or(|size| {
        size == u64::from(arg.size) && matches!(declared, ArgType::Pointer { .. }) == arg.pointer
    })
}

fn judge(arg: &Arg, declared: &ArgType, claims: &[Claim<'_>]) -> Verdict {
    let mut verdict = Verdict::default();
    let mut best: Option<(Outcome, Claim<'_>)> = None;
    for &(ty, evidence) in claims {
        let outcome = compare(declared, ty, evidence);
        let access = matches!(declared, ArgType::Pointer { .. }).then(|| may_write(ty, evidence));
        let label = evidence.source.label().to_owned();
        let was_used = outcome.is_checked() || access.flatten().is_some();
        if was_used && !verdict.checked_against.contains(&label) {
            verdict.checked_against.push(label);
        }
        for (code, message) in faults(arg, declared, ty, outcome, access.flatten() == Some(true)) {
            if verdict
                .mismatches
                .iter()
                .all(|mismatch| mismatch.code != code)
            {
                verdict.mismatches.push(Mismatch {
                    code,
                    message,
                    expected: format!("`{ty}`, according to {}", evidence.source.witness()),
                    found: format!("`{declared}`"),
                    fix: fix(code, arg, declared, claims),
                });
            }
        }
        if best.is_none_or(|(best, _)| !best.is_checked() && outcome.is_checked()) {
            best = Some((outcome, (ty, evidence)));
        }
    }
    verdict.unchecked = match best {
        None => Some("its type: the binary has no DWARF or other evidence of it".into()),
        Some((Outcome::Unchecked(gap), _)) => Some(gap.into()),
        Some((_, (ty, evidence))) => opaque_parts(ty, evidence),
    };
    verdict
}

fn faults(
    arg: &Arg,
    declared: &ArgType,
    ty: &CType,
    outcome: Outcome,
    is_written: bool,
) -> impl Iterator<Item = (&'static str, String)> {
    let name = &arg.name;
    let code = match outcome {
        Outcome::Differs if arg.pointer => Some("pointee-type"),
        Outcome::Differs => Some("arg-type"),
        Outcome::SignDiffers => Some("arg-sign"),
        Outcome::Agrees | Outcome::Unchecked(_) => None,
    };
    let of_type = code.map(|code| {
        (
            code,
            format!("`{name}` is declared `{declared}`, but is `{ty}`"),
        )
    });
    let of_access = (is_written && matches!(declared, ArgType::Pointer { mutable: false, .. }))
        .then(|| {
            (
                "const-pointer",
                format!("`{name}` is declared read-only, but the kernel may write to it"),
            )
        });
    of_type.into_iter().chain(of_access)
}

/// The declaration to write instead, which keeps all that was right in `declared`.
fn fix(code: &str, arg: &Arg, declared: &ArgType, claims: &[Claim<'_>]) -> String {
    let (mut better, mut structs) = suggest::for_arg(arg, claims);
    if let (
        ArgType::Pointer {
            mutable: was_mutable,
            pointee: old_pointee,
            length: old_length,
        },
        ArgType::Pointer {
            mutable,
            pointee,
            length,
        },
    ) = (declared, &mut better)
    {
        length.clone_from(old_length);
        *mutable = *was_mutable
            || claims
                .iter()
                .any(|(ty, from)| may_write(ty, from) == Some(true));
        if claims
            .iter()
            .all(|(ty, from)| !compare(declared, ty, from).is_fault())
        {
            pointee.clone_from(old_pointee);
            structs = None;
        }
    }
    let mut fix = format!("write `{}: {better}`", arg.name);
    if let Some(name) = structs {
        fix += &format!(", and have the type generated with `structs = [\"{name}\"]`");
    }
    if code != "const-pointer" && claims.first().is_some_and(|(ty, _)| matches!(ty, CType::Pointer { pointee, .. } if matches!(**pointee, CType::Long { .. }))) {
        fix += ", or name the pointee: `long` has 64 bits, but 32 where the host is Windows";
    }
    if code == "const-pointer" {
        fix += "; if the kernel only reads it, make it `const` there, or add \
                `allow = [\"const-pointer\"]`";
    }
    fix
}
