//! The kernels of a cubin, and their digests.

#![no_main]

use registry_formats::cubin::{self, Cubin};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(read) = Cubin::parse(bytes) else {
        return;
    };
    assert!(cubin::target_of(bytes).is_some());
    assert_eq!(read.code_digests().of_kernels.len(), read.kernels.len());
    for kernel in &read.kernels {
        let params = &kernel.params;
        assert!(params.is_sorted_by(|a, b| a.offset + a.size <= b.offset));
    }
});
