//! The bytes that a fatbin stores for one module, or for several that were compressed together.

use std::borrow::Cow;
use std::ops::Range;

use super::header::EntryHeader;
use crate::bytes::slice;
use crate::decompress::{self, Method};
use crate::{Error, Result};

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;

/// Where one module's bytes are.
#[derive(Clone, Copy)]
pub(super) struct Payload<'a> {
    /// As the file has it, padding included.
    pub stored: &'a [u8],
    flags: u64,
    compressed_size: u32,
    decoded_size: u64,
    /// The module's place in the decoded bytes, if it shares them with others.
    pub part: Option<Part>,
}

/// A module among those that `nvcc --concat` compressed together.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub offset: u64,
    pub size: u64,
}

impl<'a> Payload<'a> {
    pub fn new(header: &EntryHeader, stored: &'a [u8]) -> Self {
        Self {
            stored,
            flags: header.flags,
            compressed_size: header.compressed_size,
            decoded_size: header.decoded_size,
            part: None,
        }
    }

    pub fn method(&self) -> Option<Method> {
        match self.flags & (FLAG_LZ4 | FLAG_ZSTD) {
            FLAG_LZ4 => Some(Method::Lz4),
            FLAG_ZSTD => Some(Method::Zstd),
            _ => None,
        }
    }

    /// The size of the module, if the headers are right.
    pub fn module_size(&self) -> u64 {
        match (self.part, self.method()) {
            (Some(part), _) => part.size,
            (None, Some(_)) => self.decoded_size,
            (None, None) => self.stored.len() as u64,
        }
    }

    /// The bytes of all the modules that it stores.
    pub fn decode_all(&self) -> Result<Cow<'a, [u8]>> {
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

    /// Where the module lies in `all`, which [`Self::decode_all`] gave.
    pub fn place_in(&self, all: &[u8]) -> Result<Range<usize>> {
        let Some(Part { offset, size }) = self.part else {
            return Ok(0..all.len());
        };
        let module = slice(all, offset, size)
            .ok_or_else(|| Error::damaged("it lies outside the modules that it is stored with"))?;
        Ok(offset as usize..offset as usize + module.len())
    }
}
