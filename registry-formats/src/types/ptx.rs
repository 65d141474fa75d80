//! What a replaced CUDA kernel says of the values that its callers send.

use super::{CType, Evidence, Parameter, Source, mangled};
use crate::cubin::CubinKernel;
use crate::ptx::{PtxKernel, Type};
use registry_model::layout::Place;
use registry_model::types::Scalar;

/// Which of `kernel`'s parameters are floats and which are integers.
///
/// Signs, pointees and `const` are left out: a replacement may rightly differ in all three.
pub fn ptx_evidence(kernel: &PtxKernel) -> Vec<Evidence> {
    let params = kernel.params.iter().map(|param| (param.ty, param.size));
    evidence(&kernel.name, params.collect())
}

/// Likewise for a kernel of a cubin, where only a mangled name can tell.
pub fn cubin_evidence(kernel: &CubinKernel) -> Vec<Evidence> {
    let params = kernel.params.iter().map(|param| (Type::Bits, param.size));
    evidence(&kernel.name, params.collect())
}

fn evidence(symbol: &str, params: Vec<(Type, u32)>) -> Vec<Evidence> {
    let sizes: Vec<_> = params.iter().map(|&(_, size)| size).collect();
    let mut named = mangled::parameters(symbol, &sizes)
        .unwrap_or_default()
        .into_iter();
    let mut args = Vec::new();
    for (declared, size) in params {
        args.push(Parameter::unnamed(type_of(named.next(), declared, size)));
    }
    let mut found = vec![Evidence::new(Source::Ptx, args)];
    found.retain(Evidence::says_something);
    found
}

/// The types that `symbol` states for parameters at these places; none if it is not mangled.
pub fn named_types(symbol: &str, places: &[Place]) -> Vec<Parameter> {
    let sizes: Vec<_> = places.iter().map(|place| place.size).collect();
    let types = mangled::parameters(symbol, &sizes).unwrap_or_default();
    types.into_iter().map(Parameter::unnamed).collect()
}

/// A pointer counts as a 64-bit integer, which is how most compilers write one in PTX.
fn type_of(named: Option<CType>, declared: Type, size: u32) -> CType {
    match (named, declared, size) {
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
