//! Atomics, fences and barriers become the same kind of instruction with either header. An atomic
//! instruction in place of a compare-and-swap loop may not work on the host's memory.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use test_support::stdout_of;

use crate::{CLANGS, Header, case, gpu_flags};

const TARGETS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// Parts of the names of the instructions that are compared.
const SYNCHRONISING: [&str; 5] = ["atomic", "ds_", "barrier", "_inv", "_wb"];

/// The starts of the operands that say which caches an instruction goes through.
const CACHE_CONTROLS: [&str; 7] = ["glc", "slc", "dlc", "sc0", "sc1", "scope:", "th:"];

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-19"]
fn hip_7_gives_the_same_instructions_with_clang_19() {
    compare_with_hip("clang-19", &TARGETS, &[]);
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries and clang-22"]
fn hip_7_gives_the_same_instructions_with_clang_22() {
    compare_with_hip("clang-22", &TARGETS, &[]);
}

#[test]
#[ignore = "needs HIP 7's headers, the device libraries, clang-19 and clang-22"]
fn hip_7_gives_the_same_sums_when_unsafe_atomics_are_asked_for() {
    let flags = ["-munsafe-fp-atomics", "-DONLY_SUMS_OF_FLOATS"];
    for clang in CLANGS {
        compare_with_hip(clang, &["gfx90a", "gfx1100"], &flags);
    }
}

#[test]
#[ignore = "needs the device libraries, clang-19 and clang-22"]
fn atomics_that_must_work_on_the_hosts_memory_use_only_what_pcie_has() {
    for clang in CLANGS {
        for (header, target, kernels_part) in [
            (Header::Bundled, "gfx942", "_system"),
            (Header::Cuda, "gfx90a", "atomic"),
            (Header::Cuda, "gfx1100", "atomic"),
        ] {
            let mut kernels = instructions(clang, header, target, &[]);
            // gfx942 adds floats in any memory.
            kernels.retain(|name, _| {
                name.contains(kernels_part) && (target != "gfx942" || name.ends_with("integers"))
            });
            assert!(
                kernels["atomicOr_system_of_integers"]
                    .iter()
                    .any(|it| it.starts_with("ds_or"))
            );
            for (kernel, found) in kernels {
                for instruction in found.iter().filter(|it| it.contains("_atomic_")) {
                    let is_integer_sum =
                        instruction.contains("_add") && !instruction.contains("_f");
                    assert!(
                        is_integer_sum || instruction.contains("swap"),
                        "{clang}, {target}, {kernel}: {instruction}"
                    );
                }
            }
        }
    }
}

fn compare_with_hip(clang: &str, targets: &[&str], flags: &[&str]) {
    let mut report = String::new();
    for target in targets {
        let expected = instructions(clang, Header::Hip, target, flags);
        let found = instructions(clang, Header::WithoutLibraries, target, flags);
        assert!(!expected["atomicAdd_of_float"].is_empty());
        for (kernel, hip) in &expected {
            let ours = &found[kernel];
            // There HIP's header gets instructions that PCIe lacks, and ours has a test of its own.
            let is_hips_mistake = clang == "clang-19"
                && ["And", "Or", "Xor"]
                    .iter()
                    .any(|name| kernel.contains(&format!("{name}_system")));
            if hip != ours && !is_hips_mistake {
                report +=
                    &format!("{clang}, {target}, {kernel}:\n  HIP {hip:?}\n  ours {ours:?}\n");
            }
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

/// For each kernel, its synchronising instructions with their cache controls.
fn instructions(
    clang: &str,
    header: Header,
    target: &str,
    flags: &[&str],
) -> BTreeMap<String, BTreeSet<String>> {
    let mut compile = Command::new(clang);
    compile.args(gpu_flags(header, target)).args(flags);
    let assembly = stdout_of(compile.args(["-S", "-o-"]).arg(case("instructions.hip")));

    let mut kernels = BTreeMap::new();
    for function in assembly.split("; -- Begin function ").skip(1) {
        let (name, rest) = function.split_once('\n').unwrap();
        let (code, _) = rest.split_once(".Lfunc_end").unwrap();
        let found = code.lines().filter_map(synchronising_instruction);
        kernels.insert(name.to_owned(), found.collect());
    }
    kernels
}

fn synchronising_instruction(line: &str) -> Option<String> {
    let mut words = line.strip_prefix('\t')?.split_whitespace();
    let mut instruction = words.next()?.to_owned();
    let is_directive = instruction.starts_with('.');
    if is_directive || !SYNCHRONISING.iter().any(|part| instruction.contains(part)) {
        return None;
    }
    for word in words {
        if CACHE_CONTROLS.iter().any(|start| word.starts_with(start)) {
            instruction = format!("{instruction} {word}");
        }
    }
    Some(instruction)
}
