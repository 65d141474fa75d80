//! A kernel's signature in C++, for its documentation.

use registry_model::record::Kernel;
use registry_model::types::{CType, Parameter, Scalar, Source};

/// The signature that the kernel's mangled name or its DWARF gives, if it has either.
pub(super) fn signature(kernel: &Kernel) -> Option<String> {
    if let Some(demangled) = &kernel.demangled {
        return Some(demangled.clone());
    }
    let symbol = &kernel.code.first()?.entry.symbol;
    let mut sources = kernel.evidence.iter();
    let dwarf = sources.find(|it| it.source == Source::Dwarf && it.unread.is_none())?;
    let parameters: Option<Vec<String>> = dwarf.args.iter().map(parameter).collect();
    Some(format!("void {symbol}({})", parameters?.join(", ")))
}

fn parameter(parameter: &Parameter) -> Option<String> {
    let ty = spelling(&parameter.ty)?;
    Some(match &parameter.name {
        Some(name) => format!("{ty} {name}"),
        None => ty,
    })
}

/// `None` where the lock keeps too little of the type to name it.
fn spelling(ty: &CType) -> Option<String> {
    Some(match ty {
        CType::Void => "void".into(),
        CType::Scalar(scalar) => scalar_name(*scalar).into(),
        CType::Half => "_Float16".into(),
        CType::BrainFloat => "__bf16".into(),
        CType::Minifloats(format, 1) => format!("__hip_fp8_{}", format.name()),
        CType::Minifloats(format, count) => format!("__hip_fp8x{count}_{}", format.name()),
        CType::Char => "char".into(),
        CType::Long { signed: true } => "long".into(),
        CType::Long { signed: false } => "unsigned long".into(),
        CType::Named(name) => name.clone(),
        CType::Array(element, count) => format!("{}[{count}]", spelling(element)?),
        CType::Pointer { mutable, pointee } => match (mutable, &**pointee) {
            (true, _) => format!("{}*", spelling(pointee)?),
            (false, CType::Pointer { .. }) => format!("{} const*", spelling(pointee)?),
            (false, _) => format!("const {}*", spelling(pointee)?),
        },
        CType::Unknown | CType::Integer(_) | CType::Opaque(..) => return None,
    })
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::U8 => "uint8_t",
        Scalar::U16 => "uint16_t",
        Scalar::U32 => "uint32_t",
        Scalar::U64 => "uint64_t",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}
