//! Finds how much of a scalar load is meant.
//!
//! Compilers fetch three words with a load of four, and five with one of eight. The extra words may
//! be another wave's to write, which is no race, as no instruction reads their registers.

use fnv::FnvHashSet;
use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::operand::Operand;

use crate::code::Code;
use crate::scalar::branch_target;

/// A register is taken to be used if so many instructions do not settle that.
const REACH: usize = 1 << 12;

/// The instructions that may read registers which they do not name.
const READS_ANY: [&str; 4] = ["s_setpc", "s_swappc", "s_call", "s_movrel"];

/// The instructions that read their result's register, or may leave it as it is.
const READS_RESULT: [&str; 7] = [
    "s_addk", "s_mulk", "s_cmpk", "s_cmov", "s_bitset", "s_fmac", "s_setreg",
];

/// The bytes that a load into `data` is meant to read. The next instruction is at `sequel`.
pub fn meant_size(code: &Code, data: Operand, sequel: u64) -> usize {
    // The compiler would have chosen a narrower load for half as many.
    let least = data.count / 2 + 1;
    let mut extra = data.first + u16::from(least)..data.end();
    let last_used = extra.rfind(|&register| may_be_read(code, register, sequel));
    4 * last_used.map_or(usize::from(least), |last| {
        usize::from(last + 1 - data.first)
    })
}

/// Whether some path from `start` reads `register` before it writes it.
fn may_be_read(code: &Code, register: u16, start: u64) -> bool {
    let mut seen = FnvHashSet::default();
    let mut addresses = vec![start];
    while let Some(address) = addresses.pop() {
        if !seen.insert(address) {
            continue;
        }
        let Some(halves) = code.decode(address).filter(|_| seen.len() <= REACH) else {
            return true;
        };
        let first = &halves[0];
        if is_among(first, &READS_ANY) {
            return true;
        }
        let operands = halves.iter().flat_map(|half| &half.operands);
        let mut is_written = false;
        for operand in operands.filter(|it| (it.first..it.end()).contains(&register)) {
            if !operand.is_result || is_among(first, &READS_RESULT) {
                return true;
            }
            is_written = true;
        }
        if is_among(first, &["s_branch", "s_cbranch"]) {
            addresses.push(branch_target(first));
        }
        if !is_written && !is_among(first, &["s_branch", "s_endpgm"]) {
            addresses.push(first.end().into());
        }
    }
    false
}

fn is_among(instruction: &Instruction, prefixes: &[&str]) -> bool {
    let name = instruction.name();
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
