//! Random kernels give the same bits in the interpreter as on the host.
//!
//! `RANDOM_SEEDS=100..250` runs those seeds in place of the quick ones.

use std::env;
use std::ops::Range;

use cpu_tests::random::{self, QUICK_SEEDS};

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("RANDOM_SEEDS") else {
        return QUICK_SEEDS;
    };
    match text
        .split_once("..")
        .map(|(start, end)| (start.parse(), end.parse()))
    {
        Some((Ok(start), Ok(end))) => start..end,
        _ => panic!("RANDOM_SEEDS is `{text}`, and must be a range such as `100..250`"),
    }
}

#[test]
#[ignore = "needs clang 19 and clang 22"]
fn random_kernels_equal_the_host() {
    let outcome = random::run(seeds());
    let summary = format!(
        "{} runs equal the host, {} do not, and {} were not compiled; {} mnemonics were reached",
        outcome.equal,
        outcome.failures.len(),
        outcome.not_compiled.len(),
        outcome.reached.len(),
    );
    println!("{summary}: {:?}", outcome.reached);
    assert!(outcome.failures.is_empty(), "{summary}");
    // A compiler's rare crash says nothing of the interpreter, but many would leave it untested.
    assert!(outcome.not_compiled.len() * 50 < outcome.equal, "{summary}");
}
