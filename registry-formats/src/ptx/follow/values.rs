//! What each register surely holds, whichever instruction wrote it last.

use std::collections::VecDeque;

use registry_model::layout::Place;

use super::body::{Body, Instruction, Name, Operand};
use super::opcode::{Operation, Space};
use crate::ptx::{Param, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// No instruction that writes it has been looked at yet.
    Unset,
    Constant(i64),
    Index(Index),
    /// A result of arithmetic, which is no address.
    Number,
    /// An address in the parameter `param`. `offset` counts from the first parameter.
    InParam {
        param: usize,
        offset: i64,
        index: Option<Index>,
    },
    /// Its low bytes are a copy of the field.
    Copy(Field),
    /// A field of 8 bytes plus numbers. If the sum is an address, the field is a pointer.
    Sum(Field),
    /// An address that is based on a field which is known to be a pointer.
    Address(Field),
    Unknown,
}

/// A multiple of a thread's or a block's index, which is 0 somewhere in every launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Index {
    /// `%tid.x` or the like.
    pub register: Name,
    pub stride: u32,
}

/// Bytes of a parameter. With an `index`, they are at `place` where that is 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub param: usize,
    pub place: Place,
    pub index: Option<Index>,
}

impl Field {
    /// At most `size` of its bytes, from `start`.
    pub fn part(self, start: u32, size: u32) -> Option<Self> {
        let place = Place {
            offset: self.place.offset + start,
            size: size.min(self.place.size.checked_sub(start)?),
        };
        (place.size > 0).then_some(Self { place, ..self })
    }
}

impl Index {
    fn times(self, factor: i64) -> Value {
        let factor = u32::try_from(factor).unwrap_or(0);
        match self.stride.checked_mul(factor) {
            Some(stride @ 1..) => Value::Index(Self { stride, ..self }),
            _ => Value::Number,
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let stride = self.stride.checked_add(other.stride)?;
        (self.register == other.register).then_some(Self { stride, ..self })
    }
}

impl Value {
    pub fn is_number(self) -> bool {
        match self {
            Self::Constant(_) | Self::Index(_) | Self::Number => true,
            Self::Copy(field) => field.place.size < 8,
            _ => false,
        }
    }

    /// The field that is a pointer, if this is an address.
    pub fn base(self) -> Option<Field> {
        match self {
            Self::Copy(field) if field.place.size == 8 => Some(field),
            Self::Sum(field) | Self::Address(field) => Some(field),
            _ => None,
        }
    }

    /// What holds of a register that has one value or the other.
    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Unset, value) | (value, Self::Unset) => value,
            _ if self.is_number() && other.is_number() => Self::Number,
            _ if self.base() == other.base() => self.base().map_or(Self::Unknown, Self::Sum),
            _ => Self::Unknown,
        }
    }

    fn part(self, start: u32, size: u32) -> Self {
        match self {
            Self::Copy(field) => field.part(start, size).map_or(Self::Number, Self::Copy),
            Self::Index(_) if start == 0 && size >= 4 => self,
            _ if size < 8 || self.is_number() => Self::Number,
            _ => Self::Unknown,
        }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Index(index), Self::Constant(factor))
            | (Self::Constant(factor), Self::Index(index)) => index.times(factor),
            _ => Self::Number,
        }
    }
}

/// The value of each of a body's names.
pub struct Values<'a> {
    of_names: Vec<Value>,
    params: &'a [Param],
}

impl<'a> Values<'a> {
    /// No value depends on a later source than the third.
    const SOURCES: usize = 3;

    /// Weakens the values until they hold for every instruction. Each can weaken only a few times.
    pub fn of(body: &Body<'_>, params: &'a [Param]) -> Self {
        let mut of_names = Vec::new();
        for (name, text) in body.names.iter().enumerate() {
            of_names.push(unwritten_value(name, text, params));
        }
        let mut readers = vec![Vec::new(); body.names.len()];
        for instruction in &body.instructions {
            for &result in instruction.results() {
                of_names[result] = Value::Unset;
            }
            for source in instruction.sources().iter().take(Self::SOURCES) {
                if let Operand::Name(name) | Operand::Address { base: name, .. } = *source {
                    readers[name].push(instruction);
                }
            }
        }
        let mut values = Self { of_names, params };
        let mut waiting = VecDeque::from_iter(&body.instructions);
        while let Some(instruction) = waiting.pop_front() {
            for (position, &result) in instruction.results().iter().enumerate() {
                let old = values.of_names[result];
                let new = old.join(values.result(instruction, position));
                if new != old {
                    values.of_names[result] = new;
                    waiting.extend(&readers[result]);
                }
            }
        }
        values
    }

    pub fn of_name(&self, name: Name) -> Value {
        self.of_names[name]
    }

    /// The source at `position`. Of one in brackets, the address.
    pub fn source(&self, instruction: &Instruction<'_>, position: usize) -> Value {
        match instruction.sources().get(position) {
            Some(&Operand::Name(name)) => self.of_names[name],
            Some(&Operand::Integer(value)) => Value::Constant(value),
            Some(&Operand::Address { base, offset }) => match self.of_names[base] {
                Value::Unset => Value::Unset,
                base => self.plus(base, Value::Constant(offset)),
            },
            _ => Value::Unknown,
        }
    }

    /// What the instruction writes to its result at `position`.
    pub fn result(&self, instruction: &Instruction<'_>, position: usize) -> Value {
        let opcode = instruction.opcode;
        if opcode.operation == Operation::Unknown {
            return Value::Unknown;
        }
        let sources = [0, 1, 2].map(|position| self.source(instruction, position));
        if sources.contains(&Value::Unset) {
            return Value::Unset;
        }
        let value = match (&instruction.operands[0], opcode.operation) {
            (Operand::Name(_) | Operand::Vector(_), Operation::Load) => {
                self.loaded(instruction, sources[0], position)
            }
            (Operand::Vector(parts), Operation::Move) => {
                let size = opcode.source.size / parts.len() as u32;
                sources[0].part(size * position as u32, size)
            }
            (Operand::Name(_), _) => self.computed(instruction, sources),
            _ => Value::Unknown,
        };
        // An address has 8 bytes, so whatever has fewer is a number.
        match value {
            Value::Unknown if (1..8).contains(&opcode.result.size) => Value::Number,
            _ => value,
        }
    }

    fn loaded(&self, instruction: &Instruction<'_>, address: Value, position: usize) -> Value {
        let Value::InParam {
            param,
            offset,
            index,
        } = address
        else {
            return Value::Unknown;
        };
        let opcode = instruction.opcode;
        let size = opcode.source.size;
        let offset = offset.saturating_add(i64::from(size) * position as i64);
        let Ok(offset) = u32::try_from(offset) else {
            return Value::Unknown;
        };
        let place = Place { offset, size };
        let is_of_params = matches!(opcode.space, Space::Param | Space::Generic);
        if is_of_params && size > 0 && self.params[param].place().contains(place) {
            Value::Copy(Field {
                param,
                place,
                index,
            })
        } else {
            Value::Unknown
        }
    }

    fn computed(&self, instruction: &Instruction<'_>, [a, b, c]: [Value; 3]) -> Value {
        let opcode = instruction.opcode;
        let size = opcode.source.size;
        match (opcode.operation, b) {
            (Operation::Move, _) => a,
            (Operation::Select, _) => a.join(b),
            (Operation::ConvertAddress, _) => match (opcode.space, a) {
                (Space::Global, _) => a.base().map_or(Value::Unknown, Value::Address),
                (Space::Param, Value::InParam { .. }) => a,
                _ => Value::Unknown,
            },
            (Operation::Resize, _) => a.part(0, size.min(opcode.result.size)),
            (Operation::Add, _) => self.plus(a, b),
            (Operation::Subtract, Value::Constant(b)) => {
                self.plus(a, Value::Constant(b.wrapping_neg()))
            }
            (Operation::Subtract, _) if b.is_number() => self.plus(a, Value::Number),
            (Operation::Multiply, _) => a.times(b),
            (Operation::MultiplyAdd, _) => self.plus(a.times(b), c),
            // A longer shift may put an address together from its halves.
            (Operation::ShiftLeft, Value::Constant(bits @ 0..32)) => {
                a.times(Value::Constant(1 << bits))
            }
            (Operation::ShiftRight, Value::Constant(bits @ (8 | 16 | 24 | 32)))
                if matches!(a, Value::Copy(_)) =>
            {
                let start = bits as u32 / 8;
                a.part(start, size.saturating_sub(start))
            }
            (Operation::And, Value::Constant(0xff)) => a.part(0, 1),
            (Operation::And, Value::Constant(0xffff)) => a.part(0, 2),
            (Operation::And, Value::Constant(0xffff_ffff)) => a.part(0, 4),
            (Operation::And | Operation::Extreme | Operation::Mix, _) => {
                match instruction.sources().len() {
                    1 if a.is_number() => Value::Number,
                    2 if a.is_number() && b.is_number() => Value::Number,
                    _ => Value::Unknown,
                }
            }
            (Operation::Divide | Operation::Convert | Operation::ShiftRight, _) => Value::Number,
            _ => Value::Unknown,
        }
    }

    fn plus(&self, a: Value, b: Value) -> Value {
        let sum = self.based_on(a, b).or_else(|| self.based_on(b, a));
        match (sum, a, b) {
            (Some(sum), ..) => sum,
            (_, Value::Index(a), Value::Index(b)) => a.plus(b).map_or(Value::Number, Value::Index),
            _ if a.is_number() && b.is_number() => Value::Number,
            _ => Value::Unknown,
        }
    }

    /// `base + added`, if that can only be an address by way of `base`.
    fn based_on(&self, mut base: Value, added: Value) -> Option<Value> {
        if let Value::InParam { offset, index, .. } = &mut base {
            match (added, *index) {
                (Value::Constant(step), _) => *offset = offset.checked_add(step)?,
                (Value::Index(added), None) => *index = Some(added),
                (Value::Index(added), Some(known)) => *index = Some(known.plus(added)?),
                _ => return None,
            }
            return Some(base);
        }
        let field = base.base()?;
        if !self.is_known_pointer(base) {
            return added.is_number().then_some(Value::Sum(field));
        }
        // In `p + n` only one is a pointer. What is unknown may be `q - p`, which leaves `q`.
        let is_a_count = added.base().is_some() && !self.is_known_pointer(added);
        (added.is_number() || is_a_count).then_some(Value::Address(field))
    }

    fn is_known_pointer(&self, value: Value) -> bool {
        let is_declared = |field: Field| self.params[field.param].ty == Type::Pointer;
        matches!(value, Value::Address(_)) || value.base().is_some_and(is_declared)
    }
}

/// The value of a name that no instruction writes.
fn unwritten_value(name: Name, text: &str, params: &[Param]) -> Value {
    if let Some(param) = params.get(name) {
        return Value::InParam {
            param: name,
            offset: param.offset.into(),
            index: None,
        };
    }
    match text.split_once('.') {
        Some(("%tid" | "%ctaid", _)) => Value::Index(Index {
            register: name,
            stride: 1,
        }),
        Some(_) => Value::Number,
        None => Value::Unknown,
    }
}
