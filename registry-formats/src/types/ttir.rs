//! The signature in a `.ttir` file, which is Triton's intermediate code in MLIR's text form.

use registry_model::assumption::{Assumption, Property};
use registry_model::layout::Slot;
use registry_model::text::decode_lossy;
use registry_model::triton::SCRATCH_NAMES;
use registry_model::types::{NumberFormat, Scalar, is_plain_name};

use super::{CType, Evidence, Parameter, Source, ttir_assumptions};

const KERNEL: &str = "tt.func public @";
const POINTER: &str = "!tt.ptr<";

/// What a `.ttir` says of a kernel.
#[derive(Debug, Clone)]
pub struct Ttir {
    /// The kernel's own arguments, which come before its scratch pointers.
    pub parameters: Vec<TtirParameter>,
    /// Their names and types, and an unknown type for each scratch pointer.
    pub evidence: Evidence,
    /// What the code takes for granted of them, sorted.
    pub assumes: Vec<Assumption>,
}

/// An argument as the `.ttir` states it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TtirParameter {
    /// Its name, without the `%`.
    pub name: String,
    /// As it is written there, such as `!tt.ptr<f16>`.
    pub ty: String,
    /// What Triton took it to be a multiple of.
    pub divisor: Option<u32>,
    /// Whether Triton took every offset from this pointer to fit in 31 bits.
    pub has_short_range: bool,
}

impl Ttir {
    /// Whether the text is seen to be of another kernel than [`Self::read`] was asked for. A signature
    /// that is not understood may be of a later Triton, and is not held against it.
    pub fn contradicts(text: &[u8], symbol: &str, slots: &[Slot<&str>], scratch: usize) -> bool {
        let source = String::from_utf8_lossy(text);
        let Some(parameters) = parse_signature(&source, symbol) else {
            return source.contains(KERNEL) && !source.contains(&format!("{KERNEL}{symbol}("));
        };
        let is_understood = parameters.iter().all(|it| it.c_type() != CType::Unknown);
        is_understood && Self::read(text, symbol, slots, scratch).is_none()
    }

    /// Reads the signature of `symbol`, whose object has `slots`; the last `scratch` of those are scratch
    /// pointers. `None` if the text has no such function, or one that does not fit the slots.
    pub fn read(text: &[u8], symbol: &str, slots: &[Slot<&str>], scratch: usize) -> Option<Self> {
        let text = decode_lossy(text);
        let parameters = parse_signature(&text, symbol)?;
        let mut evidence = Evidence::new(Source::Ttir, Vec::new());
        for (parameter, slot) in parameters.iter().zip(slots) {
            let ty = parameter.c_type();
            let is_pointer = matches!(ty, CType::Pointer { .. });
            let fits = |size| size == slot.size && is_pointer == slot.is_pointer();
            if !evidence.size_of(&ty).is_none_or(fits) {
                return None;
            }
            // The parts of a tuple are called `pair.0` and `pair.1`.
            let name = Some(parameter.name.replace('.', "_")).filter(|it| is_plain_name(it));
            evidence.args.push(Parameter { name, ty });
        }
        for name in SCRATCH_NAMES.iter().take(scratch) {
            evidence.args.push(Parameter {
                name: Some((*name).to_owned()),
                ty: CType::Unknown,
            });
        }
        let mut assumes = ttir_assumptions::read(after_the_name(&text, symbol)?, &parameters);
        for (arg, parameter) in parameters.iter().enumerate() {
            let properties = parameter.properties().into_iter();
            assumes.extend(properties.map(|is| Assumption { arg, is }));
        }
        assumes.sort();
        assumes.dedup();
        (parameters.len() + scratch == slots.len()).then_some(Self {
            parameters,
            evidence,
            assumes,
        })
    }
}

fn after_the_name<'a>(text: &'a str, symbol: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("{KERNEL}{symbol}("))?.1)
}

/// Reads `tt.func public @NAME(%a: !tt.ptr<f32> {tt.divisibility = 16 : i32} loc("a"), ...)`.
fn parse_signature(text: &str, symbol: &str) -> Option<Vec<TtirParameter>> {
    let mut parameters = Vec::new();
    for item in list_items(after_the_name(text, symbol)?)? {
        let (name, rest) = item.strip_prefix('%')?.split_once(": ")?;
        let described = rest.split(" loc(").next()?;
        let (ty, attributes) = described.split_once(" {").unwrap_or((described, ""));
        parameters.push(TtirParameter {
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

impl TtirParameter {
    /// Its type, or for a pointer the type that it points to.
    pub fn element(&self) -> &str {
        let inner = self.ty.strip_prefix(POINTER).unwrap_or(&self.ty);
        inner.split([',', '>']).next().unwrap_or(inner)
    }

    pub(super) fn is_integer(&self) -> bool {
        matches!(self.c_type(), CType::Integer(_))
    }

    /// What its attributes say of it.
    fn properties(&self) -> Vec<Property> {
        let mut properties = Vec::new();
        if self.is_integer() {
            properties.extend(self.divisor.map(Property::MultipleOf));
        } else if self.ty.starts_with(POINTER) {
            properties.extend(self.divisor.map(Property::AlignedTo));
            properties.extend(self.has_short_range.then_some(Property::Under2Gib));
        }
        properties
    }

    fn c_type(&self) -> CType {
        if !self.ty.starts_with(POINTER) {
            return number(&self.ty);
        }
        let pointee = match number(self.element()) {
            // Triton stores these as bytes, and not only 0 and 1.
            CType::Scalar(Scalar::Bool) => CType::Scalar(Scalar::U8),
            other => other,
        };
        let is_constant = self.ty.ends_with(", \"constant\">") || self.ty.ends_with(", 4>");
        CType::pointer(!is_constant, pointee)
    }
}

/// Triton's integers have no sign.
fn number(ty: &str) -> CType {
    match ty {
        "i1" => CType::Scalar(Scalar::Bool),
        "i8" => CType::Integer(1),
        "i16" => CType::Integer(2),
        "i32" => CType::Integer(4),
        "i64" => CType::Integer(8),
        "f16" => CType::Half,
        "bf16" => CType::BrainFloat,
        "f32" => CType::Scalar(Scalar::F32),
        "f64" => CType::Scalar(Scalar::F64),
        "f8E4M3FN" => CType::Minifloats(NumberFormat::E4m3, 1),
        "f8E4M3FNUZ" => CType::Minifloats(NumberFormat::E4m3Fnuz, 1),
        "f8E5M2" => CType::Minifloats(NumberFormat::E5m2, 1),
        "f8E5M2FNUZ" => CType::Minifloats(NumberFormat::E5m2Fnuz, 1),
        _ if ty.starts_with("f8E") => CType::Scalar(Scalar::U8),
        _ => CType::Unknown,
    }
}
