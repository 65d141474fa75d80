//! Argument types from DWARF, mangled names and metadata.

#![no_main]

use registry_formats::code_object::CodeObject;
use registry_formats::types::TypeReader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else {
        return;
    };
    let reader = TypeReader::new(&object);
    for kernel in &object.kernels {
        _ = reader.evidence(kernel);
    }
});
