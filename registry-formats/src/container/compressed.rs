//! The compressed offload bundle (`CCOB`): a header, and one stream that holds a plain bundle.

use crate::bytes::{Fields, slice};
use crate::decompress::{self, Method, ZstdFrame};
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"CCOB";

#[derive(Clone, Copy)]
pub(super) struct Compressed<'a> {
    pub(super) version: u16,
    pub(super) method: Method,
    pub(super) decoded_size: u64,
    /// Bytes of header and stream.
    pub(super) size: usize,
    stream: &'a [u8],
}

/// Tells a header from four letters in other data. Bundles are aligned in a host, so there even a
/// version or method that we do not know is taken for one, and refused rather than missed.
pub(super) fn is_plausible(bytes: &[u8], offset: usize) -> bool {
    let Some(fields) = Fields::at(bytes, 0, 8) else {
        return false;
    };
    let (version, method) = (fields.u16(4), fields.u16(6));
    let stream = header_size(version).and_then(|size| bytes.get(size as usize..));
    match (method, stream) {
        (0, Some([0x78, ..])) => true,
        (1, Some(stream)) if stream.starts_with(decompress::ZSTD_MAGIC) => true,
        _ => offset.is_multiple_of(512) && (1..16).contains(&version) && method < 16,
    }
}

fn header_size(version: u16) -> Option<u64> {
    match version {
        1 => Some(20),
        2 => Some(24),
        3 => Some(32),
        _ => None,
    }
}

impl<'a> Compressed<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let cut_short = || Error::cut_short("its header");
        let version = Fields::at(bytes, 0, 8).ok_or_else(cut_short)?.u16(4);
        let start = header_size(version)
            .ok_or_else(|| Error::unknown(format_args!("version {version}")))?;
        let header = Fields::at(bytes, 0, start).ok_or_else(cut_short)?;
        let method = match header.u16(6) {
            0 => Method::Zlib,
            1 => Method::Zstd,
            other => return Err(Error::unknown(format_args!("compression method {other}"))),
        };
        let (total, decoded_size) = match version {
            // Version 1 states no total, so only the stream tells where it ends.
            1 => {
                let (stream, decoded_size) = (&bytes[start as usize..], header.u32(8).into());
                let length = match method {
                    Method::Zlib => decompress::zlib_prefix(stream, decoded_size)?.1,
                    _ => ZstdFrame::measure(stream)?.length,
                };
                (start + length as u64, decoded_size)
            }
            2 => (header.u32(8).into(), header.u32(12).into()),
            _ => (header.u64(8), header.u64(16)),
        };
        let length = total
            .checked_sub(start)
            .ok_or_else(|| Error::damaged("its stated size is less than its header's"))?;
        let stream = slice(bytes, start, length)
            .ok_or_else(|| Error::cut_short(format_args!("its {total} bytes")))?;
        Ok(Self {
            version,
            method,
            decoded_size,
            size: total as usize,
            stream,
        })
    }

    pub(super) fn decode(&self, spare: Vec<u8>) -> Result<Vec<u8>> {
        match self.method {
            Method::Zlib => {
                drop(spare);
                Ok(decompress::zlib_prefix(self.stream, self.decoded_size)?.0)
            }
            _ => decompress::zstd_reusing(self.stream, self.decoded_size, spare),
        }
    }
}
