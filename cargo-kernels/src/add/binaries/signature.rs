//! The `args` that a kernel's code supports, and the comments that say how far to believe them.

use registry_audit::check::passed_args;
use registry_formats::types::TtirParameter;
use registry_model::claim::Kind;
use registry_model::layout::Slot;
use registry_model::record::Arg;
use registry_model::text::printable;
use registry_model::triton::TritonNeeds;
use registry_model::types::{ArgClaims, ArgType, Evidence, choose_types, statements_on};
use registry_pin::generate::LeftOut;

/// Where a comment's list of names wraps.
const LINE_WIDTH: usize = 100;

// How each comment that lists arguments starts.
const GUESSED_SIGN: &str = "Integers whose sign is a guess";
const NO_STRUCT: &str = "Opaque, as the struct is too large or shares its name";
const MULTIPLES: &str = "Must be multiples of";
const SHORT_RANGE: &str = "Must point to under 2 GiB";
const TRITONS_TYPE: &str = "Triton's type is";

/// What is known of the arguments of all the code of one entry.
#[derive(Default)]
pub struct Signature<'a> {
    pub slots: &'a [Slot],
    pub evidence: Vec<Evidence>,
    pub skip_args: Vec<String>,
    /// One for each piece of code, if Triton compiled it.
    pub triton: Vec<TritonNeeds>,
    /// What each `.ttir` says.
    pub ttir: Vec<&'a [TtirParameter]>,
}

impl Signature<'_> {
    /// An argument for each slot, with the richest type that the evidence allows, or with none if
    /// callers do not pass it.
    pub fn richest_args(&self) -> Vec<Arg> {
        let mut args = passed_args(&self.skip_args, self.slots, &self.triton, &self.evidence);
        choose_types(&mut args, &self.evidence);
        args
    }

    /// The entry's `args`, and the lines of comment above them.
    pub fn declare(&self, left_out: &mut LeftOut) -> (Vec<String>, Vec<String>) {
        let richest = self.richest_args();
        let mut args = richest.clone();
        left_out.avoid(&mut args, "");
        let mut lists: Vec<(String, Vec<&str>)> = Vec::new();
        let mut fields = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            let mut headings = self.what_triton_says(arg, index);
            let shown = ArgClaims::on(&args, index, &self.evidence);
            match &arg.ty {
                ty if *ty != richest[index].ty => headings.push(NO_STRUCT.to_owned()),
                _ if shown.claims.is_empty() => {}
                Some(ArgType::Scalar(_))
                    if shown.claims.iter().all(|it| it.kind == Kind::Integer)
                        && !self.is_stated(&args, index) =>
                {
                    headings.push(GUESSED_SIGN.to_owned());
                }
                Some(ty) if ty.is_bytes() => {
                    let (name, parts) = (&arg.name, shown.describe());
                    fields.push(format!("The code uses these parts of `{name}`: {parts}"));
                }
                _ => {}
            }
            for heading in headings {
                match lists.iter_mut().find(|(known, _)| *known == heading) {
                    Some((_, names)) => names.push(&arg.name),
                    None => lists.push((heading, vec![&arg.name])),
                }
            }
        }
        let lists = lists
            .iter()
            .map(|(heading, names)| format!("{heading}: {}", names.join(", ")));
        let comments = lists.chain(fields).flat_map(|line| wrapped(&line));
        (declarations(&args), comments.collect())
    }

    fn is_stated(&self, args: &[Arg], index: usize) -> bool {
        let statements = statements_on(args, index, &self.evidence);
        let mut all = statements.iter();
        all.any(|it| it.evidence.size_of(it.ty).is_some() || it.evidence.leaf(it.ty).is_some())
    }

    /// What any of the objects was specialised on, as the caller must suit them all, and what the
    /// declared type hides.
    fn what_triton_says(&self, arg: &Arg, index: usize) -> Vec<String> {
        let stated = Vec::from_iter(self.ttir.iter().filter_map(|it| it.get(index)));
        let mut headings = Vec::new();
        if let Some(divisor) = stated.iter().filter_map(|it| it.divisor).max() {
            headings.push(format!("{MULTIPLES} {divisor}"));
        }
        if stated.iter().any(|it| it.has_short_range) {
            headings.push(SHORT_RANGE.to_owned());
        }
        let declared = match &arg.ty {
            Some(ArgType::Pointer { pointee, .. }) => Some(&**pointee),
            other => other.as_ref(),
        };
        if let (Some(ArgType::Scalar(scalar)), Some(parameter)) = (declared, stated.first())
            && scalar.is_integer()
        {
            headings.push(match parameter.element() {
                element if element == scalar.name() => GUESSED_SIGN.to_owned(),
                element => format!("{TRITONS_TYPE} {}", printable(element)),
            });
        }
        headings
    }
}

/// Those of `args` that callers pass, as the manifest writes them.
pub fn declarations(args: &[Arg]) -> Vec<String> {
    let declare = |arg: &Arg| Some(format!("{}: {}", arg.name, arg.ty.as_ref()?));
    args.iter().filter_map(declare).collect()
}

/// Whether `line` could have been written from a `.ttir` for these `args`. The lock does not keep
/// all that a `.ttir` says, so the line itself must tell. In manifests, a heading may end in "unchecked".
pub fn could_be_from_a_ttir(line: &str, args: &[String]) -> bool {
    let is_our_heading = |heading: &str| {
        let starts = [GUESSED_SIGN, MULTIPLES, SHORT_RANGE, TRITONS_TYPE];
        let rest = starts.iter().find_map(|start| heading.strip_prefix(start));
        rest.is_some_and(|rest| !rest.trim_end_matches(", unchecked").trim().contains(' '))
    };
    let names = match line.split_once(": ") {
        Some((heading, names)) if is_our_heading(heading) => names,
        // A long list goes on in the next line.
        None if line.starts_with("  ") => line,
        _ => return false,
    };
    let is_declared = |name: &str| args.iter().any(|arg| arg.split(':').next() == Some(name));
    let mut names = names.split(',').map(str::trim);
    names.all(|name| name.is_empty() || is_declared(name))
}

/// Breaks a line after commas.
fn wrapped(text: &str) -> Vec<String> {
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
