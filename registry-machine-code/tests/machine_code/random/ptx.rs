//! The random kernels, compiled to PTX.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use registry_formats::ptx;
use registry_model::uses::OriginalUses;
use test_support::stdout_of;

use super::{RandomKernel, random_kernels};
use crate::objects::WRITTEN;

/// Stands in for what only AMD's GPUs have.
const PRELUDE: &str = r#"
#define __builtin_amdgcn_workgroup_id_x __nvvm_read_ptx_sreg_ctaid_x
#define __builtin_amdgcn_workitem_id_x __nvvm_read_ptx_sreg_tid_x
#define __builtin_amdgcn_classf(x, mask) ((x) > (mask))
#define __builtin_ldexpf(x, n) ((x) * FLOAT((n) + 127 << 23))
#define __builtin_ldexp __builtin_ldexpf
#define __hip_atomic_fetch_add(to, n, order, scope) __nvvm_atom_add_gen_i(to, n)
#define MANY_SCALARS "memory"
"#;

fn compile(clang: &str, flags: &[&str], source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kernels.cu");
    fs::write(&path, format!("{PRELUDE}{source}")).unwrap();
    stdout_of(
        Command::new(clang)
            .args(["--cuda-device-only", "--cuda-gpu-arch=sm_80", "-S", "-w"])
            .args(["--cuda-feature=+ptx80", "-nocudainc", "-nocudalib"])
            .args(flags)
            .args(["-o", "-"])
            .arg(path),
    )
}

/// All that `uses` says, and that the source contradicts.
fn falsehoods(random: &RandomKernel, header_in_ir: &str, uses: &OriginalUses) -> Vec<String> {
    let mut all = Vec::from_iter(uses.unread.clone());
    for claim in uses.claims.iter().filter(|claim| !random.allows(claim)) {
        all.push(claim.to_string());
    }
    for used in &uses.used {
        let mut named = random.arguments.iter().filter(|it| it.is_named);
        if !named.any(|argument| argument.place().overlaps(used.place())) {
            all.push(used.to_string());
        }
    }
    for offset in &uses.read_only {
        // Other writes of the source may be dead. What is left of those, only the compiler knows.
        let has_the_last_write = random
            .source
            .contains(&format!("at{offset}[i] = x + k + y;"));
        let before_it = header_in_ir.split(&format!("%at{offset},")).next().unwrap();
        let attributes = before_it.rsplit('%').next().unwrap();
        let is_read_only_in_ir = attributes.contains("readonly") || attributes.contains("readnone");
        let mut arguments = random.arguments.iter();
        let may_be_written = arguments.any(|it| it.offset == *offset && it.truth == WRITTEN);
        if has_the_last_write || may_be_written && !random.in_struct && !is_read_only_in_ir {
            all.push(format!("{offset} is read-only"));
        }
    }
    all
}

fn try_seeds(seeds: std::ops::Range<u64>, count: usize) {
    let (mut structs, mut claims_in_structs) = (0, 0);
    let mut false_claims = Vec::new();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let clang = ["clang-19", "clang-22"][seed as usize % 2];
        let level = ["-O3", "-O2", "-O1", "-Os", "-O0"][seed as usize / 2 % 5];
        let (source, random_kernels) = random_kernels(&mut rng, count);
        let text = compile(clang, &[level], &source);
        let ir = compile(
            clang,
            &[level, "-emit-llvm", "-fno-discard-value-names"],
            &source,
        );
        let kernels = ptx::kernels(text.as_bytes()).unwrap();
        assert_eq!(kernels.len(), count);
        let followed = ptx::follow::follow(text.as_bytes(), &kernels);
        for (number, (random, followed)) in random_kernels.iter().zip(followed).enumerate() {
            let (_, from_header) = ir.split_once(&format!("@k{number}(")).unwrap();
            let header = from_header.lines().next().unwrap().replace(')', ",");
            if random.in_struct {
                structs += 1;
                claims_in_structs += followed.uses.claims.len();
            }
            for falsehood in falsehoods(random, &header, &followed.uses) {
                let source = &random.source;
                false_claims.push(format!(
                    "{falsehood}, seed {seed}, {clang} {level}:\n{source}"
                ));
            }
        }
    }
    println!(
        "{structs} kernels with a struct, {claims_in_structs} claims on those, {} false in all",
        false_claims.len()
    );
    assert!(false_claims.is_empty(), "{}", false_claims.join("\n"));
    assert!(claims_in_structs > 2 * structs);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn no_claim_contradicts_the_source() {
    try_seeds(0..10, 40);
}

#[test]
#[ignore = "needs clang-19 and clang-22, and minutes"]
fn large_no_claim_contradicts_the_source() {
    try_seeds(10..50, 100);
}
