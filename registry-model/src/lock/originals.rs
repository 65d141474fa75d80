//! Which kernels of a library a replacement stands in for.

use std::collections::HashMap;

use super::{Library, PtxSignature, Signature, Uses};
use crate::layout::{Place, Slot};
use crate::types::{CType, Evidence};

impl Library {
    /// The pinned kernels that the code with the symbol `replacement` replaces, if the manifest calls
    /// them `name`.
    pub fn originals_of(&self, replacement: &str, name: &str) -> Vec<(&String, &PtxSignature)> {
        let by_name = self.originals.get(replacement);
        match by_name.and_then(|by_name| by_name.get(name)) {
            Some(symbols) => symbols
                .iter()
                .filter_map(|symbol| self.kernels.get_key_value(symbol))
                .collect(),
            None => Vec::from_iter(self.kernels.get_key_value(name)),
        }
    }
}

impl Signature {
    /// What the code of each of its symbols says of its types. Phases are left out.
    pub fn evidence_by_member<'a>(&self, uses: &Uses<'a>) -> HashMap<&'a str, Vec<Evidence>> {
        let mut by_member = HashMap::<_, Vec<Evidence>>::new();
        for (_, used) in uses.iter().filter(|(_, used)| used.phase_of.is_none()) {
            let known = by_member.entry(used.entry.symbol.as_str()).or_default();
            known.extend(self.evidence_of(used));
            known.sort();
            known.dedup();
        }
        by_member
    }
}

/// A parameter for which the name of an original and the code of its replacement have different types.
pub struct OtherType<'a> {
    /// Its place among the parameters.
    pub index: usize,
    /// What the original takes.
    pub sent: &'a CType,
    /// What the replacement takes.
    pub taken: &'a CType,
}

impl PtxSignature {
    /// Whether each of its parameters lies where `replacement` has one.
    pub fn has_the_layout_of(&self, replacement: &Signature) -> bool {
        let places = replacement.args.iter().map(Slot::place);
        !self.offsets_vary && places.eq(self.args.iter().copied())
    }

    /// Whether its parameters have the sizes of `others`, wherever they lie.
    pub fn has_the_sizes_of(&self, others: impl IntoIterator<Item = Place>) -> bool {
        let sizes = others.into_iter().map(|place| place.size);
        sizes.eq(self.args.iter().map(|place| place.size))
    }

    /// The parameters that are, or point to, other numbers according to the `replacement`'s evidence.
    pub fn other_types_in<'a>(
        &'a self,
        replacement: &'a [Evidence],
    ) -> impl Iterator<Item = OtherType<'a>> {
        self.types.iter().enumerate().filter_map(|(index, sent)| {
            let own = replacement.iter().filter_map(|it| it.args.get(index));
            let taken = own
                .map(|arg| &arg.ty)
                .find(|ty| are_other_numbers(&sent.ty, ty))?;
            Some(OtherType {
                index,
                sent: &sent.ty,
                taken,
            })
        })
    }
}

/// Signs and `const` do not count. Nor does a pointer to bytes, as kernels take any memory so.
fn are_other_numbers(one: &CType, other: &CType) -> bool {
    match (one, other) {
        (CType::Pointer { pointee: one, .. }, CType::Pointer { pointee: other, .. }) => {
            are_other_numbers(one, other)
        }
        (CType::Array(one, _), other) | (other, CType::Array(one, _)) => {
            are_other_numbers(one, other)
        }
        _ => match (wide_number(one), wide_number(other)) {
            (Some(one), Some(other)) => one != other,
            _ => false,
        },
    }
}

/// `ty` less its sign, if it is a number of more than one byte.
fn wide_number(ty: &CType) -> Option<CType> {
    let number = match ty {
        CType::Scalar(scalar) if scalar.size() == 1 => return None,
        CType::Scalar(scalar) if scalar.is_integer() => CType::Integer(scalar.size()),
        CType::Scalar(_) | CType::Half | CType::BrainFloat => ty.clone(),
        _ => return None,
    };
    Some(number)
}
