//! What may become of the value in each register.

use std::ops::BitOr;

use super::body::{Body, Instruction, Name};
use super::opcode::{Operation, Space};
use super::values::Values;

/// A set of things that may happen to a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fates(u8);

impl Fates {
    const NONE: Self = Self(0);
    /// It bears on a test, an address, or what is stored in global memory.
    pub const MATTERS: Self = Self(1);
    /// It bears on the address of a write, or goes where it is not followed.
    pub const WRITTEN_THROUGH: Self = Self(2);
    /// It bears on a test, or goes where it is not followed.
    pub const TESTED: Self = Self(4);
    /// It is a term of an address.
    pub const ADDRESS: Self = Self(8);
    /// It is an operand of arithmetic on floats.
    pub const FLOAT: Self = Self(16);
    /// It is an operand of a product or a quotient of integers.
    pub const FACTOR: Self = Self(32);
    /// It bears on an address, as an index does.
    pub const INDEXES: Self = Self(64);

    const OF_ADDRESS: Self = Self(Self::ADDRESS.0 | Self::INDEXES.0 | Self::MATTERS.0);
    const LOST: Self = Self(Self::WRITTEN_THROUGH.0 | Self::TESTED.0);
    /// Those that pass from the result of any computation to its sources.
    const OF_ALL_SOURCES: Self = Self(Self::MATTERS.0 | Self::INDEXES.0 | Self::LOST.0);

    pub fn has(self, fate: Self) -> bool {
        self.0 & fate.0 != 0
    }

    pub fn without(self, fate: Self) -> Self {
        Self(self.0 & !fate.0)
    }

    fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }
}

impl BitOr for Fates {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The fates of each of a body's names.
pub struct AllFates(Vec<Fates>);

impl AllFates {
    pub fn of(body: &Body<'_>, values: &Values<'_>) -> Self {
        let mut writers = vec![Vec::new(); body.names.len()];
        for (number, instruction) in body.instructions.iter().enumerate() {
            for &result in instruction.results() {
                writers[result].push(number);
            }
        }
        let mut of_names = vec![Fates::NONE; body.names.len()];
        // An instruction is looked at again only when its results gain a fate.
        let mut of_results = vec![Fates::NONE; body.instructions.len()];
        let mut waiting = Vec::from_iter(0..body.instructions.len());
        while let Some(number) = waiting.pop() {
            let instruction = &body.instructions[number];
            for (position, source) in instruction.sources().iter().enumerate() {
                let fates = of_source(instruction, position, of_results[number], values);
                for &name in source.names() {
                    if of_names[name] | fates == of_names[name] {
                        continue;
                    }
                    of_names[name] = of_names[name] | fates;
                    for &writer in &writers[name] {
                        if of_results[writer] | fates != of_results[writer] {
                            of_results[writer] = of_results[writer] | fates;
                            waiting.push(writer);
                        }
                    }
                }
            }
        }
        Self(of_names)
    }

    pub fn of_name(&self, name: Name) -> Fates {
        self.0[name]
    }

    pub fn of_results(&self, instruction: &Instruction<'_>) -> Fates {
        let results = instruction.results().iter();
        results.fold(Fates::NONE, |all, &name| all | self.0[name])
    }
}

/// The fates that an instruction gives its source at `position`, if its results have `of_results`.
pub fn of_source(
    instruction: &Instruction<'_>,
    position: usize,
    of_results: Fates,
    values: &Values<'_>,
) -> Fates {
    let opcode = instruction.opcode;
    let passed_on = of_results.only(Fates::OF_ALL_SOURCES);
    let as_float = match opcode.source.is_float() {
        true => Fates::FLOAT,
        false => Fates::NONE,
    };
    match (opcode.operation, position) {
        (Operation::Load, _) => Fates::OF_ADDRESS,
        (Operation::Store | Operation::Atomic, 0) => Fates::OF_ADDRESS | Fates::WRITTEN_THROUGH,
        // Code copies whole structs to its stack, to shared memory and to its callees, with fields
        // that it never reads again.
        (Operation::Store, _) if !stores_to_global_memory(instruction, values) => Fates::LOST,
        (Operation::Store | Operation::Atomic, _) => Fates::LOST | Fates::MATTERS,
        (Operation::Move | Operation::Select | Operation::Resize, _) => of_results,
        // These also take a word apart.
        (Operation::ShiftRight | Operation::And | Operation::Mix, _) => of_results,
        (Operation::ConvertAddress, _) => passed_on | Fates::ADDRESS,
        (Operation::Add | Operation::Subtract, _) | (Operation::MultiplyAdd, 2) => {
            passed_on | of_results.only(Fates::ADDRESS)
        }
        (Operation::Multiply | Operation::MultiplyAdd | Operation::Divide, _) => {
            passed_on | Fates::FACTOR
        }
        (Operation::Match | Operation::Compare, _) => Fates::MATTERS | Fates::TESTED | as_float,
        (Operation::Convert | Operation::FloatMath, _) => passed_on | as_float,
        (Operation::ShiftLeft | Operation::Extreme, _) => passed_on,
        (Operation::Branch, _) => Fates::NONE,
        (Operation::Unknown, _) => Fates::LOST | passed_on,
    }
}

fn stores_to_global_memory(instruction: &Instruction<'_>, values: &Values<'_>) -> bool {
    match instruction.opcode.space {
        Space::Global => true,
        Space::Generic => values.source(instruction, 0).base().is_some(),
        Space::Param | Space::Other => false,
    }
}
