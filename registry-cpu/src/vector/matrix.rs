//! MFMA and WMMA: `D = A * B + C` on matrices that are spread over a wave's registers.
//!
//! The mnemonic gives the shape and the types, and one formula for each family gives the layout.

use registry_machine_code::decode::Instruction;
use registry_machine_code::decode::encoding::{Family, Role};

use crate::alu::number::Type;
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

pub fn build(instruction: &Instruction, hardware: &Hardware) -> Option<Run> {
    let name = instruction.name().trim_end_matches("_1k");
    let words: Vec<_> = name.split('_').collect();
    let is_mfma = words[1] == "mfma";
    let result = Type::parse(words[2], hardware.fp8)?;
    // Older mnemonics join the sources' type to the shape, as in `32x32x8f16`.
    let sizes: Vec<_> = words.get(3)?.splitn(3, 'x').collect();
    let [m, n, last] = sizes[..] else { return None };
    let (k, joined) = last.split_at(last.find(char::is_alphabetic).unwrap_or(last.len()));
    let type_words = std::iter::once(&joined).chain(&words[4..]);
    let types: Vec<_> = type_words
        .filter_map(|word| Type::parse(word, hardware.fp8))
        .collect();
    let (mut of_a, mut of_b) = (*types.first()?, *types.last()?);

    let mut shape = Shape {
        blocks: 1,
        m: m.parse().ok()?,
        n: n.parse().ok()?,
        k: k.parse().ok()?,
    };
    let mut modifiers = instruction.field(61, 3);
    if is_mfma {
        let result_bits = usize::from(instruction.operand(Role::Dst)?.count) * 64 * 32;
        shape.blocks = result_bits / result.bits() as usize / (shape.m * shape.n);
    } else if !of_a.is_float() {
        let bits = of_a.bits() as u8;
        let integer = |bit| {
            if instruction.bit(bit) {
                Type::Signed(bits)
            } else {
                Type::Unsigned(bits)
            }
        };
        (of_a, of_b) = (integer(61), integer(62));
        modifiers &= 4;
    }
    let has_unmodelled_layout =
        result == Type::F64 && shape.blocks > 1 || !is_mfma && hardware.wave_size == 64;
    let negates = !is_mfma && instruction.field(8, 3) != 0;
    if modifiers != 0 || negates || has_unmodelled_layout || instruction.extension.is_some() {
        return None;
    }

    let layout = Layout {
        shape,
        family: instruction.family,
        result,
        fills_high_halves: instruction.bit(13),
    };
    // MFMA can give every block of a group the A of one of them.
    let (group, chosen) = match is_mfma {
        true => (
            1 << instruction.field(8, 3),
            instruction.field(11, 4) as usize,
        ),
        false => (1, 0),
    };
    if group > shape.blocks {
        return None;
    }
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
            layout.source(block / group * group + chosen % group, row, step)
        }),
    )?;
    let b = matrix(
        Role::Src1,
        of_b,
        spots(blocks, k, n, |block, step, column| {
            layout.source(block, column, step)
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
    let saturates = !is_mfma && !result.is_float() && instruction.bit(15);

    Some(on_registers(move |registers| {
        let mut sums = c.read(registers);
        multiply_add(shape, &a.read(registers), &b.read(registers), &mut sums);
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
    result: Type,
    /// gfx11 keeps a result of 16 bits in one half of each register.
    fills_high_halves: bool,
}

impl Layout {
    /// The element of A in row `line`, or of B in that column, at `step` of the sum.
    fn source(&self, block: usize, line: usize, step: usize) -> Spot {
        let Shape { blocks, m, k, .. } = self.shape;
        let in_a_lane = match self.family {
            Family::Gfx11 => k,
            Family::Gfx12 => k / 2,
            _ => k * m * blocks / 64,
        };
        Spot {
            lane: line + m * (block + blocks * (step / in_a_lane)),
            item: step % in_a_lane,
        }
    }

    /// The element of C and D.
    fn result(&self, block: usize, row: usize, column: usize) -> Spot {
        let Shape { m, n, .. } = self.shape;
        match self.family {
            Family::Gfx11 => Spot {
                lane: column + 16 * (row % 2),
                item: match self.result.bits() {
                    16 => row / 2 * 2 + usize::from(self.fills_high_halves),
                    _ => row / 2,
                },
            },
            Family::Gfx12 => Spot {
                lane: column + 16 * (row / 8),
                item: row % 8,
            },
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
            let word = |number: usize| {
                u64::from(registers.vector(first + item * bits / 32 + number)[lane])
            };
            let words = if bits == 64 {
                word(0) | word(1) << 32
            } else {
                word(0) >> (item * bits % 32)
            };
            self.ty.value(words & self.kept_bits)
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
