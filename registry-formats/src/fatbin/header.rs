//! The header of a fatbin's entry.

use super::payload::Part;
use crate::bytes::Fields;
use crate::{Error, Result, limits};

pub(super) const VERSION: u16 = 0x0101;
pub(super) const KIND_PTX: u16 = 1;
pub(super) const KIND_CUBIN: u16 = 2;
pub(super) const KIND_LTO: u16 = 8;
/// Several modules in one compressed stream.
pub(super) const KIND_CONCATENATED: u16 = 0x100;

/// The size of the fields that every header has.
pub(super) const SIZE: u64 = 64;

/// The fields that start every entry. Its header may go on after them.
pub(super) struct EntryHeader {
    pub kind: u16,
    version: u16,
    /// In the header of a concatenated module, this is its offset in the decoded stream.
    pub header_size: u32,
    pub payload_size: u64,
    pub compressed_size: u32,
    pub sm: u32,
    pub flags: u64,
    pub decoded_size: u64,
}

impl EntryHeader {
    pub fn read(bytes: &[u8], at: u64) -> Option<Self> {
        let mut fields = Fields::at(bytes, at)?;
        let kind = fields.u16()?;
        let version = fields.u16()?;
        let header_size = fields.u32()?;
        let payload_size = fields.u64()?;
        let compressed_size = fields.u32()?;
        let _unused = fields.bytes::<8>()?;
        let sm = fields.u32()?;
        let _unused = fields.bytes::<8>()?;
        let flags = fields.u64()?;
        let _unused = fields.bytes::<8>()?;
        let decoded_size = fields.u64()?;
        Some(Self {
            kind,
            version,
            header_size,
            payload_size,
            compressed_size,
            sm,
            flags,
            decoded_size,
        })
    }
}

/// The header and the place of each module that the whole `header` of a concatenated entry lists.
pub(super) fn concatenated_modules(header: &[u8]) -> Result<Vec<(EntryHeader, Part)>> {
    let damaged = || Error::damaged("its header lacks a module that it counts");
    let count = Fields::at(header, SIZE).and_then(|mut fields| fields.u32());
    let count = count.ok_or_else(damaged)? as usize;
    if count > limits::CONCATENATED_MODULES {
        let what = "the number of concatenated modules";
        return Err(Error::over_limit(what, limits::CONCATENATED_MODULES));
    }
    let mut modules = Vec::new();
    let mut at = SIZE + 8;
    let mut offset = 0;
    while modules.len() < count {
        // These headers do not say how long they are. The next is the one whose module starts where
        // the last has ended.
        let inner = EntryHeader::read(header, at).ok_or_else(damaged)?;
        if inner.version != VERSION || u64::from(inner.header_size) != offset {
            at += 8;
            continue;
        }
        let size = inner.payload_size;
        modules.push((inner, Part { offset, size }));
        offset = offset.saturating_add(size);
        at += SIZE;
    }
    Ok(modules)
}
