//! What the headers must do in another way on some GPUs.

use std::process::Command;

use registry_cpu::{FaultKind, Launch};
use tempfile::NamedTempFile;
use test_support::run;

use crate::machine::Program;
use crate::{CLANGS, Header, gpu_flags};

fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn a_shuffle_reaches_each_lane_of_a_wave_of_64_on_gpus_that_usually_have_32() {
    let flags = [
        "-mwavefrontsize64",
        "-UKERNEL_REGISTRY_WAVE_SIZE",
        "-DKERNEL_REGISTRY_WAVE_SIZE=64",
    ];
    // The lanes that are active, and the one that each of them reads.
    type Origin = fn(u32) -> u32;
    let patterns: [(u64, Origin); 5] = [
        (!0, |lane| lane ^ 1),
        (!0, |lane| lane ^ 32),
        (!0, |lane| lane * 5 % 64),
        (1 << 3 | 1 << 60, |lane| 63 - lane),
        (!0 >> 24, |lane| (lane + 9) % 40),
    ];
    for (clang, target) in [
        ("clang-22", "gfx1030"),
        ("clang-19", "gfx1100"),
        ("clang-22", "gfx1100"),
        ("clang-22", "gfx1201"),
    ] {
        let program = Program::compile("waves.hip", clang, target, Header::Bundled, &flags);
        for (active, origin) in patterns {
            let from = program.memory.allocate(&bytes_of((0..64).map(origin)));
            let values = program.memory.allocate(&bytes_of(100..164));
            let args = [active, from, values].map(u64::to_le_bytes);
            let launch = Launch::new([1; 3], [64, 1, 1], args.as_flattened());
            program.run("shuffle", &launch).0.unwrap();
            let expected = (0..64).map(|lane| match active >> lane & 1 {
                1 => 100 + origin(lane),
                _ => 100 + lane,
            });
            let found = program.memory.read(values, 256).unwrap();
            assert_eq!(found, bytes_of(expected), "{clang}, {target}, {active:x}");
        }
    }
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn a_long_wait_for_the_clock_ends() {
    for clang in CLANGS {
        let program = Program::compile("waves.hip", clang, "gfx1100", Header::Cuda, &[]);
        let launch = Launch {
            step_limit: 1 << 22,
            ..Launch::new([1; 3], [1; 3], &[])
        };
        program.run("wait", &launch).0.unwrap();
    }
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn the_barrier_of_the_grid_orders_its_blocks_and_traps_in_a_plain_launch() {
    // The first has a barrier in hardware, and the others count in memory.
    for (clang, target, header) in [
        ("clang-19", "gfx90a", Header::Bundled),
        ("clang-22", "gfx942", Header::Cuda),
        ("clang-22", "gfx1100", Header::Cuda),
        ("clang-22", "gfx1201", Header::Bundled),
    ] {
        let program = Program::compile("grid.hip", clang, target, header, &[]);
        let count = 70 * 96;
        let values = program.memory.allocate(&bytes_of(0..count));
        let args = values.to_le_bytes();
        let mut launch = Launch::new([7, 5, 2], [96, 1, 1], &args);
        let fault = program.run("rotate", &launch).0.unwrap_err();
        assert_eq!(fault.kind, FaultKind::Trap);

        launch.cooperative = true;
        let (result, _) = program.run("rotate", &launch);
        result.unwrap_or_else(|fault| panic!("{target}: {fault}"));
        let expected = (0..count).map(|index| (index + count - 3 * 96) % count);
        let found = program.memory.read(values, 4 * count as usize).unwrap();
        assert!(found == bytes_of(expected), "{target}");
    }
}

#[test]
#[ignore = "needs the device libraries and clang-22"]
fn a_mask_of_32_bits_is_refused_only_where_a_warp_has_64_lanes() {
    let calls = [
        "__ballot_sync(0xffffffff, 1)",
        "__shfl_down_sync(-1, 1.0f, 1)",
        "__reduce_add_sync(short(1), 1)",
        "__syncwarp(char(1))",
    ];
    let source = NamedTempFile::new().unwrap();
    let text = format!("__device__ void f() {{ {}; }}", calls.join(";\n"));
    std::fs::write(&source, text).unwrap();
    for (header, target, count) in [
        (Header::Bundled, "gfx942", calls.len()),
        (Header::Bundled, "gfx1100", 0),
        (Header::Cuda, "gfx942", 0),
    ] {
        let mut check = Command::new("clang-22");
        check.args(gpu_flags(header, target)).arg("-fsyntax-only");
        let output = run(check.arg(source.path()));
        let errors = String::from_utf8_lossy(&output.stderr);
        let refusals = errors.lines().filter(|line| line.contains("error:"));
        let refusals = refusals.filter(|line| line.contains("a mask must have 64 bits"));
        assert_eq!(refusals.count(), count, "{errors}");
        assert_eq!(output.status.success(), count == 0, "{errors}");
    }
}
