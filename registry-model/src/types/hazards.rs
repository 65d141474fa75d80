//! What the evidence shows to be unfit for a safe launch, whatever the kernel's author promises.

use super::{ArgType, CType, Evidence, Statement, statements_on};
use crate::leaf::{self, Hazard};
use crate::record::Arg;

/// How a caller could misuse an argument that is declared with the right size.
#[derive(Debug)]
pub struct Misuse {
    /// What the kernel takes, and why that is dangerous.
    pub cause: String,
    /// What to do about it.
    pub fix: &'static str,
}

/// How safe code could misuse the argument at `index`, if it could.
pub fn find_misuse(args: &[Arg], index: usize, evidence: &[Evidence]) -> Option<Misuse> {
    let declared = args[index].ty.as_ref()?;
    if args[index].pointer && matches!(declared, ArgType::Scalar(_) | ArgType::Array(..)) {
        return Some(Misuse {
            cause: "a pointer in the kernel, so any number would become an address".into(),
            fix: "declare a slice, as in `&[f32; n]`",
        });
    }
    statements_on(args, index, evidence)
        .into_iter()
        .find_map(|statement| misuse(declared, statement))
}

fn misuse(declared: &ArgType, statement: Statement<'_>) -> Option<Misuse> {
    let Statement { ty, evidence } = statement;
    // The caller chooses the bytes of a slice's elements, and of any other argument itself.
    let (element, data) = match (declared, statement.as_pointer()) {
        (
            ArgType::Pointer {
                pointee: element, ..
            },
            Some((_, pointee)),
        ) => (Some(element), pointee),
        _ => (None, ty),
    };
    let stated = format!("`{ty}` by {}", evidence.source.witness());
    for c_leaf in evidence.leaves(data) {
        if let Some(Hazard::Address) = evidence.leaf(c_leaf).and_then(|it| leaf::hazard(it.class)) {
            return Some(Misuse {
                cause: format!("{stated}, which holds a pointer that has no length"),
                fix: "give the kernel each buffer as an argument, or remove `unsafe-assume-safe`",
            });
        }
    }
    let align = alignment(data, evidence);
    let element_size = element?.size()?;
    (!element_size.is_multiple_of(align.into())).then(|| Misuse {
        cause: format!("{stated}, so a view might not be aligned to {align}"),
        fix: "declare whole elements, as in `&[[f32; 4]; n]` for `const float4 *`",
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
