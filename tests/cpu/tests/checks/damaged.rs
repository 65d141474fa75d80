//! A quick, seeded run of what the fuzz target `cpu` does at length.

use std::collections::HashSet;
use std::env;

use cpu_tests::fuzz;
use registry_cpu::{FaultKind, judge};
use registry_model::target::TargetId;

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
fn runs() -> u64 {
    env::var("DAMAGED_RUNS").map_or(3000, |runs| runs.parse().unwrap())
}

#[test]
fn damaged_objects_and_wild_launches_do_no_harm() {
    let seeds = fuzz::seeds();
    let mut outcomes = HashSet::new();
    for run in 0..runs() {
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

/// An instruction that the interpreter accepts. Its registers are often the first or the last.
fn random_instruction(target: TargetId, wave_size: u32, random: &mut fastrand::Rng) -> Vec<u8> {
    // The top byte says the encoding. Few bytes of the rarer ones are accepted, so it is kept a while.
    let top = if random.u8(..4) == 0 {
        random.u8(..)
    } else {
        random.u8(0xc0..)
    };
    for _ in 0..100 {
        let mut bytes = [0; 16].map(|_| match random.u8(..6) {
            0 | 1 => 0,
            2 => 0xff,
            _ => random.u8(..),
        });
        (bytes[2], bytes[3]) = (random.u8(..), top);
        if let Some(verdict) = judge(target, wave_size, &bytes)
            && verdict.is_accepted
        {
            return bytes[..verdict.length].to_vec();
        }
    }
    random_instruction(target, wave_size, random)
}

#[test]
fn instructions_with_random_operands_do_no_harm() {
    // The numbers in an ELF header of gfx900, gfx90a, gfx942, gfx950, gfx1030, gfx1100 and gfx1201.
    let machines = [0x2c, 0x3f, 0x4c, 0x4f, 0x36, 0x41, 0x4e];
    let mut panicked = Vec::new();
    let mut stopped_at = HashSet::new();
    for run in 0..runs() {
        let mut random = fastrand::Rng::with_seed(run);
        let machine = random.choice(machines).unwrap();
        let target = TargetId::from_elf(3, machine.into());
        let has_only_64 = target.to_string().starts_with("gfx9");
        let wave_size = if has_only_64 || random.bool() { 64 } else { 32 };
        let outcome = std::panic::catch_unwind(move || {
            let code: Vec<u8> = (0..6)
                .flat_map(|_| random_instruction(target, wave_size, &mut random))
                .collect();
            fuzz::run(&fuzz::input_with_code(machine, wave_size, &code))
        });
        match outcome {
            Ok(result) => stopped_at.extend(
                result
                    .err()
                    .and_then(|fault| fault.site)
                    .map(|site| site.instruction),
            ),
            Err(_) => panicked.push(run),
        }
    }
    assert!(panicked.is_empty(), "these runs panicked: {panicked:?}");
    assert!(stopped_at.len() > 100, "the instructions were not reached");
}
