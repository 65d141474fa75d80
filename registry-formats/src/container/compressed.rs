//! The compressed offload bundle (`CCOB`): a header, and one stream that holds a plain bundle.

use super::{Compression, Container, Extent, Format, Kind, Unpacked, bundle};
use crate::bytes::Fields;
use crate::decompress::{self, Method, ZstdFrame};
use crate::{Error, Result};

pub(super) const FORMAT: Format = Format {
    kind: Kind {
        name: "compressed bundle",
        key: "compressed_bundle",
    },
    magic: MAGIC,
    without_code: bundle::FORMAT.without_code,
    measure,
    unpack,
};

const MAGIC: &[u8] = b"CCOB";
const METHOD_ZLIB: u16 = 0;
const METHOD_ZSTD: u16 = 1;

/// The fields with which every version of the header starts.
struct Prefix {
    version: u16,
    method: u16,
}

impl Prefix {
    const SIZE: u64 = 8;

    fn read(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields::at(bytes, MAGIC.len() as u64)?;
        Some(Self {
            version: fields.u16()?,
            method: fields.u16()?,
        })
    }

    /// The size of the whole header, if we know its version.
    fn header_size(&self) -> Option<usize> {
        match self.version {
            1 => Some(20),
            2 => Some(24),
            3 => Some(32),
            _ => None,
        }
    }
}

/// The sizes that follow the [`Prefix`]. A hash follows them, which is not checked.
struct Sizes {
    /// The bytes of the header and the stream together. Version 1 does not state this.
    total: Option<u64>,
    decoded: u64,
}

impl Sizes {
    fn read(header: &[u8], version: u16) -> Option<Self> {
        let mut fields = Fields::at(header, Prefix::SIZE)?;
        Some(match version {
            1 => Self {
                total: None,
                decoded: fields.u32()?.into(),
            },
            2 => Self {
                total: Some(fields.u32()?.into()),
                decoded: fields.u32()?.into(),
            },
            _ => Self {
                total: Some(fields.u64()?),
                decoded: fields.u64()?,
            },
        })
    }
}

struct Header {
    compression: Compression,
    total_size: Option<u64>,
    stream_offset: usize,
}

impl Header {
    fn read(bytes: &[u8]) -> Result<Self> {
        let cut_short = || Error::cut_short("its header");
        let prefix = Prefix::read(bytes).ok_or_else(cut_short)?;
        let version = prefix.version;
        let Some(size) = prefix.header_size() else {
            return Err(Error::unknown(format_args!("version {version}")));
        };
        let header = bytes.get(..size).ok_or_else(cut_short)?;
        let sizes = Sizes::read(header, version).ok_or_else(cut_short)?;
        let method = match prefix.method {
            METHOD_ZLIB => Method::Zlib,
            METHOD_ZSTD => Method::Zstd,
            other => return Err(Error::unknown(format_args!("compression method {other}"))),
        };
        Ok(Self {
            compression: Compression {
                version,
                method,
                decoded_size: sizes.decoded,
            },
            total_size: sizes.total,
            stream_offset: size,
        })
    }
}

/// Tells a header from four letters in other data. Bundles are aligned in a host, so there even a
/// version or method that we do not know is taken for one, and refused rather than missed.
fn is_plausible(bytes: &[u8], offset: usize) -> bool {
    let Some(prefix) = Prefix::read(bytes) else {
        return false;
    };
    let stream = prefix.header_size().and_then(|size| bytes.get(size..));
    match (prefix.method, stream) {
        (METHOD_ZLIB, Some([0x78, ..])) => true,
        (METHOD_ZSTD, Some(stream)) if stream.starts_with(decompress::ZSTD_MAGIC) => true,
        _ => offset.is_multiple_of(512) && (1..16).contains(&prefix.version) && prefix.method < 16,
    }
}

fn measure(bytes: &[u8], offset: usize) -> Result<Option<Extent>> {
    if !bytes.starts_with(MAGIC) || (offset != 0 && !is_plausible(bytes, offset)) {
        return Ok(None);
    }
    let header = Header::read(bytes)?;
    let start = header.stream_offset;
    let total = match header.total_size {
        Some(total) => total,
        None => (start + stream_length(&bytes[start..], header.compression)?) as u64,
    };
    if total < start as u64 {
        return Err(Error::damaged("its stated size is less than its header's"));
    }
    if total > bytes.len() as u64 {
        return Err(Error::cut_short(format_args!("its {total} bytes")));
    }
    Ok(Some(Extent {
        size: total as usize,
        compression: Some(header.compression),
    }))
}

/// Where the stream that starts `bytes` ends. Only decoding it shows that of a zlib stream.
fn stream_length(bytes: &[u8], compression: Compression) -> Result<usize> {
    match compression.method {
        Method::Zlib => Ok(decompress::zlib_prefix(bytes, compression.decoded_size)?.1),
        _ => Ok(ZstdFrame::measure(bytes)?.length),
    }
}

fn unpack<'a>(container: &Container<'a>, spare: Vec<u8>) -> Result<Unpacked<'a>> {
    let header = Header::read(container.bytes)?;
    let stream = &container.bytes[header.stream_offset..];
    let size = header.compression.decoded_size;
    let decoded = match header.compression.method {
        Method::Zlib => {
            drop(spare);
            decompress::zlib_prefix(stream, size)?.0
        }
        _ => decompress::zstd_reusing(stream, size, spare)?,
    };
    bundle::contents(decoded.into())
}
