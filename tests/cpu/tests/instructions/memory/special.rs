//! What the manuals say of memory in prose: the ranges of buffers, loads straight to LDS, and lanes
//! that meet at one address.

use std::sync::LazyLock;

use fastrand::Rng;

use super::address::descriptor;
use crate::bench::{LDS_SIZE, MEMORY, in_lds};
use crate::gpu::{GPUS, Gpu};
use crate::outcome::{Case, Outcome};
use crate::state::{M0, State};

pub static SPECIAL: LazyLock<Outcome> = LazyLock::new(|| {
    let mut outcome = Outcome::default();
    for gpu in GPUS {
        let mut state = State::random(gpu, 8, LDS_SIZE, &mut Rng::with_seed(3));
        state.set_exec(gpu.all_lanes() & !0x0400_0000_0000_0420);
        state.scalars[4] = 0;
        let mut cases = raw_buffers(gpu, &state);
        cases.extend(structured_buffers(gpu, &state));
        cases.extend(scalar_loads(gpu, &state));
        cases.extend(meetings(&state));
        cases.extend(unaligned(&state));
        if gpu.generation() < 11 {
            cases.extend(loads_to_lds(gpu, &state));
        }
        outcome.check(gpu, &cases);
    }
    outcome
});

#[test]
#[ignore = "needs llvm-22"]
fn memory_follows_the_manuals_prose() {
    SPECIAL.assert_agreement(100);
}

/// The state with `step` times each lane's number in `v0`.
fn stepping(state: &State, step: u32) -> State {
    let mut state = state.clone();
    state.vectors[0] = std::array::from_fn(|lane| lane as u32 * step);
    state
}

/// Each word is checked by itself. Past the end a load gives zero, and a store or an atomic does nothing.
fn raw_buffers(gpu: Gpu, state: &State) -> Vec<Case> {
    const SIZE: usize = 16 * 20 + 12;
    let mut before = stepping(state, 16);
    before.set_scalar(0, 4, descriptor(gpu, 0, SIZE));
    // Compilers mask a lane with an offset such as this.
    before.vectors[0][3] = 0x8000_0000;
    let mut words = Vec::new();
    for lane in before.active_lanes() {
        for word in 0..4 {
            let offset = before.vectors[0][lane] as usize + 4 + 4 * word;
            words.push((lane, word, (offset < SIZE).then_some(offset)));
        }
    }
    let (add, returns) = match gpu.generation() {
        12 => ("buffer_atomic_add_u32", "th:TH_ATOMIC_RETURN"),
        _ => (
            "buffer_atomic_add",
            if gpu.is_gfx94() { "sc0" } else { "glc" },
        ),
    };
    vec![
        Case::new(
            "buffer_load_dwordx4 v[4:7], v0, s[0:3], s4 offen offset:4",
            &before,
            |after| {
                for &(lane, word, offset) in &words {
                    after.vectors[4 + word][lane] =
                        offset.map_or(0, |offset| before.load(offset, 4) as u32);
                }
            },
        ),
        Case::new(
            "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen offset:4",
            &before,
            |after| {
                for &(lane, word, offset) in &words {
                    if let Some(offset) = offset {
                        after.store(offset, 4, before.vector(4 + word, 1, lane));
                    }
                }
            },
        ),
        Case::new(
            format!("{add} v4, v0, s[0:3], s4 offen offset:4 {returns}"),
            &before,
            |after| {
                for &(lane, _, offset) in words.iter().step_by(4) {
                    after.vectors[4][lane] = 0;
                    if let Some(offset) = offset {
                        after.vectors[4][lane] = before.load(offset, 4) as u32;
                        after.store(
                            offset,
                            4,
                            before.load(offset, 4) + before.vector(4, 1, lane),
                        );
                    }
                }
            },
        ),
        Case::new(
            "buffer_load_ubyte v4, off, s[0:3], s4 offset:331",
            &before,
            |after| {
                for lane in before.active_lanes() {
                    after.vectors[4][lane] = before.memory[SIZE - 1].into();
                }
            },
        ),
        Case::new(
            "buffer_load_ubyte v4, off, s[0:3], s4 offset:332",
            &before,
            |after| {
                for lane in before.active_lanes() {
                    after.vectors[4][lane] = 0;
                }
            },
        ),
    ]
}

/// With a stride, the descriptor counts records.
fn structured_buffers(gpu: Gpu, state: &State) -> Vec<Case> {
    let mut before = stepping(state, 1);
    before.set_scalar(0, 4, descriptor(gpu, 24, 19));
    vec![Case::new(
        "buffer_load_dword v4, v0, s[0:3], s4 idxen offset:8",
        &before,
        |after| {
            for lane in before.active_lanes() {
                after.vectors[4][lane] = if lane < 19 {
                    before.load(24 * lane + 8, 4) as u32
                } else {
                    0
                };
            }
        },
    )]
}

fn scalar_loads(gpu: Gpu, state: &State) -> Vec<Case> {
    let mut before = state.clone();
    before.set_scalar(0, 2, (MEMORY + 64).into());
    let mut cases = vec![
        Case::new("s_load_dword s8, s[0:1], -8", &before, |after| {
            after.set_scalar(8, 1, before.load(56, 4));
        }),
        // The two lowest bits of the address are ignored.
        Case::new("s_load_dword s8, s[0:1], 6", &before, |after| {
            after.set_scalar(8, 1, before.load(68, 4));
        }),
        Case::new("s_load_dwordx2 s[0:1], s[0:1], 0", &before, |after| {
            after.set_scalar(0, 2, before.load(64, 8));
        }),
    ];
    // Through a descriptor, the words past its end are zero.
    let mut in_buffer = state.clone();
    in_buffer.set_scalar(0, 4, descriptor(gpu, 0, 44));
    in_buffer.scalars[4] = 32;
    cases.push(Case::new(
        "s_buffer_load_dwordx4 s[8:11], s[0:3], s4",
        &in_buffer,
        |after| {
            after.set_scalar(8, 4, state.load(32, 12));
        },
    ));
    if gpu.generation() == 12 {
        cases.push(Case::new("s_load_u8 s8, s[0:1], 3", &before, |after| {
            after.set_scalar(8, 1, before.load(67, 1));
        }));
    }
    cases
}

/// Atomics of lanes at one address all take effect.
fn meetings(state: &State) -> Vec<Case> {
    let mut before = state.clone();
    before.vectors[0] = std::array::from_fn(|lane| lane as u32 % 3 * 4);
    let add_all = |after: &mut State| {
        for lane in before.active_lanes() {
            let offset = lane % 3 * 4;
            after.store(offset, 4, after.load(offset, 4) + before.vector(4, 1, lane));
        }
    };
    vec![
        Case::new("global_atomic_add v0, v4, s[92:93]", &before, add_all),
        Case::new(in_lds("ds_add_u32 v0, v4"), &before, add_all),
    ]
}

/// ROCm sets GPUs to allow any alignment.
fn unaligned(state: &State) -> Vec<Case> {
    let before = stepping(state, 19);
    let load = |after: &mut State| {
        for lane in before.active_lanes() {
            after.set_vector(4, 2, lane, before.load(19 * lane, 8));
        }
    };
    let store = |after: &mut State| {
        for lane in before.active_lanes() {
            after.store(19 * lane, 8, before.vector(4, 2, lane));
        }
    };
    vec![
        Case::new("global_load_dwordx2 v[4:5], v0, s[92:93]", &before, load),
        Case::new("global_store_dwordx2 v0, v[4:5], s[92:93]", &before, store),
        Case::new(in_lds("ds_read_b64 v[4:5], v0"), &before, load),
        Case::new(in_lds("ds_write_b64 v0, v[4:5]"), &before, store),
    ]
}

/// A lane's data goes to `m0`, plus the instruction's offset, plus 4 or 16 times the lane's number.
fn loads_to_lds(gpu: Gpu, state: &State) -> Vec<Case> {
    const SIZE: usize = 1000;
    let mut before = stepping(state, 48);
    before.set_scalar(0, 4, descriptor(gpu, 0, SIZE + 8));
    before.scalars[M0] = 4096;
    // Each with the bytes that a lane reads, and those that it writes.
    let mut loads = vec![
        ("buffer_load_dword v0, s[0:3], s4 offen offset:16 lds", 4, 4),
        (
            "buffer_load_ushort v0, s[0:3], s4 offen offset:16 lds",
            2,
            4,
        ),
    ];
    if gpu.is_gfx94() {
        loads.push(("global_load_lds_dword v0, s[92:93] offset:16", 4, 4));
        loads.push(("global_load_lds_ubyte v0, s[92:93] offset:16", 1, 4));
    } else {
        loads.push(("global_load_dword v0, s[92:93] offset:16 lds", 4, 4));
    }
    if gpu.processor == "gfx950" {
        loads.push((
            "buffer_load_dwordx4 v0, s[0:3], s4 offen offset:16 lds",
            16,
            16,
        ));
        loads.push(("global_load_lds_dwordx4 v0, s[92:93] offset:16", 16, 16));
    }
    let mut cases = Vec::new();
    for (assembly, read, written) in loads {
        cases.push(Case::new(in_lds(assembly), &before, |after| {
            for lane in before.active_lanes() {
                let is_inside = assembly.starts_with("global") || 48 * lane + 16 < SIZE;
                let bits = if is_inside {
                    before.load(48 * lane + 16, read)
                } else {
                    0
                };
                after.store(4096 + 16 + written * lane, written, bits);
            }
        }));
    }
    cases
}
