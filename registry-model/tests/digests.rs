//! The digests, against the vectors that their specifications publish.

use registry_model::digest::{Fnv1a, Sha256};

/// These are from the FNV reference test suite.
const FNV_VECTORS: [(&str, u64); 7] = [
    ("", 0xcbf29ce484222325),
    ("a", 0xaf63dc4c8601ec8c),
    ("b", 0xaf63df4c8601f1a5),
    ("fo", 0x08985907b541d342),
    ("foo", 0xdcb27518fed9d577),
    ("foob", 0xdd120e790c2512af),
    ("foobar", 0x85944171f73967e8),
];

#[test]
fn fnv1a_matches_the_published_vectors() {
    for (input, hash) in FNV_VECTORS {
        assert_eq!(Fnv1a::of(input.as_bytes()), Fnv1a(hash), "{input:?}");
    }
}

#[test]
fn any_number_of_inputs_in_any_order_is_hashed_in_lanes() {
    for count in 0..=12 {
        for stride in 0..FNV_VECTORS.len() {
            let mut inputs = Vec::new();
            let mut expected = Vec::new();
            for index in 1..=count {
                let (input, hash) = FNV_VECTORS[index * stride % FNV_VECTORS.len()];
                inputs.push(input.as_bytes());
                expected.push(Fnv1a(hash));
            }
            assert_eq!(Fnv1a::of_each(&inputs), expected, "{inputs:?}");
        }
    }
}

#[test]
fn sha256_matches_the_vector_of_fips_180() {
    let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(Sha256::of(b"abc").to_string(), expected);
    assert_eq!(expected.parse(), Ok(Sha256::of(b"abc")));
}

#[test]
fn a_digest_as_text_has_all_its_digits() {
    assert_eq!(Fnv1a::of(b"fo").to_string(), "08985907b541d342");
    assert_eq!("0x08985907B541D342".parse(), Ok(Fnv1a::of(b"fo")));
    for text in ["", "8985907b541d342", "+8985907b541d342", "08985907b541d3é"] {
        assert!(text.parse::<Fnv1a>().is_err(), "{text:?}");
    }
}
