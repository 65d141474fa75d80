//! Damaged files are read or refused, and never make a reader panic.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use test_builders::{Compression, Fatbin, compressed_bundle, dll, ptx};

use crate::{fixture, kernels_in, seeded};

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let text = ptx(&[
        ("a", &[".u64 .ptr .align 1", ".f32"]),
        ("b", &[".align 8 .b8 [168]"]),
    ]);
    let fatbin = |compression| {
        Fatbin::new()
            .ptx(90, &text, compression)
            .cubin(90, b"x")
            .build()
    };
    vec![
        fixture("saxpy/gfx1030-v4.hsaco"),
        fixture("assembly-gfx90a-v4.hsaco"),
        fixture("containers/plain.hipfb"),
        fixture("containers/compressed-v2.hipfb"),
        compressed_bundle(&fixture("containers/plain.hipfb"), 1, Compression::Zlib),
        fixture("containers/host.so"),
        fixture("containers/host.dll"),
        fatbin(Compression::None),
        fatbin(Compression::Lz4),
        dll(&[&fatbin(Compression::Zstd)]),
    ]
});

#[test]
fn a_file_cut_short_is_always_refused() {
    for (index, file) in FILES.iter().enumerate() {
        // Less than this is not enough to tell the format.
        let shortest = if file.starts_with(b"MZ") { 256 } else { 24 };
        for length in (shortest..file.len()).rev().step_by(file.len() / 200 + 1) {
            assert!(
                kernels_in(&file[..length]).is_err(),
                "file {index} cut to {length} bytes"
            );
        }
    }
}

/// Bytes that make a size, count or offset extreme, or any others.
fn patch() -> impl Strategy<Value = Vec<u8>> {
    let extreme = (select(&[0_u8, 0x7f, 0x80, 0xff][..]), 1..9_usize);
    prop_oneof![
        extreme.prop_map(|(byte, length)| vec![byte; length]),
        vec(any::<u8>(), 1..4)
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn overwritten_bytes_never_cause_a_panic(file: Index, patches in vec((any::<Index>(), 0..3, patch()), 1..4)) {
        let mut bytes = file.get(&FILES).clone();
        for (place, region, patch) in patches {
            // Most headers and tables are near one end.
            let (length, near) = (bytes.len(), place.index(bytes.len().min(900)));
            let offset = [place.index(length), near, length - 1 - near][region as usize];
            bytes.iter_mut().skip(offset).zip(patch).for_each(|(byte, new)| *byte = new);
        }
        if let Err(error) = kernels_in(&bytes) {
            prop_assert!(!error.to_string().contains(char::is_control), "{error:?}");
        }
    }
}
