//! The MessagePack map in an `NT_AMDGPU_METADATA` note. Unknown keys are passed over.

use super::{AmdKernel, ArgMetadata};
use crate::msgpack::{Reader, Token};
use crate::{Error, Result, limits};
use registry_model::text::printable;

/// What a note says beside its kernels.
pub(super) struct Note {
    /// Whether it has `amdhsa.version`.
    pub has_version: bool,
}

/// Adds the kernels of one note.
pub(super) fn read_note<'a>(note: &'a [u8], kernels: &mut Vec<AmdKernel<'a>>) -> Result<Note> {
    let reader = &mut Reader::new(note);
    let mut listed = false;
    let mut has_version = false;
    for _ in 0..reader.map()? {
        let key = reader.key()?;
        has_version |= key == b"amdhsa.version";
        if key != b"amdhsa.kernels" {
            reader.skip()?;
            continue;
        }
        listed = true;
        let count = reader.array()?;
        if kernels.len() + count > limits::KERNELS {
            return Err(Error::over_limit("the number of kernels", limits::KERNELS));
        }
        for _ in 0..count {
            let mut kernel = AmdKernel::default();
            read_kernel(reader, &mut kernel).map_err(|error| match kernel.name {
                "" => error.within(format_args!("kernel number {}", kernels.len() + 1)),
                name => error.within(format_args!("kernel `{}`", printable(name))),
            })?;
            kernels.push(kernel);
        }
    }
    required(listed.then_some(Note { has_version }), "amdhsa.kernels")
}

fn read_kernel<'a>(reader: &mut Reader<'a>, kernel: &mut AmdKernel<'a>) -> Result<()> {
    let mut name = None;
    let mut symbol = None;
    let mut size = None;
    let mut align = None;
    let mut lds = None;
    let mut private = None;
    let mut max_block = None;
    let mut wave = None;
    let mut sgprs = None;
    let mut vgprs = None;
    for _ in 0..reader.map()? {
        match reader.key()? {
            b".args" => kernel.args = read_args(reader)?,
            b".name" => kernel.name = *name.insert(read_name(reader)?),
            b".symbol" => symbol = Some(read_name(reader)?),
            b".kernarg_segment_size" => size = Some(reader.u32()?),
            b".kernarg_segment_align" => align = Some(reader.u32()?),
            b".group_segment_fixed_size" => lds = Some(reader.u32()?),
            b".private_segment_fixed_size" => private = Some(reader.u32()?),
            b".max_flat_workgroup_size" => max_block = Some(reader.u32()?),
            b".wavefront_size" => wave = Some(reader.u32()?),
            b".sgpr_count" => sgprs = Some(reader.u32()?),
            b".vgpr_count" => vgprs = Some(reader.u32()?),
            b".uses_dynamic_stack" => kernel.dynamic_stack = read_flag(reader)?,
            b".reqd_workgroup_size" => kernel.required_block = read_block(reader)?,
            _ => reader.skip()?,
        }
    }
    required(name, ".name")?;
    kernel.symbol = required(symbol, ".symbol")?;
    kernel.kernarg_size = required(size, ".kernarg_segment_size")?;
    kernel.kernarg_align = required(align, ".kernarg_segment_align")?;
    kernel.lds_size = required(lds, ".group_segment_fixed_size")?;
    kernel.private_size = required(private, ".private_segment_fixed_size")?;
    kernel.max_block_size = required(max_block, ".max_flat_workgroup_size")?;
    kernel.wave_size = required(wave, ".wavefront_size")?;
    kernel.sgprs = required(sgprs, ".sgpr_count")?;
    kernel.vgprs = required(vgprs, ".vgpr_count")?;

    let mut end = kernel.kernarg_size;
    for arg in &kernel.args {
        end = end.max(arg.slot.end());
    }
    if end as usize > limits::KERNARG_BYTES {
        let what = format_args!("an argument segment of {end} bytes");
        return Err(Error::over_limit(what, limits::KERNARG_BYTES));
    }
    Ok(())
}

fn read_args<'a>(reader: &mut Reader<'a>) -> Result<Vec<ArgMetadata<'a>>> {
    let count = reader.array()?;
    if count > limits::ARGUMENTS {
        return Err(Error::over_limit(
            "the number of arguments",
            limits::ARGUMENTS,
        ));
    }
    let mut args = Vec::with_capacity(count.min(128));
    for number in 1..=count {
        let arg = read_arg(reader);
        args.push(arg.map_err(|error| error.within(format_args!("argument {number}")))?);
    }
    Ok(args)
}

fn read_arg<'a>(reader: &mut Reader<'a>) -> Result<ArgMetadata<'a>> {
    let mut arg = ArgMetadata::default();
    let mut offset = None;
    let mut size = None;
    let mut kind = None;
    for _ in 0..reader.map()? {
        match reader.key()? {
            b".offset" => offset = Some(reader.u32()?),
            b".size" => size = Some(reader.u32()?),
            b".value_kind" => kind = Some(read_name(reader)?),
            b".name" => arg.slot.name = read_label(reader)?,
            b".type_name" => arg.type_name = read_label(reader)?,
            b".address_space" => arg.address_space = read_label(reader)?,
            b".access" => arg.access = read_label(reader)?,
            b".actual_access" => arg.actual_access = read_label(reader)?,
            b".is_const" => arg.is_const = reader.bool()?,
            _ => reader.skip()?,
        }
    }
    arg.slot.offset = required(offset, ".offset")?;
    arg.slot.size = required(size, ".size")?;
    arg.slot.kind = required(kind, ".value_kind")?;
    Ok(arg)
}

/// Reads the required block shape. All zeros, the format's default, mean that any will do.
fn read_block(reader: &mut Reader<'_>) -> Result<Option<[u32; 3]>> {
    if reader.array()? != 3 {
        return Err(Error::damaged(
            "`.reqd_workgroup_size` does not have three numbers",
        ));
    }
    let block = [reader.u32()?, reader.u32()?, reader.u32()?];
    Ok((block != [0; 3]).then_some(block))
}

fn read_name<'a>(reader: &mut Reader<'a>) -> Result<&'a str> {
    let name = reader.str()?;
    if name.len() > limits::NAME_BYTES {
        return Err(Error::over_limit(
            "the length of a name",
            limits::NAME_BYTES,
        ));
    }
    Ok(name)
}

/// An optional text. Assemblers take metadata as YAML, where the name `n` can become `false`.
fn read_label<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>> {
    match reader.clone().token()? {
        Token::Str(_) => read_name(reader).map(Some),
        _ => reader.skip().map(|()| None),
    }
}

/// An optional truth value. One of another type is passed over, as HIP does not read it either.
fn read_flag(reader: &mut Reader<'_>) -> Result<Option<bool>> {
    let flag = reader.clone().bool().ok();
    reader.skip().map(|()| flag)
}

fn required<T>(value: Option<T>, key: &str) -> Result<T> {
    match value {
        Some(value) => Ok(value),
        None => Err(Error::damaged(format_args!("the metadata has no `{key}`"))),
    }
}
