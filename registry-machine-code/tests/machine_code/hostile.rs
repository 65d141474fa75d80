//! Code that is made to crash the analysis, or to keep it busy.

use registry_machine_code::{Reason, Uses};

use crate::objects::plain_descriptor;

// These are gfx9's encodings.
const END: u32 = 0xbf81_0000;
const NOP: u32 = 0xbf80_0000;

fn branch_if(words: i16) -> u32 {
    0xbf84_0000 | u32::from(words as u16)
}

/// `v_mov_b32`, with `source` numbered as in a source field.
fn move_to_vector(register: u32, source: u32) -> u32 {
    0x7e00_0200 | register << 17 | source
}

fn follow(processor: &str, words: &[u32]) -> Result<Uses, Reason> {
    let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let (target, descriptor) = (processor.parse().unwrap(), plain_descriptor());
    let uses = registry_machine_code::uses(target, &code, &descriptor, &[])?;
    let unused = registry_machine_code::unused(target, &code, &descriptor, &[]);
    assert_eq!(unused, Ok(Vec::new()));
    Ok(uses)
}

#[test]
fn other_families_and_missing_code_have_a_reason() {
    assert_eq!(follow("gfx803", &[END]), Err(Reason::UnknownProcessor));
    assert_eq!(follow("gfx1250", &[END]), Err(Reason::UnknownProcessor));
    assert_eq!(follow("gfx90a", &[]), Err(Reason::NoCode));
    assert_eq!(follow("gfx90a", &[END]), Ok(Uses::default()));
}

/// Each round of this loop moves a change on by one register, so it needs as many rounds.
fn slow_loop(registers: u32) -> Vec<u32> {
    let mut words = vec![move_to_vector(0, 0)];
    for register in (1..registers).rev() {
        words.push(move_to_vector(register, 256 + register - 1));
    }
    words.extend([NOP; 5000]);
    words.push(branch_if(-(words.len() as i16)));
    words.push(END);
    words
}

#[test]
fn the_steps_are_limited_in_proportion_to_the_code() {
    assert!(follow("gfx90a", &slow_loop(20)).is_ok());
    assert_eq!(follow("gfx90a", &slow_loop(256)), Err(Reason::StepLimit));
}

#[test]
fn memory_is_limited() {
    assert!(follow("gfx90a", &[branch_if(0); 1000]).is_ok());
    assert_eq!(
        follow("gfx90a", &vec![branch_if(0); 200_000]),
        Err(Reason::StepLimit)
    );
    assert_eq!(
        follow("gfx90a", &vec![NOP; 3 << 20]),
        Err(Reason::StepLimit)
    );
}

#[test]
fn what_lies_after_the_kernel_is_not_read() {
    let mut words = vec![NOP; 3 << 20];
    words[10] = END;
    assert_eq!(follow("gfx90a", &words), Ok(Uses::default()));
}

#[test]
fn random_words_cause_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for processor in [
        "gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201",
    ] {
        let mut followed = 0;
        for _ in 0..20_000 {
            let words = [rng.u32(..), rng.u32(..), rng.u32(..), rng.u32(..)];
            followed += usize::from(follow(processor, &words).is_ok());
        }
        assert!(followed > 100, "{processor}: {followed}");
    }
}
