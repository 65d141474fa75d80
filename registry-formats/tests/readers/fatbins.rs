use registry_formats::fatbin;
use test_builders::{Compression, Fatbin, cubin, dll, ptx};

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
    assert_eq!((fatbin.cubins.len(), fatbin.lto, fatbin.unknown), (1, 1, 1));
    assert_eq!(
        kernels_in(&bytes).unwrap(),
        ["sm_80 k", "sm_90 k", "sm_120 k"]
    );
    for entry in fatbin.ptx_entries() {
        assert!(entry.decode().unwrap() == text.as_bytes());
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

#[test]
fn concatenated_modules_are_read_as_if_each_had_an_entry() {
    let other = ptx(&[("other", &[])]);
    let modules = [(1, 80, text().into_bytes()), (1, 90, other.into_bytes())];
    let modules = modules
        .each_ref()
        .map(|(kind, sm, it)| (*kind, *sm, &it[..]));
    let bytes = Fatbin::new().concatenated(&modules).build();
    assert_eq!(
        kernels_in(&dll(&[&bytes])).unwrap(),
        ["sm_80 k", "sm_90 other"]
    );
    let fatbin = fatbin::Fatbin::parse(&bytes).unwrap();
    assert!(fatbin.ptx_entries()[0].decode().unwrap() == text().as_bytes());
    assert!(fatbin.unread_payloads().is_empty());

    let (count, first_size) = (16 + 64, 16 + 72 + 8);
    assert_refused(
        &patched(&bytes, count, &[3]),
        "lacks a module that it counts",
    );
    assert_refused(&patched(&bytes, count, &[1, 1]), "over the limit of 256");
    let alone = Fatbin::new().concatenated(&modules[..1]).build();
    assert_refused(
        &patched(&alone, first_size, &[0xff; 8]),
        "lies outside the modules",
    );
}

#[test]
fn cubins_are_read_where_there_is_no_ptx_and_a_damaged_one_costs_only_itself() {
    let [one, two] = ["one", "two"].map(|name| cubin(90, &[(name, &[(0, 8)], b"code")]));
    let without_ptx = Fatbin::new()
        .concatenated(&[(2, 80, &one), (2, 86, &two)])
        .cubin(89, &one[..200])
        .cubin(90, &two);
    let read = |fatbin: Fatbin| {
        let (bytes, mut names) = (fatbin.build(), Vec::new());
        let fatbin = fatbin::Fatbin::parse(&bytes).unwrap();
        fatbin.read_cubins_unless_ptx(|entry, cubin| {
            let name = cubin.map_or("?".to_owned(), |it| it.kernels[0].name.clone());
            names.push(format!("{} {name}", entry.sm));
        });
        (names.join(", "), fatbin.unread_payloads().len())
    };
    let expected = "80 one, 86 two, 89 ?, 90 two".to_owned();
    assert_eq!(read(without_ptx.clone()), (expected, 0));
    let with_ptx = without_ptx.ptx(90, &text(), Compression::None);
    assert_eq!(read(with_ptx), (String::new(), 3));
}
