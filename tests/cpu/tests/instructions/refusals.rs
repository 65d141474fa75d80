//! What is not modelled is refused, and the report names it.

use fastrand::Rng;
use registry_cpu::FaultKind;

use crate::gpu::{GFX90A, GFX942, GFX950, GFX1030, GFX1100, GFX1201, Gpu};
use crate::outcome::Outcome;
use crate::state::State;

/// Each case is assembly, and words that the report must have.
fn assert_refused(gpu: Gpu, cases: &[(&str, &str)]) {
    let mut state = State::random(gpu, 16, 4096, &mut Rng::with_seed(7));
    state.scalars[..8].fill(0);
    state.vectors[0].fill(0);
    let cases: Vec<_> = cases
        .iter()
        .map(|&(assembly, words)| (assembly, FaultKind::Unsupported, words))
        .collect();
    let mut outcome = Outcome::default();
    outcome.check_faults(gpu, &state, &cases);
    outcome.assert_agreement(cases.len());
}

/// The report must name the mnemonic that each line starts with.
fn assert_refused_by_name(gpu: Gpu, lines: &[&str]) {
    let cases: Vec<_> = lines
        .iter()
        .map(|line| (*line, line.split(' ').next().unwrap()))
        .collect();
    assert_refused(gpu, &cases);
}

#[test]
#[ignore = "needs llvm-22"]
fn unknown_instructions_are_refused() {
    assert_refused_by_name(
        GFX950,
        &[
            "v_cubeid_f32 v1, v2, v3, v4",
            "v_smfmac_f32_16x16x32_f16 v[8:11], v[2:3], v[4:7], v1",
            "v_cvt_sr_fp8_f32 v1, v2, v3",
            "v_cvt_scalef32_pk32_f32_fp6 v[32:63], v[2:7], v8",
            "ds_read_b96_tr_b6 v[4:6], v0",
            "buffer_load_format_x v1, v0, s[0:3], 0 offen",
            "s_cbranch_join s0",
        ],
    );
    assert_refused_by_name(
        GFX1201,
        &[
            "v_swmmac_f32_16x16x32_f16 v[8:15], v[0:3], v[16:23], v4",
            "s_barrier_signal_isfirst -1",
            "s_alloc_vgpr 32",
        ],
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn bytes_that_are_no_instruction_are_refused() {
    assert_refused(GFX1100, &[(".long 0xffffffff", "instruction")]);
}

#[test]
#[ignore = "needs llvm-22"]
fn unknown_modifiers_are_refused() {
    assert_refused_by_name(
        GFX942,
        &[
            "v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11] blgp:3",
            "v_mfma_f64_16x16x4_f64 v[8:15], v[2:3], v[4:5], v[8:15] neg:[1,0,0]",
            "s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)",
        ],
    );
    assert_refused_by_name(
        GFX1030,
        &[
            "ds_add_u32 v0, v1 gds",
            "buffer_load_dword v[2:3], v0, s[0:3], 0 offen tfe",
        ],
    );
    assert_refused_by_name(
        GFX1100,
        &["v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15] neg_lo:[1,0,0]"],
    );
}

#[test]
#[ignore = "needs llvm-22"]
fn unknown_modes_are_refused() {
    assert_refused(
        GFX1100,
        &[
            ("s_round_mode 1\nv_add_f32 v1, v2, v3", "rounds"),
            (
                "s_round_mode 12\nv_add_f64 v[2:3], v[4:5], v[6:7]",
                "rounds",
            ),
            ("s_round_mode 3\nv_cvt_f32_i32 v1, v2", "rounds"),
            ("s_denorm_mode 3\nv_mul_f16 v1.l, v2.l, v3.l", "subnormal"),
            (
                "s_setreg_imm32_b32 hwreg(1, 23, 1), 1\nv_cvt_f16_f32 v1.l, v2",
                "overflow",
            ),
        ],
    );
    assert_refused(
        GFX950,
        &[
            ("s_mov_b32 exec_hi, 0\nv_permlane32_swap_b32 v1, v2", "idle"),
            (
                "s_mov_b32 exec_hi, 0\nds_read_b64_tr_b16 v[2:3], v0",
                "idle",
            ),
        ],
    );
    assert_refused(
        GFX90A,
        &[
            (
                "s_set_gpr_idx_on s0, gpr_idx(SRC0)\nv_mov_b32_dpp v1, v2 row_shl:1",
                "index",
            ),
            (
                "s_set_gpr_idx_on s0, gpr_idx(DST)\nv_mfma_f32_4x4x1f32 v[8:11], v1, v2, v[8:11]",
                "index",
            ),
            (
                "s_mov_b64 s[0:1], s[92:93]\ns_bitset1_b32 s1, 31\ns_mov_b32 s2, 64\nbuffer_load_dword v1, v0, s[0:3], 0 offen",
                "swizzle",
            ),
        ],
    );
}
