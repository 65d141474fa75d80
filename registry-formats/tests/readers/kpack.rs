use registry_formats::kpack::{self, Reference};
use registry_formats::{Result, container};
use test_builders::{CodeObject, Compression, Kernel, SplitLibrary, bundle, dll};

use crate::{kernels_in, patched};

fn object(target: &str, kernel: &str) -> Vec<u8> {
    CodeObject::new(target).kernel(Kernel::new(kernel)).build()
}

fn decode_all(archive: &[u8]) -> Result<Vec<(&str, &str, Vec<u8>)>> {
    let mut decoded = Vec::new();
    for entry in kpack::entries(archive)? {
        decoded.push((entry.bundle, entry.target, entry.decode()?.into_owned()));
    }
    Ok(decoded)
}

/// `bytes`, with `patch` written over what follows the last `key` in them.
fn patched_after(bytes: &[u8], key: &str, patch: &[u8]) -> Vec<u8> {
    let start = bytes
        .windows(key.len())
        .rposition(|window| window == key.as_bytes());
    patched(bytes, start.unwrap() + key.len(), patch)
}

#[test]
fn an_archive_gives_each_entry_and_is_refused_if_cut_short() {
    let expected = [
        ("lib/a.so#0", "gfx90a:xnack-", object("gfx90a:xnack-", "a")),
        ("lib/a.so#0", "gfx1100", object("gfx1100", "a")),
        ("lib/b.so#0", "gfx1100", object("gfx1100", "b")),
    ];
    let entries = expected
        .each_ref()
        .map(|(bundle, target, code)| (*bundle, *target, &code[..]));
    for compression in [Compression::None, Compression::Zstd] {
        let archive = test_builders::kpack(&entries, compression);
        assert_eq!(decode_all(&archive).unwrap(), expected);
        for length in 0..archive.len() {
            assert!(decode_all(&archive[..length]).is_err(), "cut to {length}");
        }
    }
}

#[test]
fn a_damaged_or_unknown_archive_is_refused_with_the_cause() {
    let code = object("gfx1100", "k");
    let one = |bundle, target| test_builders::kpack(&[(bundle, target, &code)], Compression::Zstd);
    let good = one("k#0", "gfx1100");
    let two = [("k#0", "gfx1100", &code[..]), ("k#1", "gfx1100", b"")];
    let two = test_builders::kpack(&two, Compression::None);
    let long_name = "k".repeat(4097);
    for (archive, words) in [
        (patched(&good, 4, &[2]), "version 2 is not supported"),
        (patched(&good, 8, &[0xff; 8]), "cut short"),
        (patched(&good, 64, &[0xff; 4]), "over the limit of 1048576"),
        (patched(&good, 68, &[0xff; 4]), "cut short"),
        (
            patched_after(&good, "zstd-per-", b"bundle"),
            "`zstd-per-bundle` is not supported",
        ),
        (
            patched_after(&good, "ordinal", &[1]),
            "names object 1, which it lacks",
        ),
        (
            patched_after(&good, "original_size", b"\xce\xff"),
            "over the limit",
        ),
        (patched_after(&two, "ordinal", &[0]), "the entries overlap"),
        (
            one("k#0", "gfx942"),
            "`k#0` for gfx942: its code is for gfx1100",
        ),
        (one(&long_name, "gfx1100"), "over the limit of 4096"),
    ] {
        let message = decode_all(&archive).expect_err(words).to_string();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
}

#[test]
fn a_split_library_names_its_bundles_and_where_they_are() {
    let library = SplitLibrary::new("lib/k.so", &["a.kpack", "b_@GFXARCH@.kpack"]).bundles(2);
    let expected = Reference {
        bundles: vec!["lib/k.so#0".into(), "lib/k.so#1".into()],
        search_paths: vec!["a.kpack", "b_@GFXARCH@.kpack"],
    };
    for bytes in [library.elf(), library.dll()] {
        assert_eq!(Reference::of(&bytes).unwrap().as_ref(), Some(&expected));
        assert!(container::describe_other(&bytes).contains("split library"));
    }
    assert_eq!(Reference::of(&dll(&[b"HIPK"])), Ok(None));

    for (library, words) in [
        (
            SplitLibrary::new("k", &[]),
            "`kpack_search_paths` is missing",
        ),
        (SplitLibrary::new("k", &["a"; 65]), "over the limit of 64"),
        (
            SplitLibrary::new("k", &["a"]).bundles(65_537),
            "over the limit of 65536",
        ),
    ] {
        let message = Reference::of(&library.elf()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn only_the_live_code_of_a_split_library_is_found() {
    let dead = bundle(&[("gfx1100", &object("gfx1100", "dead"))]);
    // A whole bundle may be left, or the start of one.
    for dead in [&dead[..], &dead[..200]] {
        let library = SplitLibrary::new("k", &["k.kpack"])
            .dead_bytes(dead)
            .data(&object("gfx942", "live"));
        for bytes in [library.elf(), library.dll()] {
            assert_eq!(kernels_in(&bytes).unwrap(), ["gfx942 live"]);
        }
    }
}
