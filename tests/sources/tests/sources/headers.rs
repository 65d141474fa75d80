//! The key `headers`, and what CUDA's warps are on the CPU device.

use std::path::Path;

use test_support::{ScratchCrate, run, stdout_of};

fn manifest(target: &str, keys: &str) -> String {
    format!(
        "[package.metadata.kernel-registry]
targets = ['{target}']
generate = ['*']
lock = false
sources.all = {{ {keys} }}"
    )
}

fn warps(name: &str, target: &str, cxx: &str, flags: &[&str]) -> Vec<String> {
    let keys = format!("files = ['warps.cu'], cpu = true, flags = {flags:?}");
    let scratch = ScratchCrate::new(name, &manifest(target, &keys));
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("programs");
    scratch.copy(&programs.join("warps.cu"), "warps.cu");
    scratch.copy(&programs.join("warps.rs"), "src/main.rs");
    let printed = stdout_of(scratch.cargo("run").env("CXX", cxx));
    let lines: Vec<String> = printed.lines().map(String::from).collect();
    // The first warp has 0 + 1 + … + 31, plus 3. The second has 0b11, plus its last lane's number.
    assert_eq!(lines[0], "[499, 499, 66, 66]");
    assert!(
        lines[2].contains("thread 40 traps at warps.cu:23"),
        "{printed}"
    );
    lines
}

#[test]
#[ignore = "needs clang-19"]
fn the_two_warps_of_a_wave_may_shuffle_in_different_branches_but_not_wait_at_different_barriers() {
    let lines = warps("warps-64", "gfx942", "g++", &[]);
    let expected = "threads 0 and 32 of one wave wait at different barriers";
    assert!(lines[1].contains(expected), "{lines:?}");
}

#[test]
#[ignore = "needs clang-19"]
fn a_warp_that_is_a_whole_wave_may_have_a_barrier_of_its_own() {
    let lines = warps(
        "warps-32",
        "gfx1100",
        "clang++-19",
        &["-D__CUDA_ARCH__=890"],
    );
    assert_eq!(lines[1], "[922, 922, 922, 922]");
}

fn failure_of(scratch: &ScratchCrate) -> String {
    let output = run(&mut scratch.cargo("build"));
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
#[ignore = "needs clang-19"]
fn a_matrix_builtin_fails_the_cpu_devices_build_until_it_has_a_plain_branch() {
    let keys = "files = ['k.hip'], cpu = true, headers = 'bundled'";
    let scratch = ScratchCrate::new("matrix-builtin", &manifest("gfx90a", keys));
    let builtin = "*x = __builtin_amdgcn_mfma_f64_4x4x4f64(x[1], x[2], x[3], 0, 0, 0);";
    let kernel = |body: &str| format!("extern \"C\" __global__ void k(double* x) {{\n{body}\n}}\n");
    scratch.write("k.hip", kernel(builtin));
    let printed = failure_of(&scratch);
    for phrase in [
        "__builtin_amdgcn_mfma_f64_4x4x4f64",
        "`#ifdef __HIP_DEVICE_COMPILE__`",
    ] {
        assert!(printed.contains(phrase), "{printed}");
    }

    let guarded = format!("#ifdef __HIP_DEVICE_COMPILE__\n{builtin}\n#else\n*x = 0;\n#endif");
    scratch.write("k.hip", kernel(&guarded));
    scratch.build();
}

#[test]
#[ignore = "needs clang-19"]
fn an_unknown_value_is_refused_with_the_known_ones() {
    let keys = "files = ['k.cu'], headers = 'nvidia'";
    let scratch = ScratchCrate::new("unknown-headers", &manifest("gfx90a", keys));
    scratch.write("k.cu", "__global__ void k() {}\n");
    let printed = failure_of(&scratch);
    assert!(
        printed.contains(r#"use "bundled", "rocm" or "cuda""#),
        "{printed}"
    );

    scratch.write_manifest(&manifest("gfx90a", &keys.replace("nvidia", "cuda")));
    scratch.build();
}
