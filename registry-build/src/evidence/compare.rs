//! Whether a declared type is one that a C type can be sent as.

use std::collections::BTreeSet;

use registry_model::types::{ArgType, CType, Evidence, Opaque, Scalar};

const BYTES: Outcome = Outcome::Unchecked("its contents: a byte array is opaque");
const NO_FIELDS: Outcome =
    Outcome::Unchecked("its fields: without DWARF, the binary only names the type");
const NO_POINTEE: Outcome = Outcome::Unchecked("its pointee: the binary does not give its type");
const VOID: Outcome = Outcome::Unchecked("its pointee: `c_void` matches any");

/// The result of a comparison. Of several, the greatest stands for them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// They agree, or the Rust compiler will say.
    Agrees,
    /// What could not be checked, and why.
    Unchecked(&'static str),
    SignDiffers,
    Differs,
}

impl Outcome {
    pub fn is_checked(self) -> bool {
        !matches!(self, Self::Unchecked(_))
    }

    pub fn is_fault(self) -> bool {
        self >= Self::SignDiffers
    }
}

/// Compares the types of a whole argument, which have one size.
pub fn compare(declared: &ArgType, ty: &CType, evidence: &Evidence) -> Outcome {
    match (declared, ty) {
        // Elsewhere a byte may stand for `bool`, which is not `Pod`; here there is no need.
        (ArgType::Scalar(Scalar::U8), CType::Scalar(Scalar::Bool)) => Outcome::Differs,
        // PTX has one type for both.
        (ArgType::Pointer { .. }, CType::Integer(8)) => NO_POINTEE,
        _ => same_size(declared, ty, evidence),
    }
}

/// Whether the kernel may write through `ty`, if it is a pointer or a struct of just one.
pub fn may_write(ty: &CType, evidence: &Evidence) -> Option<bool> {
    match leaves(ty, evidence)[..] {
        [CType::Pointer { mutable, .. }] => Some(*mutable),
        _ => None,
    }
}

/// Says which parts of `ty`, and of what it points to, are opaque bytes.
pub fn opaque_parts(ty: &CType, evidence: &Evidence) -> Option<String> {
    let mut parts = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![(ty, None)];
    while let Some((ty, place)) = pending.pop() {
        match ty {
            CType::Pointer { pointee: inner, .. } | CType::Array(inner, _) => {
                pending.push((inner, place));
            }
            CType::Named(name) if seen.insert(name) => {
                let fields = evidence
                    .structs
                    .get(name)
                    .into_iter()
                    .flat_map(|found| &found.fields);
                pending.extend(
                    fields
                        .rev()
                        .map(|field| (&field.ty, Some((name, field.offset)))),
                );
            }
            CType::Opaque(why, _) => {
                let what = match why {
                    Opaque::Union => "the union",
                    Opaque::Bits => "the bit-fields",
                    Opaque::Other => "the value of unknown type",
                };
                parts.push(match place {
                    Some((name, offset)) => format!("{what} at offset {offset} of `{name}`"),
                    None => what.to_owned(),
                });
            }
            _ => {}
        }
    }
    (!parts.is_empty()).then(|| format!("{}: opaque bytes", parts.join(", ")))
}

/// The numbers, pointers and undefined types that `ty` is made of; each struct counts once.
pub fn leaves<'a>(ty: &'a CType, evidence: &'a Evidence) -> Vec<&'a CType> {
    let mut leaves = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match ty {
            CType::Array(element, _) => pending.push(element),
            CType::Named(name) if evidence.structs.contains_key(name) => {
                if seen.insert(name) {
                    pending.extend(evidence.structs[name].fields.iter().map(|field| &field.ty));
                }
            }
            _ => leaves.push(ty),
        }
    }
    leaves
}

/// A declared type repeats one element, so all of the C type must be made of that.
fn same_size(declared: &ArgType, ty: &CType, evidence: &Evidence) -> Outcome {
    let mut element = declared;
    while let ArgType::Array(inner, _) = element {
        element = inner;
    }
    let outcomes = leaves(ty, evidence)
        .into_iter()
        .map(|leaf| match (element, leaf) {
            (_, CType::Named(name)) if !evidence.enums.contains_key(name) => NO_FIELDS,
            (ArgType::Named(_), _) | (_, CType::Opaque(..) | CType::Unknown) => Outcome::Agrees,
            (
                ArgType::Pointer { pointee, .. },
                CType::Pointer {
                    pointee: c_pointee, ..
                },
            ) => pointees(pointee, c_pointee, evidence),
            (ArgType::Scalar(scalar), _) => scalars(*scalar, leaf, evidence),
            _ => Outcome::Differs,
        });
    let is_bytes =
        matches!(declared, ArgType::Array(..)) && *element == ArgType::Scalar(Scalar::U8);
    match outcomes.max().unwrap_or(Outcome::Agrees) {
        outcome if is_bytes && outcome != Outcome::Agrees => BYTES,
        outcome => outcome,
    }
}

/// A buffer of vectors is also a buffer of their lanes, and the other way round.
fn pointees(declared: &ArgType, ty: &CType, evidence: &Evidence) -> Outcome {
    match (declared, ty) {
        (ArgType::Void, CType::Void) => return Outcome::Agrees,
        (ArgType::Void, _) => return VOID,
        (_, CType::Void | CType::Unknown) => return NO_POINTEE,
        _ => {}
    }
    let (Some(size), Some(c_size)) = (declared.size(), evidence.size_of(ty)) else {
        return same_size(declared, ty, evidence);
    };
    match (size.cmp(&c_size.into()), declared, ty) {
        (std::cmp::Ordering::Equal, ..) => same_size(declared, ty, evidence),
        (std::cmp::Ordering::Greater, ArgType::Array(element, _), _)
            if element.size() >= Some(c_size.into()) =>
        {
            pointees(element, ty, evidence)
        }
        (std::cmp::Ordering::Less, _, CType::Array(element, _))
            if evidence.size_of(element).map(u64::from) >= Some(size) =>
        {
            pointees(declared, element, evidence)
        }
        _ => Outcome::Differs,
    }
}

fn scalars(scalar: Scalar, ty: &CType, evidence: &Evidence) -> Outcome {
    let is_signed = |scalar| matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64);
    let same_width = evidence.size_of(ty) == Some(scalar.size());
    let agrees = match *ty {
        CType::Scalar(other) if other == scalar => true,
        CType::Scalar(Scalar::Bool) => scalar == Scalar::U8,
        CType::Scalar(other) if other.is_integer() && scalar.is_integer() && same_width => {
            return Outcome::SignDiffers;
        }
        CType::Long { signed } if scalar.is_integer() && scalar.size() >= 4 => {
            return if signed == is_signed(scalar) {
                Outcome::Agrees
            } else {
                Outcome::SignDiffers
            };
        }
        // Stable Rust has no 16-bit floats of its own, so their bits will do.
        CType::Half | CType::BrainFloat => scalar == Scalar::U16,
        CType::Integer(_) => same_width && (scalar.is_integer() || scalar == Scalar::Bool),
        // The compiler chooses the sign of `char`, and of most enums.
        CType::Char | CType::Named(_) => same_width && scalar.is_integer(),
        _ => false,
    };
    if agrees {
        Outcome::Agrees
    } else {
        Outcome::Differs
    }
}
