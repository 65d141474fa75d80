use registry_formats::container::{self};
use registry_formats::decompress::{self};
use test_builders::{Compression, bundle, bundle_with_ids, compressed_bundle, dll};

use crate::{assert_refused, fixture, kernels_in, patched};

const BOTH: [&str; 2] = ["gfx1100 saxpy", "gfx90a saxpy"];

#[test]
fn clangs_bundles_hold_the_same_objects_plain_or_compressed() {
    let objects = |name: &str| {
        let bytes = fixture(name);
        assert_eq!(kernels_in(&bytes).unwrap(), BOTH);
        let [container] = container::scan(&bytes).unwrap()[..] else {
            panic!("one container")
        };
        (
            format!("{container:?}"),
            container
                .unpack()
                .unwrap()
                .objects()
                .map(Vec::from)
                .collect::<Vec<_>>(),
        )
    };
    let (kind, plain) = objects("containers/plain.hipfb");
    assert_eq!(kind, "bundle at offset 0x0");
    for version in [2, 3] {
        let kind = format!("compressed bundle (v{version}, zstd) at offset 0x0");
        assert_eq!(
            objects(&format!("containers/compressed-v{version}.hipfb")),
            (kind, plain.clone())
        );
    }
}

#[test]
fn every_compressed_form_is_read_even_back_to_back() {
    let plain = fixture("containers/plain.hipfb");
    let mut all = Vec::new();
    for version in 1..=3 {
        for compression in [Compression::Zlib, Compression::Zstd] {
            all.extend(compressed_bundle(&plain, version, compression));
        }
    }
    assert_eq!(kernels_in(&all).unwrap(), BOTH.repeat(6));
    assert_eq!(kernels_in(&dll(&[&all])).unwrap(), BOTH.repeat(6));
}

#[test]
fn a_dll_and_a_shared_object_give_the_same_kernels() {
    let [mut elf, mut pe] = ["containers/host.so", "containers/host.dll"]
        .map(|name| kernels_in(&fixture(name)).unwrap());
    elf.sort();
    pe.sort();
    assert_eq!(elf, pe);
    // Eight in the compressed bundle, two in the plain one, and one in the bare object.
    assert_eq!(elf.len(), 11);
    assert!(elf.contains(&"gfx1201 saxpy".to_owned()));
}

#[test]
fn a_bare_object_is_cut_exactly_from_a_host_and_kept_whole_as_a_file() {
    let object = fixture("saxpy/gfx1100.hsaco");
    let host = dll(&[b"x", &object]);
    let found = container::scan(&host).unwrap();
    assert_eq!((found[0].offset, found[0].bytes), (528, &object[..]));
    let padded = [&object[..], &[0; 100]].concat();
    assert_eq!(container::scan(&padded).unwrap()[0].bytes, padded);
    assert_eq!(kernels_in(&object.repeat(2)).unwrap().len(), 2);
}

#[test]
fn a_container_is_found_at_any_offset() {
    let packed = fixture("containers/compressed-v3.hipfb");
    let plain = fixture("containers/plain.hipfb");
    // The search goes in strides of 32 KiB.
    for offset in (1..3).chain(32_740..32_800) {
        let file = [&vec![0; offset][..], &plain, &packed].concat();
        let offsets: Vec<_> = container::scan(&file)
            .unwrap()
            .iter()
            .map(|c| c.offset)
            .collect();
        assert_eq!(offsets, [offset, offset + plain.len()]);
    }
}

#[test]
fn magic_numbers_in_other_data_are_passed_over() {
    let strings: [&[u8]; 4] = [
        b"__CLANG_OFFLOAD_BUNDLE__\0is not a bundle, but a message about one\0",
        b"CCOB\0\0\0\0",
        b"\x7fELF\x02\x01\x01\x40 and no more of a header",
        b"\x50\xed\x55\xba\x01\x00\x10\x00\x48\x89\x44\x24\x20\x48\x8b\x45",
    ];
    assert_eq!(kernels_in(&dll(&strings)), Ok(vec![]));
}

#[test]
fn entries_that_are_not_code_objects_are_named_and_not_parsed() {
    let object = fixture("saxpy/gfx942.hsaco");
    let bytes = bundle_with_ids(&[
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07"),
        ("hip-amdgcn-amd-amdhsa--gfx90a", b"BC\xc0\xde"),
        ("hip-amdgpu9.42-amd-amdhsa-unknown-gfx942", &object),
        ("host-x86_64-unknown-linux", b""),
    ]);
    assert_eq!(kernels_in(&bytes).unwrap(), ["gfx942 saxpy"]);
    assert_eq!(
        container::scan(&bytes).unwrap()[0]
            .unpack()
            .unwrap()
            .other_entries()
            .count(),
        2
    );
}

#[test]
fn a_damaged_container_is_an_error_with_its_place() {
    let plain = fixture("containers/plain.hipfb");
    let packed = fixture("containers/compressed-v3.hipfb");
    let in_host = |part: &[u8]| dll(&[part]);
    assert_refused(
        &plain[..plain.len() - 1],
        "inside the entry `hipv4-amdgcn-amd-amdhsa--gfx90a`",
    );
    assert_refused(
        &in_host(&plain[..5000]),
        "bundle at offset 0x200: the data ends",
    );
    assert_refused(
        &in_host(&patched(&packed, 4, &[4])),
        "0x200: version 4 is not supported",
    );
    assert_refused(
        &in_host(&patched(&packed, 6, &[2])),
        "0x200: compression method 2",
    );
    assert_refused(&patched(&packed, 8, &[1, 0]), "less than its header's");
    assert_refused(
        &patched(&packed, 60, &[0xff; 64]),
        "zstd data does not decode",
    );
    assert_refused(
        &bundle(&[("gfx90a", b"not an object")]),
        "0x0: this is not an AMD code object",
    );
    assert_refused(
        &compressed_bundle(b"text", 2, Compression::Zlib),
        "not an offload bundle",
    );
}

#[test]
fn the_decoded_size_must_be_the_stated_one() {
    let plain = fixture("containers/plain.hipfb");
    for compression in [Compression::Zlib, Compression::Zstd] {
        for claimed in [0, plain.len() - 1, plain.len() + 1] {
            let packed = compressed_bundle(&plain, 3, compression);
            assert_refused(
                &patched(&packed, 16, &(claimed as u64).to_le_bytes()),
                "does not decode",
            );
        }
    }
}

#[test]
fn a_zlib_file_is_exactly_one_stream() {
    let data = b"0123456789".repeat(50_000);
    let stream = Compression::Zlib.apply(&data);
    assert_eq!(decompress::zlib(&stream).unwrap(), data);
    let refusal = |bytes: &[u8]| decompress::zlib(bytes).unwrap_err().to_string();
    assert!(refusal(&[&stream[..], &[0]].concat()).contains("1 trailing"));
    assert!(refusal(&stream[..stream.len() - 1]).contains("cut short"));
    let checksum = stream.len() - 4;
    assert!(refusal(&patched(&stream, checksum, &[0; 4])).contains("does not decode"));
}

#[test]
fn a_file_with_no_code_is_told_for_what_it_is() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    for (bytes, words, is_host) in [
        (&b""[..], "empty", false),
        (pointer, "git lfs pull", false),
        (&fixture("src/saxpy.hip"), "compile it first", false),
        (b"PK\x03\x04", "unpack", false),
        (&[0; 100], "no format", false),
        (&dll(&[]), "Windows", true),
    ] {
        assert_eq!(kernels_in(bytes), Ok(vec![]));
        assert!(container::describe_other(bytes).contains(words), "{words}");
        assert_eq!(container::is_host(bytes), is_host);
    }
}
