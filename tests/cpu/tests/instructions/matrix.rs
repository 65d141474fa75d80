//! Matrix products, against the layouts of AMD's manuals and of its Matrix Instruction Calculator.
//!
//! The elements are small whole numbers, so the order and the rounding of the sums do not matter.
//! Triton is a second witness of the layouts, in `triton.rs` and among the real kernels.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::bench::{Bench, keep_valid};
use crate::float;
use crate::gpu::{GFX90A, GFX908, GFX942, GFX950, GFX1100, GFX1201, Gpu};
use crate::opcodes::{Opcode, opcodes, registers};
use crate::outcome::{Outcome, rounds};
use crate::pseudocode::{Type, Value};
use crate::state::State;

/// The first registers of the operands.
const A: usize = 0;
const B: usize = 8;
const SCALES: usize = 16;
const C: usize = 32;
const D: usize = 64;
const VECTORS: usize = 96;

/// The formats that `cbsz` and `blgp` choose for `f8f6f4`.
const SMALL_FORMATS: [float::Format; 5] =
    [float::FP8, float::BF8, float::FP6, float::BF6, float::FP4];

pub static PRODUCTS: LazyLock<Outcome> = LazyLock::new(|| {
    let mut outcome = Outcome::default();
    let mut random = Rng::with_seed(4);
    let in_waves_of_64 = [Gpu::new("gfx1100", 64), Gpu::new("gfx1201", 64)];
    for gpu in [GFX908, GFX90A, GFX942, GFX950, GFX1100, GFX1201]
        .into_iter()
        .chain(in_waves_of_64)
    {
        let mut products = Vec::new();
        for opcode in opcodes(gpu) {
            if opcode.mentions(&["v_mfma_f", "v_mfma_i", "v_wmma"]) {
                let count = if opcode.mentions(&["f8f6f4"]) { 10 } else { 2 };
                products.push(Product::plain(gpu, &opcode));
                products.extend(
                    (0..count * rounds()).map(|_| Product::varied(gpu, &opcode, &mut random)),
                );
            }
        }
        keep_valid(gpu, &mut products, Product::instruction);
        let cases: Vec<_> = products.iter().map(Product::assembly).collect();
        let bench = Bench::new(gpu, VECTORS, &cases);
        for (case, product) in products.iter().enumerate() {
            let (before, expected) = product.states(&mut random);
            let line = product.instruction();
            if let Some(found) = outcome.unless_refused(gpu, &line, bench.run(case, &before)) {
                outcome.compare(gpu, &line, &found, &expected);
            }
        }
        outcome.reached.extend(bench.reached());
    }
    outcome
});

#[test]
#[ignore = "needs llvm-22"]
fn matrix_products_have_the_documented_layouts() {
    PRODUCTS.assert_agreement(250);
}

/// D = A B + C, for each of `blocks` matrices. A has `size` rows and `depth` columns; D is square.
struct Product {
    gpu: Gpu,
    opcode: Opcode,
    size: usize,
    depth: usize,
    blocks: usize,
    factors: [Type; 2],
    sum: Type,
    /// Whether C and D are in accumulation registers.
    uses_accumulators: bool,
    /// An inline constant in the place of C.
    constant: Option<i32>,
    /// With `cbsz`, each group of so many blocks gets the A of its block `chosen_block`.
    group: usize,
    chosen_block: usize,
    /// Whether gfx11 has a 16-bit C and D in the upper halves of their registers.
    uses_upper_halves: bool,
    /// Which byte of its register has the scale of each factor.
    scale_bytes: Option<[usize; 2]>,
}

/// A lane, and the number of an element in that lane's registers.
type Location = (usize, usize);

impl Product {
    fn plain(gpu: Gpu, opcode: &Opcode) -> Self {
        // Such as `v_mfma_f32_16x16x4_4b_f16`, or `v_mfma_f32_16x16x4f16` before gfx942.
        let words: Vec<_> = opcode.mnemonic.trim_end_matches("_1k").split('_').collect();
        let shape: Vec<_> = words[3].splitn(3, 'x').collect();
        let (depth, joined) =
            shape[2].split_at(shape[2].find(char::is_alphabetic).unwrap_or(shape[2].len()));
        let mut names = vec![joined.replace("iu", "u")];
        names.extend(words[4..].iter().map(|word| {
            word.replace("iu", "u")
                .replace("xf32", "f32")
                .replace("f8f6f4", "fp8")
        }));
        let types: Vec<_> = names
            .iter()
            .filter_map(|name| Type::named(name, gpu))
            .collect();
        let (size, sum) = (
            shape[0].parse::<usize>().unwrap(),
            Type::named(words[2], gpu).unwrap(),
        );
        let result = opcode.field("Dst").unwrap();
        let elements = result.count * 64 * 32 / sum.width() as usize;
        Self {
            gpu,
            opcode: opcode.clone(),
            size,
            depth: depth.parse().unwrap(),
            blocks: if gpu.generation() == 9 {
                elements / (size * size)
            } else {
                1
            },
            factors: [types[0], types[types.len() - 1]],
            sum,
            uses_accumulators: result.bank == 'a',
            constant: None,
            group: 1,
            chosen_block: 0,
            uses_upper_halves: false,
            scale_bytes: None,
        }
    }

    fn varied(gpu: Gpu, opcode: &Opcode, random: &mut Rng) -> Self {
        let mut product = Self::plain(gpu, opcode);
        product.uses_accumulators |= gpu.generation() == 9 && random.bool();
        product.constant = random.choice([None, None, Some(0), Some(2)]).unwrap();
        product.group = 1 << random.u32(..=product.blocks.ilog2());
        product.chosen_block = random.usize(..product.group);
        product.uses_upper_halves =
            gpu.generation() == 11 && product.sum.width() == 16 && random.bool();
        if product.uses_upper_halves {
            product.constant = None;
        }
        for factor in &mut product.factors {
            if opcode.mentions(&["_iu"]) && random.bool() {
                *factor = Type::Signed(factor.width());
            } else if opcode.mentions(&["f8f6f4"]) {
                *factor = Type::Float(random.choice(SMALL_FORMATS).unwrap());
            }
        }
        if opcode.mentions(&["f8f6f4"]) && random.bool() {
            product.scale_bytes = Some([random.usize(..4), random.usize(..4)]);
        }
        product
    }

    fn instruction(&self) -> String {
        let count = |role| self.opcode.field(role).unwrap().count;
        let has_formats = self.opcode.mentions(&["f8f6f4"]);
        let [in_a, in_b] = match has_formats {
            true => self.factors.map(|factor| factor.width() as usize),
            false => [count("Src0"), count("Src1")],
        };
        let bank = if self.uses_accumulators { 'a' } else { 'v' };
        let addend = match (self.constant, self.sum) {
            (Some(number), Type::Float(_)) => format!("{number}.0"),
            (Some(number), _) => number.to_string(),
            (None, _) => registers(bank, C, count("Dst")),
        };
        let (a, b, d) = (
            registers('v', A, in_a),
            registers('v', B, in_b),
            registers(bank, D, count("Dst")),
        );
        let mut text = format!("{} {d}, {a}, {b}, {addend}", self.opcode.mnemonic);
        if let Some([of_a, of_b]) = self.scale_bytes {
            text =
                text.replace("v_mfma", "v_mfma_scale") + &format!(", v{SCALES}, v{}", SCALES + 1);
            text += &format!(
                " op_sel:[{},{},0] op_sel_hi:[{},{},0]",
                of_a % 2,
                of_b % 2,
                of_a / 2,
                of_b / 2
            );
        }
        if has_formats {
            let number = |factor: Type| {
                SMALL_FORMATS
                    .iter()
                    .position(|format| factor == Type::Float(*format))
                    .unwrap()
            };
            text += &format!(
                " cbsz:{} blgp:{}",
                number(self.factors[0]),
                number(self.factors[1])
            );
        } else if self.group > 1 {
            text += &format!(" cbsz:{} abid:{}", self.group.ilog2(), self.chosen_block);
        } else if self.uses_upper_halves {
            text += " op_sel:[0,0,1]";
        } else if self.opcode.mentions(&["_iu"]) {
            let [a, b] = self
                .factors
                .map(|factor| u8::from(matches!(factor, Type::Signed(_))));
            text += &format!(" neg_lo:[{a},{b},0]");
        }
        text
    }

    fn assembly(&self) -> String {
        let mut lines = vec![self.instruction()];
        if self.uses_accumulators {
            for index in 0..self.opcode.field("Dst").unwrap().count {
                lines.insert(0, format!("v_accvgpr_write_b32 a{0}, v{0}", C + index));
                lines.push(format!("v_accvgpr_read_b32 v{0}, a{0}", D + index));
            }
        }
        lines.join("\n")
    }

    /// Where A has its element of row `line` and column `k`, or B that of column `line` and row `k`.
    fn factor_locations(&self, ty: Type, block: usize, line: usize, k: usize) -> Vec<Location> {
        let (size, is_wave32) = (self.size, self.gpu.lanes == 32);
        let (group, element) = match (self.gpu.generation(), ty.width()) {
            // Each 16 lanes have a copy.
            (11, _) => {
                return (0..self.gpu.lanes / 16)
                    .map(|copy| (16 * copy + line, k))
                    .collect();
            }
            (12, 16) if is_wave32 => (k / 4 % 2, k / 8 * 4 + k % 4),
            (12, 16) => (k / 4, k % 4),
            (12, _) if is_wave32 || self.depth == 16 && ty.width() == 4 => {
                (k / (self.depth / 2), k % (self.depth / 2))
            }
            (12, _) => {
                let quarter = k / (self.depth / 4);
                (quarter % 2 * 2 + quarter / 2, k % (self.depth / 4))
            }
            (_, 8) if self.opcode.mentions(&["f8f6f4"]) => {
                let (half, k) = (k / (self.depth / 2), k % (self.depth / 2));
                (k / 16, 16 * half + k % 16)
            }
            _ => {
                let in_a_lane = self.depth / (64 / (size * self.blocks));
                (block + self.blocks * (k / in_a_lane), k % in_a_lane)
            }
        };
        vec![(size * group + line, element)]
    }

    /// Where C and D have their element of row `i` and column `j`.
    fn sum_location(&self, block: usize, i: usize, j: usize) -> Location {
        let size = self.size;
        match (self.gpu.generation(), self.gpu.lanes) {
            (11, lanes) => {
                let (register, in_a_register) = (i / (lanes / 16), 32 / self.sum.width() as usize);
                (
                    i % (lanes / 16) * 16 + j,
                    register * in_a_register + usize::from(self.uses_upper_halves),
                )
            }
            (12, 32) => (i / 8 * 16 + j, i % 8),
            (12, _) => (i / 4 % 2 * 32 + i / 8 * 16 + j, i % 4),
            _ => {
                let height = if self.sum.width() == 64 { 1 } else { 4 };
                let blocks_abreast = 64usize.div_ceil(size * size / height);
                let rows_abreast = 64 / blocks_abreast / size;
                let groups = size / (height * rows_abreast);
                let element = i % height
                    + height * (i / (height * rows_abreast) + groups * (block / blocks_abreast));
                (
                    j + size
                        * (i / height % rows_abreast + rows_abreast * (block % blocks_abreast)),
                    element,
                )
            }
        }
    }

    /// Puts a random factor in its registers, and returns it by block, line and `k`, with its scales applied.
    fn random_factor(
        &self,
        which: usize,
        state: &mut State,
        random: &mut Rng,
    ) -> Vec<Vec<Vec<f64>>> {
        let ty = self.factors[which];
        let mut factor = vec![vec![vec![0.0; self.depth]; self.size]; self.blocks];
        if self.scale_bytes.is_some() {
            state.vectors[SCALES + which]
                .fill_with(|| u32::from_le_bytes([0; 4].map(|_| random.u8(125..130))));
        }
        for (block, lines) in factor.iter_mut().enumerate() {
            for (line, elements) in lines.iter_mut().enumerate() {
                for (k, element) in elements.iter_mut().enumerate() {
                    let value = match ty {
                        Type::Float(format) => Value::float(format, random.i32(-3..=3).into()),
                        _ => Value::from_bits(ty, random.u128(..)),
                    };
                    for location in self.factor_locations(ty, block, line, k) {
                        put(state, [A, B][which], location, value);
                    }
                    *element = value.real();
                    if let Some(bytes) = self.scale_bytes {
                        // One scale serves 32 elements of a line.
                        let scales = state.vectors[SCALES + which][k / 32 * self.size + line];
                        *element *= 2f64.powi(i32::from(scales.to_le_bytes()[bytes[which]]) - 127);
                    }
                }
            }
        }
        factor
    }

    /// The state before and after.
    fn states(&self, random: &mut Rng) -> (State, State) {
        let mut before = State::random(self.gpu, VECTORS, 4, random);
        let a = self.random_factor(0, &mut before, random);
        let b = self.random_factor(1, &mut before, random);
        let value = |number: f64| match self.sum {
            Type::Float(format) => Value::float(format, number),
            ty => Value::from_bits(ty, number as i128 as u128),
        };
        let mut results = Vec::new();
        for (block, columns) in b.iter().enumerate() {
            for (i, row) in a[block / self.group * self.group + self.chosen_block]
                .iter()
                .enumerate()
            {
                for (j, column) in columns.iter().enumerate() {
                    let location = self.sum_location(block, i, j);
                    let addend = self.constant.unwrap_or_else(|| random.i32(-9..=9)).into();
                    put(&mut before, C, location, value(addend));
                    results.push((
                        location,
                        row.iter()
                            .zip(column)
                            .fold(addend, |sum, (a, b)| sum + a * b),
                    ));
                }
            }
        }
        let mut after = before.clone();
        for (location, sum) in results {
            put(&mut after, D, location, value(sum));
        }
        (before, after)
    }
}

/// Elements fill the registers from `first` on, from the lowest bit up.
fn put(state: &mut State, first: usize, (lane, element): Location, value: Value) {
    let width = value.ty.width() as usize;
    let (register, low) = (first + element * width / 32, element * width % 32);
    let count = (low + width).div_ceil(32);
    let kept = state.vector(register, count, lane) & !(((1 << width) - 1) << low);
    state.set_vector(register, count, lane, kept | value.bits() << low);
}
