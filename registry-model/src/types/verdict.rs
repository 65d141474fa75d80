//! Holds declared arguments against all the evidence on them.
//!
//! Only rustc knows a type that the manifest names, so `kernel_registry!` checks those.

use serde::Serialize;

use super::compare::Comparison;
use super::{ArgClaims, ArgType, CType, Evidence, Source, Statement};
use crate::finding::Code;
use crate::record::Arg;

/// What became of the check of one argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// All of its type agrees with the evidence, in all the kernel's code.
    Checked,
    /// There is evidence on all of its type, which only rustc can compare, in a build.
    LeftToRustc,
    /// Nothing was found wrong, but some or all of its type could not be compared.
    NotChecked,
    /// It contradicts the layout or the evidence, whether or not that is waived.
    Wrong,
}

/// What the evidence says of one declared argument.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    /// The sources that say something of its type.
    pub sources: Vec<Source>,
    /// Whether its type names one that only rustc knows.
    pub is_left_to_rustc: bool,
    /// What could not be checked, and why.
    pub unchecked: Option<String>,
    /// Where the declaration contradicts the evidence; at most one for each code.
    pub mismatches: Vec<Mismatch>,
    /// Whether it has a fault that is no mismatch, such as the wrong size.
    pub has_other_fault: bool,
}

impl Verdict {
    /// Sums the verdict up. Of several outcomes that apply, the least reassuring counts.
    pub fn outcome(&self) -> Outcome {
        if self.has_other_fault || !self.mismatches.is_empty() {
            Outcome::Wrong
        } else if self.unchecked.is_some() {
            Outcome::NotChecked
        } else if self.is_left_to_rustc {
            Outcome::LeftToRustc
        } else {
            Outcome::Checked
        }
    }

    /// The outcome as reports and generated documentation put it.
    pub fn in_words(&self) -> String {
        let sources: Vec<&str> = self.sources.iter().map(|it| it.label()).collect();
        let sources = sources.join(", ");
        let unchecked = self.unchecked.as_deref().unwrap_or_default();
        match self.outcome() {
            Outcome::Checked => format!("checked against {sources}"),
            Outcome::LeftToRustc => format!("left to rustc: a build compares it with {sources}"),
            Outcome::NotChecked if self.is_left_to_rustc && !sources.is_empty() => {
                format!("not checked: {unchecked}; the rest is left to rustc, in a build")
            }
            Outcome::NotChecked => format!("not checked: {unchecked}"),
            Outcome::Wrong => "wrong".to_owned(),
        }
    }
}

/// One contradiction between a declaration and the evidence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    /// The finding's code, which `allow` can name.
    pub code: Code,
    /// What is wrong, naming the argument but not the kernel.
    pub message: String,
    /// The kernel's type, and the source that says so.
    pub expected: String,
    /// The declared type.
    pub found: String,
    /// What to write instead.
    pub fix: String,
}

/// What each source says of the argument at `index`, the richest source first.
pub fn statements_on<'a>(
    args: &[Arg],
    index: usize,
    evidence: &'a [Evidence],
) -> Vec<Statement<'a>> {
    let shown = ArgClaims::on(args, index, evidence);
    let mut statements = Vec::new();
    for evidence in evidence {
        if evidence.args.len() != args.len() {
            continue;
        }
        let ty = &evidence.args[index].ty;
        // PTX has one type for pointers and 64-bit integers, so it says nothing of a pointer.
        let is_ptx_pointer = shown.as_used.pointer && *ty == CType::Integer(8);
        let statement = Statement { ty, evidence };
        if *ty != CType::Unknown && !is_ptx_pointer && !shown.overrule(statement) {
            statements.push(statement);
        }
    }
    statements.sort_by_key(|statement| statement.evidence.source);
    statements
}

/// One verdict for each of `args`.
pub fn judge(args: &[Arg], evidence: &[Evidence]) -> Vec<Verdict> {
    (0..args.len())
        .map(|index| judge_one(args, index, evidence))
        .collect()
}

fn judge_one(args: &[Arg], index: usize, evidence: &[Evidence]) -> Verdict {
    let Some(declared) = &args[index].ty else {
        return Verdict::default();
    };
    let shown = ArgClaims::on(args, index, evidence);
    if !fits_its_slot(declared, &args[index]) && !fits_its_slot(declared, &shown.as_used) {
        // The audit reports this without evidence.
        return Verdict {
            has_other_fault: true,
            ..Verdict::default()
        };
    }
    let statements = statements_on(args, index, evidence);
    let mut verdict = compare_with_each(declared, &shown, &statements);
    if !shown.claims.is_empty() && !declared.is_bytes() {
        verdict.sources.push(Source::MachineCode);
    }
    for mismatch in shown.mismatches(declared, || corrected(declared, &shown, &statements)) {
        if verdict
            .mismatches
            .iter()
            .all(|known| known.code != mismatch.code)
        {
            verdict.mismatches.push(mismatch);
        }
    }
    verdict.unchecked = what_is_unchecked(args, index, evidence);
    verdict
}

fn fits_its_slot(declared: &ArgType, arg: &Arg) -> bool {
    match declared.size() {
        Some(size) => size == u64::from(arg.size) && declared.is_pointer() == arg.pointer,
        None => true,
    }
}

fn compare_with_each(
    declared: &ArgType,
    shown: &ArgClaims<'_>,
    statements: &[Statement<'_>],
) -> Verdict {
    let mut verdict = Verdict {
        is_left_to_rustc: declared.named_type().is_some(),
        ..Verdict::default()
    };
    for &statement in statements {
        let comparison = statement.compare(declared);
        let source = statement.evidence.source;
        let checks_access = declared.is_pointer() && statement.as_pointer().is_some();
        let counts = source.can_confirm() && (comparison.is_checked() || checks_access);
        if counts && !verdict.sources.contains(&source) {
            verdict.sources.push(source);
        }
        for (code, message) in faults(&shown.as_used, declared, statement, comparison) {
            if verdict.mismatches.iter().any(|known| known.code == code) {
                continue;
            }
            verdict.mismatches.push(Mismatch {
                code,
                message,
                expected: format!("`{}`, according to {}", statement.ty, source.witness()),
                found: format!("`{declared}`"),
                fix: fix(code, declared, shown, statements),
            });
        }
    }
    verdict
}

/// What `evidence` leaves unchecked of the argument at `index`, and why. It goes by the richest
/// source that could be compared.
pub fn what_is_unchecked(args: &[Arg], index: usize, evidence: &[Evidence]) -> Option<String> {
    let declared = args[index].ty.as_ref()?;
    let mut first_gap = None;
    let mut unsure = None;
    for statement in statements_on(args, index, evidence) {
        let source = statement.evidence.source;
        match statement.compare(declared) {
            _ if !source.can_confirm() => unsure = Some(source),
            Comparison::Unchecked(gap) => first_gap = first_gap.or(Some(gap)),
            // The PTX tells what callers send, and not what the replacement takes it for.
            _ if source == Source::Ptx => unsure = Some(source),
            _ => {
                return statement
                    .unknown_parts()
                    .or_else(|| caveat(index, evidence));
            }
        }
    }
    if let Some(gap) = first_gap.filter(|gap| gap.is_the_declarations) {
        return Some(gap.to_string());
    }
    let shown = ArgClaims::on(args, index, evidence);
    if let Some(source) = unsure
        && (shown.claims.is_empty() || declared.is_pointer())
    {
        let witness = source.witness();
        let doubt = match source {
            Source::Ptx => "the replacement may take another",
            _ => "nothing ties that file to the object",
        };
        return Some(format!("its type: only {witness} gives it, and {doubt}"));
    }
    if !shown.claims.is_empty() && !declared.is_bytes() {
        return shown.gap(declared);
    }
    // The machine code would not have shown a pointee.
    let would_help = |it: &&Evidence| it.source != Source::MachineCode || !declared.is_pointer();
    let unread = evidence
        .iter()
        .filter(would_help)
        .find_map(|it| Some((it.source, it.unread.as_ref()?)));
    Some(match (first_gap, unread) {
        (_, Some((source, why))) => {
            let part = first_gap.map_or("its type", |gap| gap.part);
            format!(
                "{part}: {} is there, but was not read: {why}",
                source.witness()
            )
        }
        (Some(gap), None) => gap.to_string(),
        (None, None) => "its type: the binary has no DWARF or other evidence of it".to_owned(),
    })
}

fn caveat(index: usize, evidence: &[Evidence]) -> Option<String> {
    let caveat = evidence.iter().find_map(|it| it.caveat_on(index))?;
    Some(format!("a part of it: {}", caveat.part))
}

/// The code and the message of each way in which `declared` contradicts `statement`.
fn faults(
    arg: &Arg,
    declared: &ArgType,
    statement: Statement<'_>,
    comparison: Comparison,
) -> Vec<(Code, String)> {
    let name = &arg.name;
    let mut faults = Vec::new();
    if comparison.is_fault() {
        let code = match comparison {
            Comparison::SignDiffers => Code::ArgSign,
            _ if arg.pointer => Code::PointeeType,
            _ => Code::ArgType,
        };
        faults.push((
            code,
            format!(
                "`{name}` is declared `{declared}`, but is `{}`",
                statement.ty
            ),
        ));
    }
    if matches!(declared, ArgType::Pointer { mutable: false, .. }) && statement.may_write() {
        let message = format!("`{name}` is declared read-only, but the kernel may write to it");
        faults.push((Code::ConstPointer, message));
    }
    faults
}

fn fix(
    code: Code,
    declared: &ArgType,
    shown: &ArgClaims<'_>,
    statements: &[Statement<'_>],
) -> String {
    let better = corrected(declared, shown, statements);
    let mut fix = format!("write `{}: {better}`", shown.as_used.name);
    if let Some(name) = better.named_type()
        && declared.named_type() != Some(name)
    {
        fix += &format!(", and have the type generated with `structs = [\"{name}\"]`");
    }
    if code == Code::ConstPointer {
        fix += "; if the kernel only reads it, make it `const` there, or add \
                `allow = [\"const-pointer\"]`";
    } else if let Some(CType::Pointer { pointee, .. }) = statements.first().map(|first| first.ty)
        && let CType::Long { .. } = **pointee
    {
        fix += ", or name the pointee: `long` has 64 bits, but 32 where the host is Windows";
    }
    fix
}

/// The declaration to write instead, which keeps all that was right in `declared`.
fn corrected(declared: &ArgType, shown: &ArgClaims<'_>, statements: &[Statement<'_>]) -> ArgType {
    let suggested = shown.suggest(statements);
    let (
        ArgType::Pointer {
            mutable,
            pointee,
            length,
        },
        ArgType::Pointer {
            pointee: suggested_pointee,
            ..
        },
    ) = (declared, &suggested)
    else {
        return suggested;
    };
    let pointee_is_wrong = statements
        .iter()
        .any(|statement| statement.compare(declared).is_fault());
    ArgType::Pointer {
        mutable: *mutable
            || shown.is_written()
            || statements.iter().any(|statement| statement.may_write()),
        pointee: if pointee_is_wrong {
            suggested_pointee
        } else {
            pointee
        }
        .clone(),
        length: length.clone(),
    }
}
