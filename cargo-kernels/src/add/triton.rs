//! What Triton wrote beside an object: the JSON that says how to launch it, and the `.ttir`, whose
//! first function has the names and types of its arguments.

use std::fs;
use std::path::Path;

use registry_build::triton::{Metadata, json_path};
use registry_formats::code_object::CodeObject;
use registry_model::digest::Sha256;
use registry_model::layout::Slot;
use registry_model::record::{Arg, plain_args};
use registry_model::text::printable;
use registry_model::triton::{TritonNeeds, is_unused_scratch};
use registry_model::types::{ArgType, Evidence, Outcome, judge};

use super::remarks;
use super::ttir::{Parameter, parse_signature};
use crate::output;

/// The files beside one of Triton's objects.
#[derive(Clone)]
pub struct Compiled {
    /// The content of the JSON, which must go wherever the object is copied.
    pub json: Vec<u8>,
    needs: TritonNeeds,
    /// The kernel's own arguments, if a `.ttir` that fits the object is there.
    parameters: Option<Vec<Parameter>>,
    /// The digest of that `.ttir`.
    ttir: Option<Sha256>,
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
        let (_, needs) = metadata
            .launch_of(object, kernel)
            .map_err(|unfit| format!("{}: {}; {}", output::path(&path), unfit.cause, unfit.fix))?;

        let slots = kernel.slots();
        let own = &slots[..slots.len() - needs.scratch().len()];
        let ttir_path = file.with_extension("ttir");
        let ttir = fs::read(&ttir_path).ok();
        let parameters = ttir
            .as_ref()
            .and_then(|text| parameters_in(text, kernel.name, own));
        if ttir.is_some() && parameters.is_none() {
            output::warning(format_args!(
                "{} does not describe the object beside it, so it gives no names or types",
                output::path(&ttir_path)
            ));
        }
        Ok(Some(Self {
            json,
            needs,
            ttir: parameters.as_ref().and(ttir).map(|text| Sha256::of(&text)),
            parameters,
        }))
    }
}

/// The arguments that `ttir` gives `symbol`, if they are what an object has in `slots`.
fn parameters_in(ttir: &[u8], symbol: &str, slots: &[Slot<&str>]) -> Option<Vec<Parameter>> {
    let parameters = parse_signature(&String::from_utf8_lossy(ttir), symbol)?;
    let mut pairs = parameters.iter().zip(slots);
    let all_fit = pairs.all(|(parameter, slot)| parameter.fits(slot));
    (all_fit && parameters.len() == slots.len()).then_some(parameters)
}

/// Whether one entry can have both objects: both are Triton's or neither, and no type differs.
pub fn are_alike(one: Option<&Compiled>, other: Option<&Compiled>) -> bool {
    let (Some(one), Some(other)) = (one, other) else {
        return one.is_none() && other.is_none();
    };
    let mut pairs = one
        .parameters
        .iter()
        .flatten()
        .zip(other.parameters.iter().flatten());
    one.needs.scratch().len() == other.needs.scratch().len()
        && pairs.all(|(a, b)| a.name == b.name && a.ty == b.ty)
}

/// Whether both were compiled from the same intermediate code, and so with the same constants.
pub fn have_one_ttir(one: Option<&Compiled>, other: Option<&Compiled>) -> bool {
    let ttir = one.and_then(|compiled| compiled.ttir);
    ttir.is_some() && ttir == other.and_then(|compiled| compiled.ttir)
}

/// Gives `args` the names and types that Triton has for them in `all` of a kernel's objects, which
/// [are alike](are_alike), and leaves out the unused scratch pointers. Returns the comments for them.
pub fn describe(args: &mut [Arg], evidence: &[Evidence], all: &[&Compiled]) -> Vec<String> {
    let needs: Vec<TritonNeeds> = all.iter().map(|compiled| compiled.needs).collect();
    let mut slots = Vec::new();
    let mut typed = Vec::new();
    for index in 0..args.len() {
        let stated = statements_on(index, all);
        let scratch = needs[0].scratch_at(index, args.len());
        let name = match scratch {
            Some(scratch) => Some(scratch.name),
            None => stated.first().map(|parameter| parameter.name.as_str()),
        };
        slots.push(Slot {
            name,
            offset: args[index].offset,
            size: args[index].size,
            kind: "",
        });
        if is_unused_scratch(&needs, index, args.len()) {
            args[index].ty = None;
        } else if adopt_type(args, index, &stated, evidence) {
            typed.push(index);
        }
    }
    for (arg, named) in args.iter_mut().zip(plain_args(&slots, &[])) {
        arg.name = named.name;
    }
    comments(args, &typed, evidence, all)
}

/// What each `.ttir` says of the argument at `index`.
fn statements_on<'a>(index: usize, all: &[&'a Compiled]) -> Vec<&'a Parameter> {
    let signatures = all.iter().filter_map(|it| it.parameters.as_ref());
    signatures.filter_map(|it| it.get(index)).collect()
}

/// Takes Triton's type if the audit would pass it: a kernel may use the bits of an integer as a
/// float. Returns whether it did.
fn adopt_type(
    args: &mut [Arg],
    index: usize,
    stated: &[&Parameter],
    evidence: &[Evidence],
) -> bool {
    let Some(ty) = stated.first().and_then(|first| first.rust_type()) else {
        return false;
    };

    let suggested = args[index].ty.replace(ty);
    let passes = judge(args, evidence)[index].outcome() != Outcome::Wrong;
    if !passes {
        args[index].ty = suggested;
    }
    passes
}

/// `typed` are the indexes of the arguments that have Triton's type.
fn comments(
    args: &[Arg],
    typed: &[usize],
    evidence: &[Evidence],
    all: &[&Compiled],
) -> Vec<String> {
    let mut untyped = args.to_vec();
    let mut lists: Vec<(String, Vec<&str>)> = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        let stated = statements_on(index, all);
        let mut headings = assumptions(&stated);

        if typed.contains(&index) {
            untyped[index].ty = None;
            headings.extend(what_the_type_hides(stated[0]));
        }
        for heading in headings {
            match lists.iter_mut().find(|(known, _)| *known == heading) {
                Some((_, names)) => names.push(&arg.name),
                None => lists.push((heading, vec![&arg.name])),
            }
        }
    }
    let mut lines = remarks::on(&untyped, evidence);
    for (heading, names) in lists {
        lines.extend(remarks::wrapped(&format!(
            "{heading}: {}",
            names.join(", ")
        )));
    }
    lines
}

/// What any of the objects was specialised on, as the caller must suit them all.
fn assumptions(stated: &[&Parameter]) -> Vec<String> {
    let mut headings = Vec::new();
    if let Some(divisor) = stated.iter().filter_map(|it| it.divisor).max() {
        headings.push(format!("Must be multiples of {divisor}, unchecked"));
    }
    if stated.iter().any(|it| it.has_short_range) {
        headings.push("Must point to under 2 GiB, unchecked".to_owned());
    }
    headings
}

fn what_the_type_hides(parameter: &Parameter) -> Option<String> {
    let scalar = match parameter.rust_type()? {
        ArgType::Pointer { pointee, .. } => *pointee,
        other => other,
    };
    let element = parameter.element();
    match scalar {
        ArgType::Scalar(scalar) if scalar.is_integer() && element == scalar.name() => {
            Some("Integers whose sign is a guess".to_owned())
        }
        ArgType::Scalar(scalar) if scalar.is_integer() => {
            Some(format!("Triton's type is {}", printable(element)))
        }
        _ => None,
    }
}
