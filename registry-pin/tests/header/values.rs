//! Result types and values. The expected ones come from the code of HIP's own header, which runs on
//! the interpreter as ours does. For CUDA they come from NVIDIA's, on the host.

use std::collections::BTreeMap;

use crate::Header;
use crate::machine::{run_gpu_code, run_nvidias_code};

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_gives_the_same_types_and_values_with_waves_of_32() {
    compare_basics_with_hip("clang-22", "gfx1100");
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-19"]
fn hip_7_gives_the_same_types_and_values_with_waves_of_64() {
    compare_basics_with_hip("clang-19", "gfx90a");
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_gives_the_same_conversions_and_small_floats_with_waves_of_32() {
    compare_the_rest_with_hip("clang-22", "gfx1100");
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-19"]
fn hip_7_gives_the_same_conversions_and_small_floats_with_waves_of_64() {
    compare_the_rest_with_hip("clang-19", "gfx90a");
}

#[test]
#[ignore = "needs NVIDIA's headers, the device libraries and clang-22"]
fn nvidias_headers_give_the_same_small_floats() {
    let rows = [
        "exact __hadd_sat(a, b) = __half 1",
        "exact (long long)a = long long -9223372036854775808",
        "exact float(one) = float 57344",
    ];
    let expected = run_nvidias_code("cuda/values.cu", "gfx942");
    let found = run_gpu_code("cuda/values.cu", "clang-22", "gfx942", Header::Cuda);
    compare(&expected, &found, &rows);
}

fn compare_basics_with_hip(clang: &str, target: &str) {
    let rows = [
        "exact __hadd(10, 20) = int 15",
        "exact __ffs(a) - 1 = int -1",
        "exact __syncthreads_count(vote) = int 33",
    ];
    let run = |header| run_gpu_code("basics.hip", clang, target, header);
    compare(&run(Header::Hip), &run(Header::WithoutLibraries), &rows);
}

fn compare_the_rest_with_hip(clang: &str, target: &str) {
    let rows = [
        "exact __rhadd(a, b) = int 15",
        "exact float(one) = float 448",
        "exact __ballot_sync(all, vote) = unsigned long long 31",
    ];
    let run = |header| run_gpu_code("hip/values.hip", clang, target, header);
    compare(&run(Header::Hip), &run(Header::Bundled), &rows);
}

/// `rows` has one row of each kind, worked out by hand, which shows that the cases ran.
fn compare(expected: &str, found: &str, rows: &[&str]) {
    for row in rows {
        assert!(expected.lines().any(|found| found == *row), "no `{row}`");
    }
    let report = differences(expected, found);
    assert!(report.is_empty(), "\n{report}");
}

/// Describes the first difference of each case.
fn differences(expected: &str, found: &str) -> String {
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
                "{name}, {inputs}: theirs gives{theirs}, and ours{ours}\n"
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
