//! The arguments that rustc makes of a kernel's parameters.
//!
//! It drops a parameter of no size, splits one that is a pair of scalars, and may pass any other
//! struct or array as a pointer to it. Which it did depends on its release, so the layout decides.

use registry_model::types::{CType, Caveat, Evidence, Parameter, is_plain_name};

use crate::code_object::ArgMetadata;

/// Gives `evidence` one parameter for each of `args`, if its own explain them all.
pub fn lower(evidence: &mut Evidence, args: &[&ArgMetadata<'_>]) {
    let mut lowered = Vec::new();
    let mut caveats = Vec::new();
    for (index, parameter) in evidence.args.iter().enumerate() {
        let rest = args.get(lowered.len()..).unwrap_or_default();
        for part in as_passed(parameter, rest, evidence) {
            caveats.extend(evidence.caveat_on(index).map(|caveat| Caveat {
                arg: lowered.len(),
                ..caveat.clone()
            }));
            lowered.push(part);
        }
    }
    if lowered.len() == args.len() {
        evidence.args = lowered;
        evidence.caveats = caveats;
    }
}

/// What `parameter` became, where `args` are the kernel's from its place on.
fn as_passed(
    parameter: &Parameter,
    args: &[&ArgMetadata<'_>],
    evidence: &Evidence,
) -> Vec<Parameter> {
    let ty = &parameter.ty;
    let size = evidence.size_of(ty);
    if size == Some(0) || *ty == CType::Void {
        return Vec::new();
    }
    let fits = |ty: &CType, arg: &ArgMetadata<'_>| {
        let is_pointer = matches!(ty, CType::Pointer { .. });
        evidence.size_of(ty) == Some(arg.size) && is_pointer == arg.is_pointer()
    };
    match (args, &scalars(parameter, evidence).unwrap_or_default()[..]) {
        ([one, two, ..], [first, second]) if fits(&first.ty, one) && fits(&second.ty, two) => {
            vec![first.clone(), second.clone()]
        }
        ([one, ..], [only]) if fits(&only.ty, one) => vec![parameter.clone()],
        // An `Option<&T>` is a pointer itself.
        ([one, ..], _) if matches!(ty, CType::Opaque(..)) && size == Some(one.size) => {
            vec![parameter.clone()]
        }
        ([one, ..], _) if one.is_pointer() && size.is_some() => vec![Parameter {
            name: parameter.name.clone(),
            ty: CType::pointer(true, ty.clone()),
        }],
        // An enum such as `Option<u32>` is a pair too, of its tag and its contents.
        ([one, _, ..], _) if matches!(ty, CType::Opaque(..)) && size > Some(one.size) => {
            vec![Parameter::unnamed(CType::Unknown); 2]
        }
        _ => vec![parameter.clone()],
    }
}

/// The numbers and pointers that `parameter` is made of, named as in `span_low`. `None` if there are
/// more than two, or it has other parts.
fn scalars(parameter: &Parameter, evidence: &Evidence) -> Option<Vec<Parameter>> {
    // A struct of two scalars needs far fewer, and damaged DWARF may have a struct that holds itself.
    const MAX_STEPS: usize = 64;

    let mut scalars = Vec::new();
    let mut pending = vec![parameter.clone()];
    for _ in 0..MAX_STEPS {
        let Some(part) = pending.pop() else {
            return (scalars.len() <= 2).then_some(scalars);
        };
        match &part.ty {
            ty if evidence.leaf(ty).is_some() => scalars.push(part),
            CType::Named(name) => {
                for field in evidence.structs.get(name)?.fields.iter().rev() {
                    let names = part.name.as_ref().zip(field.name.as_ref());
                    let name = names
                        .map(|(outer, own)| format!("{outer}_{}", own.trim_start_matches('_')));
                    pending.push(Parameter {
                        name: name.filter(|name| is_plain_name(name)),
                        ty: field.ty.clone(),
                    });
                }
            }
            _ => return None,
        }
    }
    None
}
