//! `printf`, from the header through ROCm's device libraries to the interpreter's text.

use std::fmt::Write;
use std::process::Command;

use registry_cpu::{FaultKind, Launch, Printed};
use tempfile::TempDir;
use test_support::stdout_of;

use crate::machine::Program;
use crate::{Header, case};

#[test]
#[ignore = "needs g++, the device libraries, clang-19 and clang-22"]
fn formats_give_what_the_c_library_gives() {
    let folder = TempDir::new().unwrap();
    let mut compile = Command::new("g++");
    compile.args(["-w", "-oprogram", "-xc++"]);
    stdout_of(compile.arg(case("printf.hip")).current_dir(&folder));
    let expected = stdout_of(&mut Command::new(folder.path().join("program")));
    assert!(expected.contains("0x1.8p+0"));

    for (clang, target, header, optimisation) in [
        ("clang-22", "gfx942", Header::Cuda, "-O2"),
        ("clang-19", "gfx1030", Header::Bundled, "-O2"),
        ("clang-22", "gfx1201", Header::Bundled, "-O0"),
    ] {
        let program = Program::compile("printf.hip", clang, target, header, &[optimisation]);
        let (result, printed) = program.run("formats", &Launch::new([1; 3], [1; 3], &[]));
        result.unwrap();
        let found = String::from_utf8(printed.stdout).unwrap();
        for (found, expected) in found.lines().zip(expected.lines()) {
            assert_eq!(found, expected, "{clang}, {target}");
        }
        assert_eq!(found, expected);
    }
}

#[test]
#[ignore = "needs the device libraries and clang-22"]
fn a_launch_prints_once_in_the_order_of_its_threads_and_up_to_its_fault() {
    let program = Program::compile("printing.hip", "clang-22", "gfx1100", Header::Cuda, &[]);
    let cell = program.memory.allocate(&[0; 4]);
    let args = cell.to_le_bytes();
    let run = |kernel, blocks, threads| {
        let launch = Launch::new([blocks, 1, 1], [threads, 1, 1], &args);
        let (result, Printed { stdout, .. }) = program.run(kernel, &launch);
        let kind = result.map_err(|fault| fault.kind);
        (kind, String::from_utf8(stdout).unwrap())
    };

    let mut expected = String::new();
    for block in 0..50 {
        for thread in (0..70).step_by(3) {
            write!(expected, "{block}.{thread} ").unwrap();
        }
    }
    assert_eq!(run("is_run_again", 50, 70), (Ok(()), expected));
    let count = program.memory.read(cell, 4).unwrap();
    assert_eq!(count, 50_u32.to_le_bytes());

    let text = "0 1 2 ".to_owned();
    assert_eq!(run("traps", 9, 1), (Err(FaultKind::Trap), text));
    assert_eq!(run("races", 2, 1).0, Err(FaultKind::Race));
    assert_eq!(run("prints_unset", 1, 1).0, Err(FaultKind::NeverWritten));
    for kernel in ["lacks_argument", "writes_count", "is_too_wide", "pads_text"] {
        assert_eq!(run(kernel, 1, 1).0, Err(FaultKind::Unsupported), "{kernel}");
    }
    let (result, text) = run("floods", 5, 1024);
    assert_eq!((result, text.len()), (Ok(()), Printed::LIMIT));
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_prints_a_failed_assertion() {
    let program = Program::compile("printing.hip", "clang-22", "gfx942", Header::Hip, &[]);
    let (result, printed) = program.run("traps", &Launch::new([3, 1, 1], [1; 3], &[]));
    assert_eq!(result.unwrap_err().kind, FaultKind::Trap);
    let stderr = String::from_utf8(printed.stderr).unwrap();
    assert!(stderr.contains("blockIdx.x != 2"), "{stderr}");
}
