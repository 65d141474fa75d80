//! Patterns, suggestions, safe text, hashes and lists of hashes.

use proptest::collection::vec;
use proptest::prelude::*;
use registry_formats::hash_list;
use registry_model::{hash, pattern, text};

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
fn control_and_reordering_characters_are_escaped() {
    assert_eq!(text::printable("café \"x\" a\\b"), "café \"x\" a\\b");
    let hostile = "a\x1b[2J\r\n\u{9b}\u{202e}\u{2028}\0";
    assert_eq!(
        text::printable(hostile),
        r"a\u{1b}[2J\r\n\u{9b}\u{202e}\u{2028}\0"
    );
}

#[test]
fn hashes_match_their_published_test_vectors() {
    assert_eq!(hash::fnv1a(b""), 0xcbf29ce484222325);
    assert_eq!(hash::fnv1a(b"foobar"), 0x85944171f73967e8);
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(hash::hex(&hash::sha256(b"abc")), abc);
}

#[test]
fn a_hash_list_reads_the_same_however_it_was_saved() {
    let clean = hash_list::parse("# releases\nenc0 00ab12\n\nenc0 ffffffffffffffff\n").unwrap();
    let hashes: Vec<_> = clean
        .iter()
        .map(|entry| (&*entry.name, entry.hash, entry.line))
        .collect();
    assert_eq!(hashes, [("enc0", 0xab12, 2), ("enc0", u64::MAX, 4)]);
    let saved = "\u{feff}# releases\r\n enc0\t0xAB12  # v1\r\n\t\r\nenc0 0XFFFFFFFFFFFFFFFF#v2";
    assert_eq!(hash_list::parse(saved).unwrap(), clean);
}

#[test]
fn a_malformed_hash_line_is_an_error_with_its_number() {
    for line in [
        "enc0",
        "enc0 12g4",
        "enc0 +1",
        "enc0 0x",
        "a 1 2",
        "a 10000000000000000",
        "=======",
    ] {
        let message = hash_list::parse(&format!("ok 1\n{line}\n"))
            .unwrap_err()
            .to_string();
        assert!(message.starts_with("line 2: "), "{message}");
    }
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

proptest! {
    #![proptest_config(crate::seeded(400))]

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

    #[test]
    fn hashing_in_lanes_equals_hashing_one_by_one(inputs in vec(vec(any::<u8>(), 0..9), 0..11)) {
        let inputs: Vec<&[u8]> = inputs.iter().map(Vec::as_slice).collect();
        let expected: Vec<_> = inputs.iter().map(|input| hash::fnv1a(input)).collect();
        prop_assert_eq!(hash::fnv1a_each(&inputs), expected);
    }
}
