//! Argument types from DWARF, mangled names and metadata, and lines from DWARF.

#![no_main]

use registry_formats::code_object::CodeObject;
use registry_formats::lines::line_table;
use registry_formats::types::TypeReader;
use registry_model::lines::LineTable;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else {
        return;
    };
    let reader = TypeReader::new(&object);
    for kernel in &object.kernels {
        _ = reader.evidence(kernel);
    }
    if let Ok(table) = line_table(&object) {
        assert_eq!(LineTable::parse(&table.to_bytes()), Some(table));
    }
});
