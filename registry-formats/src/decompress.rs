//! zlib, zstd and LZ4, within the [`limits`]. Memory follows what a stream really holds.

use std::fmt;

use crate::bytes::{Fields, slice};
use crate::{Error, Result, limits};

pub(crate) const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

/// How a stream is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    /// One raw LZ4 block.
    Lz4,
    /// One zlib stream.
    Zlib,
    /// One zstd frame.
    Zstd,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lz4 => "LZ4",
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
        })
    }
}

/// Decodes exactly one zlib stream; bytes after it are an error.
#[cfg(feature = "bundle")]
pub fn zlib(input: &[u8]) -> Result<Vec<u8>> {
    let (output, used) = inflate(input, limits::DECODED_BYTES)?;
    match input.len() - used {
        _ if output.len() > limits::DECODED_BYTES => {
            Err(Error::over_limit("the decoded size", limits::DECODED_BYTES))
        }
        0 => Ok(output),
        extra => Err(Error::damaged(format_args!(
            "{extra} trailing bytes follow the zlib stream"
        ))),
    }
}

/// Decodes the zlib stream that starts `input` to `size` bytes, and gives the stream's length.
#[cfg(feature = "bundle")]
pub(crate) fn zlib_prefix(input: &[u8], size: u64) -> Result<(Vec<u8>, usize)> {
    let size = check_limits(input, size)?;
    let (output, used) = inflate(input, size)?;
    Ok((check_size(Method::Zlib, output, size)?, used))
}

/// Stops early, with more than `most` bytes, if the stream is longer.
#[cfg(feature = "bundle")]
fn inflate(input: &[u8], most: usize) -> Result<(Vec<u8>, usize)> {
    use miniz_oxide::inflate::TINFLStatus;
    use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags as flag};

    let flags = flag::TINFL_FLAG_PARSE_ZLIB_HEADER | flag::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let mut state = Box::<DecompressorOxide>::default();
    let mut output = Vec::new();
    let mut used = 0;
    let mut written = 0;
    loop {
        let room = (written + written / 2 + (64 << 10)).min(most + 1);
        reserve(&mut output, room - written)?;
        output.resize(room, 0);
        let (status, read, new) =
            decompress(&mut state, &input[used..], &mut output, written, flags);
        used += read;
        written += new;
        output.truncate(written);
        match status {
            TINFLStatus::HasMoreOutput if written <= most => {}
            TINFLStatus::HasMoreOutput | TINFLStatus::Done => return Ok((output, used)),
            TINFLStatus::FailedCannotMakeProgress => return Err(Error::cut_short("a zlib stream")),
            _ => return Err(undecodable(Method::Zlib)),
        }
    }
}

/// Decodes the zstd frame that starts `input` to `size` bytes.
pub fn zstd(input: &[u8], size: u64) -> Result<Vec<u8>> {
    zstd_reusing(input, size, Vec::new())
}

/// Like [`zstd`], but decodes into the memory of `spare` if the decoder can use it.
pub(crate) fn zstd_reusing(input: &[u8], size: u64, spare: Vec<u8>) -> Result<Vec<u8>> {
    let frame = ZstdFrame::measure(input)?;
    let input = &input[..frame.length];
    let size = check_limits(input, size)?;
    if size as u64 > frame.most_decoded {
        return Err(wrong_size(Method::Zstd, size));
    }
    #[cfg(feature = "c-zstd")]
    let output = zstd_in_c(input, size, spare)?;
    #[cfg(not(feature = "c-zstd"))]
    let output = {
        drop(spare);
        zstd_in_rust(input, size)?
    };
    check_size(Method::Zstd, output, size)
}

/// Decodes all the zstd frames of `input` to `size` bytes. `ld.lld` writes one for each MiB.
#[cfg(feature = "types")]
pub(crate) fn zstd_frames(mut input: &[u8], size: u64) -> Result<Vec<u8>> {
    let size = check_limits(input, size)?;
    let mut output = Vec::new();
    while !input.is_empty() && output.len() < size {
        let frame = ZstdFrame::measure(input)?;
        let (stored, rest) = input.split_at(frame.length);
        let most = frame.most_decoded.min((size - output.len()) as u64) as usize;
        #[cfg(feature = "c-zstd")]
        let decoded = zstd_in_c(stored, most, Vec::new())?;
        #[cfg(not(feature = "c-zstd"))]
        let decoded = zstd_in_rust(stored, most)?;
        reserve(&mut output, decoded.len())?;
        output.extend(decoded);
        input = rest;
    }
    check_size(Method::Zstd, output, size)
}

#[cfg(feature = "c-zstd")]
fn zstd_in_c(input: &[u8], size: usize, mut output: Vec<u8>) -> Result<Vec<u8>> {
    output.clear();
    output.shrink_to(size);
    reserve(&mut output, size)?;
    zstd_safe::decompress(&mut output, input).map_err(|_| undecodable(Method::Zstd))?;
    Ok(output)
}

/// Stops early, with more than `most` bytes, if the frame is longer.
#[cfg(any(test, not(feature = "c-zstd")))]
fn zstd_in_rust(mut input: &[u8], most: usize) -> Result<Vec<u8>> {
    use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

    let mut decoder = FrameDecoder::new();
    // A new decoder's window grows with the data, so the size that the frame asks for costs nothing.
    decoder.set_max_window_size(limits::DECODED_BYTES as u64);
    decoder
        .init(&mut input)
        .map_err(|_| undecodable(Method::Zstd))?;
    // The decoder holds the window back until the end, so its output cannot be counted meanwhile.
    let strategy = BlockDecodingStrategy::UptoBytes(most + 1);
    match decoder.decode_blocks(&mut input, strategy) {
        Ok(true) => Ok(decoder.collect().unwrap_or_default()),
        Ok(false) => Err(wrong_size(Method::Zstd, most)),
        Err(_) => Err(undecodable(Method::Zstd)),
    }
}

/// What the block headers of a zstd frame tell without decoding.
pub(crate) struct ZstdFrame {
    pub(crate) length: usize,
    most_decoded: u64,
}

impl ZstdFrame {
    pub(crate) fn measure(input: &[u8]) -> Result<Self> {
        let cut_short = || Error::cut_short("a zstd frame");
        let descriptor = *input.get(4).ok_or_else(cut_short)?;
        if !input.starts_with(ZSTD_MAGIC) {
            return Err(undecodable(Method::Zstd));
        }
        let single_segment = u64::from(descriptor >> 5 & 1);
        let dictionary_id = [0, 1, 2, 4][usize::from(descriptor & 3)];
        let content_size = [single_segment, 2, 4, 8][usize::from(descriptor >> 6)];
        let mut at = 5 + (1 - single_segment) + dictionary_id + content_size;
        let mut most_decoded = 0;
        loop {
            let block = BlockHeader::read(input, at).ok_or_else(cut_short)?;
            at += BlockHeader::SIZE + block.stored_size;
            most_decoded += block.most_decoded;
            if block.is_last {
                let checksum = u64::from(descriptor & 4);
                let frame = slice(input, 0, at + checksum).ok_or_else(cut_short)?;
                return Ok(Self {
                    length: frame.len(),
                    most_decoded,
                });
            }
        }
    }
}

/// The header of one block of a zstd frame (RFC 8878, section 3.1.1.2).
struct BlockHeader {
    is_last: bool,
    stored_size: u64,
    most_decoded: u64,
}

impl BlockHeader {
    const SIZE: u64 = 3;

    fn read(frame: &[u8], at: u64) -> Option<Self> {
        const RAW: u64 = 0;
        const REPEATED_BYTE: u64 = 1;
        const LARGEST_BLOCK: u64 = 128 << 10;

        let [low, middle, high] = Fields::at(frame, at)?.bytes()?;
        let bits = u64::from(u32::from_le_bytes([low, middle, high, 0]));
        let size = bits >> 3;
        let (stored_size, most_decoded) = match bits >> 1 & 3 {
            RAW => (size, size),
            REPEATED_BYTE => (1, size),
            _ => (size, LARGEST_BLOCK),
        };
        Some(Self {
            is_last: bits & 1 != 0,
            stored_size,
            most_decoded,
        })
    }
}

/// Decodes one raw LZ4 block to `size` bytes.
#[cfg(feature = "fatbin")]
pub fn lz4(input: &[u8], size: u64) -> Result<Vec<u8>> {
    use lz4_flex::block::{DecompressError, decompress_into};

    let size = check_limits(input, size)?;
    // The decoder needs its room up front. The first try has more than PTX needs, and the room
    // grows only when the data has filled it.
    let mut room = size.min(input.len().saturating_mul(32));
    loop {
        let mut output = Vec::new();
        reserve(&mut output, room)?;
        output.resize(room, 0);
        match decompress_into(input, &mut output) {
            Ok(written) if written == size => return Ok(output),
            Err(DecompressError::OutputTooSmall { .. }) if room < size => {
                room = size.min(room.saturating_mul(4) + 1);
            }
            Ok(_) | Err(DecompressError::OutputTooSmall { .. }) => {
                return Err(wrong_size(Method::Lz4, size));
            }
            Err(_) => return Err(undecodable(Method::Lz4)),
        }
    }
}

/// Returns `size`, if the limits let `input` decode to that many bytes.
fn check_limits(input: &[u8], size: u64) -> Result<usize> {
    let by_ratio = input
        .len()
        .saturating_mul(limits::EXPANSION)
        .max(limits::EXPANSION_FREE_BYTES);
    if size > limits::DECODED_BYTES as u64 {
        Err(Error::over_limit(
            format_args!("a decoded size of {size} bytes"),
            limits::DECODED_BYTES,
        ))
    } else if size > by_ratio as u64 {
        let what = format!(
            "the ratio of {size} decoded bytes to {} stored",
            input.len()
        );
        Err(Error::over_limit(what, limits::EXPANSION))
    } else {
        Ok(size as usize)
    }
}

fn reserve(output: &mut Vec<u8>, more: usize) -> Result<()> {
    output.try_reserve_exact(more).map_err(|_| {
        Error::new(
            "there is not enough memory to decompress this",
            "free some and try again",
        )
    })
}

fn check_size(method: Method, output: Vec<u8>, size: usize) -> Result<Vec<u8>> {
    if output.len() == size {
        Ok(output)
    } else {
        Err(wrong_size(method, size))
    }
}

fn wrong_size(method: Method, size: usize) -> Error {
    Error::damaged(format_args!(
        "the {method} data does not decode to the stated {size} bytes"
    ))
}

/// Leaves out the decoder's own words, which may quote the data.
fn undecodable(method: Method) -> Error {
    Error::damaged(format_args!("the {method} data does not decode"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cargo unifies features, so with the command in the build no other test reaches this decoder.
    #[test]
    fn the_rust_zstd_decoder_reads_clangs_frames_and_stops_at_the_stated_size() {
        let read = |name| std::fs::read(test_support::fixture(name)).unwrap();
        let packed = read("containers/compressed-v3.hipfb");
        let plain = read("containers/plain.hipfb");
        assert!(zstd_in_rust(&packed[32..], plain.len()).unwrap() == plain);

        // A 128 MiB window, and blocks of 128 KiB of zeros with no last one.
        let endless = [
            ZSTD_MAGIC,
            &[0x00, 0x88],
            &[0x02, 0x00, 0x10, 0x00].repeat(100),
        ]
        .concat();
        assert_eq!(
            zstd_in_rust(&endless, 1000),
            Err(wrong_size(Method::Zstd, 1000))
        );
    }
}
