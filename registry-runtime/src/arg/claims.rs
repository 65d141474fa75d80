//! Holds a Rust type against what the kernel's machine code does with its bytes, by offset.

use registry_model::claim::Kind as UsedAs;
use registry_model::finding::Code;
use registry_model::leaf::allows_use;

use super::report::Part::{At, Number, Text, Type};
use super::report::{Place, Report};
use super::shape::{Kind, Shape};

/// One use that the machine code makes of a part of an argument.
#[derive(Debug)]
pub struct Use {
    /// Where that part starts in the argument.
    pub offset: usize,
    /// What the code takes it for.
    pub kind: UsedAs,
    /// The instruction that proves it.
    pub proof: &'static str,
}

/// Finds the leaf of `rust` that has the byte at `offset`, and compares that with the use.
pub const fn compare(
    rust: &'static Shape,
    offset: usize,
    used: &Use,
    at: &Place<'_>,
    report: &mut Report,
) {
    if rust.is_opaque() {
        return;
    }
    if let Kind::Array(element, _) = rust.kind {
        return compare(element, offset % element.size, used, &at.element(), report);
    }
    if let Some(field) = rust.field_at(offset) {
        let at = at.field(field.name, rust, rust);
        return compare(field.shape, offset - field.offset, used, &at, report);
    }
    let (code, is) = match rust.leaf() {
        Some(leaf) if allows_use(leaf, offset, used.kind) => return,
        Some(_) => (at.code, " is "),
        None => (Code::FieldLayout, " has only padding there, in "),
    };
    let parts = [
        Text("the code uses offset "),
        Number(used.offset as i128),
        Text(" as "),
        Text(used.kind.in_a_sentence()),
        Text(" (`"),
        Text(used.proof),
        Text("`), but "),
        At(at),
        Text(is),
        Type(rust),
    ];
    report.add(code, &parts);
}
