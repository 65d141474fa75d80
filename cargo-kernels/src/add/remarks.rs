//! The comments above `args`, which say what is only a guess and what is known of a stripped struct.

use registry_model::claim::Kind;
use registry_model::record::Arg;
use registry_model::types::{ArgClaims, ArgType, Evidence, statements_on};

use crate::output;

/// Where a comment's list of names wraps.
const LINE_WIDTH: usize = 100;

/// The lines of comment, without their `#`, for `args` that have the suggested types.
pub fn on(args: &[Arg], evidence: &[Evidence]) -> Vec<String> {
    let mut guessed_types = Vec::new();
    let mut guessed_signs = Vec::new();
    let mut fields = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        let shown = ArgClaims::on(args, index, evidence);
        let statements = statements_on(args, index, evidence);
        let is_stated = statements
            .iter()
            .any(|it| it.evidence.size_of(it.ty).is_some() || it.evidence.leaf(it.ty).is_some());
        match &arg.ty {
            Some(ArgType::Scalar(_)) if is_stated => {}
            Some(ArgType::Scalar(_)) if shown.claims.is_empty() => guessed_types.push(&arg.name),
            Some(ArgType::Scalar(_))
                if shown.claims.iter().all(|claim| claim.kind == Kind::Integer) =>
            {
                guessed_signs.push(&arg.name);
            }
            Some(ty) if ty.is_bytes() && !shown.claims.is_empty() => {
                fields.push(format!(
                    "The code uses these parts of `{}`: {}",
                    arg.name,
                    shown.describe()
                ));
            }
            _ => {}
        }
    }
    let mut lines = Vec::new();
    if !guessed_types.is_empty() {
        lines.push(format!(
            "Guessed from the size alone: {}",
            output::join(guessed_types, ", ")
        ));
    }
    if !guessed_signs.is_empty() {
        lines.push(format!(
            "Integers whose sign is a guess: {}",
            output::join(guessed_signs, ", ")
        ));
    }
    lines.append(&mut fields);
    lines.iter().flat_map(|line| wrapped(line)).collect()
}

/// Breaks a line after commas.
pub fn wrapped(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for item in text.split_inclusive(", ") {
        if !line.is_empty() && line.len() + item.len() > LINE_WIDTH {
            lines.push(line.trim_end().to_owned());
            line = "  ".to_owned();
        }
        line += item;
    }
    lines.push(line);
    lines
}
