//! Finding and unpacking bundles and bare objects.

#![no_main]

use registry_formats::container;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    container::describe_other(bytes);
    for found in container::scan(bytes).unwrap_or_default() {
        assert!(bytes[found.offset..].starts_with(found.bytes));
        if let Ok(unpacked) = found.unpack() {
            let total: usize = unpacked.objects().map(<[u8]>::len).sum();
            assert!(total as u64 <= found.unpacked_size());
        }
    }
});
