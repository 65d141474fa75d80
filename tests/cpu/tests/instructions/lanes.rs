//! Moves between lanes and between kinds of registers that the oracle of arithmetic does not reach.

use std::sync::LazyLock;

use fastrand::Rng;

use crate::bench::{LDS_SIZE, in_lds};
use crate::gpu::{GPUS, Gpu};
use crate::outcome::{Case, Outcome};
use crate::pseudocode::{Evaluator, Manual};
use crate::state::{M0, State};

pub static MOVES: LazyLock<Outcome> = LazyLock::new(|| {
    let mut outcome = Outcome::default();
    let mut random = Rng::with_seed(5);
    for gpu in GPUS {
        let mut state = State::random(gpu, 12, LDS_SIZE, &mut random);
        let mut cases = Vec::new();
        if gpu.processor == "gfx950" {
            cases.extend(transposing_reads(&state, &mut random));
        }
        state.set_exec(gpu.all_lanes() & (random.u64(..) | random.u64(..)));
        cases.extend(permutes(gpu, &state));
        cases.extend(swizzles(&state));
        if gpu.generation() == 9 {
            cases.extend(indexing(&state));
        } else {
            cases.extend(inactive_sources(&state));
        }
        if gpu.is_cdna2_or_later() {
            cases.extend(accumulators(&state));
        }
        outcome.check(gpu, &cases);
    }
    outcome
});

#[test]
#[ignore = "needs llvm-22 and AMD's pseudocode"]
fn moves_between_lanes_follow_the_manuals() {
    MOVES.assert_agreement(80);
}

fn copy(before: &State, after: &mut State, from: usize, to: usize) {
    for lane in before.active_lanes() {
        after.vectors[to][lane] = before.vectors[from][lane];
    }
}

fn permutes(gpu: Gpu, before: &State) -> Vec<Case> {
    let mut cases = Vec::new();
    for (mnemonic, result, offset) in [
        ("ds_permute_b32", 4, 0),
        ("ds_permute_b32", 2, 12),
        ("ds_bpermute_b32", 4, 0),
        ("ds_bpermute_b32", 2, 260),
    ] {
        // In a wave of 64 the pseudocode of gfx10 and gfx11 stays in the lower half, and their prose
        // says that each half does so by itself.
        let lanes = if (10..12).contains(&gpu.generation()) {
            32
        } else {
            gpu.lanes
        };
        let program = Manual(Gpu { lanes, ..gpu }).program(mnemonic).unwrap();
        cases.push(Case::new(
            format!("{mnemonic} v{result}, v0, v2 offset:{offset}"),
            before,
            |after| {
                for first in (0..64).step_by(lanes) {
                    let mut evaluator = Evaluator::new(&program, after);
                    for (name, number) in [
                        ("ADDR", 0),
                        ("DATA0", 2),
                        ("VDST", result),
                        ("OFFSET", offset),
                    ] {
                        evaluator.set(name, number);
                    }
                    evaluator.set("EXEC", (before.exec() >> first).into());
                    evaluator.run();
                    after
                        .vectors
                        .iter_mut()
                        .for_each(|register| register.rotate_left(lanes));
                }
            },
        ));
    }
    cases
}

/// The patterns are as LLVM's guide to the assembler's modifiers describes them.
fn swizzles(before: &State) -> Vec<Case> {
    type Source = fn(usize) -> usize;
    // From the tables in AMD's manuals.
    const FFT_ORDER: [usize; 16] = [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15];
    let patterns: [(&str, Source); 9] = [
        ("ROTATE, 0, 1", |lane| lane / 32 * 32 + (lane + 1) % 32),
        ("ROTATE, 1, 5", |lane| lane / 32 * 32 + (lane + 27) % 32),
        ("FFT, 0", |lane| {
            lane / 32 * 32 + 2 * FFT_ORDER[lane % 16] + lane / 16 % 2
        }),
        ("FFT, 16", |lane| lane / 16 * 16 + FFT_ORDER[lane % 16]),
        ("QUAD_PERM, 2, 0, 3, 3", |lane| {
            lane / 4 * 4 + [2, 0, 3, 3][lane % 4]
        }),
        ("SWAP, 16", |lane| lane ^ 16),
        ("REVERSE, 8", |lane| lane / 8 * 8 + 7 - lane % 8),
        ("BROADCAST, 32, 5", |lane| lane / 32 * 32 + 5),
        ("BITMASK_PERM, \"01pip\"", |lane| {
            (lane & 0b100111 | 0b01000) ^ 0b10
        }),
    ];
    let mut cases = Vec::new();
    for (pattern, source) in patterns {
        cases.push(Case::new(
            format!("ds_swizzle_b32 v2, v2 offset:swizzle({pattern})"),
            before,
            |after| {
                for lane in before.active_lanes() {
                    let source = source(lane);
                    after.vectors[2][lane] = if before.is_active(source) {
                        before.vectors[2][source]
                    } else {
                        0
                    };
                }
            },
        ));
    }
    cases
}

/// The first bit of `op_sel` fetches from lanes that are not active. Without it, the second bit
/// gives zero for them, and with neither the lane keeps what it had.
fn inactive_sources(state: &State) -> Vec<Case> {
    let mut before = state.clone();
    before.set_scalar(2, 2, 0x0123_4567_89ab_cdef);
    let mut cases = Vec::new();
    for (mnemonic, across) in [("v_permlane16_b32", 0), ("v_permlanex16_b32", 16)] {
        for (fetches, zeroes) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let assembly = format!("{mnemonic} v4, v2, s2, s3 op_sel:[{fetches},{zeroes}]");
            cases.push(Case::new(assembly, &before, |after| {
                for lane in before.active_lanes() {
                    let source = lane ^ 15 ^ across;
                    if fetches == 1 || before.is_active(source) {
                        after.vectors[4][lane] = before.vectors[2][source];
                    } else if zeroes == 1 {
                        after.vectors[4][lane] = 0;
                    }
                }
            }));
        }
    }
    cases
}

/// While gfx9 indexes, the lowest byte of `m0` is added to the chosen vector operands.
fn indexing(state: &State) -> Vec<Case> {
    let mut before = state.clone();
    (before.scalars[2], before.scalars[3]) = (0x7703, 5);
    let case = |operands: &str, mode: u32, body: &str, effect: &dyn Fn(&mut State)| {
        let assembly = format!(
            "s_set_gpr_idx_on s2, gpr_idx({operands})\n{body}\ns_set_gpr_idx_off\nv_mov_b32 v0, v1"
        );
        Case::new(assembly, &before, |after| {
            after.scalars[M0] = mode << 12 | 3;
            effect(after);
            copy(&before, after, 1, 0);
        })
    };
    vec![
        case("SRC0", 1, "v_mov_b32 v8, v2", &|after| {
            copy(&before, after, 5, 8)
        }),
        case("DST", 8, "v_mov_b32 v8, v2", &|after| {
            copy(&before, after, 2, 11)
        }),
        case("SRC0,DST", 9, "v_mov_b32 v8, v2", &|after| {
            copy(&before, after, 5, 11)
        }),
        case("SRC1", 2, "v_or_b32 v8, 0, v2", &|after| {
            copy(&before, after, 5, 8)
        }),
        case("SRC2", 4, "v_or3_b32 v8, 0, 0, v2", &|after| {
            copy(&before, after, 5, 8)
        }),
        case("SRC0,SRC1", 3, "v_and_b32 v8, -1, v2", &|after| {
            copy(&before, after, 5, 8)
        }),
        case(
            "SRC0",
            1,
            "s_set_gpr_idx_idx 1\nv_mov_b32 v8, v2\ns_set_gpr_idx_idx 3",
            &|after| copy(&before, after, 3, 8),
        ),
        case("DST", 8, "v_writelane_b32 v8, s3, 9", &|after| {
            after.vectors[11][9] = 5
        }),
        case("SRC0", 1, "v_readlane_b32 s8, v2, 9", &|after| {
            after.scalars[8] = before.vectors[5][9]
        }),
    ]
}

fn accumulators(before: &State) -> Vec<Case> {
    let through_moves =
        "v_accvgpr_write_b32 a2, v3\nv_accvgpr_mov_b32 a4, a2\nv_accvgpr_read_b32 v8, a4";
    let through_lds = "v_lshlrev_b32 v100, 2, v120\nv_accvgpr_write_b32 a2, v3\nds_write_b32 v100, a2\n\
                       ds_read_b32 a4, v100\nwait\nv_accvgpr_read_b32 v8, a4";
    let through_memory = "v_lshlrev_b32 v100, 2, v120\nglobal_load_dword a2, v100, s[92:93]\nwait\n\
                          global_store_dword v100, a2, s[92:93] offset:256";
    vec![
        Case::new(through_moves, before, |after| copy(before, after, 3, 8)),
        Case::new(through_lds, before, |after| copy(before, after, 3, 8)),
        Case::new(through_memory, before, |after| {
            for lane in before.active_lanes() {
                after.store(256 + 4 * lane, 4, before.load(4 * lane, 4));
            }
        }),
    ]
}

/// Each 16 lanes read a tile of 16 columns, eight bytes each and row after row, and each gets a column.
fn transposing_reads(state: &State, random: &mut Rng) -> Vec<Case> {
    let mut before = state.clone();
    before.vectors[0].fill_with(|| 8 * random.u32(..1000));
    let mut cases = Vec::new();
    for (mnemonic, size) in [("ds_read_b64_tr_b16", 2), ("ds_read_b64_tr_b8", 1)] {
        cases.push(Case::new(
            in_lds(&format!("{mnemonic} v[4:5], v0 offset:16")),
            &before,
            |after| {
                for lane in 0..64 {
                    let addresses = &before.vectors[0][lane / 16 * 16..][..16];
                    let tile: Vec<_> = addresses
                        .iter()
                        .flat_map(|&address| &before.memory[address as usize + 16..][..8])
                        .copied()
                        .collect();
                    let column: Vec<_> = tile
                        .chunks(size)
                        .skip(lane % 16)
                        .step_by(16)
                        .flatten()
                        .copied()
                        .collect();
                    after.set_vector(
                        4,
                        2,
                        lane,
                        u64::from_le_bytes(column.try_into().unwrap()).into(),
                    );
                }
            },
        ));
    }
    cases
}
