//! What Triton wrote beside an object: the JSON that says how to launch it, and the `.ttir`, whose
//! first function has the names and types of its arguments.

use std::fs;
use std::path::{Path, PathBuf};

use registry_audit::binaries::{json_path, ttir_path};
use registry_formats::code_object::CodeObject;
use registry_formats::types::{Ttir, TtirParameter};
use registry_model::record::Arg;
use registry_model::text::printable;
use registry_model::triton::{TritonNeeds, is_unused_scratch};
use registry_model::types::{ArgType, Evidence};
use registry_pin::catalog::triton::Metadata;

use super::remarks;
use crate::output;

// How each of our comments starts.
const GUESSED_SIGN: &str = "Integers whose sign is a guess";
const MULTIPLES: &str = "Must be multiples of";
const SHORT_RANGE: &str = "Must point to under 2 GiB";
const TRITONS_TYPE: &str = "Triton's type is";

/// The files beside one of Triton's objects.
#[derive(Clone)]
pub struct Compiled {
    json: Vec<u8>,
    needs: TritonNeeds,
    /// The content of the `.ttir` and what it says, if one that fits the object is there.
    ttir: Option<(Vec<u8>, Ttir)>,
}

impl Compiled {
    /// What lies beside `file`, which holds `object`; `None` if that is no JSON of Triton's. The error
    /// says why the object cannot be launched.
    pub fn beside(file: &Path, object: &CodeObject<'_>) -> Result<Option<Self>, String> {
        let [kernel] = &object.kernels[..] else {
            return Ok(None);
        };
        let path = json_path(file);
        let json = fs::read(&path).unwrap_or_default();
        let Ok(metadata) = Metadata::parse(&json) else {
            return Ok(None);
        };
        let needs = metadata
            .launch_of(object, kernel)
            .map_err(|unfit| format!("{}: {}; {}", output::path(&path), unfit.cause, unfit.fix))?;

        let path = ttir_path(file);
        let mut ttir = None;
        if let Ok(text) = fs::read(&path) {
            match Ttir::read(&text, kernel.name, &kernel.slots(), needs.scratch().len()) {
                Some(read) => ttir = Some((text, read)),
                None => output::warning(format_args!(
                    "{} does not describe the object beside it, so it gives no names or types",
                    output::path(&path)
                )),
            }
        }
        Ok(Some(Self { json, needs, ttir }))
    }

    /// The files that belong beside a copy of the object at `copy`, each with its content if it has any.
    pub fn files_beside(&self, copy: &Path) -> [(PathBuf, Option<&[u8]>); 2] {
        [
            (json_path(copy), Some(&self.json)),
            (ttir_path(copy), self.ttir_text()),
        ]
    }

    pub fn evidence(&self) -> Option<Evidence> {
        self.ttir.as_ref().map(|(_, ttir)| ttir.evidence.clone())
    }

    fn ttir_text(&self) -> Option<&[u8]> {
        self.ttir.as_ref().map(|(text, _)| &text[..])
    }

    fn parameters(&self) -> &[TtirParameter] {
        self.ttir.as_ref().map_or(&[], |(_, ttir)| &ttir.parameters)
    }
}

/// Whether one entry can have both objects: both are Triton's or neither, and no type differs.
pub fn are_alike(one: Option<&Compiled>, other: Option<&Compiled>) -> bool {
    let (Some(one), Some(other)) = (one, other) else {
        return one.is_none() && other.is_none();
    };
    let mut pairs = one.parameters().iter().zip(other.parameters());
    one.needs.scratch().len() == other.needs.scratch().len()
        && pairs.all(|(a, b)| a.name == b.name && a.ty == b.ty)
}

/// Whether both were compiled from the same intermediate code, and so with the same constants.
pub fn have_one_ttir(one: Option<&Compiled>, other: Option<&Compiled>) -> bool {
    let text = one.and_then(Compiled::ttir_text);
    text.is_some() && text == other.and_then(Compiled::ttir_text)
}

/// Names the scratch pointers among `args`, and leaves out those that are unused in `all` of a kernel's
/// objects, which [are alike](are_alike).
pub fn settle_scratch(args: &mut [Arg], all: &[&Compiled]) {
    let needs: Vec<TritonNeeds> = all.iter().map(|compiled| compiled.needs).collect();
    let count = args.len();
    for (index, arg) in args.iter_mut().enumerate() {
        if is_unused_scratch(&needs, index, count) {
            arg.ty = None;
        } else if let Some(scratch) = needs[0].scratch_at(index, count) {
            arg.name = scratch.name.to_owned();
        }
    }
}

/// The lines of comment for `args`, with what Triton assumed of them in `all` the objects.
pub fn comments(args: &[Arg], evidence: &[Evidence], all: &[&Compiled]) -> Vec<String> {
    let mut lists: Vec<(String, Vec<&str>)> = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        let stated = Vec::from_iter(all.iter().filter_map(|it| it.parameters().get(index)));
        let mut headings = assumptions(&stated);
        headings.extend(stated.first().and_then(|it| what_the_type_hides(arg, it)));
        for heading in headings {
            match lists.iter_mut().find(|(known, _)| *known == heading) {
                Some((_, names)) => names.push(&arg.name),
                None => lists.push((heading, vec![&arg.name])),
            }
        }
    }
    let mut lines = remarks::on(args, evidence);
    for (heading, names) in lists {
        lines.extend(remarks::wrapped(&format!(
            "{heading}: {}",
            names.join(", ")
        )));
    }
    lines
}

/// Whether [`comments`] could have written `line` for these `args`. The lock does not keep what Triton
/// assumed, so the line itself must tell.
pub fn could_have_written(line: &str, args: &[String]) -> bool {
    let starts = [GUESSED_SIGN, MULTIPLES, SHORT_RANGE, TRITONS_TYPE];
    let names = match line.split_once(": ") {
        Some((heading, names)) if starts.iter().any(|it| heading.starts_with(it)) => names,
        // A long list goes on in the next line.
        _ => line,
    };
    let is_declared = |name: &str| args.iter().any(|arg| arg.split(':').next() == Some(name));
    let mut names = names.split(',').map(str::trim);
    names.all(|name| name.is_empty() || is_declared(name))
}

/// What any of the objects was specialised on, as the caller must suit them all.
fn assumptions(stated: &[&TtirParameter]) -> Vec<String> {
    let mut headings = Vec::new();
    if let Some(divisor) = stated.iter().filter_map(|it| it.divisor).max() {
        headings.push(format!("{MULTIPLES} {divisor}, unchecked"));
    }
    if stated.iter().any(|it| it.has_short_range) {
        headings.push(format!("{SHORT_RANGE}, unchecked"));
    }
    headings
}

fn what_the_type_hides(arg: &Arg, parameter: &TtirParameter) -> Option<String> {
    let declared = match arg.ty.as_ref()? {
        ArgType::Pointer { pointee, .. } => pointee,
        other => other,
    };
    let element = parameter.element();
    match declared {
        ArgType::Scalar(scalar) if scalar.is_integer() && element == scalar.name() => {
            Some(GUESSED_SIGN.to_owned())
        }
        ArgType::Scalar(scalar) if scalar.is_integer() => {
            Some(format!("{TRITONS_TYPE} {}", printable(element)))
        }
        _ => None,
    }
}
