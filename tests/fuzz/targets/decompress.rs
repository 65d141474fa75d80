//! Each decoder, given a claimed size in the first two bytes and then a stream.

#![no_main]

use registry_formats::decompress::{lz4, zlib, zstd};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((size, stream)) = bytes.split_first_chunk() else {
        return;
    };
    let size = u16::from_le_bytes(*size);
    for decoded in [lz4(stream, size.into()), zstd(stream, size.into())]
        .into_iter()
        .flatten()
    {
        assert_eq!(decoded.len(), usize::from(size));
    }
    _ = zlib(stream);
});
