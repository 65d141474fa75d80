//! What the binary shows to be unfit for a safe launch, whatever its author promises.

use registry_model::record::Arg;
use registry_model::types::{ArgType, CType, Evidence};

use super::claims;
use super::compare::leaves;

/// How a caller could misuse an argument that is declared with the right size.
pub(crate) struct Hazard {
    pub cause: String,
    pub fix: &'static str,
}

/// The hazard, if any, of the argument at `index`.
pub(crate) fn hazard(args: &[Arg], index: usize, evidence: &[Evidence]) -> Option<Hazard> {
    let declared = args[index].ty.as_ref()?;
    if args[index].pointer && matches!(declared, ArgType::Scalar(_) | ArgType::Array(..)) {
        return Some(Hazard {
            cause: "a pointer in the kernel, so any number would become an address".into(),
            fix: "declare a slice, as in `&[f32; n]`",
        });
    }
    claims(evidence, args.len(), index).into_iter().find_map(|(ty, from)| {
        let (element, data) = match (declared, &leaves(ty, from)[..]) {
            (ArgType::Pointer { pointee: element, .. }, [CType::Pointer { pointee, .. }]) => {
                (element.size(), &**pointee)
            }
            _ => (None, ty),
        };
        let (witness, align) = (from.source.witness(), alignment(data, from));
        if leaves(data, from).iter().any(|leaf| matches!(leaf, CType::Pointer { .. })) {
            Some(Hazard {
                cause: format!("`{ty}` by {witness}, which holds a pointer that has no length"),
                fix: "give the kernel each buffer as an argument, or remove `unsafe-assume-safe`",
            })
        } else if element.is_some_and(|size| !size.is_multiple_of(align.into())) {
            Some(Hazard {
                cause: format!("`{ty}` by {witness}, so a view might not be aligned to {align}"),
                fix: "declare whole elements, as in `&[[f32; 4]; n]` for `const float4 *`",
            })
        } else {
            None
        }
    })
}

/// The most that `ty` may need. An array could be a vector, which is aligned to its size.
fn alignment(ty: &CType, evidence: &Evidence) -> u32 {
    match (ty, evidence.size_of(ty)) {
        (CType::Named(name), _) if evidence.structs.contains_key(name) => {
            evidence.structs[name].align.max(1)
        }
        (_, Some(size @ 1..)) => 1 << size.trailing_zeros(),
        _ => 1,
    }
}
