//! What a replaced CUDA kernel says of the values that its callers send.

use super::{CType, Evidence, Parameter, Source, mangled};
use crate::ptx::{Param, PtxKernel, Type};
use registry_model::types::Scalar;

/// Which of `kernel`'s parameters are floats and which are integers.
///
/// Signs, pointees and `const` are left out: a replacement may rightly differ in all three.
pub fn ptx_evidence(kernel: &PtxKernel) -> Vec<Evidence> {
    let sizes: Vec<_> = kernel.params.iter().map(|param| param.size).collect();
    let (named, since) = mangled::parameters(&kernel.name, &sizes).unwrap_or_default();
    let with_name = Evidence {
        since,
        ..evidence(kernel, named)
    };
    let mut found = vec![with_name];
    // Locks of the first revision hold what the PTX says without a name that it could not parse.
    if !since.is_first() {
        let without_name = evidence(kernel, Vec::new());
        found.retain(|with_name| with_name.args != without_name.args);
        found.push(without_name);
    }
    found.retain(Evidence::says_something);
    found
}

fn evidence(kernel: &PtxKernel, named: Vec<CType>) -> Evidence {
    let mut named = named.into_iter();
    let mut args = Vec::new();
    for param in &kernel.params {
        args.push(Parameter::unnamed(type_of(param, named.next())));
    }
    Evidence::new(Source::Ptx, args)
}

/// A pointer counts as a 64-bit integer, which is how most compilers write one in PTX.
fn type_of(param: &Param, named: Option<CType>) -> CType {
    match (named, param.ty, param.size) {
        (
            Some(ty @ (CType::Scalar(Scalar::F32 | Scalar::F64) | CType::Half | CType::BrainFloat)),
            ..,
        ) => ty,
        (Some(CType::Scalar(_) | CType::Char | CType::Pointer { .. }), _, size)
        | (_, Type::Unsigned | Type::Signed | Type::Pointer, size @ (1 | 2 | 4 | 8)) => {
            CType::Integer(size)
        }
        (_, Type::Float, 4) => CType::Scalar(Scalar::F32),
        (_, Type::Float, 8) => CType::Scalar(Scalar::F64),
        _ => CType::Unknown,
    }
}
