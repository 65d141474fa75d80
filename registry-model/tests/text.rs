//! Patterns, suggestions and safe text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use registry_model::{pattern, text};

#[test]
fn patterns_match_whole_names() {
    for (pattern, name, expected) in [
        ("saxpy", "saxpy", true),
        ("saxpy", "saxpy2", false),
        ("*pa_bf16_*", "_ZN5aiter10pa_bf16_aE", true),
        ("*_post[1-8]", "enc0_post8", true),
        ("*_post[1-8]", "enc0_post9", false),
        ("*_post[1-8]", "enc0_post12", false),
        ("k[!ab-]", "kc", true),
        ("k[!ab-]", "k-", false),
        ("?é?", "éééé", false),
        ("?é?", "ééé", true),
        ("a*b*c", "abcbc", true),
        ("*", "", true),
        ("a[", "a[", true),
    ] {
        assert_eq!(
            pattern::matches(pattern, name),
            expected,
            "{pattern} on {name}"
        );
    }
}

#[test]
fn the_nearest_name_is_suggested_only_if_it_is_near() {
    let keys = ["objects", "targets", "kernels", "target-dir"];
    assert_eq!(text::closest("taregts", keys), Some("targets"));
    assert_eq!(text::closest("Kernel", keys), Some("kernels"));
    assert_eq!(text::closest("libraries", keys), None);
}

#[test]
fn text_reads_alike_however_it_was_saved() {
    for saved in ["é\nb\n", "\u{feff}é\r\nb\r\n", "é\rb\r"] {
        assert_eq!(text::decode(saved.as_bytes()).unwrap(), "é\nb\n");
    }
    assert!(text::decode(b"\xff\xfea\0").is_err());
    assert_eq!(text::decode_lossy(b"// caf\xe9\r\n"), "// caf\u{fffd}\n");
}

#[test]
fn control_and_reordering_characters_are_escaped() {
    assert_eq!(text::printable("café \"x\" a\\b"), "café \"x\" a\\b");
    let hostile = "a\x1b[2J\r\n\u{9b}\u{202e}\u{2028}\0";
    assert_eq!(
        text::printable(hostile),
        r"a\u{1b}[2J\r\n\u{9b}\u{202e}\u{2028}\0"
    );
}

/// The definition of `*` and `?`, in exponential time.
fn matches_by_definition(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|n| matches_by_definition(rest, &name[n..])),
        ([p, pattern @ ..], [n, name @ ..]) => {
            (*p == b'?' || p == n) && matches_by_definition(pattern, name)
        }
        _ => pattern.is_empty() && name.is_empty(),
    }
}

/// The definition of the edit distance, with swaps of neighbours.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b) else {
        return a.len() + b.len();
    };
    let mut best = distance(a_rest, b_rest) + usize::from(x != y);
    best = best
        .min(distance(a_rest, b) + 1)
        .min(distance(a, b_rest) + 1);
    if a_rest.first() == Some(y) && b_rest.first() == Some(x) {
        best = best.min(distance(&a[2..], &b[2..]) + 1);
    }
    best
}

/// The same cases are tried on every run.
fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn patterns_follow_their_definition(pattern in "[ab*?]{0,6}", name in "[ab]{0,7}") {
        let expected = matches_by_definition(pattern.as_bytes(), name.as_bytes());
        prop_assert_eq!(pattern::matches(&pattern, &name), expected);
    }

    #[test]
    fn an_escaped_name_matches_only_itself(name in r"[a*?\[\]!-]{0,4}", other in r"[a*?\[\]!-]{0,4}") {
        prop_assert!(pattern::matches(&pattern::escape(&name), &name));
        prop_assert_eq!(pattern::matches(&pattern::escape(&name), &other), name == other);
    }

    #[test]
    fn suggestions_follow_the_edit_distance(a in "[ab]{0,6}", b in "[ab]{0,6}") {
        let is_near = distance(a.as_bytes(), b.as_bytes()) <= (a.len() / 3).max(1);
        prop_assert_eq!(text::closest(&a, [&*b]).is_some(), is_near);
    }
}
