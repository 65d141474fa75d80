//! Branches, calls, waits, hints, traps, and the hardware's own registers.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cpu_tests::Program;
use fastrand::Rng;
use registry_cpu::{FaultKind, Launch};
use test_support::compile;

use crate::bench::keep_valid;
use crate::gpu::{GPUS, Gpu};
use crate::outcome::{Case, Outcome};
use crate::state::{State, VCC};

pub static CONTROL: LazyLock<Outcome> = LazyLock::new(|| {
    let mut outcome = Outcome::default();
    for gpu in GPUS {
        let state = State::random(gpu, 4, 64, &mut Rng::with_seed(6));
        let mut cases = branches(gpu, &state);
        cases.extend(calls(&state));
        cases.extend(hints(gpu, &state));
        cases.extend(modes(gpu, &state));
        cases.extend(conditions_as_operands(gpu, &state));
        if gpu.generation() == 9 {
            cases.extend(skips(&state));
        }
        outcome.check(gpu, &cases);
        outcome.check_faults(gpu, &state, &stops(gpu));
    }
    outcome.reached.extend(meet_at_the_grids_barrier());
    outcome
});

#[test]
#[ignore = "needs llvm-22 and clang-22"]
fn control_follows_the_manuals() {
    CONTROL.assert_agreement(500);
}

fn branches(gpu: Gpu, state: &State) -> Vec<Case> {
    let mut cases = Vec::new();
    // A wave of 32 looks only at the lower half of a mask.
    for (scc, vcc, exec) in [(false, 0, 1), (true, 4, 0), (true, 1 << 40, 1 << 40)] {
        let mut before = state.clone();
        before.scc = scc;
        before.set_scalar(VCC, 2, u128::from(vcc));
        before.set_exec(exec & gpu.all_lanes());
        let (has_vcc, has_exec) = (vcc & gpu.all_lanes() != 0, before.exec() != 0);
        for (branch, is_taken) in [
            ("s_branch", true),
            ("s_cbranch_scc0", !scc),
            ("s_cbranch_scc1", scc),
            ("s_cbranch_vccz", !has_vcc),
            ("s_cbranch_vccnz", has_vcc),
            ("s_cbranch_execz", !has_exec),
            ("s_cbranch_execnz", has_exec),
        ] {
            cases.push(Case::new(
                format!("{branch} 1f\ns_mov_b32 s0, 0x1234\n1:"),
                &before,
                |after| {
                    if !is_taken {
                        after.scalars[0] = 0x1234;
                    }
                },
            ));
        }
    }
    let counts_to_five =
        "s_mov_b32 s0, 0\n1: s_add_u32 s0, s0, 1\ns_cmp_lt_u32 s0, 5\ns_cbranch_scc1 1b";
    cases.push(Case::new(counts_to_five, state, |after| {
        (after.scalars[0], after.scc) = (5, false)
    }));
    cases
}

/// Each saves the address of the next instruction, so `s0` ends as the distance between two.
fn calls(state: &State) -> Vec<Case> {
    let case = |body: &str, distance: u32| {
        let assembly =
            format!("s_getpc_b64 s[40:41]\n{body}\ns_sub_u32 s0, s42, s40\ns_cmp_eq_u32 0, 0");
        Case::new(assembly, state, |after| {
            (after.scalars[0], after.scc) = (distance, true)
        })
    };
    vec![
        case("s_nop 0\ns_getpc_b64 s[42:43]", 8),
        case(
            "s_call_b64 s[42:43], 1f\ns_branch 2f\n1: s_setpc_b64 s[42:43]\n2:",
            4,
        ),
        case(
            "s_add_u32 s42, s40, 16\ns_addc_u32 s43, s41, 0\ns_swappc_b64 s[42:43], s[42:43]\ns_trap 2",
            12,
        ),
    ]
}

/// These concern time, caches or other waves, so one wave computes the same with and without them.
const HINTS: [&str; 39] = [
    "s_nop 3",
    "v_nop",
    "s_sleep 1",
    "s_wakeup",
    "s_setprio 2",
    "s_clause 1",
    "s_version 0",
    "s_delay_alu instid0(VALU_DEP_1)",
    "s_inst_prefetch 1",
    "s_set_inst_prefetch_distance 1",
    "s_waitcnt_depctr 0xfffe",
    "s_waitcnt_vmcnt null, 0",
    "s_waitcnt_lgkmcnt null, 0",
    "s_waitcnt_expcnt null, 0",
    "s_wait_idle",
    "s_wait_loadcnt 0",
    "s_wait_dscnt 0",
    "s_wait_expcnt 0",
    "s_wait_bvhcnt 0",
    "s_wait_samplecnt 0",
    "s_wait_storecnt_dscnt 0",
    "s_barrier",
    "s_barrier_signal -1",
    "s_trap 3",
    "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
    "s_icache_inv",
    "s_dcache_inv",
    "s_dcache_wb",
    "s_gl1_inv",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
    "buffer_invl2",
    "buffer_wbl2",
    "buffer_inv sc1",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "global_inv scope:SCOPE_DEV",
    "global_wb scope:SCOPE_SYS",
    "global_wbinv scope:SCOPE_SYS",
];

fn hints(gpu: Gpu, state: &State) -> Vec<Case> {
    let mut hints = HINTS.to_vec();
    keep_valid(gpu, &mut hints, ToString::to_string);
    let mut cases = Vec::new();
    for hint in hints {
        let assembly = hint.replace("signal -1", "signal -1\ns_barrier_wait -1");
        cases.push(Case::new(assembly, state, |_| {}));
    }
    cases
}

/// Bits 4 and 5 of `MODE` keep subnormal `f32` sources and results.
fn modes(gpu: Gpu, state: &State) -> Vec<Case> {
    const SUBNORMAL: u32 = 0x0060_0000;
    let mut before = state.clone();
    // The first product has a subnormal source, and the second a subnormal result.
    let products = "v_mul_f32 v0, 2.0, v0\nv_mul_f32 v1, 0.5, v1";
    before.vectors[0].fill(SUBNORMAL);
    before.vectors[1].fill(2 * SUBNORMAL);
    let mut cases = Vec::new();
    for mode in 0..4 {
        before.scalars[2] = 0xff0 | mode;
        let mut setters = vec![
            "s_setreg_b32 hwreg(1, 4, 2), s2".to_owned(),
            format!("s_setreg_imm32_b32 hwreg(1, 4, 2), {mode}"),
        ];
        if gpu.generation() >= 10 {
            setters.push(format!("s_denorm_mode {}\ns_round_mode 0", 12 | mode));
        }
        for setter in setters {
            let assembly = format!("{setter}\n{products}\ns_getreg_b32 s0, hwreg(1, 2, 6)");
            cases.push(Case::new(assembly, &before, |after| {
                after.scalars[0] = (12 | mode) << 2;
                after.vectors[0][..gpu.lanes].fill(if mode & 1 != 0 { 2 * SUBNORMAL } else { 0 });
                after.vectors[1][..gpu.lanes].fill(if mode & 2 != 0 { SUBNORMAL } else { 0 });
            }));
        }
    }
    cases
}

fn conditions_as_operands(gpu: Gpu, state: &State) -> Vec<Case> {
    let mut before = state.clone();
    before.scc = true;
    before.set_scalar(VCC, 2, 0);
    let mut operands = vec![("src_scc", 1)];
    match gpu.generation() {
        9 => operands.extend([("src_vccz", 1), ("src_execz", 0)]),
        _ => operands.push(("null", 0)),
    }
    let mut cases = Vec::new();
    for (operand, value) in operands {
        cases.push(Case::new(
            format!("s_mov_b32 s0, {operand}"),
            &before,
            |after| after.scalars[0] = value,
        ));
    }
    if gpu.generation() >= 10 {
        cases.push(Case::new(
            "v_add_co_u32 v0, null, -1, 2\ns_mov_b32 s0, null",
            &before,
            |after| {
                after.vectors[0][..gpu.lanes].fill(1);
                after.scalars[0] = 0;
            },
        ));
    }
    cases
}

/// While the chosen bit is set, gfx9 skips the vector unit's instructions and those of vector memory.
fn skips(state: &State) -> Vec<Case> {
    let body = "v_mov_b32 v0, 7\nv_readfirstlane_b32 s1, v0\nv_mov_b32 v100, 0\nglobal_store_dword v100, v0, s[92:93]\n\
                s_mov_b32 s0, 9\ns_setvskip 0, 0";
    vec![
        Case::new(format!("s_setvskip 4, 2\n{body}"), state, |after| {
            after.scalars[0] = 9
        }),
        Case::new(format!("s_setvskip 4, 1\n{body}"), state, |after| {
            after.vectors[0].fill(7);
            after.store(0, 4, 7);
            (after.scalars[0], after.scalars[1]) = (9, 7);
        }),
    ]
}

/// In each round every block adds what the next block has, which it sees only if all have waited.
const PASSES_ON: &str = r#"
__attribute__((device)) void meet() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    __builtin_amdgcn_ds_gws_barrier(3, 0);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

extern "C" __attribute__((global)) void pass_on(int *numbers) {
    int block = __builtin_amdgcn_workgroup_id_x();
    for (int round = 0; round < 3; round++) {
        int sum = numbers[block] + numbers[(block + 1) % 4];
        meet();
        numbers[block] = sum;
        meet();
    }
}"#;

fn meet_at_the_grids_barrier() -> BTreeSet<&'static str> {
    let program = Program::load(&compile("clang-22", "gfx90a", &[], PASSES_ON));
    let numbers = program.upload(&[1, 10, 100, 1000]);
    let args = program.pack("pass_on", &[&numbers.address]);
    let mut launch = Launch::new([4, 1, 1], [1; 3], &args);
    launch.cooperative = true;
    program.launch("pass_on", &launch).unwrap();
    assert_eq!(program.download::<i32>(numbers), [1331, 3311, 3113, 1133]);
    program.module.reached()
}

/// A GPU stops the wave at these, or has it call the host.
fn stops(gpu: Gpu) -> Vec<(&'static str, FaultKind, &'static str)> {
    let mut stops = vec![
        ("s_trap 2", FaultKind::Trap, "s_trap"),
        ("s_sethalt 5", FaultKind::Trap, "s_sethalt"),
        (
            "s_sendmsg sendmsg(MSG_INTERRUPT)",
            FaultKind::Unsupported,
            "calls the host",
        ),
    ];
    if gpu.generation() >= 10 {
        stops.push(("s_code_end", FaultKind::Trap, "s_code_end"));
    }
    if gpu.generation() >= 11 {
        stops.push((
            "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_DOORBELL)",
            FaultKind::Unsupported,
            "s_sendmsg_rtn_b32",
        ));
    }
    stops
}
