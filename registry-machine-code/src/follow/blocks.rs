//! A kernel's instructions, cut into basic blocks.

use std::ops::Range;

use crate::Reason;
use crate::decode::encoding::Role;
use crate::decode::operand::LITERAL;
use crate::decode::{Instruction, InstructionSet};
use crate::meaning::Effect;

/// A kernel may reach this far. Its instructions then take about 200 MB.
const MOST_CODE_BYTES: u32 = 8 << 20;

/// The number of the trap that a failed `assert` raises. Unlike a debugger's, it never returns.
const ABORT: i32 = 2;

pub struct Program {
    pub instructions: Vec<Instruction>,
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub instructions: Range<usize>,
    /// The blocks that can come next, or why they are not known. That matters only if this block
    /// is reached.
    pub successors: Result<[Option<usize>; 2], Reason>,
}

/// Where control can go after an instruction.
#[derive(Clone, Copy)]
struct Exits {
    falls_through: bool,
    target: Option<i64>,
}

impl Program {
    pub fn decode(
        set: &'static InstructionSet,
        code: &[u8],
        entry: u32,
        wave_size: u32,
    ) -> Result<Self, Reason> {
        let mut instructions = Vec::new();
        let mut starts = vec![i64::from(entry)];
        let mut offset = entry;
        // The code may go on with other kernels, so decoding ends where no branch leads further.
        let mut furthest = i64::from(entry);
        while i64::from(offset) <= furthest && (offset as usize) < code.len() {
            if offset >= MOST_CODE_BYTES {
                return Err(Reason::StepLimit);
            }
            let Some(length) = set.decode(code, offset, wave_size, &mut instructions) else {
                offset += 4;
                starts.push(offset.into());
                continue;
            };
            offset += u32::from(length);
            let exits = exits(&instructions).unwrap_or(Exits::NONE);
            if exits.falls_through {
                furthest = furthest.max(offset.into());
            }
            if let Some(target) = exits.target {
                furthest = furthest.max(target);
                starts.push(target);
            }
            if exits.target.is_some() || !exits.falls_through {
                starts.push(offset.into());
            }
        }
        if instructions
            .first()
            .is_none_or(|first| first.offset != entry)
        {
            return Err(Reason::UnknownInstruction { offset: entry });
        }
        let blocks = cut(&instructions, &starts, code.len());
        Ok(Self {
            instructions,
            blocks,
        })
    }

    /// For each block, a rank that puts it after the blocks that lead to it, loops apart. This is
    /// reverse postorder.
    pub fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.blocks.len()];
        let mut next_rank = self.blocks.len();
        let mut seen = vec![false; self.blocks.len()];
        seen[0] = true;
        let mut path = vec![0];
        while let Some(&number) = path.last() {
            let [next, target] = self.blocks[number].successors.unwrap_or_default();
            if let Some(successor) = [target, next].into_iter().flatten().find(|&s| !seen[s]) {
                seen[successor] = true;
                path.push(successor);
            } else {
                next_rank -= 1;
                ranks[number] = next_rank;
                path.pop();
            }
        }
        ranks
    }
}

impl Exits {
    const NONE: Self = Self {
        falls_through: false,
        target: None,
    };
}

/// The exits of the last of these instructions; `None` if it jumps to an unknown place.
fn exits(instructions: &[Instruction]) -> Option<Exits> {
    let last = instructions.last()?;
    let branch_target = i64::from(last.end()) + 4 * i64::from(last.short_constant());
    let (falls_through, target) = match last.opcode.meaning.effect {
        Effect::End => (false, None),
        _ if last.opcode.mnemonic == "s_trap" && last.short_constant() == ABORT => (false, None),
        Effect::Branch => (false, Some(branch_target)),
        Effect::ConditionalBranch => (true, Some(branch_target)),
        Effect::Jump => (false, Some(long_branch_target(instructions)?)),
        _ => (true, None),
    };
    Some(Exits {
        falls_through,
        target,
    })
}

/// Compilers reach a distant label by `s_getpc`, an addition to each half, and `s_setpc`.
fn long_branch_target(instructions: &[Instruction]) -> Option<i64> {
    let recent = instructions.iter().rev().take(10);
    let mut steps = recent.filter(|step| {
        let mnemonic = step.opcode.mnemonic;
        !mnemonic.starts_with("s_wait") && !["s_sext_i32_i16", "s_delay_alu"].contains(&mnemonic)
    });
    let [jump, add_high, add_low, get] =
        [steps.next()?, steps.next()?, steps.next()?, steps.next()?];
    let low = jump.operand(Role::Src0)?.first;
    let adds_to = |add: &Instruction, register: u16| {
        let operands = [Role::Dst, Role::Src0].map(|role| add.operand(role).map(|o| o.first));
        add.opcode.meaning.effect == Effect::Add && operands == [Some(register); 2]
    };
    let is_long_branch = jump.opcode.mnemonic == "s_setpc_b64"
        && get.opcode.mnemonic == "s_getpc_b64"
        && get.operand(Role::Dst)?.first == low
        && adds_to(add_low, low)
        && adds_to(add_high, low + 1)
        && add_low.operand(Role::Src1)?.first == LITERAL;
    is_long_branch.then(|| i64::from(get.end()) + i64::from(add_low.literal as i32))
}

fn cut(instructions: &[Instruction], starts: &[i64], code_length: usize) -> Vec<Block> {
    let mut firsts: Vec<usize> = Vec::new();
    for &start in starts {
        let index = instructions.partition_point(|i| i64::from(i.offset) < start);
        if index < instructions.len() {
            firsts.push(index);
        }
    }
    firsts.sort_unstable();
    firsts.dedup();

    let mut blocks = Vec::new();
    for (number, &first) in firsts.iter().enumerate() {
        let end = firsts
            .get(number + 1)
            .copied()
            .unwrap_or(instructions.len());
        blocks.push(Block {
            instructions: first..end,
            successors: successors(instructions, first..end, &firsts, code_length),
        });
    }
    blocks
}

fn successors(
    instructions: &[Instruction],
    block: Range<usize>,
    firsts: &[usize],
    code_length: usize,
) -> Result<[Option<usize>; 2], Reason> {
    let last = &instructions[block.end - 1];
    let offset = last.offset;
    let block_at = |at: i64| {
        let found = firsts.binary_search_by_key(&at, |&first| instructions[first].offset.into());
        found.ok()
    };
    let exits = exits(&instructions[block]).ok_or(Reason::IndirectJump { offset })?;
    let mut successors = [None; 2];
    // Code may end without `s_endpgm`, after a call that does not return.
    if exits.falls_through && (last.end() as usize) < code_length {
        let unknown = Reason::UnknownInstruction { offset: last.end() };
        successors[0] = Some(block_at(last.end().into()).ok_or(unknown)?);
    }
    if let Some(target) = exits.target.filter(|&target| target != code_length as i64) {
        successors[1] = Some(block_at(target).ok_or(Reason::StrayBranch { offset })?);
    }
    Ok(successors)
}
