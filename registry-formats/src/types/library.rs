//! Structs of HIP's and CUDA's headers that stand for numbers and vectors.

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
