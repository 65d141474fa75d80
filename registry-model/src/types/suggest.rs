//! Declarations made from the evidence.

use super::{ArgClaims, ArgType, CType, Evidence, Scalar, Source, Statement, judge, statements_on};
use crate::names::rust_type_name;
use crate::record::Arg;

/// Gives each of `args` that is passed the richest type that all the evidence allows. A value that
/// no evidence describes is so many bytes, since any number would be a guess. A struct that a type
/// names must be generated.
pub fn choose_types(args: &mut [Arg], evidence: &[Evidence]) {
    for (index, ty) in suggest(args, evidence).into_iter().enumerate() {
        if args[index].ty.is_some() {
            args[index].ty = Some(ty);
        }
    }
    for (index, verdict) in judge(args, evidence).iter().enumerate() {
        // A `.ttir` confirms no type, as nothing ties it to its object, but it does state one.
        let statements = statements_on(args, index, evidence);
        let mut of_ttir = statements
            .iter()
            .filter(|it| it.evidence.source == Source::Ttir);
        let is_described = match verdict.sources[..] {
            _ if of_ttir.any(|it| declare(it.ty, it.evidence).is_some()) => true,
            [] => false,
            // A use of only some of its bytes leaves open that it is a struct.
            [Source::MachineCode] => {
                let claims = ArgClaims::on(args, index, evidence).claims;
                claims.iter().all(|claim| claim.size >= args[index].size)
            }
            _ => true,
        };
        let arg = &mut args[index];
        if !is_described && matches!(arg.ty, Some(ArgType::Scalar(_))) {
            arg.ty = Some(ArgType::bytes(arg.size));
        }
    }
}

/// The richest type for each of `args` that the evidence has nothing against.
fn suggest(args: &[Arg], evidence: &[Evidence]) -> Vec<ArgType> {
    let mut types = Vec::new();
    for index in 0..args.len() {
        let shown = ArgClaims::on(args, index, evidence);
        types.push(shown.suggest(&statements_on(args, index, evidence)));
    }
    types
}

/// The manifest's `args` with the types of [`choose_types`], less the arguments that are skipped.
pub fn suggest_declarations(args: &[Arg], evidence: &[Evidence]) -> Vec<String> {
    let mut args = args.to_vec();
    choose_types(&mut args, evidence);
    let mut declarations = Vec::new();
    for Arg { name, ty, .. } in args {
        declarations.extend(ty.map(|ty| format!("{name}: {ty}")));
    }
    declarations
}

pub(super) fn suggest_one(arg: &Arg, statements: &[Statement<'_>]) -> ArgType {
    let mutable = needs_mut(statements);
    for &statement in statements {
        if let Some(declared) = declare_argument(arg, statement, mutable)
            && (declared.named_type().is_none() || all_define_alike(statement, statements))
            && suits_all(&declared, statements)
        {
            return declared;
        }
    }
    if arg.pointer {
        return ArgType::pointer(mutable, ArgType::Void);
    }
    let plain = ArgType::plain(false, arg.size);
    // A struct that is known only by its name is no integer, though it may have the size of one.
    let is_named = statements.iter().any(|it| matches!(it.ty, CType::Named(_)));
    if suits_all(&plain, statements) && !is_named {
        plain
    } else {
        ArgType::bytes(arg.size)
    }
}

pub(super) fn suits_all(declared: &ArgType, statements: &[Statement<'_>]) -> bool {
    let mut comparisons = statements.iter().map(|it| it.compare(declared));
    !comparisons.any(|comparison| comparison.is_fault())
}

/// A pointer is `*const` only if some source knows that it is never written, and none disagrees.
fn needs_mut(statements: &[Statement<'_>]) -> bool {
    let is_known = statements
        .iter()
        .any(|statement| statement.as_pointer().is_some());
    !is_known || statements.iter().any(|it| it.is_mutable_pointer())
}

fn declare_argument(arg: &Arg, statement: Statement<'_>, mutable: bool) -> Option<ArgType> {
    if arg.pointer {
        let (_, pointee) = statement.as_pointer()?;
        Some(ArgType::pointer(
            mutable,
            declare(pointee, statement.evidence)?,
        ))
    } else {
        declare(statement.ty, statement.evidence).filter(|declared| !declared.is_pointer())
    }
}

/// A family's members may each have a struct of their own in one place.
fn all_define_alike(one: Statement<'_>, statements: &[Statement<'_>]) -> bool {
    statements.iter().all(|other| {
        other.evidence.source != Source::Dwarf
            || other.ty == one.ty && one.evidence.agrees_with(other.evidence)
    })
}

fn declare(ty: &CType, evidence: &Evidence) -> Option<ArgType> {
    Some(match ty {
        CType::Unknown | CType::Void | CType::Long { .. } => return None,
        CType::Scalar(scalar) => ArgType::Scalar(*scalar),
        CType::Half | CType::BrainFloat => ArgType::Scalar(Scalar::U16),
        CType::Char => ArgType::Scalar(Scalar::U8),
        // Triton takes the integers of Python as signed.
        CType::Integer(size) if evidence.source == Source::Ttir => {
            declare(&CType::integer(true, *size), evidence)?
        }
        CType::Integer(size) | CType::Minifloats(_, size) => ArgType::plain(false, *size),
        CType::Opaque(_, size) => ArgType::bytes(*size),
        CType::Pointer { mutable, pointee } => ArgType::pointer(
            *mutable,
            declare(pointee, evidence).unwrap_or(ArgType::Void),
        ),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claim::{Claim, Kind, Proof};
    use crate::types::Parameter;

    #[test]
    fn an_integer_in_one_object_and_a_float_in_another_is_bytes() {
        let arg = Arg {
            name: "v".to_owned(),
            offset: 0,
            size: 4,
            pointer: false,
            ty: Some(ArgType::plain(false, 4)),
        };
        let says = |source, ty| Evidence::new(source, vec![Parameter::unnamed(ty)]);
        let mut of_the_code = says(Source::MachineCode, CType::Unknown);
        of_the_code.claims.push(Claim {
            offset: 0,
            size: 4,
            kind: Kind::F32,
            proof: Proof {
                at: crate::claim::Position::Offset(0),
                text: "v_mul_f32_e32 v0, s0, v0".to_owned(),
            },
        });
        let evidence = [of_the_code, says(Source::Dwarf, CType::Scalar(Scalar::U32))];
        let args = [arg];
        assert_eq!(
            suggest(&args, &evidence[..1]),
            [ArgType::Scalar(Scalar::F32)]
        );
        assert_eq!(suggest(&args, &evidence), [ArgType::bytes(4)]);
    }
}
