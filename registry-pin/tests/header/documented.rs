//! Results for which HIP's header cannot be the measure. Each case has its documented result beside it.

use std::collections::BTreeSet;

use crate::machine::run_gpu_code;
use crate::{Header, simd};

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn the_bundled_headers_give_the_documented_results() {
    for (clang, target) in [("clang-22", "gfx90a"), ("clang-19", "gfx1030")] {
        check(&run_gpu_code(
            "hip/documented.hip",
            clang,
            target,
            Header::Bundled,
        ));
    }
}

#[test]
#[ignore = "needs the device libraries and clang-19"]
fn cuda_gives_the_documented_results_with_waves_of_32() {
    check_cuda("clang-19", "gfx1100");
}

#[test]
#[ignore = "needs the device libraries and clang-22"]
fn cuda_gives_the_documented_results_with_waves_of_64() {
    check_cuda("clang-22", "gfx942");
}

fn check_cuda(clang: &str, target: &str) {
    let output = run_gpu_code("cuda/documented.cu", clang, target, Header::Cuda);
    check(&output);
    simd::check(&output);
}

/// Each line that starts with `expected` is followed by what was found.
fn check(output: &str) {
    let mut count = 0;
    let mut report = BTreeSet::new();
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        if !line.starts_with("expected") {
            continue;
        }
        let (_, expected) = line.rsplit_once(" =").unwrap();
        let (case, found) = lines.next().unwrap().rsplit_once(" =").unwrap();
        count += 1;
        if found != expected {
            report.insert(format!("{case} ={found}, and not{expected}"));
        }
    }
    assert!(count > 1000, "only {count} cases ran");
    assert!(report.is_empty(), "{report:#?}");
}
