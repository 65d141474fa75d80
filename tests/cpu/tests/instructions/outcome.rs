//! What a group of tests found, kept so that the test of coverage can ask for it too.

use std::collections::{BTreeMap, BTreeSet};

use registry_cpu::{FaultKind, Result};

use crate::bench::Bench;
use crate::gpu::Gpu;
use crate::state::State;

#[derive(Default)]
pub struct Outcome {
    /// The mnemonics that waves ran on the way to answers that were then compared.
    pub reached: BTreeSet<&'static str>,
    agreed: usize,
    refused: usize,
    /// The first failure of each mnemonic.
    failures: BTreeMap<String, String>,
}

/// How many times the tests of random operands go through all instructions.
pub fn rounds() -> u64 {
    std::env::var("INSTRUCTION_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

impl Outcome {
    pub fn fail(&mut self, gpu: Gpu, assembly: &str, cause: &str) {
        let assembly = assembly
            .lines()
            .filter(|line| !line.starts_with("s_call_b64 s[94"));
        let assembly = assembly.collect::<Vec<_>>().join("; ");
        let mnemonic = assembly.split_whitespace().next().unwrap_or_default();
        let failure = format!("{gpu}: {assembly}: {cause}");
        self.failures.entry(mnemonic.into()).or_insert(failure);
    }

    /// The state after a run, unless the instruction was refused, which is no failure, or faulted.
    pub fn unless_refused(
        &mut self,
        gpu: Gpu,
        assembly: &str,
        result: Result<State>,
    ) -> Option<State> {
        match result {
            Ok(state) => return Some(state),
            Err(fault) if fault.kind == FaultKind::Unsupported => {
                self.refused += 1;
                if std::env::var_os("INSTRUCTION_REFUSALS").is_some() {
                    println!("{gpu}: {assembly}: {}", fault.cause);
                }
            }
            Err(fault) => self.fail(gpu, assembly, &fault.to_string()),
        }
        None
    }

    pub fn compare(&mut self, gpu: Gpu, assembly: &str, found: &State, expected: &State) {
        match found.difference(expected) {
            Some(difference) => self.fail(gpu, assembly, &difference.text),
            None => self.agreed += 1,
        }
    }

    /// Runs cases that must not be refused.
    pub fn check(&mut self, gpu: Gpu, cases: &[Case]) {
        let assembly: Vec<_> = cases.iter().map(|case| &case.assembly).collect();
        let bench = Bench::new(gpu, cases[0].before.vectors.len(), &assembly);
        for (number, case) in cases.iter().enumerate() {
            match bench.run(number, &case.before) {
                Ok(found) => self.compare(gpu, &case.assembly, &found, &case.after),
                Err(fault) => self.fail(gpu, &case.assembly, &fault.to_string()),
            }
        }
        self.reached.extend(bench.reached());
    }

    /// Runs assembly that must end in a fault of this kind, whose report has these words.
    pub fn check_faults(&mut self, gpu: Gpu, before: &State, cases: &[(&str, FaultKind, &str)]) {
        let assembly: Vec<_> = cases.iter().map(|case| case.0).collect();
        let bench = Bench::new(gpu, before.vectors.len(), &assembly);
        for (number, &(assembly, kind, words)) in cases.iter().enumerate() {
            match bench.run(number, before) {
                Err(fault) if fault.kind == kind && fault.to_string().contains(words) => {
                    self.agreed += 1
                }
                Err(fault) => self.fail(gpu, assembly, &fault.to_string()),
                Ok(_) => self.fail(gpu, assembly, "it ran"),
            }
        }
        self.reached.extend(bench.reached());
    }

    /// `at_least` keeps a test from passing because nearly all was refused or never assembled.
    pub fn assert_agreement(&self, at_least: usize) {
        let (agreed, refused, mnemonics) = (self.agreed, self.refused, self.reached.len());
        println!(
            "{agreed} runs agree, on {mnemonics} mnemonics; {refused} instructions are refused"
        );
        let failures: Vec<_> = self.failures.values().map(String::as_str).collect();
        assert!(
            failures.is_empty(),
            "{} fail:\n{}",
            failures.len(),
            failures.join("\n")
        );
        assert!(agreed >= at_least);
    }
}

/// Assembly, and what it must make of a state.
pub struct Case {
    pub assembly: String,
    pub before: State,
    pub after: State,
}

impl Case {
    /// `effect` does to a copy of the state what the manual says that the assembly does.
    pub fn new(
        assembly: impl Into<String>,
        before: &State,
        effect: impl FnOnce(&mut State),
    ) -> Self {
        let mut after = before.clone();
        effect(&mut after);
        Self {
            assembly: assembly.into(),
            before: before.clone(),
            after,
        }
    }
}
