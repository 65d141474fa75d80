//! NVIDIA fatbins, wherever they lie in a file. PTX entries are decoded; the others are counted.

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, iter};

use memchr::memmem::Finder;

use crate::bytes::{Fields, slice};
use crate::decompress::{self, Method};
use crate::{Error, Result, host};

/// The magic number, version 1, and a header size of 16.
const START: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";
const HEADER_SIZE: u64 = 16;
const ENTRY_HEADER_SIZE: u64 = 64;
const ENTRY_VERSION: u16 = 0x0101;

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO: u16 = 8;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;

/// The fields that start every entry. Its header may go on after them.
struct EntryHeader {
    kind: u16,
    header_size: u32,
    payload_size: u64,
    compressed_size: u32,
    sm: u32,
    flags: u64,
    decoded_size: u64,
}

impl EntryHeader {
    fn read(bytes: &[u8], at: u64) -> Option<Self> {
        let mut fields = Fields::at(bytes, at)?;
        let kind = fields.u16()?;
        let _version = fields.u16()?;
        let header_size = fields.u32()?;
        let payload_size = fields.u64()?;
        let compressed_size = fields.u32()?;
        let _unused = fields.bytes::<8>()?;
        let sm = fields.u32()?;
        let _unused = fields.bytes::<8>()?;
        let flags = fields.u64()?;
        let _unused = fields.bytes::<8>()?;
        let decoded_size = fields.u64()?;
        if u64::from(header_size) < ENTRY_HEADER_SIZE {
            return None;
        }
        Some(Self {
            kind,
            header_size,
            payload_size,
            compressed_size,
            sm,
            flags,
            decoded_size,
        })
    }
}

/// One fatbin: the forms of one module for several GPUs.
#[derive(Clone)]
pub struct Fatbin<'a> {
    /// Where it starts in the bytes that were scanned.
    pub offset: usize,
    /// All its bytes as the file stores them, header included.
    pub bytes: &'a [u8],
    /// How many entries are machine code.
    pub cubins: usize,
    /// How many entries are LTO IR.
    pub lto: usize,
    /// How many entries are of a kind that we do not know.
    pub unknown: usize,
    /// The payload of each entry that is not PTX, as it is stored.
    pub others: Vec<&'a [u8]>,
    ptx: Vec<PtxEntry<'a>>,
}

/// A PTX module, as a fatbin stores it.
#[derive(Clone, Copy)]
pub struct PtxEntry<'a> {
    /// The compute capability that it is for, such as 90.
    pub sm: u32,
    /// Where `stored` starts in the bytes that were scanned.
    pub offset: usize,
    /// Its payload, padding included.
    pub stored: &'a [u8],
    flags: u64,
    compressed_size: u32,
    decoded_size: u64,
}

/// Every fatbin in a file, in order. Nothing is decoded.
pub fn scan(bytes: &[u8]) -> Result<Vec<Fatbin<'_>>> {
    scan_except(bytes, [])
}

/// Like [`scan`], but spares reading `taken`: ascending ranges known to hold something else.
pub fn scan_except(
    bytes: &[u8],
    taken: impl IntoIterator<Item = Range<usize>>,
) -> Result<Vec<Fatbin<'_>>> {
    host::check_whole(bytes)?;
    let finder = Finder::new(START);
    let mut fatbins = Vec::new();
    let mut from = 0;
    let end = bytes.len()..bytes.len();
    for next_taken in taken.into_iter().chain(iter::once(end)) {
        while let Some(gap) = bytes.get(from..next_taken.start)
            && let Some(found) = finder.find(gap)
        {
            let offset = from + found;
            from = offset + START.len();
            if offset == 0 || is_plausible(&bytes[offset..]) {
                let fatbin = Fatbin::at(bytes, offset)?;
                from = offset + fatbin.bytes.len();
                fatbins.push(fatbin);
            }
        }
        from = from.max(next_taken.end);
    }
    Ok(fatbins)
}

/// Tells a fatbin, even one cut short, from the constant in code that reads or writes them.
fn is_plausible(bytes: &[u8]) -> bool {
    let is_whole = stated_size(bytes).is_some_and(|size| size <= bytes.len() as u64);
    is_whole || starts_with_entry(bytes) == Some(true)
}

/// The size of the fatbin that starts `bytes`, header included.
fn stated_size(bytes: &[u8]) -> Option<u64> {
    let entries_size = Fields::at(bytes, START.len() as u64)?.u64()?;
    Some(entries_size.saturating_add(HEADER_SIZE))
}

fn starts_with_entry(fatbin: &[u8]) -> Option<bool> {
    let mut fields = Fields::at(fatbin, HEADER_SIZE)?;
    let kind = fields.u16()?;
    let version = fields.u16()?;
    Some(kind < 0x100 && version == ENTRY_VERSION)
}

impl<'a> Fatbin<'a> {
    /// The fatbin that starts `bytes`, which may go on after it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(START) {
            return Err(Error::damaged("there is no fatbin header here"));
        }
        Self::at(bytes, 0)
    }

    /// Its PTX modules, in order.
    pub fn ptx_entries(&self) -> &[PtxEntry<'a>] {
        &self.ptx
    }

    fn at(file: &'a [u8], offset: usize) -> Result<Self> {
        Self::read(&file[offset..], offset)
            .map_err(|error| error.within(format_args!("fatbin at offset {offset:#x}")))
    }

    fn read(rest: &'a [u8], offset: usize) -> Result<Self> {
        let size = stated_size(rest).ok_or_else(|| Error::cut_short("its header"))?;
        let bytes = slice(rest, 0, size)
            .ok_or_else(|| Error::cut_short(format_args!("its {size} bytes")))?;
        let mut fatbin = Self {
            offset,
            bytes,
            cubins: 0,
            lto: 0,
            unknown: 0,
            others: Vec::new(),
            ptx: Vec::new(),
        };
        let mut at = HEADER_SIZE;
        while at < size {
            let position = offset as u64 + at;
            let entry = EntryHeader::read(bytes, at).ok_or_else(|| entry_outside(position))?;
            let start = at + u64::from(entry.header_size);
            let stored =
                slice(bytes, start, entry.payload_size).ok_or_else(|| entry_outside(position))?;
            match entry.kind {
                KIND_PTX => fatbin.ptx.push(PtxEntry {
                    sm: entry.sm,
                    offset: offset + start as usize,
                    stored,
                    flags: entry.flags,
                    compressed_size: entry.compressed_size,
                    decoded_size: entry.decoded_size,
                }),
                KIND_CUBIN => fatbin.cubins += 1,
                KIND_LTO => fatbin.lto += 1,
                _ => fatbin.unknown += 1,
            }
            if entry.kind != KIND_PTX {
                fatbin.others.push(stored);
            }
            at = start + stored.len() as u64;
        }
        Ok(fatbin)
    }
}

fn entry_outside(offset: u64) -> Error {
    Error::damaged(format_args!(
        "the entry at offset {offset:#x} does not fit in it"
    ))
}

impl<'a> PtxEntry<'a> {
    /// How it is compressed, if by a method that we know.
    pub fn method(&self) -> Option<Method> {
        match self.flags & (FLAG_LZ4 | FLAG_ZSTD) {
            FLAG_LZ4 => Some(Method::Lz4),
            FLAG_ZSTD => Some(Method::Zstd),
            _ => None,
        }
    }

    /// About how many bytes [`Self::decode`] will give, if the header is right.
    pub fn decoded_size(&self) -> u64 {
        if self.method().is_some() {
            self.decoded_size
        } else {
            self.stored.len() as u64
        }
    }

    /// The PTX text, less its trailing NULs. It is the vendor's: never write it out.
    pub fn decode(&self) -> Result<Cow<'a, [u8]>> {
        let mut text = self.decode_padded().map_err(|error| self.locate(error))?;
        let length = text
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        match &mut text {
            Cow::Borrowed(text) => *text = &text[..length],
            Cow::Owned(text) => text.truncate(length),
        }
        Ok(text)
    }

    /// Adds this entry's place to an error about its contents.
    pub fn locate(&self, error: Error) -> Error {
        error.within(format_args!("{self:?}"))
    }

    fn decode_padded(&self) -> Result<Cow<'a, [u8]>> {
        let input = slice(self.stored, 0, self.compressed_size.into())
            .ok_or_else(|| Error::damaged("its compressed length is more than its payload's"))?;
        match self.method() {
            Some(Method::Lz4) => decompress::lz4(input, self.decoded_size).map(Cow::Owned),
            Some(_) => decompress::zstd(input, self.decoded_size).map(Cow::Owned),
            None if input.is_empty() && self.decoded_size == 0 => Ok(Cow::Borrowed(self.stored)),
            None => Err(Error::unknown(format_args!(
                "the compression method of flags {:#x}",
                self.flags
            ))),
        }
    }
}

// These two are not derived, so that no PTX reaches a log.
impl fmt::Debug for Fatbin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fatbin at offset {:#x}", self.offset)
    }
}

impl fmt::Debug for PtxEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PTX for sm_{} at offset {:#x}", self.sm, self.offset)
    }
}
