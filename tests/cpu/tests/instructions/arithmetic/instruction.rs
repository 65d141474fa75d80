//! An arithmetic instruction with its operands and modifiers, and its assembly.

use std::fmt::{self, Write};

use super::dpp::Dpp;
use crate::opcodes::{Opcode, registers};
use crate::pseudocode::OperandType;
use crate::state::{EXEC, M0, VCC};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Vector {
        first: usize,
        count: usize,
    },
    /// `v2.l` or `v2.h`
    Half {
        register: usize,
        is_high: bool,
    },
    Scalar {
        first: usize,
        count: usize,
    },
    Integer(i64),
    Float(f64),
    Literal(u32),
}

#[derive(Clone)]
pub struct Source {
    pub place: Place,
    pub ty: OperandType,
    /// Whether it has a bit for each lane.
    pub is_mask: bool,
    pub abs: bool,
    pub neg: bool,
    /// The part that SDWA selects, and whether it extends that part's sign.
    pub part: Part,
    pub sext: bool,
}

/// A part of a register, as SDWA names it.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Byte(u32),
    Word(u32),
    Whole,
}

/// What SDWA does with the bits that a result does not fill.
#[derive(Clone, Copy)]
pub enum Unused {
    Pad,
    Sext,
    Preserve,
}

#[derive(Clone)]
pub enum Extension {
    Sdwa { part: Part, unused: Unused },
    Dpp(Dpp),
}

/// The modifiers of a packed instruction. Each has a bit for each source.
#[derive(Clone, Copy)]
pub struct Packing {
    pub op_sel_hi: u32,
    pub neg_lo: u32,
    pub neg_hi: u32,
}

#[derive(Clone)]
pub struct Instruction {
    pub opcode: Opcode,
    pub destination: Option<Place>,
    pub result_type: OperandType,
    /// Where a carry or a comparison goes.
    pub mask_result: Option<Place>,
    pub sources: Vec<Source>,
    /// The number that is part of the opcode's form: 16 bits of `s_movk_i32`, or 32 of `v_fmaak_f32`.
    pub immediate: Option<u32>,
    pub clamp: bool,
    /// The factor for the result.
    pub omod: Option<f64>,
    /// Bits 0 to 2 are for the sources, and bit 3 is for the result.
    pub op_sel: u32,
    pub packing: Option<Packing>,
    /// The truth table of `v_bitop3`.
    pub truth_table: Option<u8>,
    pub extension: Option<Extension>,
}

impl Part {
    /// Its lowest bit and its width.
    pub fn span(self) -> (u32, u32) {
        match self {
            Self::Byte(index) => (8 * index, 8),
            Self::Word(index) => (16 * index, 16),
            Self::Whole => (0, 32),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Byte(index) => write!(f, "BYTE_{index}"),
            Self::Word(index) => write!(f, "WORD_{index}"),
            Self::Whole => write!(f, "DWORD"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Vector { first, count } => f.write_str(&registers('v', first, count)),
            Self::Half { register, is_high } => {
                write!(f, "v{register}.{}", if is_high { 'h' } else { 'l' })
            }
            Self::Scalar { first, count } => match (first, count) {
                (VCC, 1) => f.write_str("vcc_lo"),
                (VCC, _) => f.write_str("vcc"),
                (EXEC, 1) => f.write_str("exec_lo"),
                (EXEC, _) => f.write_str("exec"),
                (M0, _) => f.write_str("m0"),
                _ => f.write_str(&registers('s', first, count)),
            },
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Literal(bits) => write!(f, "{bits:#x}"),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.place.to_string();
        for (is_set, modifier) in [(self.sext, "sext"), (self.abs, "abs"), (self.neg, "neg")] {
            if is_set {
                text = format!("{modifier}({text})");
            }
        }
        f.write_str(&text)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (&self.extension, self.opcode.encoding) {
            (None, _) => self.opcode.spelling.into(),
            (Some(Extension::Sdwa { .. }), _) => format!("{}_sdwa", self.opcode.mnemonic),
            (Some(Extension::Dpp(_)), "Vop3" | "Vop3p") => {
                format!("{}_e64_dpp", self.opcode.mnemonic)
            }
            (Some(Extension::Dpp(_)), _) => format!("{}_dpp", self.opcode.mnemonic),
        };
        let results = [self.destination, self.mask_result];
        let mut operands: Vec<_> = results.iter().flatten().map(Place::to_string).collect();
        operands.extend(self.sources.iter().map(Source::to_string));
        if let Some(immediate) = self.immediate {
            let is_factor = self.opcode.mentions(&["mk_"]);
            operands.insert(
                operands.len() - usize::from(is_factor),
                format!("{immediate:#x}"),
            );
        }
        write!(f, "{name} {}{}", operands.join(", "), self.modifiers()?)
    }
}

impl Instruction {
    fn modifiers(&self) -> Result<String, fmt::Error> {
        let mut text = String::new();
        let sources: Vec<_> = (0..self.sources.len()).collect();
        if let Some(table) = self.truth_table {
            write!(text, " bitop3:{table}")?;
        }
        if let Some(packing) = self.packing {
            text += &bit_list("op_sel", self.op_sel, &sources);
            text += &bit_list("op_sel_hi", packing.op_sel_hi, &sources);
            for (name, bits) in [("neg_lo", packing.neg_lo), ("neg_hi", packing.neg_hi)] {
                if bits != 0 {
                    text += &bit_list(name, bits, &sources);
                }
            }
        } else if self.op_sel != 0 && self.selects_source_byte() {
            write!(
                text,
                " byte_sel:{}",
                (self.op_sel & 1) << 1 | self.op_sel >> 1 & 1
            )?;
        } else if self.op_sel != 0 {
            text += &bit_list("op_sel", self.op_sel, &[&sources[..], &[3]].concat());
        }
        if self.clamp {
            text += " clamp";
        }
        match self.omod {
            Some(0.5) => text += " div:2",
            Some(factor) => write!(text, " mul:{factor}")?,
            None => {}
        }
        match &self.extension {
            Some(Extension::Dpp(dpp)) => write!(text, " {dpp}")?,
            Some(Extension::Sdwa { part, unused }) => {
                if self.destination.is_some() && !self.opcode.mentions(&["f32_fp8", "f32_bf8"]) {
                    let unused = ["PAD", "SEXT", "PRESERVE"][*unused as usize];
                    write!(text, " dst_sel:{part} dst_unused:UNUSED_{unused}")?;
                }
                for (index, source) in self.sources.iter().take(2).enumerate() {
                    write!(text, " src{index}_sel:{}", source.part)?;
                }
            }
            None => {}
        }
        Ok(text)
    }

    /// LLVM spells the two bits of `op_sel` that choose such a byte as `byte_sel`, in reverse.
    pub fn selects_source_byte(&self) -> bool {
        ["v_cvt_f32_fp8", "v_cvt_f32_bf8"].contains(&self.opcode.mnemonic)
    }
}

fn bit_list(name: &str, bits: u32, positions: &[usize]) -> String {
    let digits: Vec<_> = positions
        .iter()
        .map(|position| (bits >> position & 1).to_string())
        .collect();
    format!(" {name}:[{}]", digits.join(","))
}
