//! Random number generators as their authors define them, to hold rocRAND's against.

use std::{array, iter};

/// One block of Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let first = 0xd251_1f53 * u64::from(counter[0]);
        let second = 0xcd9e_8d57 * u64::from(counter[2]);
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [
            key[0].wrapping_add(0x9e37_79b9),
            key[1].wrapping_add(0xbb67_ae85),
        ];
    }
    counter
}

/// The generator of Marsaglia's "Xorshift RNGs", section 3.1.
#[derive(Debug, PartialEq)]
pub struct Xorwow {
    /// The Weyl sequence's value.
    pub weyl: u32,
    /// The shift register, oldest first.
    pub words: [u32; 5],
}

impl Xorwow {
    /// The next word.
    pub fn step(&mut self) -> u32 {
        let [oldest, .., newest] = self.words;
        let mixed = oldest ^ (oldest >> 2);
        self.words.rotate_left(1);
        self.words[4] = newest ^ (newest << 4) ^ mixed ^ (mixed << 1);
        self.weyl = self.weyl.wrapping_add(362_437);
        self.weyl.wrapping_add(self.words[4])
    }
}

/// L'Ecuyer's combination of two recurrences. It holds the last three values of each, oldest first.
#[derive(Clone, Copy)]
pub struct Mrg32k3a(pub [[u32; 3]; 2]);

type Matrix = [[u32; 3]; 3];

const MODULI: [u32; 2] = [4_294_967_087, 4_294_944_443];
/// What takes each recurrence one step on.
const STEPS: [Matrix; 2] = [
    [[0, 1, 0], [0, 0, 1], [MODULI[0] - 810_728, 1_403_580, 0]],
    [[0, 1, 0], [0, 0, 1], [MODULI[1] - 1_370_589, 0, 527_612]],
];

impl Mrg32k3a {
    /// The engines that rocRAND gives to its threads for a seed of 32 bits. They lie 2^76 steps apart.
    pub fn subsequences(seed: u32) -> impl Iterator<Item = Self> {
        let (low, high) = (seed ^ 0x5555_5555, 0xaaaa_aaaa);
        let scaled =
            |word, modulus| (u128::from(word) * u128::from(seed) % u128::from(modulus)) as u32;
        let first = Self([
            [low, high, low].map(|word: u32| scaled(word, MODULI[0])),
            [high, low, high].map(|word: u32| scaled(word, MODULI[1])),
        ]);
        let mut jumps = STEPS;
        for _ in 0..76 {
            jumps = array::from_fn(|half| squared(jumps[half], MODULI[half]));
        }
        iter::successors(Some(first), move |engine| Some(engine.after(jumps)))
    }

    /// The next number, between 0 and 1.
    pub fn step(&mut self) -> f64 {
        *self = self.after(STEPS);
        let [[.., first], [.., second]] = self.0;
        let modulus = f64::from(MODULI[0]);
        let difference = f64::from(first) - f64::from(second);
        let wrap = if difference > 0.0 { 0.0 } else { modulus };
        (difference + wrap) / (modulus + 1.0)
    }

    fn after(self, matrices: [Matrix; 2]) -> Self {
        Self(array::from_fn(|half| {
            matrices[half].map(|row| dot(row, self.0[half], MODULI[half]))
        }))
    }
}

fn squared(matrix: Matrix, modulus: u32) -> Matrix {
    let columns: Matrix = array::from_fn(|column| matrix.map(|row| row[column]));
    matrix.map(|row| columns.map(|column| dot(row, column, modulus)))
}

fn dot(a: [u32; 3], b: [u32; 3], modulus: u32) -> u32 {
    let products = iter::zip(a, b).map(|(a, b)| u128::from(a) * u128::from(b));
    (products.sum::<u128>() % u128::from(modulus)) as u32
}

#[test]
fn philox_gives_the_known_answers_of_random123() {
    let of_zeros = [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8];
    assert_eq!(philox([0; 4], [0; 2]), of_zeros);
    let pi = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
    let of_pi = [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1];
    assert_eq!(philox(pi, [0xa409_3822, 0x299f_31d0]), of_pi);
}

#[test]
fn mrg32k3a_starts_as_lecuyers_own_program_does() {
    assert!((Mrg32k3a([[12345; 3]; 2]).step() - 0.127_011_122_046_577).abs() < 1e-14);
}
