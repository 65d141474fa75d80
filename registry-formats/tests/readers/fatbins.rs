use registry_formats::fatbin;
use test_builders::{Compression, Fatbin, dll, ptx};

use crate::{assert_refused, kernels_in, patched};

fn text() -> String {
    ptx(&[("k", &[".u64", ".u16"])])
}

#[test]
fn plain_lz4_and_zstd_entries_decode_to_the_same_text() {
    // Comments that compress far better than PTX does.
    let text = text() + &"//\n".repeat(20_000);
    let bytes = Fatbin::new()
        .ptx(80, &text, Compression::None)
        .cubin(80, b"machine code")
        .ptx(90, &text, Compression::Lz4)
        .entry(
            8,
            90,
            0x1_2000,
            b"flagged as LZ4, which it is not",
            Some(999),
        )
        .entry(64, 90, 0, b"a kind of the future", None)
        .ptx(120, &text, Compression::Zstd)
        .build();
    let fatbin = fatbin::Fatbin::parse(&bytes).unwrap();
    assert_eq!((fatbin.cubins, fatbin.lto, fatbin.unknown), (1, 1, 1));
    assert_eq!(
        kernels_in(&bytes).unwrap(),
        ["sm_80 k", "sm_90 k", "sm_120 k"]
    );
    for entry in fatbin.ptx_entries() {
        assert!(entry.decode().unwrap() == text.as_bytes());
        assert!(bytes[entry.offset..].starts_with(entry.stored));
    }
}

#[test]
fn fatbins_are_found_anywhere_even_empty_or_unaligned() {
    let full = Fatbin::new().ptx(90, &text(), Compression::Lz4).build();
    let (empty, no_ptx) = (
        Fatbin::new().build(),
        Fatbin::new().cubin(90, &full).build(),
    );
    let host = dll(&[&empty, &[b"odd", &full[..]].concat(), &no_ptx]);
    let found: Vec<_> = fatbin::scan(&host)
        .unwrap()
        .iter()
        .map(|fatbin| fatbin.bytes)
        .collect();
    assert_eq!(found, [&empty, &full, &no_ptx]);
    assert_eq!(kernels_in(&host).unwrap(), ["sm_90 k"]);
}

#[test]
fn ptx_that_cannot_be_decoded_is_an_error_and_never_zero_kernels() {
    let with = |flags, payload: &[u8], size| {
        dll(&[&Fatbin::new().entry(1, 90, flags, payload, size).build()])
    };
    let unknown = "PTX for sm_90 at offset 0x260: the compression method of flags 0x1001";
    assert_refused(&with(0x1000, b"secret", Some(99)), unknown);
    assert_refused(&with(0xa000, b"secret", Some(99)), "compression method");
    assert_refused(
        &with(0x2000, b"secret", Some(99)),
        "LZ4 data does not decode",
    );
    assert_refused(
        &with(0x8000, b"secret", Some(99)),
        "zstd data does not decode",
    );
    assert_refused(
        &with(0, b"scrambled", None),
        "does not start with a PTX version",
    );
    let lz4 = Compression::Lz4.apply(text().as_bytes());
    for size in [0, text().len() - 1, text().len() + 1] {
        assert_refused(
            &with(0x2000, &lz4, Some(size as u64)),
            "does not decode to the stated",
        );
    }
}

#[test]
fn entries_must_fill_their_fatbin() {
    let bytes = Fatbin::new().ptx(90, &text(), Compression::Zstd).build();
    assert_refused(
        &patched(&bytes, 20, &[0]),
        "the entry at offset 0x10 does not fit",
    );
    assert_refused(&patched(&bytes, 24, &[0xff; 8]), "does not fit");
    assert_refused(&patched(&bytes, 32, &[0xff; 4]), "compressed length");
    assert_refused(
        &[b"data", &bytes[..100]].concat(),
        "fatbin at offset 0x4: the data ends",
    );
}
