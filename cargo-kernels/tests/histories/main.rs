//! A seeded test that plays a user, who edits a package at random and follows the advice printed.
//!
//! Four things must hold throughout: no build passes what the audit refuses; a wrong declaration is
//! never said to be checked; each verdict is the one that a clean machine gives; and the advice comes
//! to an end. CONTRIBUTING.md says how to run it for longer.

mod advice;
mod code;
mod edits;
mod files;
mod format_1;
mod history;
mod machine;
mod package;
mod truth;
mod verdicts;

use std::collections::BTreeMap;
use std::env;
use std::time::Instant;

use code::Compiler;
use history::History;

/// How many histories run unless a variable says otherwise.
const QUICK: u64 = 12;

const FIRST_SEED: u64 = 97;

/// More failures than this would only repeat their causes.
const MOST_FAILURES: usize = 10;

/// How often each thing happened.
#[derive(Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn count(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}

fn number_from(variable: &str) -> Option<u64> {
    let text = env::var(variable).ok()?;
    match text.parse() {
        Ok(number) => Some(number),
        Err(error) => panic!("{variable} must be a whole number, not `{text}`: {error}"),
    }
}

#[test]
#[ignore = "needs clang"]
fn no_history_ends_in_a_false_ok() {
    let first_seed = number_from("HISTORY_SEED").unwrap_or(FIRST_SEED);
    let seconds = number_from("HISTORY_SECONDS");
    let default_count = if seconds.is_some() { u64::MAX } else { QUICK };
    let count = number_from("HISTORY_COUNT").unwrap_or(default_count);

    let start = Instant::now();
    let mut compiler = Compiler::default();
    let mut tally = Tally::default();
    let mut failed_seeds = Vec::new();
    for index in 0..count {
        let seed = first_seed.wrapping_add(index);
        tally.count("histories");
        let mut history = History::new(seed, &mut compiler, &mut tally);
        if let Err(failure) = history.play() {
            println!("HISTORY_SEED={seed} HISTORY_COUNT=1 failed:\n{history}\n{failure}\n");
            failed_seeds.push(seed);
        }
        let is_late = seconds.is_some_and(|seconds| start.elapsed().as_secs() >= seconds);
        if is_late || failed_seeds.len() == MOST_FAILURES {
            break;
        }
    }

    println!("from seed {first_seed}, in {:.0?}:", start.elapsed());
    for (what, count) in &tally.0 {
        println!("{count:>8}  {what}");
    }
    assert!(failed_seeds.is_empty(), "seeds {failed_seeds:?} failed");
}
