//! The `.entry` directives of PTX, and the follower of their parameters.

#![no_main]

use registry_formats::ptx;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let kernels = ptx::kernels(text).unwrap_or_default();
    assert_eq!(
        ptx::code_digests(text, &kernels).of_kernels.len(),
        kernels.len()
    );
    for (kernel, followed) in kernels.iter().zip(ptx::follow::follow(text, &kernels)) {
        let claims = followed.uses.claims;
        assert!(claims.is_sorted_by(|a, b| a.end() <= b.offset));
        assert!(claims.iter().all(|claim| claim.end() <= kernel.size()));
        assert!(
            kernel
                .params
                .is_sorted_by(|a, b| a.offset + a.size <= b.offset)
        );
        registry_formats::types::ptx_evidence(kernel);
    }
});
