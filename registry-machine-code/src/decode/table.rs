//! The opcode table, read from `opcodes.txt` when a processor is first asked for.

use std::sync::{LazyLock, OnceLock};

use super::encoding::{Encoding, Family, Field, Layout, Role};
use crate::meaning::Meaning;

const TABLE: &str = include_str!("opcodes.txt");

/// The instructions of one processor.
pub struct InstructionSet {
    pub family: Family,
    /// Each encoding with its opcodes, indexed by their number.
    pub(super) encodings: Vec<(Layout, Vec<Option<Opcode>>)>,
}

/// One row of the table.
pub struct Opcode {
    pub mnemonic: &'static str,
    pub encoding: Encoding,
    pub(crate) meaning: Meaning,
    pub(super) operands: Vec<OperandForm>,
    /// Whether a constant word always follows the instruction.
    pub(super) has_literal: bool,
}

/// What the table says of an operand.
#[derive(Clone)]
pub(super) struct OperandForm {
    /// `None` for an implied `vcc`.
    pub field: Option<Field>,
    pub bank: Bank,
    pub count_in_wave32: u8,
    pub count_in_wave64: u8,
}

/// The kind of register that an operand's field names. A 9-bit field can also name a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bank {
    Scalar,
    Vector,
    HalfVector,
    Accumulator,
    /// The field's accumulator bit chooses.
    VectorOrAccumulator,
}

/// A `set` line of the table.
struct Set {
    letter: &'static str,
    processors: Vec<&'static str>,
    instructions: OnceLock<InstructionSet>,
}

static SETS: LazyLock<Vec<Set>> = LazyLock::new(|| {
    let mut sets = Vec::new();
    for line in TABLE.lines().take_while(|line| !line.starts_with("form")) {
        if let Some((letter, names)) = line.strip_prefix("set ").and_then(|l| l.split_once(' ')) {
            sets.push(Set {
                letter,
                processors: names.split(' ').collect(),
                instructions: OnceLock::new(),
            });
        }
    }
    sets
});

impl InstructionSet {
    /// Whether the table has a processor such as `gfx90a`. Unlike [`Self::of`], this reads none of it.
    pub fn knows(processor: &str) -> bool {
        SETS.iter().any(|set| set.processors.contains(&processor))
    }

    /// The instructions of a processor such as `gfx90a`, if the table has them.
    pub fn of(processor: &str) -> Option<&'static Self> {
        let set = SETS
            .iter()
            .find(|set| set.processors.contains(&processor))?;
        let read = || Self::read(set.letter, Family::of(processor));
        Some(set.instructions.get_or_init(read))
    }

    // The table is part of the program, and a test reads all of it, so `expect` cannot fail.
    fn read(letter: &str, family: Family) -> Self {
        let mut encodings = Vec::new();
        for layout in family.layouts() {
            let opcodes = (0..1 << layout.opcode.count).map(|_| None).collect();
            encodings.push((layout, opcodes));
        }
        let mut set = Self { family, encodings };
        for form in TABLE.split("\nform ").skip(1) {
            let (heading, pairs) = form.split_once('\n').expect("opcodes follow a form");
            let words: Vec<_> = heading.split(' ').collect();
            if words[0].contains(letter) {
                set.add_form(words[1], &words[2..], pairs);
            }
        }
        set
    }

    fn add_form(&mut self, encoding: &str, operand_words: &[&str], pairs: &'static str) {
        let (layout, opcodes) = self
            .encodings
            .iter_mut()
            .find(|(layout, _)| format!("{:?}", layout.encoding) == encoding)
            .expect("an encoding of the family");
        let mut operands = Vec::new();
        for word in operand_words {
            operands.extend(OperandForm::read(word, layout));
        }
        for pair in pairs.split_whitespace() {
            let (number, mnemonic) = pair.split_once('=').expect("OPCODE=MNEMONIC");
            opcodes[number.parse::<usize>().expect("an opcode")] = Some(Opcode {
                mnemonic,
                encoding: layout.encoding,
                meaning: Meaning::of(mnemonic, layout.encoding),
                operands: operands.clone(),
                has_literal: operand_words.contains(&"literal"),
            });
        }
    }
}

impl OperandForm {
    /// Reads a word such as `Dst:s1/2`. The word `literal` is no operand.
    fn read(word: &str, layout: &Layout) -> Option<Self> {
        let (role, registers) = word.split_once(':')?;
        let (bank, counts) = registers.split_at(1);
        let (wave32, wave64) = counts.split_once('/').unwrap_or((counts, counts));
        let mut fields = layout.fields.iter().copied();
        Some(Self {
            field: fields.find(|field| format!("{:?}", field.role) == role),
            bank: match bank {
                "s" => Bank::Scalar,
                "v" => Bank::Vector,
                "h" => Bank::HalfVector,
                "a" => Bank::Accumulator,
                _ => Bank::VectorOrAccumulator,
            },
            count_in_wave32: wave32.parse().expect("a count"),
            count_in_wave64: wave64.parse().expect("a count"),
        })
    }

    pub fn role(&self) -> Role {
        self.field.map_or(Role::Vcc, |field| field.role)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_set_can_be_read() {
        assert!(SETS.len() > 10);
        for set in SETS.iter() {
            let instructions = InstructionSet::of(set.processors[0]).expect("a listed processor");
            let encodings = instructions.encodings.iter();
            let opcodes = encodings.flat_map(|(_, opcodes)| opcodes).flatten();
            assert!(opcodes.count() > 1000, "set {}", set.letter);
        }
    }
}
