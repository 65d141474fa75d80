//! ELF, notes, metadata and descriptors.

#![no_main]

use registry_formats::code_object::CodeObject;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else {
        return;
    };
    assert_eq!(object.target.to_string().parse(), Ok(object.target));
    for kernel in &object.kernels {
        if let Some(code) = object.code_from_entry(kernel) {
            assert!(bytes.as_ptr_range().contains(&code.as_ptr()));
        }
    }
    assert!(object.code_digests().len() <= object.kernels.len());
    if object.defects(&[]).is_empty() {
        // The runtime packs arguments on this promise.
        for kernel in &object.kernels {
            assert!(kernel.explicit_size() <= kernel.kernarg_size);
        }
    }
});
