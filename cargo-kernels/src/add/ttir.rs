//! The signature in a `.ttir` file, which is Triton's intermediate code in MLIR's text form.

use registry_model::layout::Slot;
use registry_model::types::{ArgType, Scalar};

const POINTER: &str = "!tt.ptr<";

/// An argument as the `.ttir` states it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: String,
    /// As it is written there, such as `!tt.ptr<f16>`.
    pub ty: String,
    /// What Triton took it to be a multiple of.
    pub divisor: Option<u32>,
    /// Whether Triton took every offset from this pointer to fit in 31 bits.
    pub has_short_range: bool,
}

/// Reads `tt.func public @NAME(%a: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("a"), ...)`.
pub fn parse_signature(text: &str, symbol: &str) -> Option<Vec<Parameter>> {
    let (_, rest) = text.split_once(&format!("tt.func public @{symbol}("))?;
    let mut parameters = Vec::new();
    for item in list_items(rest)? {
        let (name, rest) = item.strip_prefix('%')?.split_once(": ")?;
        let described = rest.split(" loc(").next()?;
        let (ty, attributes) = described.split_once(" {").unwrap_or((described, ""));
        parameters.push(Parameter {
            name: name.to_owned(),
            ty: ty.to_owned(),
            divisor: attribute(attributes, "tt.divisibility").filter(|&divisor| divisor > 1),
            has_short_range: attribute(attributes, "tt.pointer_range") == Some(32),
        });
    }
    Some(parameters)
}

/// The items of a list up to its closing parenthesis. Types, attributes and paths have commas too.
fn list_items(text: &str) -> Option<Vec<&str>> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    let mut is_quoted = false;
    for (at, character) in text.char_indices() {
        match character {
            // MLIR writes a quote within a string as `\22`.
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            ',' | ')' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
                if character == ')' {
                    items.retain(|item| !item.is_empty());
                    return Some(items);
                }
            }
            '(' | '<' | '{' | '[' => depth += 1,
            ')' | '>' | '}' | ']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn attribute(attributes: &str, name: &str) -> Option<u32> {
    let (_, value) = attributes.split_once(&format!("{name} = "))?;
    value.split([' ', ',', '}']).next()?.parse().ok()
}

impl Parameter {
    /// Its type, or for a pointer the type that it points to.
    pub fn element(&self) -> &str {
        let inner = self.ty.strip_prefix(POINTER).unwrap_or(&self.ty);
        inner.split([',', '>']).next().unwrap_or(inner)
    }

    /// The type to declare it with, unless Triton's is unknown here.
    pub fn rust_type(&self) -> Option<ArgType> {
        if !self.ty.starts_with(POINTER) {
            return scalar(&self.ty).map(ArgType::Scalar);
        }
        let pointee = match scalar(self.element()) {
            // Triton stores these as bytes, and not only 0 and 1.
            Some(Scalar::Bool) => ArgType::Scalar(Scalar::U8),
            Some(scalar) => ArgType::Scalar(scalar),
            None => ArgType::Void,
        };
        let is_constant = self.ty.ends_with(", \"constant\">") || self.ty.ends_with(", 4>");
        Some(ArgType::pointer(!is_constant, pointee))
    }

    /// Whether an object could have it in `slot`.
    pub fn fits(&self, slot: &Slot<&str>) -> bool {
        match self.rust_type() {
            Some(ArgType::Scalar(scalar)) => !slot.is_pointer() && scalar.size() == slot.size,
            Some(_) => slot.is_pointer(),
            None => true,
        }
    }
}

/// Rust has no floats of under 32 bits, so those become unsigned integers of their size.
fn scalar(ty: &str) -> Option<Scalar> {
    Some(match ty {
        "i1" => Scalar::Bool,
        "i8" => Scalar::I8,
        "i16" => Scalar::I16,
        "i32" => Scalar::I32,
        "i64" => Scalar::I64,
        "f16" | "bf16" => Scalar::U16,
        "f32" => Scalar::F32,
        "f64" => Scalar::F64,
        _ if ty.starts_with("f8E") => Scalar::U8,
        _ => return None,
    })
}
