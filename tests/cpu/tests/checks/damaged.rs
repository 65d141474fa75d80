//! A quick, seeded run of what the fuzz target `cpu` does at length.

use std::collections::HashSet;
use std::env;

use cpu_tests::fuzz;
use registry_cpu::FaultKind;

fn damage(input: &mut [u8], random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..4) {
        // The launch comes first, and would seldom be hit in a long input.
        let end = if random.bool() {
            input.len()
        } else {
            input.len().min(512)
        };
        let place = &mut input[random.usize(..end)..];
        match random.u8(..4) {
            0 => place[0] = random.u8(..),
            1 => place
                .iter_mut()
                .take(random.usize(1..=8))
                .for_each(|byte| *byte = 0xff),
            _ => place[0] ^= 1 << random.u8(..8),
        }
    }
}

/// `DAMAGED_RUNS` sets the number of runs.
#[test]
fn damaged_objects_and_wild_launches_do_no_harm() {
    let runs = env::var("DAMAGED_RUNS").map_or(3000, |runs| runs.parse().unwrap());
    let seeds = fuzz::seeds();
    let mut outcomes = HashSet::new();
    for run in 0..runs {
        let mut random = fastrand::Rng::with_seed(run);
        let mut input = random.choice(&seeds).unwrap().clone();
        damage(&mut input, &mut random);
        let outcome = std::panic::catch_unwind(|| fuzz::run(&input));
        let result = outcome.unwrap_or_else(|_| panic!("run {run} panicked"));
        outcomes.insert(result.err().map(|fault| fault.kind));
    }
    // The damage must leave enough to run.
    assert!(outcomes.contains(&None));
    for kind in [
        FaultKind::Invalid,
        FaultKind::Unsupported,
        FaultKind::OutOfBounds,
        FaultKind::Race,
        FaultKind::MissingWait,
        FaultKind::OutOfSteps,
    ] {
        assert!(outcomes.contains(&Some(kind)), "no run gave `{kind}`");
    }
}
