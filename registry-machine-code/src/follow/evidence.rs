//! What an instruction shows about the arguments that reach it.

use std::collections::BTreeMap;
use std::ops::Range;

use registry_model::layout::Place;

use super::declared::Declared;
use super::execute::{address_role, effect_of};
use super::registers::Registers;
use super::value::{Rest, Value};
use crate::Kind;
use crate::decode::Instruction;
use crate::decode::encoding::{Encoding, Role};
use crate::decode::instruction::source_number;
use crate::decode::operand::Operand;
use crate::meaning::{Access, Effect, Reading};

/// All that has been seen, each with the first instruction that shows it. It may conflict.
pub struct Evidence<'a> {
    pub declared: Declared<'a>,
    pub kinds: BTreeMap<(Place, Kind), &'a Instruction>,
    pub used: BTreeMap<Place, &'a Instruction>,
}

/// An instruction, and the registers just before it.
#[derive(Clone, Copy)]
pub struct Step<'a, 'r> {
    pub instruction: &'a Instruction,
    pub registers: &'r Registers,
}

impl Step<'_, '_> {
    fn read(self, operand: Operand, index: u8) -> Value {
        self.registers.read(self.instruction, operand, index)
    }

    /// The argument bytes that `bytes` of an operand's word `index` are a copy of.
    fn copied(self, operand: Operand, index: u8, bytes: Range<u8>) -> Option<Place> {
        match self.read(operand, index) {
            Value::Copy { offset, size } if bytes.start < size => Some(Place {
                offset: u32::from(offset) + u32::from(bytes.start),
                size: u32::from(bytes.end.min(size) - bytes.start),
            }),
            _ => None,
        }
    }

    /// The argument bytes that an operand of `size` bytes is a copy of. They are fewer if a
    /// narrower argument was extended.
    fn copied_operand(self, operand: Operand, size: u8) -> Option<Place> {
        let low = self.copied(
            operand,
            0,
            self.instruction.bytes_read(operand, size.min(4)),
        )?;
        let next = Place {
            offset: low.offset + 4,
            size: 4,
        };
        if size == 8 && low.size == 4 && self.copied(operand, 1, 0..4) == Some(next) {
            return Some(Place { size: 8, ..low });
        }
        Some(low)
    }

    /// Word `index` of what this operand is multiplied by or compared with.
    fn other_side(self, operand: Operand, index: u8) -> Value {
        let role = match operand.role {
            _ if self.instruction.opcode.encoding == Encoding::Sopk => {
                return Value::Constant(self.instruction.short_constant() as u32);
            }
            Role::Src0 => Role::Src1,
            _ => Role::Src0,
        };
        self.registers.read_role(self.instruction, role, index)
    }
}

impl<'a> Evidence<'a> {
    pub fn new(declared: Declared<'a>) -> Self {
        Self {
            declared,
            kinds: BTreeMap::new(),
            used: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, step: Step<'a, '_>) {
        let meaning = &step.instruction.opcode.meaning;
        match effect_of(step.instruction) {
            Effect::Memory(access) => return self.observe_memory(step, access),
            // Compilers also copy registers that they never use.
            Effect::Move | Effect::MovePair | Effect::Select => return,
            Effect::ReadLane | Effect::WriteLane | Effect::Swap => return,
            Effect::IndexedScalar | Effect::IndexedVector | Effect::Unknown => return,
            _ => {}
        }
        for &operand in &step.instruction.operands {
            let reading = match source_number(operand.role) {
                Some(number) => Some(meaning.sources[number as usize]),
                None if operand.role == Role::Dst => meaning.accumulator,
                None => None,
            };
            if let Some(reading) = reading {
                self.observe_source(step, operand, reading);
            }
        }
    }

    fn note(&mut self, step: Step<'a, '_>, place: Place, kind: Option<Kind>) {
        self.used.entry(place).or_insert(step.instruction);
        if let Some(kind) = kind {
            self.kinds.entry((place, kind)).or_insert(step.instruction);
        }
    }

    fn observe_source(&mut self, step: Step<'a, '_>, operand: Operand, reading: Reading) {
        let size = match reading {
            Reading::PackedFloats(size) => return self.observe_packed(step, operand, size),
            Reading::MixedFloat if step.instruction.high_lane_selects_high(operand.role) => 2,
            Reading::Float(size) | Reading::Factor(size) | Reading::Matched(size) => size,
            Reading::Compared { size, .. } | Reading::Scaled { size, .. } => size,
            // Where only 32 bits of a result matter, any register can be a source's high half.
            Reading::Bits | Reading::Term | Reading::MixedFloat => 4,
        };
        let Some(place) = step.copied_operand(operand, size) else {
            return;
        };
        match reading {
            Reading::Float(_) | Reading::MixedFloat => self.note(step, place, float(place, size)),
            _ if self.shows_integer(step, operand, reading, place) => {
                self.note(step, place, Some(Kind::Integer));
            }
            _ => self.note(step, place, None),
        }
    }

    /// A packed instruction names two floats in each operand, but may read only one of them.
    fn observe_packed(&mut self, step: Step<'a, '_>, operand: Operand, size: u8) {
        let low_lane = u8::from(step.instruction.selects_high(operand.role));
        let high_lane = u8::from(step.instruction.high_lane_selects_high(operand.role));
        let places = match size {
            // With an odd number of halves, the high lane works on whatever lies next to the last.
            2 => [
                step.copied(operand, 0, 2 * low_lane..2 * low_lane + 2),
                None,
            ],
            _ => [low_lane, high_lane].map(|word| step.copied(operand, word, 0..4)),
        };
        for place in places.into_iter().flatten() {
            self.note(step, place, float(place, size));
        }
    }

    fn shows_integer(
        &self,
        step: Step<'_, '_>,
        operand: Operand,
        reading: Reading,
        place: Place,
    ) -> bool {
        // A part of a float or of a pointer can be treated as a number, but a whole argument of
        // under 8 bytes is neither such a part nor a pointer.
        let is_whole_argument = self.declared.exactly(place).is_some();
        if place.size < 4 && !is_whole_argument {
            return false;
        }
        // The constants that pick floats apart are zero, negative, or larger than this.
        let largest_constant = if place.size < 4 { 0xff } else { 0xffff };
        match (reading, step.other_side(operand, 0)) {
            (Reading::Term, _) => place.size == 4 && is_whole_argument && operand.count == 1,
            // A shift by 1, 8 or more drops a float's sign, or moves its exponent.
            (Reading::Scaled { amount, .. }, _) => {
                let amount = step.registers.read_role(step.instruction, amount, 0);
                is_whole_argument && place.size >= 4 && matches!(amount, Value::Constant(2..8))
            }
            (Reading::Matched(_), Value::Constant(constant)) => {
                is_whole_argument && place.size == 4 && (1..=largest_constant).contains(&constant)
            }
            (Reading::Factor(_), Value::Constant(factor)) => place.size == 4 || factor <= 0xff,
            (Reading::Factor(_), _) => true,
            (Reading::Compared { is_lesser, .. }, Value::Constant(constant)) => {
                let bound = if is_lesser {
                    constant
                } else {
                    constant.wrapping_add(1)
                };
                (1..=largest_constant).contains(&bound)
            }
            // Pointers are compared too, but only with each other, and without a sign.
            (
                Reading::Compared {
                    size: 8,
                    signed: false,
                    ..
                },
                _,
            ) => step.other_side(operand, 1).is_number(),
            (Reading::Compared { .. }, _) => true,
            _ => false,
        }
    }

    fn observe_memory(&mut self, step: Step<'a, '_>, access: Access) {
        for &operand in step.instruction.operands.iter().filter(|o| !o.is_result) {
            for index in 0..operand.count {
                if let Some(place) = step.copied(operand, index, 0..4) {
                    self.note(step, place, None);
                }
            }
        }
        if let Some(offset) = self.pointer_behind_address(step) {
            let written = matches!(access, Access::Store | Access::Atomic);
            self.note(
                step,
                Place { offset, size: 8 },
                Some(Kind::Pointer { written }),
            );
        }
    }

    /// The offset of the argument on which a memory instruction's address is surely based.
    /// The high half decides, as indexes seldom reach it.
    fn pointer_behind_address(&self, step: Step<'_, '_>) -> Option<u32> {
        let address = step.instruction.operand(address_role(step.instruction))?;
        let low = step.read(address, 0).as_sum();
        let high = step.read(address, 1).as_sum();
        let has_one_candidate = high.rest == Rest::Numbers && high.terms().count() == 1;
        let mut pointer = None;
        for term in high.terms() {
            let offset = term.checked_sub(4)?;
            let place = Place {
                offset: offset.into(),
                size: 8,
            };
            // In `p + n` the code cannot tell which is the pointer, so the metadata must.
            let declared = self.declared.exactly(place);
            let is_pointer = has_one_candidate || declared.is_some_and(|slot| slot.is_pointer());
            if is_pointer && pointer.replace(offset).is_some() {
                return None;
            }
        }
        let offset = pointer.filter(|&offset| low.has(offset))?;
        (high.rest != Rest::Cancelling).then_some(offset.into())
    }
}

/// The kind of a float operand of `size` bytes, if all of them are in `place`.
fn float(place: Place, size: u8) -> Option<Kind> {
    match (size, place.size) {
        (2, 2) => Some(Kind::F16),
        (4, 4) => Some(Kind::F32),
        (8, 8) => Some(Kind::F64),
        _ => None,
    }
}
