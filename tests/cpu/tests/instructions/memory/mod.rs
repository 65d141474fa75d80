//! Every load, store and atomic that is accepted does what AMD's pseudocode says, in each way of
//! naming an address.

mod address;
pub mod special;

use std::sync::LazyLock;

use address::Mode;
use fastrand::Rng;

use crate::bench::{Bench, LDS_SIZE, keep_valid};
use crate::edges::{edge_elements, edge_exec};
use crate::gpu::{GPUS, Gpu};
use crate::opcodes::{Opcode, opcodes, registers};
use crate::outcome::{Outcome, rounds};
use crate::pseudocode::{Evaluator, Manual, Program, Type, mask};
use crate::state::State;

/// Instructions with no plain address. `special.rs` and `lanes.rs` test those that are accepted.
const SPECIAL: [&str; 16] = [
    "format",
    "gws",
    "_lds_",
    "_tr_",
    "addtid",
    "permute",
    "swizzle",
    "src2",
    "block",
    "bvh",
    "s_buffer",
    "s_scratch",
    "_gs_",
    "ordered",
    "probe",
    "prefetch",
];

const DATA: usize = 4;
const SECOND_DATA: usize = 8;
const RESULT: usize = 12;
const SCALAR_DATA: usize = 8;
const VECTORS: usize = 16;

pub static ACCESSES: LazyLock<Outcome> = LazyLock::new(|| {
    let mut outcome = Outcome::default();
    let mut random = Rng::with_seed(2);
    for gpu in GPUS {
        for _ in 0..rounds() {
            check(gpu, &mut outcome, &mut random);
        }
    }
    outcome
});

#[test]
#[ignore = "needs llvm-22 and AMD's pseudocode"]
fn accesses_follow_the_pseudocode() {
    ACCESSES.assert_agreement(3000);
}

struct Access {
    opcode: Opcode,
    mode: Mode,
    offset: i64,
    /// Of an instruction with two addresses, in its own unit.
    two_offsets: Option<[u32; 2]>,
    /// Whether it is a load, or an atomic that gives back the old value.
    returns: bool,
}

fn check(gpu: Gpu, outcome: &mut Outcome, random: &mut Rng) {
    let mut accesses = candidates(gpu, random);
    keep_valid(gpu, &mut accesses, |access| access.assembly(gpu));
    let cases: Vec<_> = accesses
        .iter()
        .map(|access| access.mode.surround(&access.assembly(gpu)))
        .collect();
    let bench = Bench::new(gpu, VECTORS, &cases);
    for (case, access) in accesses.iter().enumerate() {
        let line = access.assembly(gpu);
        let targets = access.mode.random_targets(gpu, access.offset, random);
        let before = access.inputs(gpu, &targets, random);
        let Some(found) = outcome.unless_refused(gpu, &line, bench.run(case, &before)) else {
            continue;
        };
        match Manual(gpu).program(access.opcode.mnemonic) {
            Ok(program) => outcome.compare(
                gpu,
                &line,
                &found,
                &access.expected(gpu, &program, &targets, &before),
            ),
            Err(cause) => outcome.fail(gpu, &line, &format!("it is accepted, but {cause}")),
        }
    }
    outcome.reached.extend(bench.reached());
}

fn candidates(gpu: Gpu, random: &mut Rng) -> Vec<Access> {
    let mut accesses = Vec::new();
    for opcode in opcodes(gpu) {
        let has_address = opcode.field("Addr").or(opcode.field("Base")).is_some();
        let has_data = opcode.field("Data").or(opcode.field("Dst")).is_some();
        if opcode.mentions(&SPECIAL) || !has_address || !has_data {
            continue;
        }
        let two_offsets = if opcode.mentions(&["2st64", "stride64"]) {
            random.choice([[0, 8], [8, 0]])
        } else if opcode.mentions(&["read2", "write2", "xchg2", "2addr"]) {
            random.choice([[0, 1], [3, 1], [2, 3]])
        } else {
            None
        };
        for mode in Mode::all(gpu, &opcode) {
            let returns = match opcode.encoding {
                "Ds" => opcode.field("Dst").is_some(),
                _ if opcode.mentions(&["atomic"]) => random.bool(),
                _ => opcode.mentions(&["load"]),
            };
            let offset = if two_offsets.is_some() {
                0
            } else {
                mode.random_offset(random)
            };
            accesses.push(Access {
                opcode: opcode.clone(),
                mode,
                offset,
                two_offsets,
                returns,
            });
        }
    }
    accesses
}

impl Access {
    fn is_scalar(&self) -> bool {
        self.opcode.encoding == "Smem"
    }

    /// The first register and the count of a field.
    fn registers(&self, role: &str) -> Option<(usize, usize)> {
        let first = match role {
            "Dst" => RESULT,
            "Data1" => SECOND_DATA,
            _ if self.is_scalar() => SCALAR_DATA,
            _ => DATA,
        };
        Some((first, self.opcode.field(role)?.count))
    }

    fn assembly(&self, gpu: Gpu) -> String {
        let bank = if self.is_scalar() { 's' } else { 'v' };
        let name = |role| {
            self.registers(role)
                .map(|(first, count)| registers(bank, first, count))
        };
        let (before, mut after) = self.mode.operands(self.offset);
        let mut operands = Vec::new();
        if self.returns {
            operands.extend(name("Dst"));
        }
        if !before.is_empty() {
            operands.push(before.into());
        }
        operands.extend(name("Data").into_iter().chain(name("Data1")));
        if let Some([first, second]) = self.two_offsets {
            after += &format!(" offset0:{first} offset1:{second}");
        }
        if self.returns && self.opcode.mentions(&["atomic"]) {
            after += match gpu.generation() {
                12 => " th:TH_ATOMIC_RETURN",
                _ if gpu.is_gfx94() && !self.is_scalar() => " sc0",
                _ => " glc",
            };
        }
        format!("{} {}{after}", self.opcode.mnemonic, operands.join(", "))
    }

    fn inputs(&self, gpu: Gpu, targets: &[usize], random: &mut Rng) -> State {
        let mut state = State::random(gpu, VECTORS, LDS_SIZE, random);
        state.set_exec(edge_exec(gpu.all_lanes(), random));
        self.mode.aim(gpu, self.offset, targets, &mut state);
        if self.opcode.mentions(&["load", "read", "store_", "write"])
            && !self.opcode.mentions(&["cmpst"])
        {
            return state;
        }
        // An atomic's operands are often equal to each other and to what is in memory.
        let width = if self.opcode.mentions(&["64", "_x2"]) {
            64
        } else {
            32
        };
        for (lane, &target) in targets.iter().enumerate() {
            let values = [0; 2].map(|_| self.atomic_operand(gpu, width, random) & mask(width));
            let [old, first, second] = [0; 3].map(|_| values[random.usize(..2)]);
            state.store(target, width as usize / 8, old);
            if self.is_scalar() {
                state.set_scalar(SCALAR_DATA, 4, first | second << width);
            }
            state.set_vector(DATA, 4, lane, first | second << width);
            state.set_vector(SECOND_DATA, 2, lane, second);
        }
        state
    }

    /// Floats are ordinary ones, as GPUs differ on what atomics make of NaNs and subnormal numbers.
    fn atomic_operand(&self, gpu: Gpu, width: u32, random: &mut Rng) -> u128 {
        let mut suffix = self.opcode.mnemonic.rsplit('_').next().unwrap().to_owned();
        if self.opcode.mentions(&["_fm", "_fcmp"]) {
            suffix = format!("f{width}");
        }
        let Some(Type::Float(format)) = Type::named(&suffix, gpu) else {
            return edge_elements(Type::Unsigned(width), random);
        };
        let [low, high] = [0; 2].map(|_| u128::from(format.encode(random.f64() * 200.0 - 100.0)));
        low | high << format.width()
    }

    fn expected(&self, gpu: Gpu, program: &Program, targets: &[usize], before: &State) -> State {
        let mut after = before.clone();
        let (result, count) = self.registers("Dst").or(self.registers("Data")).unwrap();
        if self.is_scalar() && count > 4 {
            // These are too wide for the evaluator's numbers.
            for word in 0..count {
                after.scalars[result + word] = before.load(targets[0] + 4 * word, 4) as u32;
            }
            return after;
        }
        let read = |(first, count), lane| match self.is_scalar() {
            true => before.scalar(first, count),
            false => before.vector(first, count, lane),
        };
        let mut evaluator = Evaluator::new(program, &mut after);
        let [first_offset, second_offset] = self.two_offsets.unwrap_or([0; 2]);
        evaluator.set("OFFSET", 0);
        evaluator.set("OFFSET0", first_offset.into());
        evaluator.set("OFFSET1", second_offset.into());
        for lane in if self.is_scalar() {
            vec![0]
        } else {
            before.active_lanes()
        } {
            for name in ["ADDR", "ADDR_BASE"] {
                evaluator.set(name, targets[lane] as u128);
            }
            // With error correction, which these GPUs have on, a load into half a register clears the rest.
            let is_cleared =
                gpu.is_cdna2_or_later() && self.returns && self.opcode.mentions(&["d16"]);
            let old = if is_cleared {
                0
            } else {
                read((result, count), lane)
            };
            let data = match self.registers("Data") {
                Some(data) if !is_cleared => read(data, lane),
                _ => old,
            };
            for name in ["DATA", "VDATA", "SDATA"] {
                evaluator.set(name, data);
            }
            evaluator.set("DATA2", before.vector(SECOND_DATA, 2, lane));
            evaluator.set("RETURN_DATA", old);
            evaluator.run();
            if self.returns {
                let bits = ["RETURN_DATA", "VDATA", "SDATA"]
                    .iter()
                    .find_map(|name| evaluator.get(name))
                    .unwrap();
                match self.is_scalar() {
                    true => evaluator.state.set_scalar(result, count, bits),
                    false => evaluator.state.set_vector(result, count, lane, bits),
                }
            }
        }
        after
    }
}
