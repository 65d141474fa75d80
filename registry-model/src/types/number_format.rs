//! The floats that Rust holds only as their bits, so that no declaration tells them apart.

use std::collections::BTreeSet;

use super::{CType, Statement};

/// The meaning of the bits of a float that is narrower than `f32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum NumberFormat {
    Half,
    BrainFloat,
    E4m3,
    E4m3Fnuz,
    E5m2,
    E5m2Fnuz,
    E2m3,
    E3m2,
    E2m1,
}

impl NumberFormat {
    const OF_ONE_BYTE: [Self; 7] = [
        Self::E4m3,
        Self::E4m3Fnuz,
        Self::E5m2,
        Self::E5m2Fnuz,
        Self::E2m3,
        Self::E3m2,
        Self::E2m1,
    ];

    /// How the names of HIP's types spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::BrainFloat => "bfloat16",
            Self::E4m3 => "e4m3",
            Self::E4m3Fnuz => "e4m3_fnuz",
            Self::E5m2 => "e5m2",
            Self::E5m2Fnuz => "e5m2_fnuz",
            Self::E2m3 => "e2m3",
            Self::E3m2 => "e3m2",
            Self::E2m1 => "e2m1",
        }
    }

    /// The format of at most 8 bits that has this [name](Self::name).
    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::OF_ONE_BYTE.into_iter().find(|it| it.name() == name)
    }

    /// The format of a struct of HIP's or CUDA's headers, such as `__hip_fp8x2_e4m3_fnuz`.
    pub fn of_struct(name: &str) -> Option<Self> {
        let rest = name
            .strip_prefix("__hip_fp")
            .or(name.strip_prefix("__nv_fp"))?;
        let (_width, format) = rest.split_once('_')?;
        Self::from_name(format)
    }

    fn of(ty: &CType) -> Option<Self> {
        match ty {
            CType::Half => Some(Self::Half),
            CType::BrainFloat => Some(Self::BrainFloat),
            CType::Minifloats(format, _) => Some(*format),
            CType::Named(name) => Self::of_struct(name),
            _ => None,
        }
    }
}

impl Statement<'_> {
    /// The formats that the two give the same bytes of the argument, or of what it leads to, at the
    /// first place where they differ.
    pub fn differing_formats(self, other: Self) -> Option<[NumberFormat; 2]> {
        let mut seen = BTreeSet::new();
        let mut pending = vec![(self.ty, other.ty)];
        while let Some((ours, theirs)) = pending.pop() {
            let (ours, theirs) = (ours.innermost(), theirs.innermost());
            match (NumberFormat::of(ours), NumberFormat::of(theirs)) {
                (Some(one), Some(another)) if one != another => return Some([one, another]),
                (Some(_), Some(_)) => continue,
                _ if !seen.insert((ours, theirs)) => continue,
                _ => {}
            }
            let (CType::Named(our_name), CType::Named(their_name)) = (ours, theirs) else {
                continue;
            };
            let their_fields = other.evidence.fields_of(their_name);
            for field in self.evidence.fields_of(our_name) {
                if let Ok(index) = their_fields.binary_search_by_key(&field.offset, |it| it.offset)
                {
                    pending.push((&field.ty, &their_fields[index].ty));
                }
            }
        }
        None
    }
}
