//! Sections that a linker or `objcopy` has compressed.

use object::LittleEndian as LE;
use object::elf::{CompressionHeader64, ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD};

use super::CodeObject;
use crate::bytes::structure;
use crate::{Error, Result, decompress};

impl CodeObject<'_> {
    /// What the section with this name holds, decoded if need be; empty if there is no such section.
    pub(crate) fn decoded_section(&self, name: &str) -> Result<&[u8]> {
        let Some(section) = self.elf.section_named(name) else {
            return Ok(&[]);
        };
        if !section.is_compressed() {
            return Ok(section.data);
        }
        if let Some(decoded) = section.decoded.get() {
            return Ok(decoded);
        }
        let decoded = decode(section.data)?;
        Ok(section.decoded.get_or_init(|| decoded))
    }
}

fn decode(stored: &[u8]) -> Result<Vec<u8>> {
    let Some(header) = structure::<CompressionHeader64<LE>>(stored, 0) else {
        return Err(Error::cut_short("the header of a compressed section"));
    };
    let stream = &stored[size_of_val(header)..];
    let size = header.ch_size.get(LE);
    match header.ch_type.get(LE) {
        ELFCOMPRESS_ZLIB => decompress::zlib_prefix(stream, size).map(|(decoded, _)| decoded),
        ELFCOMPRESS_ZSTD => decompress::zstd_frames(stream, size),
        other => Err(Error::unknown(format_args!(
            "compression method {}",
            other.0
        ))),
    }
}
