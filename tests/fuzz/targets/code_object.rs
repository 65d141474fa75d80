//! ELF, notes, metadata and descriptors.

#![no_main]

use registry_formats::code_object::CodeObject;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(object) = CodeObject::parse(bytes)
        && object.check_loadable().is_ok()
    {
        // The runtime packs arguments on this promise.
        assert!(
            object
                .kernels
                .iter()
                .all(|kernel| kernel.explicit_size() <= kernel.kernarg_size)
        );
        assert_eq!(object.target.to_string().parse(), Ok(object.target));
    }
});
