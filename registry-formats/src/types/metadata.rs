//! Types from a code object's metadata: OpenCL's type names, and which buffers are written.
//!
//! `.value_type` is not read: LLVM gave it up, and assembly says `i32` of floats too.

use super::reader::EvidenceReader;
use super::{CType, Evidence, Parameter, Source};
use crate::Result;
use crate::code_object::{AmdKernel, ArgMetadata};
use registry_model::types::Scalar;

/// Reads the metadata, unless it only repeats what other sources have said.
pub(super) struct Reader;

impl EvidenceReader for Reader {
    fn read(
        &self,
        _kernel: &AmdKernel<'_>,
        args: &[&ArgMetadata<'_>],
        known: &[Evidence],
    ) -> Result<Vec<Evidence>> {
        if !(0..args.len()).any(|index| adds_to(known, index, args[index])) {
            return Ok(Vec::new());
        }
        let parameters = args.iter().map(|arg| Parameter::unnamed(type_of(arg)));
        Ok(vec![Evidence::new(Source::Metadata, parameters.collect())])
    }
}

/// Whether the metadata says anything of the argument at `index` that `known` does not.
fn adds_to(known: &[Evidence], index: usize, arg: &ArgMetadata<'_>) -> bool {
    if arg.type_name.is_some() {
        return true;
    }
    let Some(is_written) = writes(arg) else {
        return false;
    };
    for evidence in known {
        if let CType::Pointer { mutable, .. } = evidence.args[index].ty
            && mutable == is_written
        {
            return false;
        }
    }
    true
}

/// Whether the code writes through `arg`, where the compiler or the author has said.
pub(super) fn writes(arg: &ArgMetadata<'_>) -> Option<bool> {
    match arg.actual_access {
        _ if !arg.is_pointer() => None,
        Some("write_only" | "read_write") => Some(true),
        Some("read_only") => Some(false),
        _ => (arg.address_space == Some("constant")).then_some(false),
    }
}

fn type_of(arg: &ArgMetadata<'_>) -> CType {
    if !arg.is_pointer() {
        return arg
            .type_name
            .and_then(opencl_type)
            .unwrap_or(CType::Unknown);
    }
    // Only OpenCL's metadata, which has type names, marks every `const`.
    let Some(mutable) = writes(arg).or(arg.type_name.map(|_| !arg.is_const)) else {
        return CType::Unknown;
    };
    let pointee = arg
        .type_name
        .and_then(|name| opencl_type(name.strip_suffix('*')?.trim_end()));
    CType::pointer(mutable, pointee.unwrap_or(CType::Unknown))
}

/// A built-in type such as `uint` or `float4`. Any other name may be a typedef of anything.
fn opencl_type(name: &str) -> Option<CType> {
    let lane = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let ty = match lane {
        "void" => return (lane == name).then_some(CType::Void),
        "char" => CType::Char,
        "uchar" => CType::Scalar(Scalar::U8),
        "short" => CType::Scalar(Scalar::I16),
        "ushort" => CType::Scalar(Scalar::U16),
        "int" => CType::Scalar(Scalar::I32),
        "uint" => CType::Scalar(Scalar::U32),
        "long" => CType::Scalar(Scalar::I64),
        "ulong" => CType::Scalar(Scalar::U64),
        "half" => CType::Half,
        "float" => CType::Scalar(Scalar::F32),
        "double" => CType::Scalar(Scalar::F64),
        _ => return None,
    };
    let lanes = match &name[lane.len()..] {
        "" => return Some(ty),
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    Some(CType::Array(Box::new(ty), lanes))
}
