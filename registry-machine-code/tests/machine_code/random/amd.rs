//! The random kernels, compiled for AMD's GPUs.

use fastrand::Rng;
use test_support::compile;

use super::random_kernels;
use crate::objects::kernels;

fn many_scalars() -> String {
    let scalars: Vec<_> = (4..30).chain(36..96).map(|n| format!("\"s{n}\"")).collect();
    format!("#define MANY_SCALARS {}\n", scalars.join(", "))
}

/// Compiles `count` kernels, and returns the number of claims and the false ones.
fn try_seed(seed: u64, clang: &str, processor: &str, count: usize) -> (usize, Vec<String>) {
    let mut rng = Rng::with_seed(seed);
    let level = rng.choice(["-O1", "-O2", "-O3", "-O3", "-Os"]).unwrap();
    let (source, random_kernels) = random_kernels(&mut rng, count);
    let source = many_scalars() + &source;
    let object = compile(clang, processor, &[level], &source);
    let mut claims = 0;
    let mut false_claims = Vec::new();
    for kernel in kernels(&object) {
        let random = &random_kernels[kernel.name[1..].parse::<usize>().unwrap()];
        let context = format!(
            "seed {seed}, {clang} {level}, {processor}:\n{}",
            random.source
        );
        let uses = kernel
            .uses()
            .unwrap_or_else(|reason| panic!("{reason}: {context}"));
        claims += uses.claims.len();
        for claim in uses.claims.iter().filter(|claim| !random.allows(claim)) {
            false_claims.push(format!("{claim:?}, {context}"));
        }
        for word in &uses.undeclared {
            false_claims.push(format!("{word:?}, {context}"));
        }
    }
    (claims, false_claims)
}

fn try_rounds(rounds: std::ops::Range<u64>, count: usize) {
    let mut kernels = 0;
    let mut claims = 0;
    let mut false_claims = Vec::new();
    for round in rounds {
        let mut seed = 100 * round;
        for processor in [
            "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201",
        ] {
            for clang in ["clang-19", "clang-22"] {
                let (more_claims, more_false) = try_seed(seed, clang, processor, count);
                kernels += count;
                claims += more_claims;
                false_claims.extend(more_false);
                seed += 1;
            }
        }
    }
    println!(
        "{kernels} kernels, {claims} claims, {} false",
        false_claims.len()
    );
    assert!(false_claims.is_empty(), "{}", false_claims.join("\n"));
    assert!(claims > 2 * kernels);
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn no_claim_contradicts_the_source() {
    try_rounds(0..1, 40);
}

#[test]
#[ignore = "needs clang-19 and clang-22, and minutes"]
fn large_no_claim_contradicts_the_source() {
    try_rounds(1..6, 100);
}

/// The oracle is the optimised IR, in which an argument that is used is named twice or more.
#[test]
#[ignore = "needs clang-22"]
fn what_is_called_unused_is_unused_in_the_ir() {
    let (mut unused, mut found) = (0, 0);
    for (seed, processor) in (0..).zip(["gfx90a", "gfx1100", "gfx1201"]) {
        let (source, random_kernels) = random_kernels(&mut Rng::with_seed(seed), 60);
        let source = many_scalars() + &source;
        let flags = ["-S", "-emit-llvm", "-fno-discard-value-names"];
        let ir = String::from_utf8(compile("clang-22", processor, &flags, &source)).unwrap();
        for kernel in kernels(&compile("clang-22", processor, &[], &source)) {
            let random = &random_kernels[kernel.name[1..].parse::<usize>().unwrap()];
            let (_, from_header) = ir.split_once(&format!("@{}(", kernel.name)).unwrap();
            let (function, _) = from_header.split_once("\n}").unwrap();
            let words = Vec::from_iter(function.split([' ', ',', '(', ')', '\n']));
            let (code, descriptor) = (kernel.code, kernel.descriptor);
            let gaps =
                registry_machine_code::unused(kernel.target, code, descriptor, &kernel.arguments);
            let gaps = gaps.unwrap();
            for argument in random.arguments.iter().filter(|_| !random.in_struct) {
                let name = format!("%at{}", argument.offset);
                let is_it = |word: &&&str| word.trim_end_matches(".coerce") == name;
                let is_used = words.iter().filter(is_it).count() > 1;
                let is_called_unused = gaps.iter().any(|it| it.contains(argument.place()));
                assert!(!(is_used && is_called_unused), "{name}: {}", random.source);
                unused += usize::from(!is_used);
                found += usize::from(is_called_unused);
            }
        }
    }
    println!("{found} of {unused} unused arguments were found");
    assert!(3 * found > 2 * unused);
}
