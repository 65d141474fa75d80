//! Finding fatbins, and decoding their entries.

#![no_main]

use registry_formats::fatbin::{self, Fatbin};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for found in fatbin::scan(bytes).unwrap_or_default() {
        // A build finds a pinned fatbin again from its bytes alone.
        assert_eq!(Fatbin::parse(found.bytes).unwrap().bytes, found.bytes);
        found.read_cubins(|_, _| {});
        for entry in found.ptx_entries() {
            assert!(!entry.decode().is_ok_and(|text| text.ends_with(&[0])));
        }
    }
});
