//! The audit's engine for comparing types: it walks a declared type and a C type to their leaves.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use super::suggest::suggest_one;
use super::{ArgType, CType, Evidence, Opaque, Source};
use crate::leaf::{self, Agreement, Position};
use crate::record::Arg;

const BYTES: Comparison = Comparison::by_choice("its contents", "a byte array is opaque");
const VOID: Comparison = Comparison::by_choice("its pointee", "`c_void` matches any");
const NO_FIELDS: Comparison = Comparison::for_lack(
    "its fields",
    "without DWARF, the binary only names the type",
);
const NO_POINTEE: Comparison =
    Comparison::for_lack("its pointee", "the binary does not give its type");
const NO_SIGN: Comparison =
    Comparison::for_lack("its sign", "the binary says only that it is an integer");
const NO_WIDTH: Comparison = Comparison::for_lack(
    "its pointee's width",
    "`long` has 64 bits, but 32 where the host is Windows",
);

const INNER_CONST: Comparison = Comparison::for_lack(
    "its inner `*const`",
    "the kernel's inner pointer is not `const`, so it may be written through",
);

/// A part of a type that could not be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gap {
    pub part: &'static str,
    why: &'static str,
    /// Whether the declaration says too little, so that no evidence would help.
    pub is_the_declarations: bool,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.part, self.why)
    }
}

/// The result of comparing two types. Of several parts, the greatest result stands for the whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Comparison {
    /// They agree, or rustc will say.
    Agrees,
    Unchecked(Gap),
    SignDiffers,
    Differs,
}

impl Comparison {
    const fn by_choice(part: &'static str, why: &'static str) -> Self {
        Self::Unchecked(Gap {
            part,
            why,
            is_the_declarations: true,
        })
    }

    const fn for_lack(part: &'static str, why: &'static str) -> Self {
        Self::Unchecked(Gap {
            part,
            why,
            is_the_declarations: false,
        })
    }

    pub fn is_checked(self) -> bool {
        !matches!(self, Self::Unchecked(_))
    }

    pub fn is_fault(self) -> bool {
        self >= Self::SignDiffers
    }
}

/// What one source says of one argument.
#[derive(Debug, Clone, Copy)]
pub struct Statement<'a> {
    /// The argument's C type.
    pub ty: &'a CType,
    /// Where it was read, with the structs and enums that it may name.
    pub evidence: &'a Evidence,
}

impl<'a> Statement<'a> {
    /// Compares the declared type of the whole argument, which has the right size.
    pub(super) fn compare(self, declared: &ArgType) -> Comparison {
        let position = match declared {
            ArgType::Scalar(_) if matches!(self.ty, CType::Scalar(_)) => Position::Argument,
            _ => Position::Inside,
        };
        values(declared, self.ty, self.evidence, position)
    }

    /// Whether the kernel may write through it, and what it points to, if the argument is a pointer
    /// or a struct of just one.
    pub fn as_pointer(self) -> Option<(bool, &'a CType)> {
        match self.evidence.leaves(self.ty)[..] {
            [CType::Pointer { mutable, pointee }] => Some((*mutable, pointee)),
            _ => None,
        }
    }

    /// Whether the argument is a pointer that the kernel may write through. Triton's kernels seldom mark
    /// those that they only read, so there the machine code alone tells.
    pub(super) fn may_write(self) -> bool {
        self.evidence.source != Source::Ttir && self.is_mutable_pointer()
    }

    pub(super) fn is_mutable_pointer(self) -> bool {
        self.as_pointer().is_some_and(|(mutable, _)| mutable)
    }

    /// Says which parts of the argument, and of what it points to, the evidence does not describe.
    pub(super) fn unknown_parts(self) -> Option<String> {
        let mut parts = Vec::new();
        let mut seen = HashSet::new();
        let mut pending = vec![(self.ty, None)];
        while let Some((ty, place)) = pending.pop() {
            match ty {
                CType::Pointer { pointee: inner, .. } | CType::Array(inner, _) => {
                    pending.push((inner, place));
                }
                CType::Named(name) if self.evidence.size_of(ty).is_none() => {
                    parts.push(at_place(&format!("the fields of `{name}`"), place));
                }
                CType::Unknown => parts.push(describe_opaque(Opaque::Other, place)),
                CType::Named(name) if seen.insert(name) => {
                    for field in self.evidence.fields_of(name).iter().rev() {
                        pending.push((&field.ty, Some((name, field.offset))));
                    }
                }
                CType::Opaque(why, _) => parts.push(describe_opaque(*why, place)),
                _ => {}
            }
        }
        (!parts.is_empty()).then(|| format!("{}: opaque bytes", parts.join(", ")))
    }

    /// Whether no one type of `arg`, other than bytes, can be right for both statements.
    pub fn contradicts(self, other: Statement<'a>, arg: &Arg) -> bool {
        if self.leads_to_a_struct() && other.leads_to_a_struct() {
            return self.ty.innermost() != other.ty.innermost()
                || self.differing_definition(other).is_some();
        }
        let bytes = ArgType::bytes(arg.size);
        let each_has_a_type =
            suggest_one(arg, &[self]) != bytes && suggest_one(arg, &[other]) != bytes;
        each_has_a_type && suggest_one(arg, &[self, other]) == bytes
    }

    fn leads_to_a_struct(self) -> bool {
        matches!(self.ty.innermost(), CType::Named(name) if self.evidence.structs.contains_key(name))
    }

    /// The first struct or enum that the argument leads to, and that the two define differently.
    pub fn differing_definition(self, other: Statement<'_>) -> Option<&'a str> {
        let mut seen = HashSet::new();
        let mut pending = vec![self.ty];
        while let Some(ty) = pending.pop() {
            if let CType::Named(name) = ty.innermost()
                && seen.insert(name)
            {
                if !self.evidence.agrees_on(name, other.evidence) {
                    return Some(name);
                }
                pending.extend(self.evidence.fields_of(name).iter().map(|field| &field.ty));
            }
        }
        None
    }
}

fn describe_opaque(why: Opaque, place: Option<(&String, u32)>) -> String {
    let what = match why {
        Opaque::Union => "the union",
        Opaque::Bits => "the bit-fields",
        Opaque::Other => "the value of unknown type",
    };
    at_place(what, place)
}

/// `place` is a struct and an offset in it.
fn at_place(what: &str, place: Option<(&String, u32)>) -> String {
    match place {
        Some((name, offset)) => format!("{what} at offset {offset} of `{name}`"),
        None => what.to_owned(),
    }
}

/// Compares two types of one size. A declared type repeats one element, so every leaf of the C
/// type must agree with that.
fn values(declared: &ArgType, ty: &CType, evidence: &Evidence, position: Position) -> Comparison {
    let element = declared.without_arrays();
    let mut worst = Comparison::Agrees;
    for c_leaf in evidence.leaves(ty) {
        worst = worst.max(leaves(element, c_leaf, evidence, position));
    }
    if declared.is_bytes() && worst != Comparison::Agrees {
        BYTES
    } else {
        worst
    }
}

fn leaves(declared: &ArgType, ty: &CType, evidence: &Evidence, position: Position) -> Comparison {
    if matches!(ty, CType::Named(name) if !evidence.enums.contains_key(name)) {
        return NO_FIELDS;
    }
    let (Some(rust), Some(c)) = (declared.leaf(), evidence.leaf(ty)) else {
        // Only rustc knows a named type, and `unknown_parts` reports the bytes that nobody knows.
        return Comparison::Agrees;
    };
    match (leaf::agreement(rust, c, position), declared, ty) {
        (Agreement::Differs, ..) => Comparison::Differs,
        (Agreement::SignDiffers, ..) => Comparison::SignDiffers,
        (
            _,
            ArgType::Pointer { pointee, .. },
            CType::Pointer {
                pointee: c_pointee, ..
            },
        ) => pointees(pointee, c_pointee, evidence).max(inner_access(pointee, c_pointee, evidence)),
        (_, _, CType::Integer(_)) => NO_SIGN,
        _ => Comparison::Agrees,
    }
}

/// Compares the `const` of the pointers in a buffer.
fn inner_access(declared: &ArgType, ty: &CType, evidence: &Evidence) -> Comparison {
    let is_mutable = |ty: &&CType| matches!(ty, CType::Pointer { mutable: true, .. });
    match declared.without_arrays() {
        ArgType::Pointer { mutable: false, .. } if evidence.leaves(ty).iter().any(is_mutable) => {
            INNER_CONST
        }
        _ => Comparison::Agrees,
    }
}

/// A buffer of vectors is also a buffer of their lanes, and the other way round.
fn pointees(declared: &ArgType, ty: &CType, evidence: &Evidence) -> Comparison {
    match (declared, ty) {
        (ArgType::Void, CType::Void) => return Comparison::Agrees,
        (ArgType::Void, _) => return VOID,
        (_, CType::Void | CType::Unknown) => return NO_POINTEE,
        _ => {}
    }
    let c_size_of = |ty| evidence.size_of(ty).map(u64::from);
    let (Some(size), Some(c_size)) = (declared.size(), c_size_of(ty)) else {
        let comparison = values(declared, ty, evidence, Position::Inside);
        let is_long = matches!(ty.innermost(), CType::Long { .. });
        return if is_long {
            comparison.max(NO_WIDTH)
        } else {
            comparison
        };
    };
    match (size.cmp(&c_size), declared, ty) {
        (Ordering::Equal, ..) => values(declared, ty, evidence, Position::Inside),
        (Ordering::Greater, ArgType::Array(element, _), _) if element.size() >= Some(c_size) => {
            pointees(element, ty, evidence)
        }
        (Ordering::Less, _, CType::Array(element, _)) if c_size_of(element) >= Some(size) => {
            pointees(declared, element, evidence)
        }
        _ => Comparison::Differs,
    }
}
