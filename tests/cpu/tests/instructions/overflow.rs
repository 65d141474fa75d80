//! What becomes of a number that is too large for a float of 8 or 4 bits. The pseudocode does not say.

use fastrand::Rng;

use crate::gpu::{GFX942, GFX950, GFX1201, Gpu};
use crate::outcome::{Case, Outcome};
use crate::state::State;

/// Each case is assembly that converts `v2` into the low bits of `v4`, that number, and its code.
fn assert_codes(gpu: Gpu, answers: &[(String, f32, u32)]) {
    let mut before = State::random(gpu, 8, 4, &mut Rng::with_seed(9));
    before.vectors[4].fill(0);
    let mut cases = Vec::new();
    for (assembly, number, code) in answers {
        before.vectors[2].fill(number.to_bits());
        cases.push(Case::new(assembly, &before, |after| {
            after.vectors[4][..gpu.lanes].fill(*code)
        }));
    }
    let mut outcome = Outcome::default();
    outcome.check(gpu, &cases);
    outcome.assert_agreement(cases.len());
}

/// With bit 23 of `MODE`, a finite number becomes the greatest, and infinity what it does without.
#[test]
#[ignore = "needs llvm-22"]
fn the_mode_says_whether_fp8_saturates() {
    // Each with the codes of an overflow and of the greatest number.
    let conversions = [
        (GFX942, "v_cvt_pk_fp8_f32 v4, v2, 0", 0x80, 0x7f),
        (GFX942, "v_cvt_pk_bf8_f32 v4, v2, 0", 0x80, 0x7f),
        (
            GFX950,
            "v_cvt_scalef32_pk_fp8_f32 v4, v2, 0, 2.0",
            0x7f,
            0x7e,
        ),
        (
            GFX950,
            "v_cvt_scalef32_pk_bf8_f32 v4, v2, 0, 2.0",
            0x7c,
            0x7b,
        ),
        (GFX1201, "v_cvt_pk_fp8_f32 v4.l, v2, 0", 0x7f, 0x7e),
        (GFX1201, "v_cvt_pk_bf8_f32 v4.l, v2, 0", 0x7c, 0x7b),
    ];
    for (gpu, conversion, overflow, greatest) in conversions {
        let in_mode = |bit: u32| format!("s_setreg_imm32_b32 hwreg(1, 23, 1), {bit}\n{conversion}");
        assert_codes(
            gpu,
            &[
                (in_mode(0), 1e6, overflow),
                (in_mode(1), 1e6, greatest),
                (in_mode(1), -1e6, greatest | 0x80),
                (in_mode(1), f32::INFINITY, overflow),
            ],
        );
    }
}

/// These are the answers that the tests of AMD's Composable Kernel expect of a GPU.
#[test]
#[ignore = "needs llvm-22"]
fn fp4_always_saturates() {
    let with_scale = |scale: &str| format!("v_cvt_scalef32_pk_fp4_f32 v4, v2, 0, {scale}");
    assert_codes(
        GFX950,
        &[
            (with_scale("2.0"), 1.0, 1),
            (with_scale("2.0"), -4.0, 12),
            (with_scale("4.0"), 24.0, 7),
            (with_scale("4.0"), f32::NAN, 7),
            (with_scale("2.0"), f32::INFINITY, 7),
            (with_scale("0.5"), 256.0, 7),
            (with_scale("0.5"), -256.0, 15),
        ],
    );
}
