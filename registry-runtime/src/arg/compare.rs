//! Holds a Rust type against a C type, in `const fn`s.
//!
//! Structs are matched by their fields' names. Where a side has no names (arrays, vectors, tuple
//! structs), it is enough that the same kinds of value lie at the same offsets.
//!
//! rustc lets a constant nest only 128 calls. The audit's limit on the levels of a struct counts on
//! each level taking at most three, here and in the report.

use registry_model::finding::Code;
use registry_model::leaf::{Agreement, Class, agreement};
use registry_model::names::similar_names;

use super::query::{Piece, is_one_end_of, same_text};
use super::report::Part::{At, Bytes, Number, Text, Type};
use super::report::{Part, Place, Report};
use super::shape::{Field, Kind, Shape, Variant};

const IN_RUST: Part<'_> = Text(" in Rust, but ");
const IN_KERNEL: Part<'_> = Text(" in the kernel");

/// Compares two types that should be the same.
pub const fn values(rust: Piece, c: &'static Shape, at: &Place<'_>, report: &mut Report) {
    if matches!(rust.shape.kind, Kind::Unknown) || matches!(c.kind, Kind::Unknown) {
        return;
    }
    if let Kind::Number(Class::Long { .. }) = c.element().kind {
        return each_leaf(rust.shape, c.element(), at, report);
    }
    if rust.shape.size != c.size {
        let of = Text(" of ");
        let parts = [
            At(at),
            Text(" is "),
            Type(rust.shape),
            of,
            Bytes(rust.shape.size),
            IN_RUST,
            Type(c),
            of,
            Bytes(c.size),
            IN_KERNEL,
        ];
        report.add(at.code, &parts);
        return explain_size(rust.shape, c, at, report);
    }
    let rust = rust.unwrapped();
    if rust.shape.is_opaque() || matches!(c.kind, Kind::Opaque) {
        return;
    }
    match (rust.shape.kind, c.kind) {
        _ if go_by_name(rust.shape, c, report) => {
            by_name(rust.shape, c, at, report);
        }
        (Kind::Array(..), Kind::Array(..)) if rust.shape.element().size == c.element().size => {
            values(
                rust.shape.element().with(rust.pointee),
                c.element(),
                &at.element(),
                report,
            );
        }
        (_, Kind::Struct(_) | Kind::Array(..)) => by_offset(rust, 0, c, at, report),
        _ => leaves(rust, c, at, report),
    }
}

/// Adds the fields that make two structs' sizes differ.
pub const fn explain_size(
    rust: &'static Shape,
    c: &'static Shape,
    at: &Place<'_>,
    report: &mut Report,
) {
    if !go_by_name(rust, c, report) {
        return;
    }
    let before = report.findings;
    by_name(rust, c, at, report);
    if report.findings > before || before == 0 {
        return;
    }
    if report.subject.is_none() {
        report.subject = Some(c);
    }
    report.write(&[Text("\n  the fields agree, but not the padding at the end")]);
    if rust.align < c.align {
        let align = Number(c.align as i128);
        report.write(&[
            Text(": give "),
            Type(rust),
            Text(" `#[repr(C, align("),
            align,
            Text("))]`"),
        ]);
    }
}

const fn go_by_name(rust: &Shape, c: &Shape, report: &Report) -> bool {
    rust.has_names() && c.has_names() && !report.allows(Code::FieldName)
}

const fn by_name(rust: &'static Shape, c: &'static Shape, at: &Place<'_>, report: &mut Report) {
    let mut c_fields = c.fields();
    while let [c_field, rest @ ..] = c_fields {
        c_fields = rest;
        // Bit-fields and anonymous unions have no name to look for.
        if c_field.c_name.is_empty() {
            continue;
        }
        let c_offset = Number(c_field.offset as i128);
        if let Some((field, offset)) = find(rust, c_field) {
            let at = at.field(field.name, rust, c);
            if offset != c_field.offset {
                let offset = Number(offset as i128);
                let parts = [
                    At(&at),
                    Text(" is at offset "),
                    offset,
                    IN_RUST,
                    Text("at "),
                    c_offset,
                    IN_KERNEL,
                ];
                report.add(Code::FieldLayout, &parts);
            }
            values(field.piece(), c_field.shape, &at, report);
            continue;
        }
        match rust.field_at(c_field.offset) {
            Some(field)
                if field.offset == c_field.offset
                    && field.shape.size == c_field.shape.size
                    && !has_namesake(c, field) =>
            {
                let at = at.field(field.name, rust, c);
                if !field.c_name.is_empty() {
                    let name = Text(c_field.c_name);
                    let fix =
                        Text("` in the kernel: call it so, or mark it `#[kernel_arg(rename = \"");
                    report.add(
                        Code::FieldName,
                        &[At(&at), Text(" is `"), name, fix, name, Text("\")]`")],
                    );
                }
                values(field.piece(), c_field.shape, &at, report);
            }
            _ if matches!(c_field.shape.kind, Kind::Struct([])) => {}
            _ => {
                let at = at.field(c_field.name, rust, c);
                let missing = Text(" is missing in Rust; the kernel has ");
                report.add(
                    Code::FieldLayout,
                    &[
                        At(&at),
                        missing,
                        Type(c_field.shape),
                        Text(" at offset "),
                        c_offset,
                    ],
                );
            }
        }
    }
    let mut fields = rust.fields();
    while let [field, rest @ ..] = fields {
        if is_extra(field, rust, c) {
            let fix = Text(
                " is not in the kernel: remove it, or start its name with `_` if it is padding",
            );
            report.add(
                Code::FieldLayout,
                &[At(&at.field(field.name, rust, c)), fix],
            );
        }
        fields = rest;
    }
}

/// The field of `rust` that stands for `c_field`, and its offset.
///
/// An exact name beats a similar one, as C may have both `n` and `N`.
const fn find(rust: &'static Shape, c_field: &Field) -> Option<(&'static Field, usize)> {
    match find_spelt(rust, c_field, true) {
        None => find_spelt(rust, c_field, false),
        found => found,
    }
}

const fn find_spelt(
    rust: &'static Shape,
    c_field: &Field,
    exact: bool,
) -> Option<(&'static Field, usize)> {
    // First where it should be, which may be inside a field that stands for a base class.
    let mut holder = rust;
    let mut start = 0;
    while let Some(field) = holder.field_at(c_field.offset - start) {
        start += field.offset;
        if field.is_called(c_field.c_name, exact) {
            return Some((field, start));
        }
        holder = field.shape;
    }
    let mut fields = rust.fields();
    while let [field, rest @ ..] = fields {
        if field.is_called(c_field.c_name, exact) {
            return Some((field, field.offset));
        }
        fields = rest;
    }
    None
}

/// Whether a field of `owner` has a name like that of `other`.
const fn has_namesake(owner: &'static Shape, other: &Field) -> bool {
    // Looking first where it should be spares a right struct a search for each field.
    if let Some(field) = owner.field_at(other.offset)
        && field.is_called(other.c_name, false)
    {
        return true;
    }
    let mut fields = owner.fields();
    while let [field, rest @ ..] = fields {
        if field.is_called(other.c_name, false) {
            return true;
        }
        fields = rest;
    }
    false
}

/// Whether `field` is neither padding nor stands for anything in `c`.
const fn is_extra(field: &Field, rust: &'static Shape, c: &'static Shape) -> bool {
    if field.is_filler() || has_namesake(c, field) {
        return false;
    }
    let mut c_fields = c.fields();
    while let [c_field, rest @ ..] = c_fields {
        let overlaps = c_field.offset < field.end() && field.offset < c_field.end();
        if overlaps && !has_namesake(rust, c_field) {
            return false;
        }
        c_fields = rest;
    }
    true
}

/// Looks for each part of the struct or array `c`, which starts at `offset` in `rust`.
const fn by_offset(
    rust: Piece,
    offset: usize,
    c: &'static Shape,
    at: &Place<'_>,
    report: &mut Report,
) {
    let mut c_fields = c.fields();
    while let [c_field, rest @ ..] = c_fields {
        let at = at.field(c_field.name, rust.shape, c);
        locate(rust, offset + c_field.offset, c_field.shape, &at, report);
        c_fields = rest;
    }
    if let Kind::Array(element, length) = c.kind {
        let before = report.findings;
        let mut index = 0;
        while index < length && element.size > 0 && report.findings == before {
            locate(
                rust,
                offset + index * element.size,
                element,
                &at.element(),
                report,
            );
            index += 1;
        }
    }
}

const fn locate(
    mut rust: Piece,
    mut offset: usize,
    c: &'static Shape,
    at: &Place<'_>,
    report: &mut Report,
) {
    while !rust.shape.is_opaque()
        && let Some((part, start)) = rust.part_at(offset)
        && offset + c.size <= start + part.shape.size
    {
        rust = part;
        offset -= start;
    }
    if rust.shape.is_opaque() || matches!(c.kind, Kind::Opaque | Kind::Unknown) {
        return;
    }
    let is_compound = matches!(c.kind, Kind::Struct(_) | Kind::Array(..));
    match rust.part_at(offset) {
        _ if offset == 0 && rust.shape.size == c.size => values(rust, c, at, report),
        _ if is_compound => by_offset(rust, offset, c, at, report),
        Some((part, _)) => differ(at.code, part.shape, c, at, report),
        None if rust.shape.fields().is_empty() => differ(at.code, rust.shape, c, at, report),
        None => report.add(
            Code::FieldLayout,
            &[
                At(at),
                Text(" is missing in Rust; the kernel has "),
                Type(c),
            ],
        ),
    }
}

/// Compares with a C number, enum or pointer of the same size.
const fn leaves(rust: Piece, c: &'static Shape, at: &Place<'_>, report: &mut Report) {
    if let Some((part, 0)) = rust.part_at(0)
        && part.shape.size == c.size
    {
        return values(part, c, at, report);
    }
    if !leaves_agree(rust.shape, c, at, report) {
        return;
    }
    match (rust.shape.kind, c.kind) {
        (Kind::Pointer(own), Kind::Pointer(c_pointee)) => {
            let pointee = match rust.pointee.kind {
                Kind::Undescribed if own.is_foreign() && c_pointee.has_contents() => {
                    unchecked_pointee(at, report);
                    own
                }
                Kind::Unknown | Kind::Undescribed => own,
                _ => rust.pointee,
            };
            pointees(pointee, c_pointee, &at.pointee(), report);
        }
        (Kind::Enum(variants), Kind::Enum(_)) => enums(variants, c, at, report),
        _ => {}
    }
}

/// Asks the table that the audit asks too, and adds a finding unless the two agree.
const fn leaves_agree(rust: &Shape, c: &Shape, at: &Place<'_>, report: &mut Report) -> bool {
    let (Some(rust_leaf), Some(c_leaf)) = (rust.leaf(), c.leaf()) else {
        differ(at.code, rust, c, at, report);
        return false;
    };
    let code = match agreement(rust_leaf, c_leaf, at.position) {
        Agreement::Agrees => return true,
        Agreement::SignDiffers => Code::ArgSign,
        Agreement::Differs => at.code,
    };
    differ(code, rust, c, at, report);
    false
}

/// Compares every leaf of `rust` with `c`, whose size is not known.
const fn each_leaf(rust: &Shape, c: &Shape, at: &Place<'_>, report: &mut Report) {
    if rust.is_opaque() {
        return;
    }
    let element = rust.element();
    let mut fields = element.fields();
    while let [field, rest @ ..] = fields {
        each_leaf(field.shape, c, at, report);
        fields = rest;
    }
    if element.leaf().is_some() {
        leaves_agree(element, c, at, report);
    }
}

/// A buffer of vectors is also a buffer of their lanes, and the other way round.
const fn pointees(rust: &'static Shape, c: &'static Shape, at: &Place<'_>, report: &mut Report) {
    match (rust.kind, c.kind) {
        _ if rust.size == 0 || at.is_within(rust, c) => {}
        (Kind::Array(element, _), _)
            if c.size > 0 && rust.size > c.size && element.size >= c.size =>
        {
            pointees(element, c, at, report);
        }
        (_, Kind::Array(element, _)) if c.size > rust.size && element.size >= rust.size => {
            pointees(rust, element, at, report);
        }
        _ => values(rust.with(Shape::UNKNOWN), c, at, report),
    }
}

/// Adds that the pointer `at` leads to a type whose contents could be wrong unseen.
pub const fn unchecked_pointee(at: &Place<'_>, report: &mut Report) {
    let rest = Text(
        " points to a type that shows no fields to compare with the kernel's: give it those and \
         derive `KernelArg` for it, or add `allow = [\"unchecked-pointee\"]`",
    );
    report.add(Code::UncheckedPointee, &[At(at), rest]);
}

/// Each variant must be one of the kernel's enumerators, and have its value. Rust may leave some out.
const fn enums(mut variants: &[Variant], c: &'static Shape, at: &Place<'_>, report: &mut Report) {
    // An enum with no enumerators, such as `std::byte`, has no values to get wrong.
    if matches!(c.kind, Kind::Enum([])) {
        return;
    }
    while let [variant, rest @ ..] = variants {
        match (namesake(variant, c), with_the_value_of(variant, c)) {
            (Some(c_variant), _) if have_one_value(variant, c_variant, c) => {}
            (Some(c_variant), _) => values_differ(variant, c_variant, at, report),
            // Not all enumerators need share the prefix, as with `FILTER_LINEAR` and `NUM_FILTERS`.
            (None, Some(c_variant)) if is_one_end_of(variant.alias, c_variant.name) => {}
            (None, c_variant) => names_differ(variant, c_variant, at, report),
        }
        variants = rest;
    }
}

/// The two sides may differ in sign, so only the bits that are sent are compared.
const fn have_one_value(variant: &Variant, c_variant: &Variant, c: &Shape) -> bool {
    (variant.value - c_variant.value).trailing_zeros() >= 8 * c.size as u32
}

/// The enumerator of `c` that `variant` is sent as; of several, one whose name has the variant's.
const fn with_the_value_of(variant: &Variant, c: &'static Shape) -> Option<&'static Variant> {
    let Kind::Enum(mut c_variants) = c.kind else {
        return None;
    };
    let mut found = None;
    while let [c_variant, rest @ ..] = c_variants {
        if have_one_value(variant, c_variant, c)
            && (found.is_none() || is_one_end_of(variant.alias, c_variant.name))
        {
            found = Some(c_variant);
        }
        c_variants = rest;
    }
    found
}

const fn names_differ(rust: &Variant, c: Option<&Variant>, at: &Place<'_>, report: &mut Report) {
    let (what, fix) = match c {
        Some(c) => (
            [Text("` is sent as the kernel's `"), Text(c.name), Text("`")],
            ": give it the name and the value of the one that it means, or mark it \
             `#[kernel_arg(rename = \"NAME\")]`",
        ),
        None => (
            [
                Text("` is "),
                Number(rust.value),
                Text(", which the kernel's enum lacks"),
            ],
            ": remove it, or add `allow = [\"enum-value\"]` if it combines flags",
        ),
    };
    let parts = [
        Text("in "),
        At(at),
        Text(", `"),
        Text(rust.name),
        what[0],
        what[1],
        what[2],
        Text(fix),
    ];
    report.add(Code::EnumValue, &parts);
}

const fn values_differ(rust: &Variant, c: &Variant, at: &Place<'_>, report: &mut Report) {
    let is = Text("` is ");
    let parts = [
        Text("in "),
        At(at),
        Text(", `"),
        Text(rust.name),
        is,
        Number(rust.value),
        IN_RUST,
        Text("`"),
        Text(c.name),
        is,
        Number(c.value),
        IN_KERNEL,
    ];
    report.add(Code::EnumValue, &parts);
}

/// The enumerator of `c` that has the name of `variant`; of several, one with its value too.
const fn namesake(variant: &Variant, c: &'static Shape) -> Option<&'static Variant> {
    let Kind::Enum(mut c_variants) = c.kind else {
        return None;
    };
    let mut found = None;
    while let [c_variant, rest @ ..] = c_variants {
        if same_text(variant.alias, c_variant.name) {
            return Some(c_variant);
        }
        let similar = similar_names(variant.alias, c_variant.name)
            || similar_names(variant.alias, c_variant.alias);
        if similar && (found.is_none() || variant.value == c_variant.value) {
            found = Some(c_variant);
        }
        c_variants = rest;
    }
    found
}

const fn differ(code: Code, rust: &Shape, c: &Shape, at: &Place<'_>, report: &mut Report) {
    report.add(
        code,
        &[
            At(at),
            Text(" is "),
            Type(rust),
            IN_RUST,
            Type(c),
            IN_KERNEL,
        ],
    );
}
