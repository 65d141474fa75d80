//! Makes an opcode's instructions: a plain one, and some with random operands and modifiers.
//! Many of those do not exist, and LLVM weeds them out.

use fastrand::Rng;

use super::dpp::Dpp;
use super::instruction::{Extension, Instruction, Packing, Part, Place, Source, Unused};
use crate::edges::edge_elements;
use crate::gpu::Gpu;
use crate::opcodes::{Field, Opcode};
use crate::pseudocode::{Manual, Type, mask};
use crate::state::{EXEC, M0, VCC};

/// Sources are in registers 2, 4 and 6 of their bank, and results in 8.
const DESTINATION: usize = 8;
const MASK_RESULT: usize = 10;
const MASK_SOURCE: usize = 12;
pub const VECTORS: usize = 12;

pub fn plain(gpu: Gpu, opcode: &Opcode, random: &mut Rng) -> Instruction {
    let manual = Manual(gpu);
    let mut instruction = Instruction {
        opcode: opcode.clone(),
        destination: None,
        result_type: manual.operand(opcode.mnemonic, "dst"),
        mask_result: None,
        sources: Vec::new(),
        immediate: None,
        clamp: false,
        omod: None,
        op_sel: 0,
        packing: None,
        truth_table: opcode.mentions(&["bitop3"]).then(|| random.u8(..)),
        extension: None,
    };
    for &field in &opcode.fields {
        let scalar = |first| Place::Scalar {
            first,
            count: field.count,
        };
        match field.role {
            "Vcc" if instruction.sources.is_empty() => instruction.mask_result = Some(scalar(VCC)),
            "Sdst" => instruction.mask_result = Some(scalar(MASK_RESULT)),
            "Dst" if opcode.mentions(&["v_cmp"]) => {
                instruction.mask_result = Some(scalar(MASK_RESULT))
            }
            "Dst" => instruction.destination = Some(register(field, DESTINATION, random)),
            _ => {
                let source = source(manual, opcode, field, instruction.sources.len(), random);
                instruction.sources.push(source);
            }
        }
    }
    if opcode.encoding == "Sopk" {
        instruction.immediate = Some(edge_elements(Type::Signed(16), random) as u16 as u32);
    } else if opcode.has_literal {
        let element = instruction.result_type.element;
        instruction.immediate =
            Some((edge_elements(element, random) & mask(element.width())) as u32);
    }
    instruction
}

fn register(field: Field, first: usize, random: &mut Rng) -> Place {
    let count = field.count;
    match field.bank {
        's' => Place::Scalar { first, count },
        'h' => Place::Half {
            register: first,
            is_high: random.bool(),
        },
        _ => Place::Vector { first, count },
    }
}

fn source(
    manual: Manual,
    opcode: &Opcode,
    mut field: Field,
    index: usize,
    random: &mut Rng,
) -> Source {
    let is_mask = index == 2 && opcode.mentions(&["cndmask", "_ci_", "addc", "subb"]);
    let is_uniform = match opcode.mnemonic {
        "v_readlane_b32" | "v_permlane16_b32" | "v_permlanex16_b32" => index > 0,
        "v_writelane_b32" => true,
        mnemonic => is_mask || mnemonic.starts_with("v_s_"),
    };
    if is_uniform {
        field.bank = 's';
    }
    let first = match field.role {
        "Vcc" => VCC,
        _ if is_mask => MASK_SOURCE,
        // gfx9 reads only one scalar register for an instruction, beside this one.
        "Src1" if opcode.mnemonic == "v_writelane_b32" && manual.0.generation() == 9 => M0,
        _ => 2 + 2 * index,
    };
    Source {
        place: register(field, first, random),
        ty: manual.operand(opcode.mnemonic, &format!("src{index}")),
        is_mask,
        abs: false,
        neg: false,
        part: Part::Whole,
        sext: false,
    }
}

/// A change to a plain instruction.
type Variation = fn(&mut Instruction, Gpu, &mut Rng);

/// Each kind of operand and modifier that the encoding has, alone and now and then with another.
pub fn varied(gpu: Gpu, opcode: &Opcode, random: &mut Rng) -> Vec<Instruction> {
    let variations: &[Variation] = match opcode.encoding {
        _ if opcode.mentions(&["lane", "movrel", "swap"]) => &[overlap],
        "Vop1" | "Vop2" | "Vopc" if gpu.generation() < 11 => &[uniform_source, overlap, dpp, sdwa],
        "Vop1" | "Vop2" | "Vopc" => &[uniform_source, overlap, dpp],
        "Vop3" => &[uniform_source, overlap, signs, clamp, omod, op_sel, dpp],
        "Vop3p" => &[
            uniform_source,
            overlap,
            packing,
            packing,
            packing,
            clamp,
            dpp,
        ],
        _ => &[uniform_source, uniform_source, overlap],
    };
    let mut instructions = Vec::new();
    for variation in variations {
        let mut instruction = plain(gpu, opcode, random);
        let before = instruction.to_string();
        variation(&mut instruction, gpu, random);
        if instruction.to_string() == before {
            continue;
        }
        if opcode.encoding.starts_with('V') && variations.len() > 1 && random.bool() {
            let second: Variation = random.choice([signs, signs, clamp, overlap]).unwrap();
            second(&mut instruction, gpu, random);
        }
        instructions.push(instruction);
    }
    instructions
}

/// The two halves of a dual instruction. Each may overwrite what the other reads.
pub fn dual(gpu: Gpu, x: &Opcode, y: &Opcode, random: &mut Rng) -> Vec<Instruction> {
    let vector = |first| Place::Vector { first, count: 1 };
    let mut halves = vec![plain(gpu, x, random), plain(gpu, y, random)];
    let is_exact = x.mentions(&["dot"]) || y.mentions(&["dot"]);
    let destinations = if is_exact || random.bool() {
        [8, 9]
    } else {
        [3, 2]
    };
    let immediate = halves[0].immediate.or(halves[1].immediate);
    for (index, half) in halves.iter_mut().enumerate() {
        half.destination = Some(vector(destinations[index]));
        half.immediate = half.immediate.and(immediate);
        for (source, first) in half.sources.iter_mut().zip([2, 4]) {
            source.place = vector(first + index);
        }
    }
    if random.u32(..3) == 0 {
        uniform_source(&mut halves[random.usize(..2)], gpu, random);
    }
    halves
}

/// Puts a scalar register or a constant in the place of one source.
fn uniform_source(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    let choices = match instruction.opcode.encoding {
        "Vop1" | "Vop2" | "Vopc" | "VopdX" | "VopdY" => 1,
        _ => instruction.sources.len().max(1),
    };
    let index = random.usize(..choices);
    // These need operands that the test chooses, or that must be registers.
    let needs_registers = instruction
        .opcode
        .mentions(&["dot", "_mix", "f32_fp", "f32_bf", "16_fp", "16_bf8"]);
    let Some(source) = instruction.sources.get_mut(index) else {
        return;
    };
    if source.is_mask || instruction.opcode.mentions(&["div_scale"]) {
        return;
    }
    let (element, width) = (source.ty.element, source.ty.width());
    let count = width.div_ceil(32) as usize;
    let is_scalar_unit = instruction.opcode.encoding.starts_with('S');
    source.place = match random.u32(..4) {
        0 if is_scalar_unit => Place::Scalar {
            first: random.choice([VCC, EXEC]).unwrap(),
            count,
        },
        1 if !needs_registers => Place::Integer(random.i64(-16..=64)),
        2 if !needs_registers && (element.format().is_some() || element.width() >= 32) => {
            Place::Float(
                random
                    .choice([
                        0.5,
                        -0.5,
                        1.0,
                        -1.0,
                        2.0,
                        -2.0,
                        4.0,
                        -4.0,
                        0.15915494309189532,
                    ])
                    .unwrap(),
            )
        }
        // The set bit keeps the assembler from making an inline constant of it.
        3 if !needs_registers => {
            Place::Literal((random.u32(..) | 0x100) & !0x200 & mask(width.clamp(16, 32)) as u32)
        }
        _ => Place::Scalar {
            first: 2 + 2 * index,
            count,
        },
    };
    let is_constant = !matches!(source.place, Place::Scalar { .. });
    if is_constant && instruction.opcode.encoding == "Vop3p" && width == 64 {
        // A constant has 32 bits, so compilers select it for both halves.
        let op_sel_hi = 7 & !(1 << index);
        instruction.packing = Some(Packing {
            op_sel_hi,
            neg_lo: 0,
            neg_hi: 0,
        });
    }
}

/// Makes a result overwrite a source.
fn overlap(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    let chosen = 2 + 2 * random.usize(..instruction.sources.len().max(1));
    if let Some(
        Place::Vector { first, .. }
        | Place::Scalar { first, .. }
        | Place::Half {
            register: first, ..
        },
    ) = &mut instruction.destination
        && !instruction.opcode.mentions(&["swap", "dot"])
    {
        *first = chosen;
    }
    if let Some(Place::Scalar { first, .. }) = &mut instruction.mask_result
        && *first == MASK_RESULT
    {
        *first = random.choice([MASK_SOURCE, VCC]).unwrap();
    }
}

fn signs(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    if instruction.opcode.mentions(&["div_scale"]) {
        // Its first source must equal one of the others.
        return;
    }
    let takes_any_bits = instruction.opcode.mentions(&["cndmask", "_mix"]);
    for source in &mut instruction.sources {
        let is_float = source.ty.element.format().is_some() && source.ty.count == 1;
        if (is_float || takes_any_bits) && !source.is_mask && !source.sext {
            (source.abs, source.neg) = (random.bool(), random.bool());
        }
    }
}

fn clamp(instruction: &mut Instruction, _: Gpu, _: &mut Rng) {
    instruction.clamp = true;
}

fn omod(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    if instruction.result_type.element.format().is_some() && instruction.result_type.count == 1 {
        instruction.omod = random.choice([0.5, 2.0, 4.0]);
    }
}

/// Selects halves of 16-bit operands, or the bytes of narrower ones.
fn op_sel(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    if instruction
        .opcode
        .fields
        .iter()
        .any(|field| field.bank == 'h')
    {
        return;
    }
    let mut meaningful = match instruction.result_type.width() {
        8 if instruction.sources.len() == 3 => 0b1100,
        16 => 0b1000,
        _ => 0,
    };
    for (index, source) in instruction.sources.iter().enumerate() {
        meaningful |= match source.ty.width() {
            8 if index == 0 => 0b11,
            16 => 1 << index,
            _ => 0,
        };
    }
    instruction.op_sel = random.u32(..16) & meaningful;
}

fn packing(instruction: &mut Instruction, gpu: Gpu, random: &mut Rng) {
    let mut bits = [0; 4].map(|_| random.u32(..1 << instruction.sources.len()));
    let [op_sel, op_sel_hi, neg_lo, neg_hi] = &mut bits;
    if instruction.opcode.mentions(&["_mix"]) {
        (*neg_lo, *neg_hi) = (0, 0);
        // Only a 16-bit source has halves.
        *op_sel &= *op_sel_hi;
        signs(instruction, gpu, random);
    } else if instruction.opcode.mentions(&["_iu"]) {
        // These bits say which factors are signed.
        (*op_sel, *op_sel_hi, *neg_lo, *neg_hi) = (0, 7, *neg_lo & 3, 0);
    } else if instruction.result_type.element.format().is_none() {
        (*neg_lo, *neg_hi) = (0, 0);
    } else if instruction.opcode.mentions(&["dot"]) {
        (*op_sel, *op_sel_hi, *neg_hi) = (0, 7, *neg_hi & 3);
    }
    instruction.op_sel = *op_sel;
    instruction.packing = Some(Packing {
        op_sel_hi: *op_sel_hi,
        neg_lo: *neg_lo,
        neg_hi: *neg_hi,
    });
}

fn dpp(instruction: &mut Instruction, gpu: Gpu, random: &mut Rng) {
    // The manuals differ on the bit that a lane gives to a mask if DPP leaves it out.
    let writes_mask = instruction.mask_result.is_some() || instruction.destination.is_none();
    instruction.extension = Some(Extension::Dpp(Dpp::random(gpu, writes_mask, random)));
}

fn sdwa(instruction: &mut Instruction, _: Gpu, random: &mut Rng) {
    for source in instruction.sources.iter_mut().take(2) {
        source.part = random_part(source.ty.element, source.ty.width(), random);
        source.sext = source.ty.element.format().is_none() && random.bool();
    }
    let result = instruction.result_type;
    let mut part = random_part(result.element, result.width(), random);
    let mut unused = random
        .choice([Unused::Pad, Unused::Sext, Unused::Preserve])
        .unwrap();
    if part == Part::Whole || instruction.opcode.mentions(&["f32_fp8", "f32_bf8"]) {
        (part, unused) = (Part::Whole, Unused::Pad);
    }
    if matches!(unused, Unused::Sext) && result.element.format().is_some() {
        // It would extend the sign of a NaN, which is open.
        unused = Unused::Preserve;
    }
    instruction.extension = Some(Extension::Sdwa { part, unused });
}

/// A part that is wide enough for a float, or any part for an integer.
fn random_part(element: Type, width: u32, random: &mut Rng) -> Part {
    let least = if element.format().is_some() { width } else { 8 };
    let mut parts = vec![
        Part::Byte(random.u32(..4)),
        Part::Word(random.u32(..2)),
        Part::Whole,
    ];
    parts.retain(|part| part.span().1 >= least.min(32));
    random.choice(parts).unwrap()
}
