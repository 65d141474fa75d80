//! The `.entry` directives of PTX.

#![no_main]

use registry_formats::ptx;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for kernel in ptx::kernels(text).unwrap_or_default() {
        assert!(kernel.text(text).starts_with(b".entry"));
        assert!(
            kernel
                .params
                .is_sorted_by(|a, b| a.offset + a.size <= b.offset)
        );
        registry_formats::types::ptx_evidence(&kernel);
    }
});
