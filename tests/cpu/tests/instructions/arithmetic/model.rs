//! What an instruction must do. The pseudocode gives the operation; how operands reach it and
//! results leave it is from the manuals' chapters on operands and modifiers.

use super::dpp::Fetch;
use super::instruction::{Extension, Instruction, Part, Place, Source, Unused};
use crate::float::{self, Format};
use crate::gpu::Gpu;
use crate::pseudocode::{Evaluator, OperandType, Program, Type, Value, mask};
use crate::state::{EXEC, M0, State, VCC};

pub struct Model<'a> {
    pub gpu: Gpu,
    pub instruction: &'a Instruction,
    pub program: &'a Program,
    /// Whether the mnemonic also has an encoding of 32 bits.
    pub has_short_encoding: bool,
    pub before: &'a State,
}

impl Model<'_> {
    /// Writes the results into `after`.
    pub fn apply(&self, after: &mut State) {
        let instruction = self.instruction;
        let mut evaluator = Evaluator::new(self.program, after);
        evaluator.saturates =
            instruction.clamp && instruction.result_type.element.format().is_none();
        self.set_fields(&mut evaluator);
        if instruction.opcode.encoding.starts_with('S') {
            self.run_scalar(&mut evaluator);
        } else if self.runs_once() {
            self.run_lane(&mut evaluator, 0);
        } else {
            self.run_lanes(&mut evaluator);
        }
    }

    /// Whether the pseudocode speaks of the whole wave.
    fn runs_once(&self) -> bool {
        self.instruction.opcode.mentions(&["lane", "v_s_"])
    }

    /// Whether the pseudocode applies `op_sel` itself.
    fn selects_itself(&self) -> bool {
        self.program.text.contains("OPSEL")
    }

    /// Sets the variables that are the same for all lanes.
    fn set_fields(&self, evaluator: &mut Evaluator<'_>) {
        let instruction = self.instruction;
        let packing = instruction.packing;
        evaluator.set("OPSEL", self.op_sel().into());
        evaluator.set(
            "OPSEL_HI",
            packing.map_or(0, |packing| packing.op_sel_hi).into(),
        );
        evaluator.set("NEG", packing.map_or(0, |packing| packing.neg_lo).into());
        if let Some(table) = instruction.truth_table {
            evaluator.set("NEG", table.into());
            evaluator.set("ABS", (table >> 3).into());
            evaluator.set("OMOD", (table >> 6).into());
        }
        for name in ["SIMM16", "SIMM32"] {
            let immediate = instruction.immediate.unwrap_or(0).into();
            evaluator.set(name, self.flush(immediate, instruction.result_type));
        }
        // SDWA's part is selected before the pseudocode runs, so it must find none of these.
        evaluator.set("SDWA_SRC0_SEL", 0);
        for name in ["BYTE1", "BYTE2", "BYTE3", "WORD1"] {
            evaluator.set(name, 1);
        }
        evaluator.set("RESULT_SHIFT", self.result_shift().into());
        evaluator.set("M0", self.before.scalar(M0, 1));
        evaluator.set("EXEC_LO", self.before.scalar(EXEC, 1));
        for (name, source) in ["SRC0", "SRC1"].into_iter().zip(&instruction.sources) {
            evaluator.set(name, register_number(source.place));
        }
        for name in ["DST", "VDST"] {
            evaluator.set(name, instruction.destination.map_or(0, register_number));
        }
    }

    /// `.h` is another way to write a bit of `op_sel`.
    fn op_sel(&self) -> u32 {
        let is_high = |place| u32::from(matches!(place, Some(Place::Half { is_high: true, .. })));
        let mut bits = self.instruction.op_sel | is_high(self.instruction.destination) << 3;
        for (index, source) in self.instruction.sources.iter().enumerate() {
            bits |= is_high(Some(source.place)) << index;
        }
        bits
    }

    fn run_scalar(&self, evaluator: &mut Evaluator<'_>) {
        let instruction = self.instruction;
        evaluator.set("SCC", self.before.scc.into());
        if instruction.opcode.encoding == "Sopk" {
            // Some manuals call the immediate the last source.
            let immediate = instruction.immediate.unwrap().into();
            let is_compare = instruction.opcode.mentions(&["cmpk"]);
            let register = self.read(instruction.destination.unwrap(), instruction.result_type, 0);
            evaluator.set("S0", if is_compare { register } else { immediate });
            evaluator.set("S1", immediate);
        }
        self.run_lane(evaluator, 0);
        if let Some(scc) = evaluator.get("SCC") {
            evaluator.state.scc = scc != 0;
        }
        if let Some(exec) = evaluator.get("EXEC") {
            evaluator.state.set_exec(exec as u64);
        }
    }

    fn run_lanes(&self, evaluator: &mut Evaluator<'_>) {
        let opcode = &self.instruction.opcode;
        let is_cmpx = opcode.mentions(&["v_cmpx"]);
        let writes_mask = is_cmpx || self.instruction.mask_result.is_some();
        let is_compare = opcode.mentions(&["v_cmp"]);
        // A lane that is not active gives a mask zero.
        let mut bits = 0;
        for lane in self.before.active_lanes() {
            self.run_lane(evaluator, lane);
            if writes_mask {
                let bit = match evaluator.get("D1") {
                    Some(carry) => carry,
                    None if is_cmpx => evaluator.get("EXEC").unwrap() >> lane,
                    None if is_compare => evaluator.get("D0").unwrap() >> lane,
                    None => evaluator.get("VCC").unwrap() >> lane,
                };
                bits |= (bit & 1) << lane;
            }
        }
        if let Some(Place::Scalar { first, count }) = self.instruction.mask_result {
            evaluator.state.set_scalar(first, count, bits);
        }
        if is_cmpx {
            evaluator.state.set_exec(bits as u64);
        }
    }

    fn run_lane(&self, evaluator: &mut Evaluator<'_>, lane: usize) {
        let instruction = self.instruction;
        evaluator.set("laneId", lane as u128);
        evaluator.set("EXEC", self.before.scalar(EXEC, 2));
        evaluator.set("VCC", self.before.scalar(VCC, 2));
        for (index, source) in instruction.sources.iter().enumerate() {
            let fetch = match &instruction.extension {
                Some(Extension::Dpp(dpp)) if index == 0 => dpp.fetch(lane, self.before),
                _ => Fetch::From(lane),
            };
            let bits = match fetch {
                Fetch::From(lane) => self.read(source.place, source.ty, lane),
                Fetch::Zero => 0,
                Fetch::Nothing => return,
            };
            if source.is_mask {
                evaluator.set("VCC", bits);
                continue;
            }
            let bits = self.modify_source(bits, source, index);
            evaluator.set(["S0", "S1", "S2"][index], bits);
            evaluator.set_element("S", index, bits);
        }
        let Some(destination) = instruction.destination else {
            evaluator.set("D0", 0);
            return evaluator.run();
        };
        let old = self.read(destination, instruction.result_type, lane);
        let shift = if self.selects_itself() {
            0
        } else {
            self.result_shift()
        };
        evaluator.set("D0", self.flush(old >> shift, instruction.result_type));
        evaluator.run();

        if instruction.opcode.mentions(&["v_swap_b"]) {
            self.write_swapped_source(evaluator, lane);
        }
        // Without either, the pseudocode has written the registers itself.
        if let Some(result) = evaluator.get("D0").or(evaluator.get("D")) {
            let bits = self.place_result(self.modify_result(result), old);
            write(evaluator.state, destination, lane, bits);
        }
    }

    fn write_swapped_source(&self, evaluator: &mut Evaluator<'_>, lane: usize) {
        let source = &self.instruction.sources[0];
        let (old, new) = (
            self.read(source.place, source.ty, lane),
            evaluator.get("S0").unwrap(),
        );
        let bits = insert(old, 16 * (self.op_sel() & 1), source.ty.width(), new);
        write(evaluator.state, source.place, lane, bits);
    }

    /// Whole registers, or a constant as an operand of type `ty` sees it.
    fn read(&self, place: Place, ty: OperandType, lane: usize) -> u128 {
        match (place, ty.element) {
            (Place::Vector { first, count }, _) => self.before.vector(first, count, lane),
            (Place::Half { register, .. }, _) => self.before.vector(register, 1, lane),
            (Place::Scalar { first, count }, _) => self.before.scalar(first, count),
            (Place::Integer(number), _) => number as u128 & mask(ty.width().max(32)),
            (Place::Float(number), Type::Float(format)) => format.encode(number).into(),
            (Place::Float(number), element) if element.width() == 64 => number.to_bits().into(),
            (Place::Float(number), _) => float::F32.encode(number).into(),
            (Place::Literal(bits), Type::Float(float::F64)) => u128::from(bits) << 32,
            (Place::Literal(bits), Type::Signed(64)) => bits as i32 as u128,
            (Place::Literal(bits), _) => bits.into(),
        }
    }

    fn modify_source(&self, mut bits: u128, source: &Source, index: usize) -> u128 {
        let is_set = |bits: u32| bits >> index & 1 != 0;
        let width = source.ty.element.width();
        let mut sign = 1 << (width - 1);
        if source.part != Part::Whole {
            let (low, width) = source.part.span();
            let ty = if source.sext {
                Type::Signed(width)
            } else {
                Type::Unsigned(width)
            };
            bits = Value::from_bits(ty, bits >> low).number as u128 & mask(32);
        }
        match self.instruction.packing {
            Some(packing)
                if self.instruction.opcode.mentions(&["_mix"]) && is_set(packing.op_sel_hi) =>
            {
                sign = 0x8000_8000;
            }
            _ if self.instruction.opcode.mentions(&["_mix"]) && self.gpu.flushes => {
                bits = float::F32.flush(bits as u64).into();
            }
            _ if self.selects_itself() => {}
            Some(packing) if source.ty.count == 2 => {
                let half = |is_high, negates| {
                    let element = bits >> (u32::from(is_high) * width) & mask(width);
                    if negates { element ^ sign } else { element }
                };
                let low = half(is_set(self.op_sel()), is_set(packing.neg_lo));
                bits = half(is_set(packing.op_sel_hi), is_set(packing.neg_hi)) << width | low;
            }
            Some(packing) if is_set(packing.neg_lo) && source.ty.element.format().is_some() => {
                bits ^= sign
            }
            _ if is_set(self.op_sel()) => bits >>= 16,
            _ => {}
        }
        if source.abs {
            bits &= !sign;
        }
        if source.neg {
            bits ^= sign;
        }
        // These two see subnormal numbers in every mode.
        if self.instruction.opcode.mentions(&["class", "div_fmas"]) {
            return bits;
        }
        self.flush(bits, source.ty)
    }

    fn flush(&self, bits: u128, ty: OperandType) -> u128 {
        if !self.gpu.flushes || ty.element != Type::Float(float::F32) {
            return bits;
        }
        map_elements(bits, 0, ty, |element| float::F32.flush(element))
    }

    /// The lowest bit of the result in its register.
    pub fn result_shift(&self) -> u32 {
        match &self.instruction.extension {
            Some(Extension::Sdwa { part, .. }) => part.span().0,
            _ if self.instruction.opcode.mentions(&["mixhi"]) => 16,
            _ if self.instruction.result_type.width() == 8 => 8 * (self.op_sel() >> 2),
            _ => 16 * (self.op_sel() >> 3),
        }
    }

    fn modify_result(&self, bits: u128) -> u128 {
        let ty = self.instruction.result_type;
        let Some(format) = ty.element.format() else {
            return bits;
        };
        let shift = if self.selects_itself() {
            self.result_shift()
        } else {
            0
        };
        map_elements(self.flush(bits, ty), shift, ty, |element| {
            self.modify_float(element, format)
        })
    }

    fn modify_float(&self, mut bits: u64, format: Format) -> u64 {
        let allows_omod = self.gpu.generation() >= 12 || self.gpu.flushes && format == float::F32;
        if let Some(factor) = self.instruction.omod
            && allows_omod
        {
            // It flushes subnormal numbers, and adding zero makes negative zero positive.
            let scaled = format.encode(format.decode(format.flush(bits)) * factor);
            bits = format.encode(format.decode(format.flush(scaled)) + 0.0);
        }
        // AMD's device library sets `clamp` on this one, and expects the plain sum.
        let ignores_clamp = self.instruction.opcode.mentions(&["dot2_f32_f16"]);
        if self.instruction.clamp && !ignores_clamp {
            let number = format.decode(bits);
            bits = format.encode(if number > 0.0 { number.min(1.0) } else { 0.0 });
        }
        bits
    }

    /// The destination's whole registers, which held `old`.
    fn place_result(&self, result: u128, old: u128) -> u128 {
        let instruction = self.instruction;
        let is_narrow = instruction.result_type.width() <= 16;
        if let Some(Extension::Sdwa { part, unused }) = instruction.extension
            && instruction.result_type.width() <= 32
        {
            let (low, width) = part.span();
            let result = if is_narrow { result & 0xffff } else { result };
            return match unused {
                Unused::Pad => insert(0, low, width, result),
                Unused::Sext => {
                    (Value::from_bits(Type::Signed(width), result).number as u128) << low
                }
                Unused::Preserve => insert(old, low, width, result),
            };
        }
        if !is_narrow || self.selects_itself() || instruction.opcode.mentions(&["v_s_"]) {
            return result;
        }
        // The scalar unit clears the other half, and so do the instructions that gfx9 took from gfx8.
        let opcode = &instruction.opcode;
        let is_from_gfx8 = opcode.mentions(&["legacy"])
            || self.has_short_encoding && !opcode.mentions(&["v_mac", "v_mad"]);
        let clears = self.gpu.generation() == 9 && is_from_gfx8 || opcode.encoding.starts_with('S');
        insert(
            if clears { 0 } else { old },
            self.result_shift(),
            16,
            result,
        )
    }
}

fn register_number(place: Place) -> u128 {
    match place {
        Place::Vector { first, .. }
        | Place::Scalar { first, .. }
        | Place::Half {
            register: first, ..
        } => first as u128,
        _ => 0,
    }
}

/// Writes whole registers. A constant takes nothing.
pub fn write(state: &mut State, place: Place, lane: usize, bits: u128) {
    match place {
        Place::Vector { first, count } => state.set_vector(first, count, lane, bits),
        Place::Half { register, .. } => state.set_vector(register, 1, lane, bits),
        Place::Scalar { first, count } => state.set_scalar(first, count, bits),
        _ => {}
    }
}

pub fn insert(old: u128, low: u32, width: u32, new: u128) -> u128 {
    old & !(mask(width) << low) | (new & mask(width)) << low
}

/// Changes each element of an operand that starts at bit `shift`.
fn map_elements(mut bits: u128, shift: u32, ty: OperandType, change: impl Fn(u64) -> u64) -> u128 {
    let width = ty.element.width();
    for index in 0..ty.count {
        let low = shift + index * width;
        bits = insert(
            bits,
            low,
            width,
            change((bits >> low & mask(width)) as u64).into(),
        );
    }
    bits
}
