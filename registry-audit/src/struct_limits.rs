//! How large a struct may be, if rustc is to compare or to define it. `docs/formats.md` states the
//! limits.

use std::collections::HashSet;
use std::fmt;

use registry_model::types::{CType, Evidence};

/// rustc lets a constant nest 128 calls, and the comparison takes up to three for each level.
const MAX_LEVELS: usize = 32;
/// rustc interprets the comparison, and visits a struct once for each place where it occurs.
/// At this many fields that takes it seconds.
const MAX_FIELDS: usize = 4096;
/// A derived `PartialEq` nests once for each field and each gap, and at about 5,000 that overflows
/// the stack of rustc.
const MAX_OWN_FIELDS: usize = 2048;
/// How many pointer fields the comparison follows, one behind the other.
const POINTERS: usize = 2;

/// The limit that a struct is past.
pub enum Excess {
    Levels,
    Fields,
    /// This struct alone has too many fields.
    OwnFields(String),
    /// It needs this struct, whose definition was left out of the evidence.
    Structs(String),
}

/// Why rustc cannot compare a type with the struct `name`, if it cannot.
pub fn to_compare(name: &str, evidence: &Evidence) -> Option<Excess> {
    let mut walk = Walk {
        evidence,
        enclosing: Vec::new(),
        fields: 0,
    };
    walk.structure(name, 0, POINTERS).err()
}

/// Why the macro cannot define the struct `name` and all that it holds or points to, if it cannot.
pub fn to_generate(name: &str, evidence: &Evidence) -> Option<Excess> {
    let mut seen = HashSet::from([name]);
    let mut pending = vec![name];
    while let Some(name) = pending.pop() {
        if evidence.fields_of(name).len() > MAX_OWN_FIELDS {
            return Some(Excess::OwnFields(name.to_owned()));
        }
        if let Some(excess) = to_compare(name, evidence) {
            return Some(excess);
        }
        for field in evidence.fields_of(name) {
            let CType::Named(inner) = field.ty.innermost() else {
                continue;
            };
            // Behind a pointer, a struct with no definition can be `c_void`.
            if evidence.size_of(&field.ty).is_none() {
                return Some(Excess::Structs(inner.clone()));
            }
            if seen.insert(inner) {
                pending.push(inner);
            }
        }
    }
    None
}

/// Goes wherever the comparison in `registry-runtime` would, until it passes a limit.
struct Walk<'a> {
    evidence: &'a Evidence,
    /// The structs around the place that is being visited.
    enclosing: Vec<&'a str>,
    fields: usize,
}

impl<'a> Walk<'a> {
    fn structure(&mut self, name: &'a str, levels: usize, pointers: usize) -> Result<(), Excess> {
        // A pointer back to a struct that is being compared is not followed.
        if !self.evidence.structs.contains_key(name) || self.enclosing.contains(&name) {
            return Ok(());
        }
        let levels = one_deeper(levels)?;
        self.enclosing.push(name);
        for field in self.evidence.fields_of(name) {
            self.fields += 1;
            if self.fields > MAX_FIELDS {
                return Err(Excess::Fields);
            }
            self.visit(&field.ty, levels, pointers)?;
        }
        self.enclosing.pop();
        Ok(())
    }

    fn visit(&mut self, ty: &'a CType, levels: usize, pointers: usize) -> Result<(), Excess> {
        match ty {
            CType::Named(name) => self.structure(name, levels, pointers),
            CType::Array(element, _) => self.visit(element, one_deeper(levels)?, pointers),
            CType::Pointer { pointee, .. } if pointers > 0 => {
                self.visit(pointee, one_deeper(levels)?, pointers - 1)
            }
            _ => Ok(()),
        }
    }
}

fn one_deeper(levels: usize) -> Result<usize, Excess> {
    match levels {
        MAX_LEVELS => Err(Excess::Levels),
        _ => Ok(levels + 1),
    }
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Levels => write!(
                f,
                "over {MAX_LEVELS} levels of structs, arrays and pointers"
            ),
            Self::Fields => write!(
                f,
                "over {MAX_FIELDS} fields, with those of the structs that it holds or points to"
            ),
            Self::OwnFields(name) => write!(f, "over {MAX_OWN_FIELDS} fields in `{name}` alone"),
            Self::Structs(name) => write!(
                f,
                "more structs than are read of one kernel's DWARF, which leaves out `{name}`"
            ),
        }
    }
}
