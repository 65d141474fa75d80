//! Kernels of published crates get safe launches as they are, and their promises hold in the trials.
//!
//! Thirty were drawn before anyone had read them: 30 times a file among the 52 of these crates that
//! build and define a kernel, and then one of its `__global__` definitions, by Python's
//! `random.Random(24)`. `tests/fixtures/real-contracts` has a contract for one instance each of 25.
//! The others must stay `unsafe`, for what they take from a buffer and do not check:
//!
//! | Kernel | Needs |
//! |---|---|
//! | ggml's `k_get_rows_float` and `k_get_rows_float_vec` | row numbers that are in range |
//! | ggml's `mm_ids_helper` | distinct experts for each token, or its lanes race |
//! | mistralrs' `indexed_moe_forward_q6k_q8_1` | expert numbers that are in range |
//! | mistralrs' `moe_gemm_grouped_kernel` | offsets and token numbers that are in range; and `mma.h` |

use std::fs;

use serde_json::Value;
use test_support::{ScratchCrate, corpus, fixture, installed, stdout_of};

use crate::{command, finish, kernels};

/// Each kernel's name, and the tally of each of its targets.
fn trials(scratch: &ScratchCrate, status: i32) -> Vec<(String, Vec<Value>)> {
    let audit = kernels(scratch.root(), &["audit", "--format", "json"], status);
    let report: Value = serde_json::from_str(&audit.stdout).unwrap();
    let mut all = Vec::new();
    for kernel in report["kernels"].as_array().unwrap() {
        let tallies = kernel["trials"].as_array().expect(&audit.stdout);
        all.push((kernel["name"].to_string(), tallies.clone()));
    }
    all
}

/// The manifest with one element less in the first slice that each kernel writes.
fn one_element_short(manifest: &str) -> String {
    let entries = manifest.split_inclusive("unsafe-assume-safe");
    let shorten = |entry: &str| match entry.split_once(": &mut [") {
        Some((before, rest)) => format!("{before}: &mut [{}", rest.replacen("]\"", " - 1]\"", 1)),
        None => entry.to_owned(),
    };
    entries.map(shorten).collect()
}

/// `name` is that of a manifest, and starts with the corpus's ID for its sources.
fn assert_promises_hold(name: &str, count: usize) {
    let manifest = fs::read_to_string(fixture(&format!("real-contracts/{name}.toml"))).unwrap();
    let scratch = ScratchCrate::new(&format!("real-contracts-{name}"), &manifest);
    scratch.copy_folder(&corpus(&name[..2]), "gpu");
    let libraries = installed("device-libs/lib/amdgcn/bitcode");
    let built = finish(command(scratch.root(), &["build"]).env("HIP_DEVICE_LIB_PATH", libraries));
    assert_eq!(built.status, 0, "{}", built.stderr);
    let program = "#![forbid(unsafe_code)]\nregistry_runtime::kernel_registry!();\nfn main() {}";
    scratch.write("src/main.rs", program);
    stdout_of(&mut scratch.cargo("check"));

    let held = trials(&scratch, 0);
    assert_eq!(held.len(), count);
    for (kernel, tallies) in held {
        println!("{kernel}: {}", Value::from(tallies.clone()));
        let was_tried = |it: &Value| it["passed"].as_u64() >= Some(20);
        assert!(tallies.iter().all(was_tried), "{kernel}: {tallies:?}");
    }

    // So the calls that the conditions leave do reach the ends of the slices.
    scratch.write_manifest(&one_element_short(&manifest));
    for (kernel, tallies) in trials(&scratch, 1) {
        assert!(tallies.iter().all(|it| it["refuted"] == true), "{kernel}");
    }
}

#[test]
#[ignore = "needs clang, the device libraries and the corpus"]
fn four_of_candle() {
    assert_promises_hold("S1", 4);
}

#[test]
#[ignore = "needs clang, the device libraries, the large corpus and minutes"]
fn large_the_others_of_five_crates() {
    for (name, count) in [
        ("S1-quantized", 1),
        ("S4", 6),
        ("S5", 1),
        ("S6", 5),
        ("S7", 8),
    ] {
        assert_promises_hold(name, count);
    }
}
