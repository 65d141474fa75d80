//! Random kernels, compiled by clang: each true Rust twin passes, and no twin with one mistake does.

mod model;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use fastrand::Rng;
use model::Case;
use registry_build::Audit;
use test_support::{ScratchCrate, run, stdout_of};

const CASES: usize = 100;
const MUTANTS_PER_CASE: usize = 3;

/// Each compiler builds for a target of its own, so that a twin is held against both.
const COMPILERS: [(&str, &str, &str); 2] = [
    ("clang-19", "gfx90a", "-gdwarf-4"),
    ("clang-22", "gfx1100", "-gdwarf-5"),
];

/// Set `TWINS_SEED` to try other cases.
fn cases() -> (Rng, Vec<Case>) {
    let seed = std::env::var("TWINS_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let mut rng = Rng::with_seed(seed);
    let cases = (0..CASES).map(|_| Case::random(&mut rng)).collect();
    (rng, cases)
}

fn compile(scratch: &ScratchCrate, cases: &[Case], with_dwarf: bool) {
    let kernels = cases
        .iter()
        .enumerate()
        .map(|(n, case)| case.c(&format!("C{n}"), &format!("k{n}")));
    scratch.write(
        "kernels.hip",
        model::C_PRELUDE.to_owned() + &kernels.collect::<String>(),
    );
    for (clang, target, dwarf) in COMPILERS {
        stdout_of(
            Command::new(clang)
                .args([
                    "-x",
                    "hip",
                    "-nogpuinc",
                    "-nogpulib",
                    "--offload-device-only",
                    "-O1",
                ])
                .args([
                    "--no-gpu-bundle-output",
                    &format!("--offload-arch={target}"),
                ])
                .args(
                    with_dwarf
                        .then_some([dwarf, "-fstandalone-debug"])
                        .into_iter()
                        .flatten(),
                )
                .args(["kernels.hip", "-o", &format!("{target}.hsaco")])
                .current_dir(scratch.root()),
        );
    }
}

fn manifest(structs: &[String], entries: &[String]) -> String {
    format!(
        "[package.metadata.kernel-registry]\nobjects = ['*.hsaco']\nlock = false\n\
         structs = {structs:?}\n[package.metadata.kernel-registry.kernels]\n{}\n",
        entries.join("\n")
    )
}

fn entry(key: &str, kernel: usize, args: &[String]) -> String {
    format!("{key} = {{ symbol = 'k{kernel}', args = {args:?} }}")
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_compiler_refuses_exactly_the_mutated_structs() {
    let (mut rng, cases) = cases();
    let mut main =
        String::from("#![allow(dead_code)]\nuse registry_runtime::{DevicePtr, KernelArg};\n");
    writeln!(
        main,
        "registry_runtime::kernel_registry!();\nfn main() {{}}{}",
        model::RUST_PRELUDE
    )
    .unwrap();
    let (mut generated, mut entries, mut mutants) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (n, case) in cases.iter().enumerate() {
        generated.push(format!("C{n}S{}", case.struct_count() - 1));
        entries.push(entry(
            &format!("generated{n}"),
            n,
            &case.args(&format!("C{n}")),
        ));
        entries.push(entry(&format!("twin{n}"), n, &case.args(&format!("T{n}"))));
        main += &case.rust(&format!("T{n}"));
        for m in 0..MUTANTS_PER_CASE {
            let (key, prefix) = (format!("mutant{n}_{m}"), format!("M{n}x{m}"));
            main += &case.with_mutated_struct(&mut rng).rust(&prefix);
            entries.push(entry(&key, n, &case.args(&prefix)));
            mutants.insert(key);
        }
    }
    let scratch = ScratchCrate::new("random-twins", &manifest(&generated, &entries));
    scratch.write("src/main.rs", main);
    compile(&scratch, &cases, true);

    let errors = String::from_utf8(run(&mut scratch.cargo("check")).stderr).unwrap();
    let refused = (errors.lines().filter(|line| line.starts_with("error")))
        .filter(|line| !line.starts_with("error: could not compile"))
        .map(|line| {
            line.split_once("does not match kernel `")
                .unwrap_or_else(|| panic!("{errors}"))
                .1
        })
        .map(|key| key.trim_end_matches('`').to_owned())
        .collect();
    let misjudged: Vec<_> = mutants.symmetric_difference(&refused).collect();
    assert!(
        misjudged.is_empty(),
        "see {misjudged:?} in {}",
        scratch.root().display()
    );

    let structs: usize = cases.iter().map(Case::struct_count).sum();
    println!(
        "{CASES} kernels with {structs} structs passed, written and generated; {} mutants were refused",
        mutants.len()
    );
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn the_audit_refuses_exactly_the_mutated_signatures() {
    let (mut rng, cases) = cases();
    let mut entries = Vec::new();
    for (n, case) in cases.iter().enumerate() {
        entries.push(entry(&format!("twin{n}"), n, &case.args("T")));
        for m in 0..MUTANTS_PER_CASE {
            entries.push(entry(
                &format!("mutant{n}_{m}"),
                n,
                &case.with_mutated_arg(&mut rng).args("T"),
            ));
        }
    }
    let manifest = manifest(&[], &entries);
    let scratch = ScratchCrate::new("random-signatures", &manifest);
    for (with_dwarf, source) in [(true, "DWARF"), (false, "mangled names")] {
        compile(&scratch, &cases, with_dwarf);
        let report = Audit::new(scratch.root()).run().unwrap();
        let refused: BTreeSet<_> = report
            .findings()
            .iter()
            .map(|finding| finding.line)
            .collect();
        for (index, line) in manifest.lines().enumerate() {
            assert_eq!(
                refused.contains(&(index + 1)),
                line.starts_with("mutant"),
                "{source}: {line}"
            );
        }
        println!(
            "by {source}, {CASES} signatures passed and {} mutants were refused",
            refused.len()
        );
    }
}
