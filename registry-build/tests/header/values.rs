//! Result types and values. A GPU's LLVM IR is built for the host and run there, so the expected
//! values come from the code of HIP's own header. For CUDA they come from NVIDIA's.

use std::collections::BTreeMap;

use crate::Header;
use crate::machine::Machine;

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

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_gives_the_same_as_the_bundled_headers_with_waves_of_32() {
    compare_bundled_with_hip("clang-22", "gfx1100", "g++");
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries, clang-19 and clang-22"]
fn hip_7_gives_the_same_as_the_bundled_headers_with_waves_of_64() {
    compare_bundled_with_hip("clang-19", "gfx90a", "clang++-19");
}

#[test]
#[ignore = "needs NVIDIA's headers, the device libraries and clang-22"]
fn nvidias_headers_give_the_same_small_floats() {
    let rows = [
        "exact __hadd_sat(a, b) = __half 1",
        "exact (long long)a = long long -9223372036854775808",
        "exact float(one) = float 57344",
    ];
    let machine = Machine::new("cuda/values.cu", "gfx942");
    let expected = machine.run_nvidias_code();
    compare(&machine, &expected, Header::Cuda, "clang-22", "g++", &rows);
}

fn compare_with_hip(clang: &str, target: &str, host_compiler: &str) {
    let rows = [
        "exact __hadd(10, 20) = int 15",
        "exact __ffs(a) - 1 = int -1",
        "exact __syncthreads_count(vote) = int 33",
    ];
    let machine = Machine::new("values.hip", target);
    let expected = machine.run_gpu_code(clang, Header::Hip);
    compare(
        &machine,
        &expected,
        Header::Ours,
        clang,
        host_compiler,
        &rows,
    );
}

fn compare_bundled_with_hip(clang: &str, target: &str, host_compiler: &str) {
    let rows = [
        "exact __rhadd(a, b) = int 15",
        "exact float(one) = float 448",
        "exact __ballot_sync(all, vote) = unsigned long long 31",
    ];
    let machine = Machine::new("bundled/values.hip", target);
    let expected = machine.run_gpu_code(clang, Header::Hip);
    compare(
        &machine,
        &expected,
        Header::Bundled,
        clang,
        host_compiler,
        &rows,
    );
}

/// `rows` has one row of each kind, worked out by hand, which shows that the cases ran.
fn compare(
    machine: &Machine,
    expected: &str,
    ours: Header,
    clang: &str,
    host_compiler: &str,
    rows: &[&str],
) {
    for row in rows {
        assert!(expected.lines().any(|found| found == *row), "no `{row}`");
    }

    let on_gpu = machine.run_gpu_code(clang, ours);
    let on_cpu = machine.run_cpu_code(host_compiler, ours);
    let mut report = differences(expected, &on_gpu, "the GPU");
    report += &differences(expected, &on_cpu, "the CPU device");
    assert!(report.is_empty(), "\n{report}");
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
            let (name, theirs) = expected.rsplit_once(" =").unwrap_or(("", expected));
            let (_, ours) = found.rsplit_once(" =").unwrap_or(("", found));
            by_case.entry(name).or_insert(format!(
                "{name}, {inputs}: theirs gives{theirs}, and ours on {device}{ours}\n"
            ));
        }
    }
    by_case.into_values().collect()
}

/// Whether two lines differ only in numbers, and by no more than a few units in the last place.
fn close(expected: &str, found: &str) -> bool {
    let tolerance = if expected.contains("= __half") {
        1e-3
    } else if expected.contains("= bfloat16") {
        8e-3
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
