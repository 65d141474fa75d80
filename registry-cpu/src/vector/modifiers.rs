//! Makes steps of an instruction. Each encoding keeps its modifiers in other bits.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Family, Role};
use registry_machine_code::decode::instruction::Extension;
use registry_machine_code::decode::operand::{FIRST_VECTOR, Half, Operand, VCC};

use super::dpp;
use super::step::{Destination, Rest, Source, Step, Target};
use crate::alu::number::{Type, WORD};
use crate::alu::{Implied, Mnemonic, Operation};
use crate::code::Hardware;
use crate::operand::{Place, Uniform};

const SOURCES: [Role; 3] = [Role::Src0, Role::Src1, Role::Src2];

/// Where an instruction has its modifiers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// It has none.
    Short,
    Sdwa,
    Dpp,
    Long,
    /// It works on the low and the high element of its operands.
    Packed,
    /// Each source is an `f32` or either half of a register.
    Mixed,
    /// Its first two sources hold several elements each.
    Dot,
}

struct Builder<'a> {
    instruction: &'a Instruction,
    mnemonic: Mnemonic,
    operation: Operation,
    form: Form,
    clamps: bool,
}

/// One step, or one for each element of the result. `None` if anything is not modelled.
pub fn steps(instruction: &Instruction, hardware: &Hardware) -> Option<Vec<Step>> {
    let mnemonic = Mnemonic::parse(instruction.name(), hardware.fp8)?;
    let form = match (instruction.opcode.encoding, instruction.extension) {
        (Encoding::Vop3p, _) if mnemonic.is_packed => Form::Packed,
        (Encoding::Vop3p, _) if mnemonic.stem.contains("_mix") => Form::Mixed,
        (Encoding::Vop3p, _) if mnemonic.stem.starts_with("dot") => Form::Dot,
        (Encoding::Vop3, _) => Form::Long,
        (_, Some(Extension::Sdwa)) => Form::Sdwa,
        _ if dpp::has_modifiers(instruction) => Form::Dpp,
        _ => Form::Short,
    };
    let clamps = match form {
        Form::Short | Form::Dpp => false,
        Form::Sdwa => instruction.opcode.encoding != Encoding::Vopc && instruction.bit(45),
        // AMD's device library always sets the bit here, and means a plain sum by it.
        Form::Dot if (mnemonic.result, mnemonic.source) == (Type::F32, Type::F16) => false,
        _ => instruction.bit(15),
    };
    let builder = Builder {
        instruction,
        operation: Operation::of(&mnemonic, clamps)?,
        mnemonic,
        form,
        clamps,
    };
    let elements = if builder.has_two_elements() { 2 } else { 1 };
    (0..elements).map(|element| builder.step(element)).collect()
}

impl Builder<'_> {
    fn has_two_elements(&self) -> bool {
        let widens_pair =
            self.mnemonic.stem.ends_with("_pk") && is_small_float(self.mnemonic.source);
        self.mnemonic.is_packed || widens_pair
    }

    /// Whether it is one of gfx950's conversions with a scale.
    fn is_scaled(&self) -> bool {
        self.mnemonic.stem.starts_with("cvt_scalef32")
    }

    fn step(&self, element: u32) -> Option<Step> {
        let instruction = self.instruction;
        let mut results = instruction.operands.iter().filter(|it| it.is_result);
        let is_comparison = self.mnemonic.stem.starts_with("cmp");
        let result = match is_comparison {
            true => None,
            false => Some(self.destination(*results.next()?, element)?),
        };
        let mut step = Step {
            rule: self.operation.rule,
            constants: self.operation.constants,
            sources: [None; 3],
            flags: Uniform::ZERO,
            result,
            flags_to: results.next().map(|operand| operand.first),
            flags_to_exec: self.mnemonic.stem.starts_with("cmpx"),
        };
        for (number, role) in SOURCES.into_iter().enumerate() {
            let is_flags = number == 2 && self.operation.implied == Implied::Flags;
            if let Some(operand) = instruction.operand(role).filter(|_| !is_flags) {
                step.sources[number] = Some(self.source(operand, number, element)?);
            }
        }
        self.add_implied(&mut step)?;

        if self.mnemonic.stem == "bitop3" {
            let field = |start, count| instruction.field(start, count);
            step.constants.extra = field(59, 2) << 6 | field(8, 3) << 3 | field(61, 3);
        } else if self.has_sign_bits() {
            step.constants.extra = instruction.field(61, 2);
        } else if self.mnemonic.is_packed && self.mnemonic.stem == "mov" {
            step.sources = [step.sources[element as usize], None, None];
        }
        Some(step)
    }

    /// Whether `neg` says which sources are signed.
    fn has_sign_bits(&self) -> bool {
        self.mnemonic.name.contains("_iu")
    }

    fn add_implied(&self, step: &mut Step) -> Option<()> {
        let instruction = self.instruction;
        match self.operation.implied {
            Implied::Nothing => {}
            Implied::Accumulator => {
                let result = step.result?;
                let place = match result.target {
                    Target::Vector(register) => Place::Vector(register),
                    Target::Scalar(number) => Place::Uniform(Uniform::Register(number)),
                };
                let mut old = whole(place, result.ty);
                old.shift = result.shift;
                step.sources[2] = Some(old);
            }
            Implied::Literal(number) => {
                let literal = Place::Uniform(Uniform::Constant(instruction.literal.into()));
                step.sources[2] = Some(whole(literal, self.mnemonic.source));
                step.sources.swap(number, 2);
            }
            Implied::Flags if instruction.operand(Role::Src2).is_some() => {
                step.flags = Uniform::of(instruction, Role::Src2, Type::Unsigned(64))?;
            }
            Implied::Flags | Implied::Vcc => step.flags = Uniform::Pair(VCC),
        }
        Some(())
    }

    fn source(&self, operand: Operand, number: usize, element: u32) -> Option<Source> {
        let instruction = self.instruction;
        let role = operand.role;
        let bit = |first: u32, stride: u32| instruction.bit(first + stride * number as u32);
        let ty = match self.form {
            Form::Mixed if instruction.high_lane_selects_high(role) => Type::F16,
            Form::Mixed => Type::F32,
            _ => self.operation.sources[number],
        };
        // A constant takes the format of the floats that the operand holds, whatever a rule takes.
        let is_floats = self.holds_floats(number) && !ty.is_float();
        let format = if is_floats { self.mnemonic.source } else { ty };
        let mut source = whole(Place::of(instruction, operand, format)?, ty);
        source.is_shuffled = number == 0 && instruction.extension == Some(Extension::Dpp);
        // Compilers turn flushing on again before this last step of a division.
        source.may_flush &= self.mnemonic.stem != "div_fmas";
        if ty.bits() == 64 && operand.count < 2 {
            return None;
        }
        if operand.half == Some(Half::High) || self.mnemonic.stem == "cvt_hi" {
            source.shift = 16;
        }

        let (negates, is_absolute) = match self.form {
            Form::Short if self.mnemonic.is_packed => {
                // Families differ in what a constant's second element is.
                let Place::Vector(_) = source.place else {
                    return None;
                };
                source.shift = 16 * element;
                (false, false)
            }
            Form::Short => (false, false),
            Form::Sdwa | Form::Dpp | Form::Long if self.mnemonic.is_packed => return None,
            Form::Sdwa => {
                let (shift, bits) = sdwa_part(instruction.field(48 + 8 * number as u32, 3))?;
                source.shift = shift;
                source.part = if bit(51, 8) {
                    Type::Signed(bits)
                } else {
                    Type::Unsigned(bits)
                };
                (bit(52, 8), bit(53, 8))
            }
            Form::Dpp => (bit(52, 2), bit(53, 2)),
            Form::Long => {
                // Where there is a second result, its register lies in the bits of `op_sel` and `abs`.
                let has_all_bits = instruction.operand(Role::Sdst).is_none();
                if is_small_float(ty) {
                    source.shift = 8 * self.source_byte(ty);
                } else if has_all_bits && instruction.selects_high(role) && !self.is_scaled() {
                    (ty.bits() == 16 || self.mnemonic.stem.starts_with("cvt_pk")).then_some(())?;
                    source.shift = if ty.bits() == 16 { 16 } else { 0 };
                }
                match self.mnemonic.stem.as_str() {
                    "bitop3" => (false, false),
                    _ => (bit(61, 1), has_all_bits && bit(8, 1)),
                }
            }
            Form::Packed => {
                let takes_high = match element {
                    1 if self.mnemonic.stem != "mov" => instruction.high_lane_selects_high(role),
                    _ => instruction.selects_high(role),
                };
                select_element(&mut source, takes_high);
                (bit(if element == 0 { 61 } else { 8 }, 1), false)
            }
            Form::Mixed => {
                if ty == Type::F16 && instruction.selects_high(role) {
                    source.shift = 16;
                }
                (bit(61, 1), bit(8, 1))
            }
            Form::Dot if !self.mnemonic.source.is_float() => {
                let negates = bit(8, 1) || bit(61, 1) && !self.has_sign_bits();
                let has_halves = number < 2 && self.mnemonic.source.bits() == 16;
                let selects = instruction.selects_high(role)
                    || has_halves && !instruction.high_lane_selects_high(role);
                return (!negates && !selects).then_some(source);
            }
            Form::Dot if number == 2 && instruction.selects_high(role) => return None,
            Form::Dot if number == 2 => (bit(61, 1), bit(8, 1)),
            Form::Dot => {
                let is_in_order =
                    !instruction.selects_high(role) && instruction.high_lane_selects_high(role);
                source.flipped = u32::from(bit(61, 1)) << 15 | u32::from(bit(8, 1)) << 31;
                return is_in_order.then_some(source);
            }
        };
        if is_small_float(ty) {
            source.shift += ty.bits() * element;
        }
        if negates || is_absolute {
            let moves_floats = matches!(self.mnemonic.stem.as_str(), "cndmask" | "mov");
            let holds_pair = self.mnemonic.stem.starts_with("dot") || self.is_scaled();
            let is_one_float = self.holds_floats(number) && !holds_pair;
            (ty.is_float() && !is_small_float(ty) || is_one_float || moves_floats).then_some(())?;
            let sign = 1 << ((ty.bits() - 1) % 32);
            source.cleared = if is_absolute { sign } else { 0 };
            source.flipped = if negates { sign } else { 0 };
        }
        Some(source)
    }

    /// Whether the source holds floats, even if the rule takes it as bits.
    fn holds_floats(&self, number: usize) -> bool {
        let stem = self.mnemonic.stem.as_str();
        let takes_bits = stem == "pack" || stem.starts_with("dot") && number < 2;
        self.mnemonic.source.is_float() && (number == 0 || takes_bits)
    }

    /// The first byte that `op_sel` chooses of a register of small floats.
    fn source_byte(&self, ty: Type) -> u32 {
        let [first, second] = [11, 12].map(|bit| self.instruction.field(bit, 1));
        if self.has_two_elements() && ty.bits() == 8 {
            2 * first
        } else if self.is_scaled() {
            2 * second + first
        } else {
            2 * first + second
        }
    }

    fn destination(&self, operand: Operand, element: u32) -> Option<Destination> {
        let instruction = self.instruction;
        let ty = self.operation.result;
        let omod = match self.form {
            Form::Sdwa => instruction.field(46, 2),
            Form::Long if self.mnemonic.stem != "bitop3" => instruction.field(59, 2),
            _ => 0,
        };
        let mut destination = Destination {
            target: Target::Scalar(operand.first),
            ty,
            shift: 0,
            bits: 32,
            rest: Rest::Zeros,
            factor: if ty.is_float() {
                [1.0, 2.0, 4.0, 0.5][omod as usize]
            } else {
                1.0
            },
            always_multiplies: instruction.family >= Family::Gfx12,
            clamps: self.clamps && ty.is_float(),
        };
        let Some(register) = operand.first.checked_sub(FIRST_VECTOR) else {
            return Some(destination);
        };
        let is_narrow = ty.bits() == 16;
        let register = usize::from(register) + if is_narrow { 0 } else { element as usize };
        destination.target = Target::Vector(register);
        if ty.bits() == 64 && operand.count < 2 {
            return None;
        }

        if self.form == Form::Sdwa {
            let (shift, bits) = sdwa_part(instruction.field(40, 3))?;
            (destination.shift, destination.bits) = (shift, bits.into());
            destination.rest =
                *[Rest::Zeros, Rest::Sign, Rest::Kept].get(instruction.field(43, 2) as usize)?;
        } else if ty == Type::Unsigned(8) && self.is_scaled() {
            (destination.shift, destination.bits) = (8 * instruction.field(13, 2), 8);
            destination.rest = Rest::Kept;
        } else if is_narrow {
            let is_high = element == 1
                || operand.half == Some(Half::High)
                || self.form == Form::Long
                    && instruction.selects_high(Role::Dst)
                    && !self.has_two_elements()
                || self.mnemonic.stem.ends_with("mixhi");
            destination.shift = if is_high { 16 } else { 0 };
            destination.bits = 16;
            if is_high || !self.clears_high_half() {
                destination.rest = Rest::Kept;
            }
        }
        Some(destination)
    }

    /// On gfx9, the 16-bit instructions that keep gfx8's behaviour clear the rest of their result.
    fn clears_high_half(&self) -> bool {
        let instruction = self.instruction;
        let stem = self.mnemonic.stem.as_str();
        let has_two_sources =
            instruction.operand(Role::Src2).is_none() && self.operation.implied == Implied::Nothing;
        let is_new = self.mnemonic.is_packed
            || self.is_scaled()
            || stem.starts_with("cvt_pk")
            || matches!(self.mnemonic.name.as_str(), "add_i16" | "sub_i16");
        instruction.family < Family::Gfx10
            && (has_two_sources && !is_new || stem.ends_with("legacy"))
    }
}

fn is_small_float(ty: Type) -> bool {
    matches!(ty, Type::Fp8(_) | Type::Tiny(_))
}

/// A source with no modifier.
fn whole(place: Place, ty: Type) -> Source {
    Source {
        place,
        is_shuffled: false,
        ty,
        shift: 0,
        part: WORD,
        cleared: 0,
        flipped: 0,
        may_flush: ty == Type::F32,
    }
}

/// Narrows a packed source to one of its elements.
fn select_element(source: &mut Source, is_high: bool) {
    if source.ty.bits() == 16 {
        source.shift = 16 * u32::from(is_high);
        return;
    }
    source.place = match source.place {
        Place::Vector(first) => Place::Vector(first + usize::from(is_high)),
        Place::Uniform(Uniform::Pair(first)) => {
            Place::Uniform(Uniform::Register(first + u16::from(is_high)))
        }
        Place::Uniform(Uniform::Constant(value)) if is_high => {
            Place::Uniform(Uniform::Constant(value >> 32))
        }
        other => other,
    };
}

/// The shift and the bits of what an SDWA selector names: a byte, a half or the whole.
fn sdwa_part(selector: u32) -> Option<(u32, u8)> {
    match selector {
        0..4 => Some((8 * selector, 8)),
        4 | 5 => Some((16 * (selector - 4), 16)),
        6 => Some((0, 32)),
        _ => None,
    }
}
