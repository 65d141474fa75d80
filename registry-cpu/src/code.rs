//! A code object's instructions. Each becomes a closure when a wave first reaches it, so calls and
//! computed jumps need nothing more.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use registry_machine_code::decode::encoding::{Encoding, Family};
use registry_machine_code::decode::operand::FIRST_VECTOR;
use registry_machine_code::decode::{Instruction, InstructionSet};
use registry_model::target::TargetId;

use crate::alu::number::Fp8Flavour;
use crate::checks::polling;
use crate::checks::waits::{self, Issue};
use crate::fault::{Fault, FaultKind, Result};
use crate::run::Context;
use crate::wave::{Registers, Wave};
use crate::{scalar, transfer, vector};

/// What an instruction does.
pub type Run =
    Box<dyn Fn(&mut Wave, &mut Context<'_, '_>) -> std::result::Result<(), Stop> + Send + Sync>;

/// Why a wave does not simply go on to its next instruction.
pub enum Stop {
    Ended,
    AtBarrier,
    /// It is waiting in a loop, so others should run.
    Idle(Idleness),
    /// The instruction has done nothing, as it must see what all earlier blocks have done.
    NeedsTurn,
    Fault(Box<Fault>),
}

/// Who could end a wave's wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Idleness {
    OnBlock,
    OnGrid,
}

impl From<Box<Fault>> for Stop {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault)
    }
}

/// An instruction that touches nothing but registers.
pub fn on_registers(work: impl Fn(&mut Registers) + Send + Sync + 'static) -> Run {
    Box::new(move |wave, _| {
        work(&mut wave.registers);
        Ok(())
    })
}

/// What instructions need to know of the GPU.
#[derive(Clone, Copy)]
pub struct Hardware {
    set: &'static InstructionSet,
    pub family: Family,
    pub wave_size: u32,
    pub fp8: Fp8Flavour,
    /// With error correction on, a load into half a register clears the other half.
    pub clears_other_half: bool,
    /// Whether `v0` starts with the thread's index along all three axes.
    pub packs_thread_index: bool,
}

impl Hardware {
    pub fn of(target: TargetId, wave_size: u32) -> Option<Self> {
        let processor = target.processor().to_string();
        let set = InstructionSet::of(&processor)?;
        Some(Self {
            set,
            family: set.family,
            wave_size,
            fp8: if processor.starts_with("gfx94") {
                Fp8Flavour::Fnuz
            } else {
                Fp8Flavour::Ocp
            },
            clears_other_half: target.processor().has_sramecc() && target.sramecc() != Some(false),
            packs_thread_index: matches!(set.family, Family::Gfx94 | Family::Gfx11 | Family::Gfx12)
                || processor == "gfx90a",
        })
    }

    pub fn with_wave_size(self, wave_size: u32) -> Self {
        Self { wave_size, ..self }
    }

    /// The instruction at `address`, or both halves of a dual one. `bytes` start at `start`.
    fn decode(&self, bytes: &[u8], start: u64, address: u64) -> Option<Vec<Instruction>> {
        let rest = bytes.get(usize::try_from(address.checked_sub(start)?).ok()?..)?;
        let mut halves = Vec::new();
        self.set.decode(rest, 0, self.wave_size, &mut halves)?;
        for half in &mut halves {
            half.offset = address as u32;
        }
        Some(halves)
    }

    fn build(&self, halves: &[Instruction], polls: bool) -> Option<Run> {
        use Encoding::*;
        match halves[0].opcode.encoding {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => scalar::build(&halves[0], self),
            Smem | Ds | Flat | Scratch | Global | Mubuf => transfer::build(&halves[0], self, polls),
            Vop1 | Vop2 | Vopc | Vop3 | Vop3p | VopdX | VopdY => vector::build(halves, self),
        }
    }
}

/// An instruction that is ready to run.
pub struct Op {
    pub run: Run,
    /// Its bytes, and those of the hints that follow it.
    pub length: u8,
    /// Whether it is one that `s_setvskip` skips.
    pub is_vector: bool,
    /// One more than the last vector register that it names.
    pub vector_registers: u16,
    /// The registers that no load may still be filling.
    pub uses: Vec<Range<u16>>,
    /// What it leaves under way.
    pub issue: Option<Issue>,
    mnemonics: Vec<&'static str>,
}

/// The most hints that one op passes over.
const MOST_HINTS: usize = 4;

/// The words of code whose ops get their room together.
const PAGE_WORDS: usize = 128;

/// The instructions of a code object, for one size of wave.
pub struct Code {
    pub hardware: Hardware,
    bytes: Arc<[u8]>,
    /// The address of the first byte.
    start: u64,
    pages: Vec<OnceLock<Box<[OnceLock<Op>; PAGE_WORDS]>>>,
}

impl Code {
    pub fn new(hardware: Hardware, bytes: Arc<[u8]>, start: u64) -> Self {
        let pages = bytes.len().div_ceil(4 * PAGE_WORDS);
        Self {
            hardware,
            bytes,
            start,
            pages: (0..pages).map(|_| OnceLock::new()).collect(),
        }
    }

    /// The instruction at `address`, or both halves of a dual one.
    pub fn decode(&self, address: u64) -> Option<Vec<Instruction>> {
        self.hardware.decode(&self.bytes, self.start, address)
    }

    /// The number of the word at `address`. If it is not aligned, that is beyond all code.
    #[inline(always)]
    fn word_at(&self, address: u64) -> usize {
        address.wrapping_sub(self.start).rotate_right(2) as usize
    }

    /// The op at `address`, if a wave has reached it before.
    #[inline(always)]
    pub fn ready(&self, address: u64) -> Option<&Op> {
        let word = self.word_at(address);
        self.pages.get(word / PAGE_WORDS)?.get()?[word % PAGE_WORDS].get()
    }

    /// Whether an instruction could start at `address`.
    pub fn contains(&self, address: u64) -> bool {
        self.word_at(address) < self.bytes.len() / 4
    }

    /// Makes the op at `address`, which must be [contained](Self::contains).
    #[cold]
    pub fn prepare(&self, address: u64) -> Result<&Op> {
        let unsupported = |cause: String| Fault::new(FaultKind::Unsupported, cause);
        let word = self.word_at(address);
        let Some(halves) = self.decode(address) else {
            let bytes = &self.bytes[4 * word..][..4];
            return Err(unsupported(format!(
                "the bytes {bytes:02x?} start no known instruction"
            )));
        };
        let first = &halves[0];
        let Some(run) = self.hardware.build(&halves, polling::polls(self, first)) else {
            let names: Vec<_> = halves.iter().map(Instruction::to_string).collect();
            return Err(unsupported(format!(
                "the instruction `{}`, or a modifier that it has",
                names.join(" :: ")
            )));
        };
        let operands = halves.iter().flat_map(|half| &half.operands);
        let ends = operands
            .filter(|operand| operand.is_register())
            .map(|operand| operand.end());
        let hints = self.hints_after(first);
        let op = Op {
            run,
            length: first.length + 4 * hints.len() as u8,
            is_vector: first.opcode.encoding > Encoding::Smem,
            vector_registers: ends.max().unwrap_or(0).saturating_sub(FIRST_VECTOR),
            uses: waits::registers_used(&halves),
            issue: Issue::of(first),
            mnemonics: halves.iter().chain(&hints).map(Instruction::name).collect(),
        };
        let page = self.pages[word / PAGE_WORDS]
            .get_or_init(|| Box::new([const { OnceLock::new() }; PAGE_WORDS]));
        Ok(page[word % PAGE_WORDS].get_or_init(|| op))
    }

    /// Hints are a quarter of gfx11's code, so each is passed over with the instruction before it,
    /// unless that one saves the address of the next.
    fn hints_after(&self, instruction: &Instruction) -> Vec<Instruction> {
        let saves_address =
            instruction.name().ends_with("pc_b64") || instruction.name() == "s_call_b64";
        let later = self.instructions_from(instruction.end().into());
        later
            .take(if saves_address { 0 } else { MOST_HINTS })
            .take_while(scalar::is_hint)
            .collect()
    }

    /// The instructions from `address` on, up to the first that is not known.
    pub fn instructions_from(&self, address: u64) -> impl Iterator<Item = Instruction> {
        let next = |last: &Vec<Instruction>| self.decode(last[0].end().into());
        std::iter::successors(self.decode(address), next).flatten()
    }

    /// The mnemonics of the instructions that waves have reached.
    pub fn reached(&self) -> BTreeSet<&'static str> {
        let slots = self
            .pages
            .iter()
            .filter_map(OnceLock::get)
            .flat_map(|page| page.iter());
        slots
            .filter_map(OnceLock::get)
            .flat_map(|op| op.mnemonics.iter().copied())
            .collect()
    }
}

/// Whether code for `target` can be run at all.
pub fn can_run(target: TargetId) -> bool {
    InstructionSet::knows(&target.processor().to_string())
}

/// What [`judge`] finds of an instruction.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// Its length in bytes.
    pub length: usize,
    /// Its mnemonic without `_e32` or `_e64`; a dual instruction has two.
    pub mnemonics: Vec<&'static str>,
    /// Whether it can be run, with all its modifiers.
    pub is_accepted: bool,
}

/// Judges the instruction that starts `code`, unless those bytes are no known instruction.
pub fn judge(target: TargetId, wave_size: u32, code: &[u8]) -> Option<Verdict> {
    let hardware = Hardware::of(target, wave_size)?;
    let halves = hardware.decode(code, 0, 0)?;
    Some(Verdict {
        length: halves[0].length.into(),
        mnemonics: halves.iter().map(Instruction::name).collect(),
        is_accepted: hardware.build(&halves, false).is_some(),
    })
}
