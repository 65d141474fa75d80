//! Clang's offload bundle: a table of entries, one for each target, and then their bytes.

use std::ops::Range;

use crate::bytes::{Fields, slice};
use crate::{Error, Result, limits};
use registry_model::text::printable;

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Real IDs are under 100 bytes.
const LONGEST_ID: u64 = 1024;

pub(super) struct Bundle {
    /// The entries that should be code objects.
    pub(super) objects: Vec<Range<usize>>,
    /// The IDs of device entries of another kind.
    pub(super) others: Vec<String>,
    /// Where the last entry ends; the format states no total.
    pub(super) size: usize,
}

/// Tells a bundle from its magic alone, which every program that reads bundles contains.
pub(super) fn is_plausible(bytes: &[u8]) -> bool {
    Fields::at(bytes, 24, 32).is_some_and(|fields| {
        let id = slice(bytes, 56, fields.u64(24).min(4));
        fields.u64(0) != 0 && matches!(id, Some(b"host" | b"hip-" | b"hipv" | b"hcc-" | b"open"))
    })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Bundle> {
    let cut_short = || Error::cut_short("the table of entries");
    if !bytes.starts_with(MAGIC) {
        return Err(Error::damaged("the decoded data is not an offload bundle"));
    }
    let count = Fields::at(bytes, 24, 8).ok_or_else(cut_short)?.u64(0);
    if count > limits::BUNDLE_ENTRIES as u64 {
        return Err(Error::over_limit(
            format_args!("a count of {count} entries"),
            limits::BUNDLE_ENTRIES,
        ));
    }
    let mut bundle = Bundle {
        objects: Vec::new(),
        others: Vec::new(),
        size: 32,
    };
    let (mut at, mut total) = (32, 0);
    for _ in 0..count {
        let row = Fields::at(bytes, at, 24).ok_or_else(cut_short)?;
        let (offset, size, id_size) = (row.u64(0), row.u64(8), row.u64(16));
        if id_size > LONGEST_ID {
            return Err(Error::damaged(format_args!(
                "an entry has an ID of {id_size} bytes"
            )));
        }
        let id = String::from_utf8_lossy(slice(bytes, at + 24, id_size).ok_or_else(cut_short)?);
        at += 24 + id_size;
        bundle.size = bundle.size.max(at as usize);
        if size == 0 {
            continue;
        }
        let data = slice(bytes, offset, size)
            .ok_or_else(|| Error::cut_short(format_args!("the entry `{}`", printable(&id))))?;
        let range = offset as usize..offset as usize + data.len();
        bundle.size = bundle.size.max(range.end);
        total += size;
        if id.starts_with("host-") {
            continue;
        }
        if id.contains("-amdhsa-") && !id.contains("spirv") && !data.starts_with(b"BC\xc0\xde") {
            bundle.objects.push(range);
        } else {
            bundle.others.push(id.into_owned());
        }
    }
    if total > bundle.size as u64 {
        return Err(Error::damaged("the entries overlap"));
    }
    Ok(bundle)
}
