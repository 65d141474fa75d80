//! Structs of HIP's and CUDA's headers that stand for numbers and vectors.

use registry_model::types::Scalar;

use super::CType;

/// The template behind `float4` and its kin.
pub const VECTOR: &str = "HIP_vector_type";

/// `HIP_vector_type<lane, count>`.
pub fn vector(lane: CType, count: i64) -> Option<CType> {
    let is_number = matches!(lane, CType::Scalar(_) | CType::Char | CType::Long { .. });
    let count = u32::try_from(count)
        .ok()
        .filter(|count| is_number && (1..=4).contains(count))?;
    Some(CType::Array(Box::new(lane), count))
}

/// One of CUDA's vectors, which are plain structs with names such as `float4`.
pub fn cuda_vector(name: &str) -> Option<CType> {
    let (lane, count) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let lane = match lane {
        "char" => CType::Char,
        "uchar" => CType::Scalar(Scalar::U8),
        "short" => CType::Scalar(Scalar::I16),
        "ushort" => CType::Scalar(Scalar::U16),
        "int" => CType::Scalar(Scalar::I32),
        "uint" => CType::Scalar(Scalar::U32),
        "long" => CType::Long { signed: true },
        "ulong" => CType::Long { signed: false },
        "longlong" => CType::Scalar(Scalar::I64),
        "ulonglong" => CType::Scalar(Scalar::U64),
        "float" => CType::Scalar(Scalar::F32),
        "double" => CType::Scalar(Scalar::F64),
        _ => return None,
    };
    vector(lane, count.parse().ok()?)
}

/// The 16-bit floats, and their pairs.
pub fn by_name(name: &str) -> Option<CType> {
    Some(match name {
        "__half" => CType::Half,
        "__half2" => CType::Array(Box::new(CType::Half), 2),
        "hip_bfloat16" | "__hip_bfloat16" | "__nv_bfloat16" => CType::BrainFloat,
        "__hip_bfloat162" | "__nv_bfloat162" => CType::Array(Box::new(CType::BrainFloat), 2),
        _ => return None,
    })
}
