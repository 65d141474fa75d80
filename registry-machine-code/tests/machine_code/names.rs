//! No claim contradicts the types in a kernel's mangled name, as `llvm-cxxfilt` reads it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::process::Command;

use registry_machine_code::{Claim, Kind, Reason};
use registry_model::layout::{Slot, VALUE};
use test_support::stdout_of;

use crate::objects::{Kernel, READ, WRITTEN, for_each_object, kernels};

/// How claims compare with the truth.
#[derive(Default)]
struct Score {
    hides_pointers: bool,
    /// For each kind of claim, how many arguments got it and how many could have.
    found: BTreeMap<&'static str, (usize, usize)>,
    contradictions: Vec<String>,
    kernels: usize,
    not_followed: BTreeMap<String, usize>,
}

impl Score {
    fn add(&mut self, kernel: &Kernel<'_>, signature: &str) {
        let mut shown = kernel.clone();
        if self.hides_pointers {
            for slot in shown.arguments.iter_mut().filter(|slot| slot.is_pointer()) {
                slot.kind = VALUE;
            }
        }
        let uses = match shown.uses() {
            Ok(uses) => uses,
            Err(Reason::UnknownProcessor) => return,
            Err(reason) => {
                let cause = reason.to_string().split('+').next().unwrap().to_owned();
                *self.not_followed.entry(cause).or_default() += 1;
                Default::default()
            }
        };
        self.kernels += 1;
        let name = format!("{} {}", kernel.target, kernel.name);
        for word in &uses.undeclared {
            self.contradictions.push(format!("{name}: {word:?}"));
        }
        let explicit = kernel.arguments.iter().filter(|slot| !slot.is_hidden());
        let slots: Vec<_> = explicit.collect();
        let types = parameters(signature).filter(|types| types.len() == slots.len());
        for (number, slot) in slots.into_iter().enumerate() {
            let c_type = types.as_ref().map_or("unknown", |types| types[number]);
            let Some(truth) = truth(c_type, slot) else {
                continue;
            };
            let mut found = None;
            for claim in &uses.claims {
                if claim.offset >= slot.end() || claim.offset + claim.size <= slot.offset {
                    continue;
                }
                if agrees(claim, truth, slot) {
                    found = Some(claim.kind);
                } else {
                    self.contradictions
                        .push(format!("{name}: {c_type}: {claim:?}"));
                }
            }
            self.count(truth, found);
        }
    }

    fn count(&mut self, truth: Kind, found: Option<Kind>) {
        let mut tally = |row, is_found: bool| {
            let (hits, all) = self.found.entry(row).or_default();
            *hits += usize::from(is_found);
            *all += 1;
        };
        match truth {
            Kind::Integer => tally("integer", found.is_some()),
            Kind::Pointer { .. } => tally("pointer", found.is_some()),
            _ => tally("float", found.is_some()),
        }
        if truth == WRITTEN {
            tally("written", found == Some(WRITTEN));
        }
    }

    /// Fails on any contradiction, and if under `percent` of the arguments got a claim.
    fn check(&self, title: &str, percent: usize) {
        println!(
            "{title}: {} kernels, not followed: {:?}",
            self.kernels, self.not_followed
        );
        for (row, (hits, all)) in &self.found {
            println!("  {row}: {hits} of {all}, {}%", 100 * hits / all);
        }
        let count = self.contradictions.len();
        let list = self.contradictions.join("\n");
        assert!(count == 0, "{title}: {count} contradictions:\n{list}");
        let hits: usize = self.found.values().map(|(hits, _)| hits).sum();
        let all: usize = self.found.values().map(|(_, all)| all).sum();
        assert!(100 * hits > percent * all, "{title}: only {hits} of {all}");
    }
}

fn demangle(kernels: &[Kernel<'_>]) -> String {
    let mut names: File = tempfile::tempfile().unwrap();
    for kernel in kernels {
        writeln!(names, "{}", kernel.name).unwrap();
    }
    names.rewind().unwrap();
    stdout_of(Command::new("llvm-cxxfilt-22").stdin(names))
}

/// The types between the last parentheses of a signature.
fn parameters(signature: &str) -> Option<Vec<&str>> {
    let text = signature.strip_suffix(')')?;
    let mut parameters = Vec::new();
    let mut depth = 0;
    let mut end = text.len();
    for (at, character) in text.char_indices().rev() {
        match character {
            ',' | '(' if depth == 0 => {
                parameters.insert(0, text[at + 1..end].trim());
                end = at;
                if character == '(' {
                    return Some(parameters);
                }
            }
            ')' | '>' => depth += 1,
            '(' | '<' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// The most that may be claimed of an argument of this type; `None` if that is not known.
fn truth(c_type: &str, slot: &Slot<&str>) -> Option<Kind> {
    if let Some(pointee) = c_type.strip_suffix('*') {
        let is_const = pointee.trim_end_matches(" AS1").ends_with("const");
        return Some(if is_const { READ } else { WRITTEN });
    }
    let lane = match c_type.strip_prefix("HIP_vector_type<") {
        Some(rest) => rest.split(',').next()?,
        None => c_type.split(" vector[").next()?,
    };
    match lane
        .trim_start_matches("unsigned ")
        .trim_start_matches("signed ")
    {
        "bool" | "char" | "short" | "int" | "long" | "long long" => Some(Kind::Integer),
        "_Float16" | "__half" | "__half2" => Some(Kind::F16),
        "float" => Some(Kind::F32),
        "double" => Some(Kind::F64),
        _ => slot.is_pointer().then_some(WRITTEN),
    }
}

fn agrees(claim: &Claim, truth: Kind, slot: &Slot<&str>) -> bool {
    let is_inside = slot.offset <= claim.offset && claim.offset + claim.size <= slot.end();
    let is_aligned = claim
        .offset
        .abs_diff(slot.offset)
        .is_multiple_of(claim.size);
    is_inside && is_aligned && (claim.kind == truth || (claim.kind, truth) == (READ, WRITTEN))
}

/// Scores twice: as the command asks, and with the metadata's word on pointers hidden.
fn check(ids: &[&str], percent: usize) {
    let mut plain = Score::default();
    let mut blind = Score {
        hides_pointers: true,
        ..Score::default()
    };
    for id in ids {
        for_each_object(id, 1, |object| {
            let kernels = kernels(object);
            for (kernel, signature) in kernels.iter().zip(demangle(&kernels).lines()) {
                plain.add(kernel, signature);
                blind.add(kernel, signature);
            }
        });
    }
    plain.check(&ids.join(" "), percent);
    blind.check("with pointers hidden", percent);
}

#[test]
#[ignore = "needs the corpus and llvm-22"]
fn claims_agree_with_the_names_of_the_small_libraries() {
    check(&["A1", "A2", "A3", "A4", "A5", "A6"], 70);
}

#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_claims_agree_with_the_names_of_ggml() {
    check(&["G1"], 45);
}

#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_claims_agree_with_the_names_of_bitsandbytes() {
    check(&["G3"], 45);
}

/// This library's names are hashes, so only its pointers are known.
#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_claims_agree_with_the_metadata_of_snowllm() {
    check(&["G2"], 45);
}
