//! MFMA and WMMA: `D = A * B + C` on matrices that are spread over a wave's registers.
//!
//! The mnemonic gives the shape and the types, and one formula for each family gives the layout.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};
use registry_machine_code::decode::instruction::Extension;
use registry_machine_code::decode::operand::{FIRST_VECTOR, Operand};

use crate::alu::number::{Type, scale_factor};
use crate::code::{Hardware, Run, on_registers};
use crate::operand::{Place, vector_register};
use crate::wave::Registers;

/// `blocks` products, each of `m` by `k` and `k` by `n`.
#[derive(Clone, Copy)]
struct Shape {
    blocks: usize,
    m: usize,
    n: usize,
    k: usize,
}

/// Where an element lies: its lane, and its number among that lane's elements.
#[derive(Clone, Copy)]
struct Spot {
    lane: usize,
    item: usize,
}

/// An operand, with its elements block by block and row by row.
struct Matrix {
    place: Place,
    ty: Type,
    spots: Vec<Spot>,
    /// The bits of an element that count.
    kept_bits: u64,
}

/// Where the scales of a factor lie: in one byte of a register, or in a constant's exponent.
#[derive(Clone, Copy)]
struct Scales {
    place: Place,
    shift: u32,
}

/// The elements of a row of A, or of a column of B, that have one scale.
const SCALED_TOGETHER: usize = 32;

/// The formats that the modifiers of `f8f6f4` can give a factor, by their numbers.
const SMALL_FORMATS: [&str; 5] = ["fp8", "bf8", "fp6", "bf6", "fp4"];

/// What an instruction multiplies, by its mnemonic and its modifiers.
struct Product {
    shape: Shape,
    factors: [Type; 2],
    result: Type,
    /// MFMA can give every block of a group of so many the A of the chosen one.
    group: usize,
    chosen: usize,
}

impl Product {
    fn of(instruction: &Instruction, hardware: &Hardware) -> Option<Self> {
        let parse = |word| Type::parse(word, hardware.fp8);
        let words: Vec<_> = instruction
            .name()
            .trim_end_matches("_1k")
            .split('_')
            .collect();
        let result = parse(words[2])?;
        // Older mnemonics join the factors' type to the shape, as in `32x32x8f16`.
        let sizes: Vec<_> = words.get(3)?.splitn(3, 'x').collect();
        let [m, n, last] = sizes[..] else { return None };
        let (k, joined) = last.split_at(last.find(char::is_alphabetic).unwrap_or(last.len()));
        let type_words = std::iter::once(&joined).chain(&words[4..]);
        let types: Vec<_> = type_words.filter_map(|word| parse(word)).collect();
        let shape = Shape {
            blocks: 1,
            m: m.parse().ok()?,
            n: n.parse().ok()?,
            k: k.parse().ok()?,
        };

        // MFMA calls these fields `cbsz` and `blgp`, and WMMA `neg_hi` and `neg_lo`.
        let (cbsz, blgp) = (instruction.field(8, 3), instruction.field(61, 3));
        let mut product = Self {
            shape,
            factors: [result; 2],
            result,
            group: 1,
            chosen: 0,
        };
        if words.contains(&"f8f6f4") {
            let format = |number: u32| parse(SMALL_FORMATS.get(number as usize)?);
            product.factors = [format(cbsz)?, format(blgp)?];
            return Some(product);
        }
        product.factors = [*types.first()?, *types.last()?];
        if words[1] == "mfma" {
            let result_bits = usize::from(instruction.operand(Role::Dst)?.count) * 64 * 32;
            let blocks = result_bits / result.bits() as usize / (shape.m * shape.n);
            product.shape.blocks = blocks;
            (product.group, product.chosen) = (1 << cbsz, instruction.field(11, 4) as usize);
            let has_unmodelled_layout = result == Type::F64 && blocks > 1;
            return (blgp == 0 && product.group <= blocks && !has_unmodelled_layout)
                .then_some(product);
        }
        if result.is_float() {
            return (cbsz | blgp == 0).then_some(product);
        }
        for (number, factor) in product.factors.iter_mut().enumerate() {
            if blgp >> number & 1 == 0 {
                *factor = Type::Unsigned(factor.bits() as u8);
            }
        }
        (cbsz | blgp >> 2 == 0).then_some(product)
    }
}

pub fn build(instruction: &Instruction, hardware: &Hardware) -> Option<Run> {
    let name = instruction.name();
    let Product {
        shape,
        factors: [of_a, of_b],
        result,
        group,
        chosen,
    } = Product::of(instruction, hardware)?;
    let scales = match instruction.extension {
        None => None,
        // Without this bit the scales are ignored.
        Some(Extension::Scale) if !instruction.bit(11) => None,
        Some(Extension::Scale) => Some([Scales::of(instruction, 0)?, Scales::of(instruction, 1)?]),
        Some(_) => return None,
    };
    let layout = Layout {
        shape,
        family: instruction.family,
        wave_size: hardware.wave_size as usize,
        result,
        fills_high_halves: instruction.bit(13),
    };
    let matrix = |role, ty, spots: Vec<Spot>| {
        let operand = instruction.operand(role)?;
        let place = Place::of(instruction, operand, ty)?;
        let capacity = usize::from(operand.count) * 32 / Type::bits(ty) as usize;
        let fits = spots
            .iter()
            .all(|spot| spot.item < capacity && spot.lane < hardware.wave_size as usize);
        // xf32 is an `f32` whose last 13 bits are ignored.
        let kept_bits = if name.ends_with("xf32") && role != Role::Src2 {
            !0x1fff
        } else {
            u64::MAX
        };
        fits.then_some(Matrix {
            place,
            ty,
            spots,
            kept_bits,
        })
    };
    let Shape { blocks, m, n, k } = shape;
    let a = matrix(
        Role::Src0,
        of_a,
        spots(blocks, m, k, |block, row, step| {
            layout.source(of_a, block / group * group + chosen % group, row, step)
        }),
    )?;
    let b = matrix(
        Role::Src1,
        of_b,
        spots(blocks, k, n, |block, step, column| {
            layout.source(of_b, block, column, step)
        }),
    )?;
    let c = matrix(
        Role::Src2,
        result,
        spots(blocks, m, n, |block, row, column| {
            layout.result(block, row, column)
        }),
    )?;
    let d = vector_register(instruction, Role::Dst)?;
    let saturates = name.starts_with("v_wmma") && !result.is_float() && instruction.bit(15);

    Some(on_registers(move |registers| {
        let mut sums = c.read(registers);
        let (mut a, mut b) = (a.read(registers), b.read(registers));
        if let Some([of_a, of_b]) = scales {
            of_a.apply(registers, &mut a, |index| {
                index / k + index % k / SCALED_TOGETHER * m
            });
            of_b.apply(registers, &mut b, |index| {
                index % n + index / n / SCALED_TOGETHER * n
            });
        }
        multiply_add(shape, &a, &b, &mut sums);
        for (spot, sum) in c.spots.iter().zip(sums) {
            let bits = if saturates {
                result.saturate(sum as i64) as u64
            } else {
                result.encode(sum)
            };
            write(registers, d, *spot, result, bits);
        }
    }))
}

impl Scales {
    /// Those of A, or for 1 of B. Their operands and their half of the instruction come last.
    fn of(instruction: &Instruction, factor: u32) -> Option<Self> {
        let operands: &[Operand; 2] = instruction.operands.last_chunk()?;
        let operand = operands[factor as usize];
        let byte =
            instruction.field(64 + 11 + factor, 1) + 2 * instruction.field(64 + 59 + factor, 1);
        let shift = match operand.first {
            FIRST_VECTOR.. => 8 * byte,
            // Of an inline float only the exponent counts. No document says what other operands mean.
            240..=248 if byte == 0 => 23,
            _ => return None,
        };
        Some(Self {
            place: Place::of(instruction, operand, Type::F32)?,
            shift,
        })
    }

    /// Multiplies each element by the scale in the lane that `lane_of` gives for its index.
    fn apply(self, registers: &Registers, elements: &mut [f64], lane_of: impl Fn(usize) -> usize) {
        let words = match self.place {
            Place::Vector(register) => registers.copy_of(register),
            Place::Uniform(value) => [value.read(registers) as u32; 64],
        };
        let factors = words.map(|word| scale_factor((word >> self.shift) as u8));
        for (index, element) in elements.iter_mut().enumerate() {
            *element *= factors[lane_of(index)];
        }
    }
}

fn spots(
    blocks: usize,
    rows: usize,
    columns: usize,
    spot: impl Fn(usize, usize, usize) -> Spot,
) -> Vec<Spot> {
    let indexes = 0..blocks * rows * columns;
    indexes
        .map(|index| {
            spot(
                index / columns / rows,
                index / columns % rows,
                index % columns,
            )
        })
        .collect()
}

/// No document says how the hardware rounds within a product. This sums in `f64`, and rounds once.
fn multiply_add(Shape { m, n, k, .. }: Shape, a: &[f64], b: &[f64], sums: &mut [f64]) {
    for (row, (sums, factors)) in sums.chunks_exact_mut(n).zip(a.chunks_exact(k)).enumerate() {
        let rows_of_b = b[row / m * k * n..].chunks_exact(n);
        for (factor, row_of_b) in factors.iter().zip(rows_of_b) {
            for (sum, other) in sums.iter_mut().zip(row_of_b) {
                *sum += factor * other;
            }
        }
    }
}

struct Layout {
    shape: Shape,
    family: Family,
    wave_size: usize,
    result: Type,
    /// gfx11 keeps a result of 16 bits in one half of each register.
    fills_high_halves: bool,
}

impl Layout {
    /// The element of A in row `line`, or of B in that column, at `step` of the sum.
    fn source(&self, ty: Type, block: usize, line: usize, step: usize) -> Spot {
        let Shape { blocks, m, k, .. } = self.shape;
        let in_a_lane = match self.family {
            Family::Gfx11 => k,
            // gfx12 orders the steps otherwise, but alike in A and B. A lane has at least a register.
            Family::Gfx12 => (k * m / self.wave_size).max(32 / ty.bits() as usize),
            _ => k * m * blocks / 64,
        };
        if in_a_lane == 32 && ty.bits() == 8 {
            // The first four registers have the first half of the steps, and the others the second.
            let (half, step) = (step / (k / 2), step % (k / 2));
            return Spot {
                lane: line + m * (step / 16),
                item: 16 * half + step % 16,
            };
        }
        Spot {
            lane: line + m * (block + blocks * (step / in_a_lane)),
            item: step % in_a_lane,
        }
    }

    /// The element of C and D.
    fn result(&self, block: usize, row: usize, column: usize) -> Spot {
        let Shape { m, n, .. } = self.shape;
        match self.family {
            Family::Gfx11 => {
                let abreast = self.wave_size / 16;
                Spot {
                    lane: column + 16 * (row % abreast),
                    item: match self.result.bits() {
                        16 => row / abreast * 2 + usize::from(self.fills_high_halves),
                        _ => row / abreast,
                    },
                }
            }
            Family::Gfx12 => {
                let in_a_lane = 256 / self.wave_size;
                Spot {
                    lane: column + 16 * (row / 8) + 32 * (row % 8 / in_a_lane),
                    item: row % in_a_lane,
                }
            }
            _ => {
                // A lane holds runs of rows. The wave has several blocks side by side if they are
                // small, and otherwise several runs of one block.
                let run: usize = if self.result == Type::F64 { 1 } else { 4 };
                let side_by_side = (64 * run).div_ceil(m * n);
                let stacked = 64 / side_by_side / n;
                let runs_in_a_lane = m / (run * stacked);
                Spot {
                    lane: column + n * (row / run % stacked + stacked * (block % side_by_side)),
                    item: row % run
                        + run * (row / (run * stacked) + runs_in_a_lane * (block / side_by_side)),
                }
            }
        }
    }
}

impl Matrix {
    fn read(&self, registers: &Registers) -> Vec<f64> {
        let first = match self.place {
            Place::Vector(first) => first,
            Place::Uniform(value) => {
                return vec![self.ty.value(value.read(registers)); self.spots.len()];
            }
        };
        let bits = self.ty.bits() as usize;
        let element = |&Spot { lane, item }: &Spot| {
            let (register, shift) = (first + item * bits / 32, item * bits % 32);
            let mut words = u64::from(registers.vector(register)[lane]);
            if shift + bits > 32 {
                words |= u64::from(registers.vector(register + 1)[lane]) << 32;
            }
            self.ty.value(words >> shift & self.kept_bits)
        };
        self.spots.iter().map(element).collect()
    }
}

fn write(registers: &mut Registers, first: usize, Spot { lane, item }: Spot, ty: Type, bits: u64) {
    match ty.bits() {
        16 => {
            let (word, shift) = (
                &mut registers.vector_mut(first + item / 2)[lane],
                item % 2 * 16,
            );
            *word = *word & !(0xffff << shift) | (bits as u32) << shift;
        }
        32 => registers.vector_mut(first + item)[lane] = bits as u32,
        _ => {
            registers.vector_mut(first + 2 * item)[lane] = bits as u32;
            registers.vector_mut(first + 2 * item + 1)[lane] = (bits >> 32) as u32;
        }
    }
}
