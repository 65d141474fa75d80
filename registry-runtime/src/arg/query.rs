//! What the comparison asks of a [`Shape`].

use registry_model::leaf::{Class, Hazard, Leaf, hazard};
use registry_model::names::similar_names;

use super::shape::{Field, Kind, Shape};

impl Shape {
    pub(super) const fn with(&'static self, pointee: &'static Self) -> Piece {
        Piece {
            shape: self,
            pointee,
        }
    }

    pub(super) const fn fields(&self) -> &'static [Field] {
        match self.kind {
            Kind::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// The type as a leaf, unless it has parts or its meaning is not known.
    pub(super) const fn leaf(&self) -> Option<Leaf> {
        let class = match self.kind {
            Kind::Number(class) => class,
            Kind::Enum(_) => Class::Enum,
            Kind::Pointer(_) => Class::Pointer,
            Kind::Array(..)
            | Kind::Struct(_)
            | Kind::Opaque
            | Kind::Unknown
            | Kind::Undescribed => return None,
        };
        Some(Leaf {
            class,
            size: self.size,
        })
    }

    /// The field that the byte at `offset` belongs to.
    pub(super) const fn field_at(&self, offset: usize) -> Option<&'static Field> {
        let mut fields = self.fields();
        while let (before, [field, after @ ..]) = fields.split_at(fields.len() / 2) {
            if offset < field.offset {
                fields = before;
            } else if offset >= field.end() {
                fields = after;
            } else {
                return Some(field);
            }
        }
        // Halving needs the fields in order, which those of a `repr(transparent)` struct may not be.
        fields = self.fields();
        while let [field, rest @ ..] = fields {
            if field.offset <= offset && offset < field.end() {
                return Some(field);
            }
            fields = rest;
        }
        None
    }

    /// What is left without any arrays.
    pub(super) const fn element(&self) -> &Self {
        match self.kind {
            Kind::Array(element, _) => element.element(),
            _ => self,
        }
    }

    /// What is left without the structs and arrays that hold just one thing.
    pub(super) const fn innermost(&'static self) -> &'static Self {
        match self.with(Self::UNKNOWN).part_at(0) {
            Some((part, _)) if part.shape.size == self.size => part.shape.innermost(),
            _ => self,
        }
    }

    pub(super) const fn has_names(&self) -> bool {
        let mut fields = self.fields();
        while let [field, rest @ ..] = fields {
            if !field.c_name.is_empty() {
                return true;
            }
            fields = rest;
        }
        false
    }

    pub(super) const fn holds_pointer(&self) -> bool {
        let mut fields = self.element().fields();
        while let [field, rest @ ..] = fields {
            if field.shape.holds_pointer() {
                return true;
            }
            fields = rest;
        }
        matches!(self.element().leaf(), Some(leaf) if matches!(hazard(leaf.class), Some(Hazard::Address)))
    }

    /// Whether this Rust type says nothing of its contents, as a byte array does not.
    pub(super) const fn is_opaque(&self) -> bool {
        match self.kind {
            Kind::Array(..) => matches!(
                self.element(),
                Self {
                    size: 1,
                    kind: Kind::Number(Class::Unsigned),
                    ..
                }
            ),
            kind => matches!(kind, Kind::Opaque),
        }
    }

    /// Whether this C type says more than a size.
    pub(super) const fn has_contents(&self) -> bool {
        self.element().leaf().is_some() || !self.element().fields().is_empty()
    }

    pub(super) const fn is_foreign(&self) -> bool {
        self.name.is_empty() && matches!(self.kind, Kind::Opaque)
    }
}

impl Field {
    pub(super) const fn piece(&self) -> Piece {
        self.shape.with(self.pointee)
    }

    pub(super) const fn end(&self) -> usize {
        self.offset + self.shape.size
    }

    pub(super) const fn is_called(&self, name: &str, exact: bool) -> bool {
        !name.is_empty()
            && if exact {
                same_text(self.c_name, name)
            } else {
                similar_names(self.c_name, name)
            }
    }

    /// Whether it may be there only to fill a gap. `pad2` may, but `pad_left` is a value.
    pub(super) const fn is_filler(&self) -> bool {
        let rest = match self.c_name.as_bytes() {
            _ if self.shape.size == 0 => return true,
            [] | [b'_', ..] => return true,
            [b'p', b'a', b'd', b'd', b'i', b'n', b'g', rest @ ..]
            | [b'p', b'a', b'd', rest @ ..]
            | [b'r', b'e', b's', b'e', b'r', b'v', b'e', b'd', rest @ ..] => rest,
            _ => return false,
        };
        self.shape.is_opaque() || matches!(rest, [] | [b'0'..=b'9', ..] | [b'_', b'0'..=b'9', ..])
    }
}

/// A Rust type, and what any `DevicePtr` that it is, or is an array of, points to.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub shape: &'static Shape,
    pub pointee: &'static Shape,
}

impl Piece {
    /// The field or element that the byte at `offset` belongs to, and where that starts.
    pub const fn part_at(self, offset: usize) -> Option<(Self, usize)> {
        match (self.shape.kind, self.shape.field_at(offset)) {
            (Kind::Array(element, _), _) if offset < self.shape.size => {
                Some((element.with(self.pointee), offset - offset % element.size))
            }
            (_, Some(field)) => Some((field.piece(), field.offset)),
            _ => None,
        }
    }

    /// What a newtype stands for.
    pub const fn unwrapped(self) -> Self {
        match self.shape.field_at(0) {
            Some(field) if field.c_name.is_empty() && field.shape.size == self.shape.size => {
                field.piece().unwrapped()
            }
            _ => self,
        }
    }
}

pub(super) const fn same_text(a: &str, b: &str) -> bool {
    let mut a = a.as_bytes();
    let mut b = b.as_bytes();
    if a.len() != b.len() {
        return false;
    }
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        a = a_rest;
        b = b_rest;
    }
    a.is_empty() && b.is_empty()
}

/// Whether `part` is similar to the first words of `name`, or to its last.
pub(super) const fn is_one_end_of(part: &str, name: &str) -> bool {
    let mut at = 1;
    while at < name.len() {
        let (before, after) = (name.as_bytes()[at - 1], name.as_bytes()[at]);
        if before == b'_' || before.is_ascii_lowercase() && after.is_ascii_uppercase() {
            let (first, last) = name.split_at(at);
            if similar_names(part, first) || similar_names(part, last) {
                return true;
            }
        }
        at += 1;
    }
    false
}
