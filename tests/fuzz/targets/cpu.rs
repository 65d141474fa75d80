//! The interpreter, with damaged code objects and wild launches.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = cpu_tests::fuzz::run(bytes);
});
