//! Every scalar and vector instruction that is accepted does what AMD's pseudocode says, in each
//! encoding and with each modifier.

mod dpp;
mod instruction;
mod model;
mod variants;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use fastrand::Rng;
use instruction::{Instruction, Place};
use model::{Model, insert, write};

use crate::bench::{Bench, keep_valid};
use crate::edges::{edge_elements, edge_exec, exact_elements};
use crate::float::Format;
use crate::gpu::{GFX942, GFX1100, GPUS, Gpu};
use crate::opcodes::{Opcode, opcodes};
use crate::outcome::{Outcome, rounds};
use crate::pseudocode::{Manual, OperandType, Program, mask};
use crate::state::{EXEC, M0, State};

/// Other files test these.
const NOT_ARITHMETIC: [&str; 21] = [
    "pc_b64",
    "s_rfe",
    "branch",
    "s_call",
    "etreg",
    "barrier",
    "sendmsg",
    "waitcnt",
    "s_version",
    "gpr_idx",
    "vskip",
    "alloc_vgpr",
    "sleep",
    "subvector",
    "mfma",
    "wmma",
    "accvgpr",
    "v_nop",
    "v_illegal",
    "clrexcp",
    "pipeflush",
];

/// The manuals allow these an error in the last place.
const APPROXIMATE: [&str; 7] = [
    "_rcp_", "_rsq_", "_sqrt_", "v_exp_", "_log_", "v_sin_", "v_cos_",
];

/// A vector instruction meets many values at once, and a scalar one is run this often instead.
const SCALAR_RUNS: usize = 6;

pub static SCALAR: LazyLock<Outcome> = LazyLock::new(|| check_all('S'));
pub static VECTOR: LazyLock<Outcome> = LazyLock::new(|| check_all('V'));

#[test]
#[ignore = "needs llvm-22 and AMD's pseudocode"]
fn scalar_instructions_follow_the_pseudocode() {
    SCALAR.assert_agreement(10_000);
}

#[test]
#[ignore = "needs llvm-22 and AMD's pseudocode"]
fn vector_instructions_follow_the_pseudocode() {
    VECTOR.assert_agreement(10_000);
}

/// One instruction, or the two halves of a dual one.
type Issue = Vec<Instruction>;

fn assembly(issue: &Issue) -> String {
    let halves: Vec<_> = issue.iter().map(ToString::to_string).collect();
    halves.join(" :: ")
}

/// `unit` is the first letter of the encodings.
fn check_all(unit: char) -> Outcome {
    let mut outcome = Outcome::default();
    let mut random = Rng::with_seed(1);
    for gpu in GPUS
        .into_iter()
        .chain([GFX942.flushing(), GFX1100.flushing()])
    {
        let mut opcodes = opcodes(gpu);
        opcodes.retain(|opcode| opcode.encoding.starts_with(unit) && is_arithmetic(opcode));
        if gpu.flushes {
            opcodes.retain(|opcode| opcode.mentions(&["_f", "_mix"]));
        }
        for _ in 0..rounds() {
            let mut issues = candidates(gpu, &opcodes, &mut random);
            keep_valid(gpu, &mut issues, assembly);
            Checker::new(gpu, &opcodes).check(&issues, &mut outcome, &mut random);
        }
    }
    outcome
}

fn is_arithmetic(opcode: &Opcode) -> bool {
    let is_alu = opcode.encoding[1..].starts_with("op") && opcode.encoding != "Sopp";
    is_alu
        && !opcode.mentions(&NOT_ARITHMETIC)
        && opcode.fields.iter().all(|field| field.count <= 2)
}

fn candidates(gpu: Gpu, opcodes: &[Opcode], random: &mut Rng) -> Vec<Issue> {
    let first_halves: Vec<_> = opcodes
        .iter()
        .filter(|opcode| opcode.encoding == "VopdX")
        .collect();
    let mut issues = Vec::new();
    for opcode in opcodes {
        match opcode.encoding {
            "VopdX" => {}
            "VopdY" => issues.extend(
                first_halves
                    .iter()
                    .map(|x| variants::dual(gpu, x, opcode, random)),
            ),
            // Nearly half of all opcodes are compares, which differ little.
            _ if opcode.mentions(&["v_cmp"]) && random.u32(..8) > 0 => {
                issues.push(vec![variants::plain(gpu, opcode, random)]);
            }
            _ => {
                issues.push(vec![variants::plain(gpu, opcode, random)]);
                issues.extend(
                    variants::varied(gpu, opcode, random)
                        .into_iter()
                        .map(|one| vec![one]),
                );
            }
        }
    }
    issues
}

struct Checker {
    gpu: Gpu,
    programs: HashMap<&'static str, Result<Program, String>>,
    /// The mnemonics that have an encoding of 32 bits.
    short: HashSet<&'static str>,
}

impl Checker {
    fn new(gpu: Gpu, opcodes: &[Opcode]) -> Self {
        let (mut programs, mut short) = (HashMap::new(), HashSet::new());
        for opcode in opcodes {
            programs
                .entry(opcode.mnemonic)
                .or_insert_with(|| Manual(gpu).program(opcode.mnemonic));
            if ["Vop1", "Vop2"].contains(&opcode.encoding) {
                short.insert(opcode.mnemonic);
            }
        }
        Self {
            gpu,
            programs,
            short,
        }
    }

    fn check(&self, issues: &[Issue], outcome: &mut Outcome, random: &mut Rng) {
        let lines: Vec<_> = issues.iter().map(assembly).collect();
        let bench = Bench::new(self.gpu, variants::VECTORS, &lines);
        for (case, (issue, line)) in issues.iter().zip(&lines).enumerate() {
            let is_scalar = line.starts_with("s_") || line.starts_with("v_s_");
            for _ in 0..if is_scalar { SCALAR_RUNS } else { 1 } {
                let before = inputs(self.gpu, issue, random);
                let Some(found) = outcome.unless_refused(self.gpu, line, bench.run(case, &before))
                else {
                    break;
                };
                match self.expected(issue, &before, &found) {
                    Ok(expected) => {
                        let operands = describe_operands(issue, &before, &found, &expected);
                        outcome.compare(self.gpu, &format!("{line}{operands}"), &found, &expected);
                    }
                    Err(cause) => {
                        outcome.fail(self.gpu, line, &format!("it is accepted, but {cause}"))
                    }
                }
            }
        }
        outcome.reached.extend(bench.reached());
    }

    /// Where the manuals allow several results and `found` has one of them, it is the expected one.
    fn expected(&self, issue: &Issue, before: &State, found: &State) -> Result<State, String> {
        let mut expected = before.clone();
        for instruction in issue {
            let mnemonic = instruction.opcode.mnemonic;
            let model = Model {
                gpu: self.gpu,
                instruction,
                program: self.programs[mnemonic].as_ref()?,
                has_short_encoding: self.short.contains(mnemonic),
                before,
            };
            model.apply(&mut expected);
            if expected != *found {
                allow_other_results(&model, &mut expected, found);
            }
        }
        Ok(expected)
    }
}

fn inputs(gpu: Gpu, issue: &Issue, random: &mut Rng) -> State {
    let mut state = State::random(gpu, variants::VECTORS, 4, random);
    // The pseudocode of these leaves out lanes that are not active. `lanes.rs` has them.
    if !issue[0].opcode.mentions(&["lane16", "lanex16", "lane32"]) {
        state.set_exec(edge_exec(gpu.all_lanes(), random));
    }
    // As an index, it must keep a pair of registers aligned and among the test's.
    state.scalars[M0] = random.choice([0, 2]).unwrap();
    for instruction in issue {
        let is_scalar = instruction.opcode.encoding.starts_with('S');
        for lane in 0..if is_scalar { 1 } else { gpu.lanes } {
            fill_lane(instruction, &mut state, lane, random);
        }
    }
    state
}

fn fill_lane(instruction: &Instruction, state: &mut State, lane: usize, random: &mut Rng) {
    // No manual says how a dot product rounds.
    let must_be_exact = instruction.opcode.mentions(&["dot"]);
    let value = |ty: OperandType, random: &mut Rng| match ty.element.format() {
        Some(format) if must_be_exact => exact_elements(format, random),
        _ => edge_elements(ty.element, random),
    };
    if let Some(destination) = instruction.destination {
        write(
            state,
            destination,
            lane,
            value(instruction.result_type, random),
        );
    }
    let mut values: Vec<_> = instruction
        .sources
        .iter()
        .map(|source| value(source.ty, random))
        .collect();
    if instruction.opcode.mentions(&["div_scale"]) {
        values[0] = values[random.usize(1..3)];
    } else if values.len() > 1 && !must_be_exact && random.u32(..6) == 0 {
        values[1] = values[0];
    }
    for (source, value) in instruction.sources.iter().zip(values) {
        if !source.is_mask
            && !matches!(
                source.place,
                Place::Scalar {
                    first: M0 | EXEC,
                    ..
                }
            )
        {
            write(state, source.place, lane, value);
        }
    }
}

fn read(state: &State, place: Place, lane: usize) -> Option<u128> {
    match place {
        Place::Vector { first, count } => Some(state.vector(first, count, lane)),
        Place::Half { register, .. } => Some(state.vector(register, 1, lane)),
        Place::Scalar { first, count } => Some(state.scalar(first, count)),
        _ => None,
    }
}

fn allow_other_results(model: &Model<'_>, expected: &mut State, found: &State) {
    let instruction = model.instruction;
    let (Some(place), Some(format)) = (
        instruction.destination,
        instruction.result_type.element.format(),
    ) else {
        return;
    };
    let width = format.width();
    for lane in 0..model.gpu.lanes {
        let (theirs, mut ours) = (
            read(found, place, lane).unwrap(),
            read(expected, place, lane).unwrap(),
        );
        for index in 0..instruction.result_type.count {
            let low = model.result_shift() + index * width;
            let [found, expected] = [theirs, ours].map(|bits| (bits >> low & mask(width)) as u64);
            if is_as_good(&instruction.opcode, format, found, expected) {
                ours = insert(ours, low, width, found.into());
            }
        }
        write(expected, place, lane, ours);
    }
}

fn is_as_good(opcode: &Opcode, format: Format, found: u64, expected: u64) -> bool {
    let (x, y) = (format.decode(found), format.decode(expected));
    if !x.is_finite() || !y.is_finite() {
        return x.is_nan() && y.is_nan();
    }
    let is_neighbour = found.abs_diff(expected) == 1 && x != 0.0 && y != 0.0;
    // The host's sine of a multiple of π is not quite zero, as its π is rounded.
    let is_near_root = opcode.mentions(&["v_sin_", "v_cos_"]) && (x - y).abs() < 1e-15;
    opcode.mentions(&APPROXIMATE) && is_neighbour
        || is_near_root
        || opcode.mentions(&["dot"]) && x == y
}

/// The operands of the first lane that differs, or nothing.
fn describe_operands(issue: &Issue, before: &State, found: &State, expected: &State) -> String {
    let Some(difference) = found.difference(expected) else {
        return String::new();
    };
    let mut text = format!(", with exec {:#x}", before.exec());
    for instruction in issue {
        let sources = instruction.sources.iter().map(|source| source.place);
        for place in instruction.destination.into_iter().chain(sources) {
            if let Some(bits) = read(before, place, difference.lane) {
                text += &format!(", {place} = {bits:#x}");
            }
        }
    }
    text
}
