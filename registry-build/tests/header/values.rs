//! Result types and values. A GPU's LLVM IR is built for the host and run there, so the expected
//! values come from the code of HIP's own header.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use test_support::stdout_of;

use crate::{Header, case, cpu_flags, gpu_flags, wave_size_flag};

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_gives_the_same_types_and_values_with_waves_of_32() {
    compare_with_hip("clang-22", "gfx1100", "g++");
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries, clang-19 and clang-22"]
fn hip_7_gives_the_same_types_and_values_with_waves_of_64() {
    compare_with_hip("clang-19", "gfx90a", "clang++-19");
}

fn compare_with_hip(clang: &str, target: &str, host_compiler: &str) {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let mut machine = Command::new("g++");
    machine.arg(wave_size_flag(target)).arg(case("machine.cpp"));
    stdout_of(machine.args(["-c", "-o", "machine.o"]).current_dir(folder));

    let expected = run_gpu_code(folder, clang, Header::Hip, target);
    // One row of each kind, worked out by hand, shows that the cases ran.
    for line in [
        "exact __hadd(10, 20) = int 15",
        "exact __ffs(a) - 1 = int -1",
        "exact __syncthreads_count(vote) = int 33",
    ] {
        assert!(expected.lines().any(|found| found == line), "no `{line}`");
    }

    let on_gpu = run_gpu_code(folder, clang, Header::Ours, target);
    let on_cpu = run_cpu_code(folder, host_compiler, target);
    let mut report = differences(&expected, &on_gpu, "the GPU");
    report += &differences(&expected, &on_cpu, "the CPU device");
    assert!(report.is_empty(), "\n{report}");
}

fn run_gpu_code(folder: &Path, clang: &str, header: Header, target: &str) -> String {
    let mut compile = Command::new(clang);
    compile.args(gpu_flags(header, target));
    compile.args(["-O1", "-fno-unroll-loops", "-S", "-emit-llvm", "-o-"]);
    let ir = stdout_of(compile.arg(case("values.hip")));
    fs::write(folder.join("cases.ll"), for_the_host(&ir)).unwrap();

    let mut link = Command::new("clang++-22");
    link.args(["-w", "-no-pie", "cases.ll", "machine.o", "-o", "program"]);
    stdout_of(link.current_dir(folder));
    stdout_of(&mut Command::new(folder.join("program")))
}

fn run_cpu_code(folder: &Path, compiler: &str, target: &str) -> String {
    let mut compile = Command::new(compiler);
    compile.args(cpu_flags(target));
    compile.args(["-O0", "-DCPU_DEVICE", "-o", "program"]);
    stdout_of(compile.arg(case("machine.cpp")).current_dir(folder));
    stdout_of(&mut Command::new(folder.join("program")))
}

/// Takes out of a GPU's IR what only a GPU has. Its intrinsics become calls into `machine.cpp`.
fn for_the_host(ir: &str) -> String {
    let mut text = String::new();
    for line in ir.lines() {
        if let Some(group) = line.strip_prefix("attributes #") {
            let (number, _) = group.split_once(' ').unwrap();
            text += &format!("attributes #{number} = {{ nounwind }}\n");
        } else if line.starts_with("define ") && line.contains("@cases_for_") {
            text += &line.replace(" internal ", " ");
            text += "\n";
        } else if !line.starts_with("target ") {
            text += line;
            text += "\n";
        }
    }
    for space in 1..=5 {
        text = text.replace(&format!(", addrspace({space})"), "");
        text = text.replace(&format!(" addrspace({space})"), "");
    }
    text.replace("addrspacecast", "bitcast")
        .replace("@llvm.amdgcn.", "@amdgcn.")
        .replace("\"=v,0\"", "\"=r,0\"")
}

/// Describes the first difference of each case.
fn differences(expected: &str, found: &str, device: &str) -> String {
    assert_eq!(expected.lines().count(), found.lines().count());
    let mut by_case = BTreeMap::new();
    let mut inputs = "";
    for (expected, found) in expected.lines().zip(found.lines()) {
        if expected.starts_with("given") {
            inputs = expected;
        }
        let agree = expected == found || expected.starts_with("close") && close(expected, found);
        if !agree {
            let (name, hip) = expected.rsplit_once(" =").unwrap_or(("", expected));
            let (_, ours) = found.rsplit_once(" =").unwrap_or(("", found));
            by_case.entry(name).or_insert(format!(
                "{name}, {inputs}: HIP gives{hip}, and ours on {device}{ours}\n"
            ));
        }
    }
    by_case.into_values().collect()
}

/// Whether two lines differ only in numbers, and by no more than a few units in the last place.
fn close(expected: &str, found: &str) -> bool {
    let tolerance = if expected.contains("= __half") {
        1e-3
    } else if expected.contains("= float") {
        2e-6
    } else {
        1e-15
    };
    let expected: Vec<&str> = expected.split(' ').collect();
    let found: Vec<&str> = found.split(' ').collect();
    for (expected, found) in expected.iter().zip(&found) {
        let near = match (expected.parse::<f64>(), found.parse::<f64>()) {
            (Ok(a), Ok(b)) => a.is_finite() && (a - b).abs() <= tolerance * a.abs(),
            _ => false,
        };
        if expected != found && !near {
            return false;
        }
    }
    expected.len() == found.len()
}
