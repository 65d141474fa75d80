//! Host builds: side by side in one program, from either compiler, and under valgrind.

use std::fs;
use std::path::Path;
use std::process::Command;

use registry_runtime::{Device, Launch, Result};
use test_sources_twin as twin;
use test_support::{ScratchCrate, run, stdout_of};

use crate::{kernels, this_program};

#[test]
fn two_crates_that_both_define_saxpy_each_call_their_own() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let x = stream.upload(&[1.0, 2.0])?;
    let (mut ours, mut theirs) = (stream.upload(&[1.0; 2])?, stream.upload(&[1.0; 2])?);
    // SAFETY: each buffer has two elements.
    unsafe {
        kernels::saxpy(&stream, Launch::linear(2, 64), 2, 10.0, &x, &mut ours)?;
        twin::saxpy(&stream, Launch::linear(2, 64), 2, 10.0, &x, &mut theirs)?;
    }
    assert_eq!(stream.download(&ours)?, [11.0, 21.0]);
    assert_eq!(stream.download(&theirs)?, [9.0, 19.0]);
    Ok(())
}

#[test]
fn a_crate_built_for_waves_of_64_gets_them_on_the_cpu() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut out = stream.zeroed(256)?;
    // SAFETY: there are two elements for each thread.
    unsafe { twin::wave_sums(&stream, Launch::new([1], [128]), &mut out)? };
    let expected = [0..64, 64..128].map(|wave| [wave.sum(), 0xaaaa_aaaa_aaaa_aaaa].repeat(64));
    assert_eq!(stream.download(&out)?, expected.concat());
    Ok(())
}

#[test]
fn a_host_build_exports_nothing_but_its_tables() {
    let mut nm = Command::new("nm");
    nm.args(["--extern-only", "--defined-only", "--format=just-symbols"]);
    let work = Path::new(env!("OUT_DIR")).join("kernel-registry");
    let symbols = stdout_of(nm.args((0..3).map(|unit| work.join(format!("host-{unit}.o")))));
    let tables = symbols
        .lines()
        .map(|symbol| symbol.starts_with("kernel_registry_host_"));
    assert_eq!(tables.collect::<Vec<_>>(), [true; 3], "{symbols}");
}

#[test]
#[ignore = "needs valgrind"]
fn the_cpu_device_is_clean_under_valgrind() {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full"]);
    valgrind.args([
        "--show-leak-kinds=definite",
        "--errors-for-leak-kinds=definite",
    ]);
    // The skipped one spins for a second at full speed.
    valgrind
        .arg(this_program().get_program())
        .args(["cpu::", "--skip", "spinning_for"]);
    let output = stdout_of(&mut valgrind);
    assert!(
        output.contains("a_tiled_matmul_equals_the_plain_loop ... ok"),
        "{output}"
    );
}

#[test]
#[ignore = "needs clang-19"]
fn clang_builds_for_the_cpu_device_too() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manifest = fs::read_to_string(here.join("Cargo.toml")).unwrap();
    let scratch = ScratchCrate::new(
        "cpu-by-clang",
        &manifest[manifest.find("[package.metadata").unwrap()..],
    );
    stdout_of(
        Command::new("cp")
            .args(["-r", "kernels", "kernels.lock"])
            .arg(scratch.root())
            .current_dir(here),
    );
    let (library, tests) = (
        here.join("src/lib.rs"),
        here.join("tests/sources/cpu/mod.rs"),
    );
    let main =
        format!("#[path = {library:?}] mod kernels;\n#[path = {tests:?}] mod cpu;\nfn main() {{}}");
    scratch.write("src/main.rs", main);

    let output = stdout_of(scratch.cargo("test").env("CXX", "clang++-19"));
    assert!(
        output.contains("a_tiled_matmul_equals_the_plain_loop ... ok"),
        "{output}"
    );
}

#[test]
#[ignore = "needs clang"]
fn what_the_cpu_device_cannot_run_is_reported_in_the_build() {
    let scratch = ScratchCrate::new(
        "cpu-refusals",
        "[package.metadata.kernel-registry]
targets = ['gfx1100']
lock = false
sources.all = { files = ['k.hip'], cpu = true }
kernels.k = {}",
    );
    let build = |cxx: &str, statement: &str| {
        let source = format!(
            "#include <hip/hip_runtime.h>\nextern \"C\" __global__ void k(int* x) {{ {statement}; }}"
        );
        scratch.write("k.hip", source);
        let output = run(scratch.cargo("check").env("CXX", cxx));
        (
            output.status.success(),
            String::from_utf8_lossy(&output.stderr).into_owned(),
        )
    };
    for (cxx, statement, builds, phrase) in [
        (
            "g++",
            "*(volatile int*)x = 1",
            true,
            "k.hip:2: `volatile` does not synchronise",
        ),
        (
            "g++",
            "__builtin_amdgcn_s_sleep(1)",
            false,
            "`#ifdef __HIP_DEVICE_COMPILE__`",
        ),
        (
            "no-such-compiler",
            "*x = 1",
            false,
            "install g++ or clang++",
        ),
    ] {
        let (built, printed) = build(cxx, statement);
        assert!(
            built == builds && printed.contains(phrase),
            "{statement}:\n{printed}"
        );
    }
}
