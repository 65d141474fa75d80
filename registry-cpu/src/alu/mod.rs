//! What arithmetic instructions compute, by the stem of their mnemonic.
//!
//! One rule serves every encoding and family, and most serve several widths.

pub mod compare;
mod convert;
mod division;
mod dot;
pub mod float;
mod integer;
pub mod number;
pub mod rule;

use number::{Fp8Flavour, Type, WORD};
use rule::{Constants, Rule};

/// A mnemonic in parts: `v_cvt_f32_f16_e32` has the name `cvt_f32_f16` and the stem `cvt`.
pub struct Mnemonic {
    /// The mnemonic without what only names a unit, an encoding or a family.
    pub name: String,
    /// The name without its types.
    pub stem: String,
    pub result: Type,
    pub source: Type,
    /// Whether it does the same to two elements.
    pub is_packed: bool,
}

impl Mnemonic {
    /// `None` if the mnemonic ends with no type.
    pub fn parse(mnemonic: &str, flavour: Fp8Flavour) -> Option<Self> {
        let mut name = &mnemonic[2..];
        for prefix in ["dual_", "s_"] {
            name = name.strip_prefix(prefix).unwrap_or(name);
        }
        let is_packed = name.starts_with("pk_");
        let name = name
            .trim_start_matches("pk_")
            .replace("_nc_", "_")
            .replace("_num_", "_")
            .replace("mad_co_", "mad_");

        let (rest, last) = name.rsplit_once('_')?;
        let source = match Type::parse(last, flavour) {
            None if last.starts_with("ubyte") => WORD,
            parsed => parsed?,
        };
        let (stem, result) = match rest.rsplit_once('_') {
            Some((stem, word)) => {
                Type::parse(word, flavour).map_or((rest, source), |it| (stem, it))
            }
            None => (rest, source),
        };
        Some(Self {
            stem: stem.to_owned(),
            name,
            result,
            source,
            is_packed,
        })
    }
}

/// A rule, and the types in which it takes and gives its operands.
#[derive(Clone, Copy)]
pub struct Operation {
    pub rule: Rule,
    pub sources: [Type; 3],
    pub result: Type,
    pub constants: Constants,
    pub implied: Implied,
}

/// A source that the instruction has in no field for sources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Implied {
    Nothing,
    /// The third source is the result's old value.
    Accumulator,
    /// The literal is the source with this number.
    Literal(usize),
    /// A bit for each lane comes from the third source, or else from `vcc`.
    Flags,
    /// A bit for each lane comes from `vcc`.
    Vcc,
}

impl Operation {
    /// What `mnemonic` computes. With `clamps`, an integer result saturates.
    pub fn of(mnemonic: &Mnemonic, clamps: bool) -> Option<Self> {
        let stem = mnemonic.stem.as_str();
        if stem.starts_with("cmp") {
            compare::operation(mnemonic)
        } else if stem.starts_with("cvt") {
            convert::operation(mnemonic, clamps)
        } else if stem.starts_with("dot") {
            dot::operation(mnemonic, clamps)
        } else if stem.starts_with("div_") {
            division::operation(mnemonic)
        } else if mnemonic.source.is_float() {
            float::operation(mnemonic)
        } else if clamps {
            integer::saturating(mnemonic)
        } else {
            integer::operation(mnemonic)
        }
    }

    /// `rule` with the types that the mnemonic names.
    fn new(mnemonic: &Mnemonic, rule: Rule) -> Self {
        Self {
            rule,
            sources: [mnemonic.source; 3],
            result: mnemonic.result,
            constants: Constants {
                source: mnemonic.source,
                result: mnemonic.result,
                extra: 0,
            },
            implied: Implied::Nothing,
        }
    }

    fn with_source(mut self, number: usize, ty: Type) -> Self {
        self.sources[number] = ty;
        self
    }

    fn with_sources(self, sources: [Type; 3]) -> Self {
        Self { sources, ..self }
    }

    fn with_result(self, result: Type) -> Self {
        Self { result, ..self }
    }

    fn with_extra(mut self, extra: u32) -> Self {
        self.constants.extra = extra;
        self
    }

    fn implying(self, implied: Implied) -> Self {
        Self { implied, ..self }
    }
}
