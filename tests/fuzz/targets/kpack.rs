//! Reading a kpack archive, and a split library's reference to one.

#![no_main]

use registry_formats::container;
use registry_formats::kpack::{self, Reference};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_whole_library = matches!(Reference::of(bytes), Ok(None));
    assert_ne!(is_whole_library, container::is_split(bytes));
    for entry in kpack::entries(bytes).unwrap_or_default() {
        assert!(bytes[entry.offset..].starts_with(entry.stored));
        let _ = entry.decode();
    }
});
