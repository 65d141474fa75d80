//! Declarations made from the evidence.

use registry_model::names::rust_type_name;
use registry_model::record::Arg;
use registry_model::types::{ArgType, CType, Evidence, Scalar, Source};

use super::compare::{compare, leaves, may_write};
use super::{Claim, claims};

/// The richest declaration of `args` that all the evidence allows, and the structs that it needs.
pub fn suggest(args: &[Arg], evidence: &[Evidence]) -> (Vec<ArgType>, Vec<String>) {
    let (types, structs): (_, Vec<_>) = (args.iter().enumerate())
        .map(|(index, arg)| for_arg(arg, &claims(evidence, args.len(), index)))
        .unzip();
    let mut structs: Vec<_> = structs.into_iter().flatten().collect();
    structs.sort();
    structs.dedup();
    (types, structs)
}

/// The type of one argument, and the struct that it needs.
pub(super) fn for_arg(arg: &Arg, claims: &[Claim<'_>]) -> (ArgType, Option<String>) {
    let access: Vec<_> = claims
        .iter()
        .filter_map(|(ty, from)| may_write(ty, from))
        .collect();
    let mutable = access.is_empty() || access.contains(&true);
    let pointer = |pointee| ArgType::Pointer {
        mutable,
        pointee: Box::new(pointee),
        length: None,
    };
    let candidates = claims.iter().filter_map(|&(ty, evidence)| {
        let declared = match (arg.pointer, &leaves(ty, evidence)[..]) {
            (true, [CType::Pointer { pointee, .. }]) => pointer(declare(pointee, evidence)?),
            (true, _) => return None,
            (false, _) => {
                declare(ty, evidence).filter(|ty| !matches!(ty, ArgType::Pointer { .. }))?
            }
        };
        let needed = struct_in(&declared);
        (needed.is_none() || all_define_alike(ty, evidence, claims)).then_some((declared, needed))
    });
    let plain = if arg.pointer {
        pointer(ArgType::Void)
    } else {
        ArgType::plain(false, arg.size)
    };
    (candidates.chain([(plain.clone(), None)]))
        .find(|(declared, _)| {
            claims
                .iter()
                .all(|(ty, from)| !compare(declared, ty, from).is_fault())
        })
        .unwrap_or((if arg.pointer { plain } else { bytes(arg.size) }, None))
}

/// A family's members may each have a struct of their own in one place.
fn all_define_alike(ty: &CType, evidence: &Evidence, claims: &[Claim<'_>]) -> bool {
    (claims
        .iter()
        .filter(|(_, from)| from.source == Source::Dwarf))
    .all(|(other, from)| *other == ty && evidence.agrees_with(from))
}

fn declare(ty: &CType, evidence: &Evidence) -> Option<ArgType> {
    Some(match ty {
        CType::Unknown | CType::Void | CType::Long { .. } => return None,
        CType::Scalar(scalar) => ArgType::Scalar(*scalar),
        CType::Half | CType::BrainFloat => ArgType::Scalar(Scalar::U16),
        CType::Char => ArgType::Scalar(Scalar::U8),
        CType::Integer(size) => ArgType::plain(false, *size),
        CType::Opaque(_, size) => bytes(*size),
        CType::Pointer { mutable, pointee } => ArgType::Pointer {
            mutable: *mutable,
            pointee: Box::new(declare(pointee, evidence).unwrap_or(ArgType::Void)),
            length: None,
        },
        CType::Array(element, length) => {
            ArgType::Array(Box::new(declare(element, evidence)?), *length)
        }
        CType::Named(name) => match evidence.enums.get(name) {
            Some(found) => declare(&CType::integer(found.signed, found.size), evidence)?,
            None => {
                let rust_name = rust_type_name(name);
                let is_defined = evidence.find_type(&rust_name) == Some(name);
                is_defined.then_some(ArgType::Named(rust_name))?
            }
        },
    })
}

fn struct_in(declared: &ArgType) -> Option<String> {
    match declared {
        ArgType::Named(name) => Some(name.clone()),
        ArgType::Pointer { pointee: inner, .. } | ArgType::Array(inner, _) => struct_in(inner),
        ArgType::Scalar(_) | ArgType::Void => None,
    }
}

fn bytes(size: u32) -> ArgType {
    ArgType::Array(Box::new(ArgType::Scalar(Scalar::U8)), size)
}
