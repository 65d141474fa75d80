//! Loads and stores finish at once here. This remembers which a GPU might still have under way.

use std::collections::VecDeque;
use std::ops::Range;

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Encoding, Family};
use registry_machine_code::decode::operand::{Half, Operand};

/// What `s_waitcnt` and its successors count. Before gfx10, `Loads` has the stores too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Loads,
    Stores,
    Lds,
    Scalar,
}

/// Registers are counted here in halves of 16 bits, as a load may fill only one.
const HALVES: usize = 2 * 768;

/// What an instruction leaves under way.
#[derive(Clone)]
pub struct Issue {
    counter: Counter,
    /// The counter has few bits, and the GPU stalls before it overflows.
    capacity: u8,
    fills: Range<u16>,
    writes_memory: bool,
    /// A flat instruction counts as one of LDS too, wherever its addresses lie.
    is_flat: bool,
}

impl Issue {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let (name, family) = (instruction.name(), instruction.family);
        let result = instruction
            .operands
            .iter()
            .find(|operand| operand.is_result && operand.is_register());
        let counter = match instruction.opcode.encoding {
            Encoding::Smem => Counter::Scalar,
            Encoding::Sop1 if name.starts_with("s_sendmsg_rtn") => Counter::Scalar,
            Encoding::Ds => Counter::Lds,
            Encoding::Flat | Encoding::Global | Encoding::Scratch | Encoding::Mubuf => {
                let is_load = result.is_some() || name.contains("load") || name == "global_inv";
                if is_load || family < Family::Gfx10 {
                    Counter::Loads
                } else {
                    Counter::Stores
                }
            }
            _ => return None,
        };
        let mut fills = result.map_or(0..0, |operand| halves_of(*operand));
        if name.contains("d16") && fills.len() == 2 {
            fills.start += u16::from(name.contains("_hi"));
            fills.end = fills.start + 1;
        }
        Some(Self {
            counter,
            capacity: if counter == Counter::Lds && family < Family::Gfx10 {
                15
            } else {
                63
            },
            fills,
            writes_memory: (name.contains("store") || name.contains("atomic"))
                && instruction.opcode.encoding != Encoding::Scratch,
            is_flat: instruction.opcode.encoding == Encoding::Flat,
        })
    }
}

fn halves_of(operand: Operand) -> Range<u16> {
    let first = 2 * operand.first;
    match operand.half {
        Some(Half::Low) => first..first + 1,
        Some(Half::High) => first + 1..first + 2,
        None => first..2 * operand.end(),
    }
}

/// The registers of an instruction that no load may still be filling. Another load may fill them.
pub fn registers_used(halves: &[Instruction]) -> Vec<Range<u16>> {
    let is_transfer = Issue::of(&halves[0]).is_some();
    let operands = halves.iter().flat_map(|half| &half.operands);
    let used =
        operands.filter(|operand| operand.is_register() && !(is_transfer && operand.is_result));
    let name = halves[0].name();
    used.map(|&operand| match halves_of(operand) {
        // A narrow store reads one half of its data.
        range if is_transfer && stores_half(name, operand) => {
            let start = range.start + u16::from(name.contains("_hi"));
            start..start + 1
        }
        range => range,
    })
    .collect()
}

fn stores_half(name: &str, operand: Operand) -> bool {
    use registry_machine_code::decode::encoding::Role;
    let is_narrow = ["b8", "b16", "byte", "short"]
        .iter()
        .any(|width| name.contains(width));
    operand.role == Role::Data && is_narrow
}

struct UnderWay {
    fills: Range<u16>,
    /// The instruction's address in the code object.
    address: u64,
    /// For a store, the wave's time of it.
    store_time: Option<u32>,
}

pub struct Waits {
    queues: [VecDeque<UnderWay>; 4],
    /// For each half of a register, how many loads are filling it.
    filling: [u8; HALVES],
    /// How many loads are filling any register.
    fills: u32,
    /// How many of `Counter::Loads` have finished.
    finished_loads: u64,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            queues: Default::default(),
            filling: [0; HALVES],
            fills: 0,
            finished_loads: 0,
        }
    }
}

impl Waits {
    pub fn reset(&mut self) {
        for counter in [
            Counter::Loads,
            Counter::Stores,
            Counter::Lds,
            Counter::Scalar,
        ] {
            self.finish(counter, 0);
        }
    }

    /// `time` is the wave's, just before the instruction at `address` ran.
    #[inline]
    pub fn issue(&mut self, issue: &Issue, address: u64, time: u32) {
        for half in issue.fills.clone() {
            self.filling[usize::from(half)] += 1;
        }
        self.fills += u32::from(!issue.fills.is_empty());
        self.queues[issue.counter as usize].push_back(UnderWay {
            fills: issue.fills.clone(),
            address,
            store_time: issue.writes_memory.then_some(time.saturating_add(1)),
        });
        self.finish(issue.counter, issue.capacity.into());
        if issue.is_flat {
            self.queues[Counter::Lds as usize].push_back(UnderWay {
                fills: 0..0,
                address,
                store_time: None,
            });
            self.finish(Counter::Lds, issue.capacity.into());
        }
    }

    /// Waits until at most `left` of a counter are under way.
    pub fn wait(&mut self, counter: Counter, left: usize) {
        // Scalar loads finish in any order, so only a count of zero says anything of them.
        if counter != Counter::Scalar || left == 0 {
            self.finish(counter, left);
        }
    }

    #[inline]
    fn finish(&mut self, counter: Counter, left: usize) {
        let queue = &mut self.queues[counter as usize];
        while queue.len() > left
            && let Some(finished) = queue.pop_front()
        {
            self.fills -= u32::from(!finished.fills.is_empty());
            for half in finished.fills {
                self.filling[usize::from(half)] -= 1;
            }
            self.finished_loads += u64::from(counter == Counter::Loads);
        }
    }

    /// The address of a load that may still be filling one of `used`.
    #[inline(always)]
    pub fn unfinished_load(&self, used: &[Range<u16>]) -> Option<u64> {
        if self.fills == 0 {
            return None;
        }
        for range in used {
            for half in range.clone() {
                if self.filling[usize::from(half)] != 0 {
                    return self.load_filling(half);
                }
            }
        }
        None
    }

    #[cold]
    fn load_filling(&self, half: u16) -> Option<u64> {
        let mut all = self.queues.iter().flatten();
        all.find(|load| load.fills.contains(&half))
            .map(|load| load.address)
    }

    /// The time of the oldest store to global memory that may not have finished.
    pub fn oldest_store(&self) -> Option<u32> {
        let oldest_of = |counter: Counter| {
            self.queues[counter as usize]
                .iter()
                .find_map(|it| it.store_time)
        };
        [Counter::Loads, Counter::Stores]
            .into_iter()
            .filter_map(oldest_of)
            .min()
    }

    /// The number that the next of `Counter::Loads` will have.
    pub fn next_load(&self) -> u64 {
        self.finished_loads + self.queues[Counter::Loads as usize].len() as u64
    }

    pub fn has_finished_load(&self, number: u64) -> bool {
        number < self.finished_loads
    }
}
