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
use crate::fault::{Fault, FaultKind};
use crate::run::Context;
use crate::wave::{Registers, Wave};
use crate::{scalar, transfer, vector};

/// What an instruction does.
pub type Run = Box<dyn Fn(&mut Wave, &mut Context<'_, '_>) -> Result<(), Stop> + Send + Sync>;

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
    /// Its addresses in the code object.
    pub addresses: Range<u64>,
    /// Whether it is one that `s_setvskip` skips.
    pub is_vector: bool,
    /// The registers that no load may still be filling.
    pub uses: Vec<Range<u16>>,
    /// What it leaves under way.
    pub issue: Option<Issue>,
}

impl Op {
    fn new(halves: &[Instruction], run: Run) -> Self {
        let first = &halves[0];
        Self {
            run,
            addresses: first.offset.into()..first.end().into(),
            is_vector: first.opcode.encoding > Encoding::Smem,
            uses: waits::registers_used(halves),
            issue: Issue::of(first),
        }
    }

    /// Stands for what is not modelled, and is a fault once a wave comes to it.
    fn refusal(address: u64, cause: String) -> Self {
        Self {
            run: Box::new(move |_, _| Err(Fault::new(FaultKind::Unsupported, &cause).into())),
            addresses: address..address,
            is_vector: false,
            uses: Vec::new(),
            issue: None,
        }
    }
}

/// Instructions that follow each other, of which only the last may lead elsewhere.
pub struct Stretch {
    /// Hints are a quarter of gfx11's code, and are left out.
    pub ops: Vec<Op>,
    /// Where the code goes on, if the stretch ends only because it is long.
    pub sequel: Option<u64>,
    /// One more than the last vector register that it names.
    pub vector_registers: u16,
    mnemonics: Vec<&'static str>,
}

/// The most instructions in a stretch. A wave that pauses within one starts another there.
const LONGEST_STRETCH: usize = 48;

/// The words of code whose stretches get their room together.
const PAGE_WORDS: usize = 128;

/// For each of those words, the stretch that starts there.
type Page = [OnceLock<Box<Stretch>>; PAGE_WORDS];

/// The instructions of a code object, for one size of wave.
pub struct Code {
    pub hardware: Hardware,
    bytes: Arc<[u8]>,
    /// The address of the first byte.
    start: u64,
    pages: Vec<OnceLock<Box<Page>>>,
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

    /// The stretch that starts at `address`, unless no instruction could start there.
    #[inline(always)]
    pub fn stretch_at(&self, address: u64) -> Option<&Stretch> {
        let word = self.word_at(address);
        if word >= self.bytes.len() / 4 {
            return None;
        }
        let page = self.pages[word / PAGE_WORDS]
            .get_or_init(|| Box::new([const { OnceLock::new() }; PAGE_WORDS]));
        Some(page[word % PAGE_WORDS].get_or_init(|| self.prepare(address)))
    }

    #[cold]
    fn prepare(&self, mut address: u64) -> Box<Stretch> {
        let mut stretch = Stretch {
            ops: Vec::new(),
            sequel: None,
            vector_registers: 0,
            mnemonics: Vec::new(),
        };
        for count in 1..=LONGEST_STRETCH {
            let Some(halves) = self.decode(address) else {
                stretch.ops.push(Op::refusal(
                    address,
                    "the bytes here are no known instruction".into(),
                ));
                break;
            };
            let first = &halves[0];
            let Some(run) = self.hardware.build(&halves, polling::polls(self, first)) else {
                let names: Vec<_> = halves.iter().map(Instruction::to_string).collect();
                let cause = format!(
                    "the instruction `{}`, or a modifier that it has",
                    names.join(" :: ")
                );
                stretch.ops.push(Op::refusal(address, cause));
                break;
            };
            stretch
                .mnemonics
                .extend(halves.iter().map(Instruction::name));
            for operand in halves.iter().flat_map(|half| &half.operands) {
                let end = operand.end().saturating_sub(FIRST_VECTOR);
                stretch.vector_registers = stretch.vector_registers.max(end);
            }
            if !scalar::is_hint(first) {
                stretch.ops.push(Op::new(&halves, run));
            }
            if scalar::may_lead_elsewhere(first) {
                break;
            }
            address = first.end().into();
            stretch.sequel = (count == LONGEST_STRETCH).then_some(address);
        }
        Box::new(stretch)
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
            .flat_map(|stretch| stretch.mnemonics.iter().copied())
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
