//! MessagePack, and the Tensile indexes written in it.

#![no_main]

use registry_formats::{msgpack, tensile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = msgpack::Reader::new(bytes).skip();
    _ = tensile::Index::parse(bytes).map(|index| index.branches());
    _ = tensile::mapping(bytes);
    _ = tensile::operations(bytes);
});
