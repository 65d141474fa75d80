//! rocRAND's generators, against their published definitions.

use std::f64::consts::TAU;

use test_support::generators::{Mrg32k3a, Xorwow, philox};

use crate::kernel::Kernel;
use crate::library::Library;
use crate::numbers::{Number, assert_close, assert_same, random_bits};

static ROCRAND: Library = Library::new("A1", 6);

const BLOCK: [u32; 3] = [256, 1, 1];
const KEY: [u32; 2] = [0xa409_3822, 0x299f_31d0];
/// No multiple of any vector's length, so that each kernel has a tail to store.
const LEN: usize = 3001;

fn kernels(name: &str) -> impl Iterator<Item = Kernel> + use<> {
    ROCRAND.kernels(&format!("_ZN12rocrand_host6detail{name}"))
}

/// `instance` is the mangled element type and distribution.
fn philox_kernels(instance: &str) -> impl Iterator<Item = Kernel> + use<> {
    kernels(&format!(
        "L15generate_kernelI{instance}EEvNS0_27philox4x32_10_device_engineEPT_mT0_"
    ))
}

/// The engine at the start of its sequence: its counter, the block for that, and its key.
fn philox_engine() -> [u32; 12] {
    let mut engine = [0; 12];
    engine[4..8].copy_from_slice(&philox([0; 4], KEY));
    engine[8..10].copy_from_slice(&KEY);
    engine
}

fn philox_words(len: usize) -> Vec<u32> {
    let blocks = (0..).flat_map(|counter| philox([counter, 0, 0, 0], KEY));
    blocks.take(len).collect()
}

/// `distribution` holds the mean and the deviation, for those that have them.
fn philox_values<T: Number>(kernel: &Kernel, distribution: [T; 2]) -> Vec<f64> {
    let out = kernel.output::<T>(LEN);
    kernel.run(
        [2, 1, 1],
        BLOCK,
        &[&philox_engine(), &out, &LEN, &distribution],
    );
    out.values()
}

/// The number in (0, 1] that rocRAND makes of so many random bits.
fn share(random: u64, bits: i32) -> f64 {
    (random + 1) as f64 / 2_f64.powi(bits)
}

/// Box and Muller's transform of pairs of uniform numbers, to a mean of 1 and a deviation of 0.5.
fn normal(uniform: &[f64]) -> Vec<f64> {
    let mut values = Vec::new();
    for pair in uniform.chunks_exact(2) {
        let radius = (-2.0 * pair[0].ln()).sqrt();
        let (sine, cosine) = (TAU * pair[1]).sin_cos();
        values.extend([sine, cosine].map(|side| 1.0 + 0.5 * radius * side));
    }
    values.truncate(LEN);
    values
}

fn uniform_floats(len: usize) -> Vec<f64> {
    let words = philox_words(len).into_iter();
    words.map(|word| share(word.into(), 32)).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn philox_gives_random123s_words() {
    for kernel in philox_kernels("j20uniform_distributionIjE") {
        let out = kernel.output::<u32>(LEN);
        kernel.run([2, 1, 1], BLOCK, &[&philox_engine(), &out, &LEN, &0]);
        assert_same(&out.read(), &philox_words(LEN));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn philox_gives_uniform_normal_and_log_normal_floats() {
    for kernel in philox_kernels("f20uniform_distributionIfE") {
        let found = philox_values::<f32>(&kernel, [0.0; 2]);
        assert_close(&found, &uniform_floats(LEN), 1e-7);
    }
    let normal = normal(&uniform_floats(LEN + 1));
    for kernel in philox_kernels("f19normal_distributionIfE") {
        assert_close(&philox_values::<f32>(&kernel, [1.0, 0.5]), &normal, 1e-5);
    }
    let log_normal: Vec<f64> = normal.iter().map(|value| value.exp()).collect();
    for kernel in philox_kernels("f23log_normal_distributionIfE") {
        let found = philox_values::<f32>(&kernel, [1.0, 0.5]);
        assert_close(&found, &log_normal, 1e-5);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn philox_gives_normal_and_log_normal_doubles() {
    let mut uniform = Vec::new();
    for pair in philox_words(2 * (LEN + 1)).chunks(2) {
        uniform.push(share(u64::from(pair[0]) ^ (u64::from(pair[1]) << 21), 53));
    }
    let normal = normal(&uniform);
    for kernel in philox_kernels("d19normal_distributionIdE") {
        assert_close(&philox_values::<f64>(&kernel, [1.0, 0.5]), &normal, 1e-14);
    }
    let log_normal: Vec<f64> = normal.iter().map(|value| value.exp()).collect();
    for kernel in philox_kernels("d23log_normal_distributionIdE") {
        let found = philox_values::<f64>(&kernel, [1.0, 0.5]);
        assert_close(&found, &log_normal, 1e-14);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn xorwow_gives_marsaglias_words_from_each_threads_engine() {
    let name = "L15generate_kernelIj20uniform_distributionIjEEEvPN14rocrand_device13xorwow_engineEjPT_mT0_";
    for kernel in kernels(name) {
        let states = random_bits::<[u32; 6]>(512);
        let (engines, out) = (kernel.upload(&states), kernel.output::<u32>(LEN));
        kernel.run([2, 1, 1], BLOCK, &[&engines, &0, &out, &LEN, &0]);

        let engine = |&[weyl, words @ ..]: &[u32; 6]| Xorwow { weyl, words };
        let mut expected: Vec<Xorwow> = states.iter().map(engine).collect();
        let words: Vec<u32> = (0..LEN).map(|at| expected[at % 512].step()).collect();
        assert_same(&out.read(), &words);
        assert_same(
            &Vec::from_iter(engines.read().iter().map(engine)),
            &expected,
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn mrg32k3a_jumps_to_each_threads_subsequence_and_gives_lecuyers_numbers() {
    const SEED: u32 = 0x1234_5678;
    let starts: Vec<Mrg32k3a> = Mrg32k3a::subsequences(SEED).take(256).collect();
    let states: Vec<[[u32; 3]; 2]> = starts.iter().map(|engine| engine.0).collect();
    for kernel in kernels("L19init_engines_kernelEPN14rocrand_device15mrg32k3a_engineEjyy") {
        let engines = kernel.output::<[[u32; 3]; 2]>(256);
        kernel.run([1, 1, 1], BLOCK, &[&engines, &0, &SEED, &0]);
        assert_same(&engines.read(), &states);
    }

    let mut engines = starts;
    let expected: Vec<f64> = (0..LEN).map(|at| engines[at % 256].step()).collect();
    let name = "L15generate_kernelId24mrg_uniform_distributionIdEEEvPN14rocrand_device15mrg32k3a_engineEjPT_mT0_";
    for kernel in kernels(name) {
        let (engines, out) = (kernel.upload(&states), kernel.output::<f64>(LEN));
        kernel.run([1, 1, 1], BLOCK, &[&engines, &0, &out, &LEN, &0]);
        assert_close(&out.values(), &expected, 1e-9);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn sobol_points_are_the_directions_that_the_gray_code_picks() {
    const OFFSET: usize = 77;
    for kernel in kernels("L15generate_kernelILj1Ej26sobol_uniform_distributionIjEEEvPT0_mPKjjT1_")
    {
        let directions = random_bits::<[u32; 32]>(3);
        let out = kernel.output::<u32>(3 * LEN);
        let table = kernel.upload(&directions);
        kernel.run([2, 3, 1], BLOCK, &[&out, &LEN, &table, &OFFSET, &0]);

        let mut expected = Vec::new();
        for dimension in directions {
            for index in OFFSET..OFFSET + LEN {
                let gray_code = index ^ (index >> 1);
                let picked = (0..32).filter(|bit| gray_code >> bit & 1 == 1);
                expected.push(picked.fold(0, |point, bit| point ^ dimension[bit]));
            }
        }
        assert_same(&out.read(), &expected);
    }
}
