//! A quicker way to run the commonest steps: those on whole registers, with at most a negation.
//!
//! It takes the same rules, and only skips the questions whose answers are known beforehand.

use registry_machine_code::decode::operand::EXEC;

use super::step::{Source, Step, Target, Workspace, ZEROS};
use crate::alu::number::{Type, WORD};
use crate::alu::rule::{Constants, Inputs, Rule};
use crate::operand::{Place, Uniform};
use crate::wave::{Registers, Row, merge};

pub struct Shortcut {
    rule: Rule,
    constants: Constants,
    sources: [Fetch; 3],
    flags: Uniform,
    result: Option<usize>,
    flags_to: Option<u16>,
    flags_to_exec: bool,
}

enum Fetch {
    Register(usize),
    Constant(Box<Row>),
    /// A register with these bits flipped.
    Negated(usize, u32),
    Scalar(u16, u32),
}

impl Fetch {
    fn of(source: Option<Source>) -> Option<Self> {
        let Some(source) = source else {
            return Some(Self::Constant(Box::new(ZEROS)));
        };
        let is_whole = source.ty.bits() == 32 && source.part == WORD && source.shift == 0;
        if !is_whole || source.cleared != 0 || source.is_shuffled {
            return None;
        }
        Some(match (source.place, source.flipped) {
            (Place::Vector(register), 0) => Self::Register(register),
            (Place::Vector(register), flipped) => Self::Negated(register, flipped),
            (Place::Uniform(Uniform::Register(number)), flipped) => Self::Scalar(number, flipped),
            (Place::Uniform(Uniform::Constant(value)), flipped) => {
                Self::Constant(Box::new([value as u32 ^ flipped; 32]))
            }
            _ => return None,
        })
    }

    #[inline(always)]
    fn row<'a>(&'a self, registers: &'a Registers, half: usize, copy: &'a mut Row) -> &'a Row {
        match *self {
            Self::Register(register) => return registers.row(register, half),
            Self::Constant(ref row) => return row,
            Self::Negated(register, flipped) => flip(copy, registers.row(register, half), flipped),
            Self::Scalar(number, flipped) => *copy = [registers.scalar(number) ^ flipped; 32],
        }
        copy
    }
}

/// Inlined, this would not be vectorised.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn flip(to: &mut Row, from: &Row, bits: u32) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = from ^ bits;
    }
}

impl Shortcut {
    pub fn of(step: &Step) -> Option<Self> {
        let result = match step.result {
            None => None,
            Some(result) => {
                let is_word = matches!(
                    result.ty,
                    Type::F32 | Type::Signed(24 | 32) | Type::Unsigned(24 | 32)
                );
                match result.target {
                    Target::Vector(register)
                        if is_word
                            && result.bits == 32
                            && !result.clamps
                            && result.factor == 1.0 =>
                    {
                        Some(register)
                    }
                    _ => return None,
                }
            }
        };
        let [a, b, c] = step.sources.map(Fetch::of);
        Some(Self {
            rule: step.rule,
            constants: step.constants,
            sources: [a?, b?, c?],
            flags: step.flags,
            result,
            flags_to: step.flags_to,
            flags_to_exec: step.flags_to_exec,
        })
    }

    /// Whether the wave is in a state in which any shortcut does what its step does.
    #[inline(always)]
    pub fn applies(registers: &Registers) -> bool {
        registers.mode.departures() == 0 && !registers.is_indexing
    }
}

/// As [`step::run`](super::step::run), on the lanes of `exec`.
#[inline(always)]
pub fn run<const N: usize, const HALVES: usize>(
    steps: &[Shortcut; N],
    registers: &mut Registers,
    workspace: &mut Workspace,
) {
    let last = &steps[N - 1];
    let mut flags = 0;
    for half in 0..HALVES {
        let active = registers.scalar(EXEC + half as u16);
        if active == 0 {
            continue;
        }
        for (step, outputs) in steps.iter().zip(&mut workspace.outputs) {
            let [[a, _], [b, _], [c, _]] = &mut workspace.sources;
            let inputs = Inputs {
                sources: [
                    [step.sources[0].row(registers, half, a), &ZEROS],
                    [step.sources[1].row(registers, half, b), &ZEROS],
                    [step.sources[2].row(registers, half, c), &ZEROS],
                ],
                flags: match step.flags {
                    Uniform::Constant(flags) => (flags >> (32 * half)) as u32,
                    flags => (flags.read(registers) >> (32 * half)) as u32,
                },
                active,
                first_lane: 32 * half as u32,
                mode: registers.mode,
                constants: &step.constants,
            };
            (step.rule)(&inputs, outputs);
        }
        for (step, outputs) in steps.iter().zip(&workspace.outputs) {
            if let Some(register) = step.result {
                merge(registers.row_mut(register, half), &outputs.low, active);
            }
        }
        if last.flags_to.is_some() || last.flags_to_exec {
            flags |= u64::from(workspace.outputs[N - 1].flag_bits() & active) << (32 * half);
        }
    }
    if let Some(first) = last.flags_to {
        registers.set(first, HALVES, flags);
    }
    if last.flags_to_exec {
        registers.set(EXEC, HALVES, flags);
    }
}
