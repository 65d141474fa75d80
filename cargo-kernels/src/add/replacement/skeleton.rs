//! The source of a replacement, with the original's parameters and no body.

use std::collections::BTreeMap;

use registry_formats::ptx::{Param, Type};
use registry_formats::types::named_types;
use registry_model::claim::{Claim, Kind};
use registry_model::layout::Place;
use registry_model::names::rust_type_name;
use registry_model::text::printable;
use registry_model::types::{CType, Scalar};

use super::originals::{Original, readable};

const OFFSETS_VARY: &str = "\
// With this alignment the original's offsets vary with NVIDIA's GPU, so packed arguments may be
// misread. Launch with `launch_pointers`, and add `allow = [\"ptx-offsets\"]` to the kernel's entry.
";

/// A parameter or a field, and what is known of it.
struct Line {
    declaration: String,
    comment: String,
}

/// The source of the kernel `name`, which replaces a kernel of the file `library`.
pub fn source(original: &Original, name: &str, library: &str) -> String {
    let kernel = &original.kernel;
    let places = Vec::from_iter(kernel.params.iter().map(Param::place));
    let named = named_types(&kernel.name, &places);
    let library = printable(library);
    let known = match original.sm {
        Some(sm) => format!("Lines are those of its sm_{sm} PTX in `{library}`."),
        None => format!("`{library}` has no PTX for it, so no use of a parameter can be seen."),
    };
    let mut text = format!(
        "// Replaces `{}`.\n// {known} Names and most signs are for you to find.\n\n\
         #include <hip/hip_runtime.h>\n\n",
        readable(&kernel.name),
    );
    let mut params = Vec::new();
    for (index, param) in kernel.params.iter().enumerate() {
        let stated = named.get(index).map(|it| &it.ty);
        let (ty, comment) = match scalar_type(original, param, stated) {
            Some(ty) => (ty, comment_on(original, param.place())),
            None => {
                let ty = rust_type_name(&format!("{name}_arg{index}"));
                text += &definition(original, param, &ty);
                (ty, String::new())
            }
        };
        let comma = if index + 1 < places.len() { "," } else { "" };
        let declaration = format!("{ty} arg{index}{comma}");
        params.push(Line {
            declaration,
            comment,
        });
    }
    let uses = &original.followed.uses;
    let required =
        (uses.required_block).map(|block| block.into_iter().fold(1, u32::saturating_mul));
    let bounds = match required.or(uses.max_block_size) {
        Some(threads @ 1..=1024) => format!(" __launch_bounds__({threads})"),
        _ => String::new(),
    };
    text + &format!(
        "extern \"C\" __global__ void{bounds} {name}(\n{}) {{\n    \
         // Do here what the original does.\n}}\n",
        aligned(&params)
    )
}

/// The type of a parameter that is no struct. `stated` is what the original's name says of it.
fn scalar_type(original: &Original, param: &Param, stated: Option<&CType>) -> Option<String> {
    if param.ty == Type::Aggregate || param.align != param.size {
        return None;
    }
    let mut claims = original.followed.uses.claims.iter();
    let claim = claims.find(|claim| claim.place() == param.place());
    match (stated, claim, param.ty, param.size) {
        (Some(CType::Pointer { mutable, pointee }), .., 8) => {
            let is_written = claim.is_some_and(|it| it.kind == Kind::Pointer { written: true });
            let access = if *mutable || is_written { "" } else { "const " };
            Some(format!("{access}{}*", c_name(pointee).unwrap_or("void")))
        }
        (Some(ty @ (CType::Scalar(_) | CType::Char)), ..) => c_name(ty).map(str::to_owned),
        (_, Some(claim), ..) => claimed_type(original, claim),
        (_, _, Type::Float, 4) => Some("float".to_owned()),
        (_, _, Type::Float, 8) => Some("double".to_owned()),
        (.., size) => integer(size).map(str::to_owned),
    }
}

fn c_name(ty: &CType) -> Option<&'static str> {
    Some(match ty {
        CType::Char => "char",
        CType::Scalar(Scalar::Bool) => "bool",
        CType::Scalar(Scalar::U8) => "unsigned char",
        CType::Scalar(Scalar::U16) => "unsigned short",
        CType::Scalar(Scalar::U32) => "unsigned",
        CType::Scalar(Scalar::U64) => "unsigned long long",
        CType::Scalar(Scalar::F32) => "float",
        CType::Scalar(Scalar::F64) => "double",
        CType::Scalar(signed) => integer(signed.size())?,
        _ => return None,
    })
}

fn integer(size: u32) -> Option<&'static str> {
    match size {
        1 => Some("signed char"),
        2 => Some("short"),
        4 => Some("int"),
        8 => Some("long long"),
        _ => None,
    }
}

fn claimed_type(original: &Original, claim: &Claim) -> Option<String> {
    let is_read_only = original.followed.uses.read_only.contains(&claim.offset);
    let ty = match claim.kind {
        Kind::Integer => integer(claim.size)?,
        Kind::F16 => "_Float16",
        Kind::F32 => "float",
        Kind::F64 => "double",
        Kind::Pointer { .. } if is_read_only => "const void*",
        Kind::Pointer { .. } => "void*",
    };
    Some(ty.to_owned())
}

fn comment_on(original: &Original, place: Place) -> String {
    let uses = &original.followed.uses;
    let claim = uses.claims.iter().find(|it| it.place().overlaps(place));
    let used = uses.used.iter().find(|it| it.place().overlaps(place));
    match (claim, used) {
        (Some(claim), Some(_)) => format!("{}, by {}", claim.kind.name(), claim.proof),
        (None, Some(used)) => format!("some value, by {}", used.proof),
        (_, None) => "no use is seen".to_owned(),
    }
}

/// A struct with a field for each use that the PTX shows, and bytes between those.
fn definition(original: &Original, param: &Param, name: &str) -> String {
    let known = known_fields(original, param);
    let mut lines = Vec::new();
    let mut offset = param.offset;
    while offset < param.place().end() {
        let next = known.range(offset + 1..).next();
        let room = next.map_or(param.place().end(), |(&next, _)| next) - offset;
        let (ty, size) = known.get(&offset).cloned().unwrap_or((None, room));
        let stride = original.followed.strides.get(&offset);
        let mut comment = comment_on(original, Place { offset, size });
        let field = format!("at_{}", offset - param.offset);
        let (declaration, size) = match (ty, stride) {
            (Some(ty), Some(&stride)) if stride == size => {
                comment += "; the length is a guess";
                let length = room / size;
                (format!("{ty} {field}[{length}];"), length * size)
            }
            (Some(ty), _) => {
                comment.extend(stride.map(|it| format!("; an index steps on by {it} bytes")));
                (format!("{ty} {field};"), size)
            }
            (None, _) => (format!("unsigned char {field}[{size}];"), size),
        };
        lines.push(Line {
            declaration,
            comment,
        });
        offset += size;
    }
    let warning = match param.align > 16 {
        true => OFFSETS_VARY,
        false => "",
    };
    format!(
        "{warning}struct alignas({}) {name} {{\n{}}};\nstatic_assert(sizeof({name}) == {}, \"the original's size\");\n\n",
        param.align,
        aligned(&lines),
        param.size
    )
}

/// By its offset, the type and the size of each field that is used. They do not overlap.
fn known_fields(original: &Original, param: &Param) -> BTreeMap<u32, (Option<String>, u32)> {
    let uses = &original.followed.uses;
    let mut fields = BTreeMap::new();
    for claim in uses
        .claims
        .iter()
        .filter(|it| param.place().contains(it.place()))
    {
        // C++ would move a field that is not aligned, so that stays bytes.
        let is_aligned = claim.size <= param.align && claim.offset % claim.size == 0;
        let ty = claimed_type(original, claim).filter(|_| is_aligned);
        fields.insert(claim.offset, (ty, claim.size));
    }
    let mut end = param.offset;
    for used in uses
        .unclaimed()
        .filter(|it| param.place().contains(it.place()))
    {
        if used.offset >= end {
            fields.insert(used.offset, (None, used.size));
            end = used.place().end();
        }
    }
    fields
}

/// The lines, indented, with their comments in one column.
fn aligned(lines: &[Line]) -> String {
    let widths = lines.iter().map(|line| line.declaration.len());
    let width = widths.max().unwrap_or(0);
    let mut text = String::new();
    for line in lines {
        text += &match line.comment.as_str() {
            "" => format!("    {}\n", line.declaration),
            comment => format!("    {:width$}  // {comment}\n", line.declaration),
        };
    }
    text
}
