//! rocRAND's own host code, which registers its kernels with HIP 5 and launches them itself.

use std::sync::LazyLock;

use libloading::Library;
use test_support::generators::{Mrg32k3a, philox};

use super::*;

const MRG32K3A: u32 = 402;
const PHILOX: u32 = 404;
const TARGETS: [&str; 2] = ["gfx90a", "gfx1030"];

/// `F` is the function's type in `rocrand.h`.
unsafe fn function<F: Copy>(name: &str) -> F {
    static ROCRAND: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new(test_support::corpus("A1")) }.unwrap());
    *unsafe { ROCRAND.get(name.as_bytes()) }.unwrap()
}

fn seeded_generator(kind: u32, seed: u64) -> Handle {
    type Create = unsafe extern "C" fn(*mut Handle, u32) -> i32;
    type SetSeed = unsafe extern "C" fn(Handle, u64) -> i32;
    let generator =
        created(|it| unsafe { function::<Create>("rocrand_create_generator")(it, kind) });
    check(unsafe { function::<SetSeed>("rocrand_set_seed")(generator, seed) });
    generator
}

/// The `len` elements of `SIZE` bytes that a function such as `rocrand_generate` gives.
fn generate<const SIZE: usize>(name: &str, generator: Handle, len: usize) -> Vec<[u8; SIZE]> {
    type Generate = unsafe extern "C" fn(Handle, Handle, usize) -> i32;
    let buffer = allocate(len * SIZE);
    check(unsafe { function::<Generate>(name)(generator, buffer, len) });
    download(buffer, len * SIZE).as_chunks().0.to_vec()
}

#[test]
#[ignore = "needs HIP and the corpus"]
fn philox_gives_random123s_sequence_over_two_calls() {
    for target in TARGETS {
        TestDevice::new(Hip::V5, &[target]).run(|| {
            let generator = seeded_generator(PHILOX, 0x299f_31d0_a409_3822);
            let found = [1000, 2001].map(|len| generate("rocrand_generate", generator, len));

            let key = [0xa409_3822, 0x299f_31d0];
            let words = (0..).flat_map(|counter| philox([counter, 0, 0, 0], key));
            let expected: Vec<_> = words.take(3001).map(u32::to_le_bytes).collect();
            assert!(found.concat() == expected);
        });
    }
}

#[test]
#[ignore = "needs HIP and the corpus"]
fn mrg32k3a_gives_the_first_number_of_each_of_lecuyers_subsequences() {
    TestDevice::new(Hip::V5, &["gfx90a"]).run(|| {
        let generator = seeded_generator(MRG32K3A, 2024);
        let found = generate("rocrand_generate_uniform_double", generator, 100_000);
        for (found, mut engine) in found.into_iter().zip(Mrg32k3a::subsequences(2024)) {
            let (found, expected) = (f64::from_le_bytes(found), engine.step());
            assert!(
                (found - expected).abs() < 1e-9,
                "{found}, and not {expected}"
            );
        }
    });
}
