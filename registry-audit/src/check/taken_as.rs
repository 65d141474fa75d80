//! What one symbol of a replacement takes the bytes of its arguments for, by its code and its types.

use registry_model::claim::{Claim, Kind};
use registry_model::layout::{Place, Slot};
use registry_model::leaf::{self, Class, Leaf};
use registry_model::types::{CType, Evidence, MAX_DEPTH};

use super::original_uses::used_as;

pub(super) struct TakenAs<'a> {
    slots: &'a [Slot],
    evidence: &'a [Evidence],
    /// Those of its machine code, sorted by offset.
    claims: &'a [Claim],
}

/// A number or a pointer among the arguments, as the kernel declares it.
struct Field<'a> {
    offset: u32,
    leaf: Leaf,
    ty: &'a CType,
    name: Option<&'a str>,
}

impl<'a> TakenAs<'a> {
    pub fn new(slots: &'a [Slot], evidence: &'a [Evidence]) -> Self {
        let uses = evidence.iter().find_map(|it| it.uses.as_ref());
        Self {
            slots,
            evidence,
            claims: uses.map_or(&[], |uses| &uses.claims),
        }
    }

    /// The claim that the code writes through the pointer at `place`.
    pub fn write_through(&self, place: Place) -> Option<&'a Claim> {
        let mut claims = self.claims_on(place);
        claims.find(|claim| claim.place() == place && claim.kind == Kind::Pointer { written: true })
    }

    /// What it takes the bytes at `place` for, if they cannot then be `kind`. What the code does
    /// counts before what its types say, as it may convert the bits.
    pub fn contradiction(&self, place: Place, kind: Kind) -> Option<String> {
        let mut is_used_as_integer = false;
        let mut is_confirmed = false;
        for claim in self.claims_on(place) {
            match (kind, claim.kind) {
                (Kind::Integer, Kind::Integer) => is_confirmed = true,
                (Kind::Pointer { .. } | Kind::F16, Kind::Integer) => is_used_as_integer = true,
                (Kind::Integer, Kind::F16) => {}
                (Kind::Pointer { .. }, Kind::Pointer { .. }) if claim.place() == place => {
                    is_confirmed = true;
                }
                _ if claim.kind == kind && claim.place() == place => is_confirmed = true,
                _ => return Some(used_as(claim)),
            }
        }
        if is_confirmed {
            return None;
        }
        let mut bytes = place.offset..place.end();
        bytes.find_map(|byte| self.declared_otherwise(byte, place, kind, is_used_as_integer))
    }

    fn declared_otherwise(
        &self,
        byte: u32,
        place: Place,
        kind: Kind,
        is_used_as_integer: bool,
    ) -> Option<String> {
        let index = self.slots.partition_point(|slot| slot.end() <= byte);
        let slot = self.slots.get(index).filter(|slot| slot.offset <= byte)?;
        let mut sources = self.evidence.iter();
        let Some(field) = sources.find_map(|evidence| field_at(evidence, index, slot, byte)) else {
            let differs = slot.is_pointer() && !matches!(kind, Kind::Pointer { .. });
            return differs.then(|| "a pointer, by its metadata".to_owned());
        };
        let Leaf { class, size } = field.leaf;
        let is_allowed = match (kind, class) {
            // Anything can be kept as bytes.
            (_, Class::Char | Class::Signed | Class::Unsigned) if size == 1 => true,
            (Kind::Integer, Class::Pointer) => false,
            (Kind::Integer, Class::Float | Class::BrainFloat) => size == 2,
            // So can an address be kept as an integer, unless the code takes that for a count.
            (Kind::Pointer { .. }, Class::Signed | Class::Unsigned | Class::Long { .. }) => {
                (field.offset, size) == (place.offset, 8) && !is_used_as_integer
            }
            _ => leaf::allows_use(
                field.leaf,
                field.offset.abs_diff(place.offset) as usize,
                kind,
            ),
        };
        (!is_allowed).then(|| match field.name {
            Some(name) => format!("declared as `{name}: {}`", field.ty),
            None => format!("declared as `{}`", field.ty),
        })
    }

    fn claims_on(&self, place: Place) -> impl Iterator<Item = &'a Claim> {
        let first = self.claims.partition_point(|it| it.end() <= place.offset);
        let claims = self.claims[first..].iter();
        // Of an integer, only the first byte is certain.
        claims
            .take_while(move |claim| claim.offset < place.end())
            .filter(move |claim| claim.kind != Kind::Integer || claim.offset >= place.offset)
    }
}

/// The field that has `byte`, which lies in the argument at `index`.
fn field_at<'a>(evidence: &'a Evidence, index: usize, slot: &Slot, byte: u32) -> Option<Field<'a>> {
    let arg = evidence.args.get(index)?;
    let (mut offset, mut ty, mut name) = (slot.offset, &arg.ty, arg.name.as_deref());
    // A damaged lock may have a struct that holds itself.
    for _ in 0..MAX_DEPTH {
        if let Some(mut leaf) = evidence.leaf(ty) {
            if let Class::Long { .. } = leaf.class {
                leaf.size = slot.size as usize;
            }
            let has_it = ((byte - offset) as usize) < leaf.size;
            return has_it.then_some(Field {
                offset,
                leaf,
                ty,
                name,
            });
        }
        match ty {
            CType::Array(element, length) => {
                let size = evidence.size_of(element)?;
                let position = (byte - offset).checked_div(size)?;
                if position >= *length {
                    return None;
                }
                (offset, ty) = (offset + position * size, element);
            }
            CType::Named(definition) => {
                let mut fields = evidence.fields_of(definition).iter();
                let field = fields.rfind(|field| field.offset <= byte - offset)?;
                (offset, ty, name) = (offset + field.offset, &field.ty, field.name.as_deref());
            }
            _ => return None,
        }
    }
    None
}
