//! Clang's offload bundle: a table of entries, one for each target, and then their bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::{Container, Extent, Format, Kind, Unpacked};
use crate::bytes::{Fields, slice};
use crate::{Error, Result, limits};
use registry_model::text::printable;

pub(super) const FORMAT: Format = Format {
    kind: Kind {
        name: "bundle",
        key: "bundle",
    },
    magic: MAGIC,
    without_code: Some("it is a bundle with no linked code for an AMD GPU"),
    measure,
    unpack,
};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// The table follows the magic and the count of entries.
const TABLE_OFFSET: u64 = 32;

/// Real IDs are under 100 bytes.
const LONGEST_ID: u64 = 1024;

struct Bundle {
    /// The entries that should be code objects.
    objects: Vec<Range<usize>>,
    /// The device entries of another kind, with their IDs.
    others: Vec<(String, Range<usize>)>,
    /// Where the last entry ends; the format states no total.
    size: usize,
}

/// A row of the table. The entry's ID follows it.
struct EntryHeader {
    offset: u64,
    size: u64,
    id_size: u64,
}

impl EntryHeader {
    const SIZE: u64 = 24;

    fn read(bytes: &[u8], at: u64) -> Option<Self> {
        let mut fields = Fields::at(bytes, at)?;
        Some(Self {
            offset: fields.u64()?,
            size: fields.u64()?,
            id_size: fields.u64()?,
        })
    }
}

fn entry_count(bytes: &[u8]) -> Option<u64> {
    Fields::at(bytes, MAGIC.len() as u64)?.u64()
}

fn measure(bytes: &[u8], offset: usize) -> Result<Option<Extent>> {
    if !bytes.starts_with(MAGIC) || (offset != 0 && !is_plausible(bytes)) {
        return Ok(None);
    }
    Ok(Some(Extent::uncompressed(parse(bytes)?.size)))
}

fn unpack<'a>(container: &Container<'a>, _spare: Vec<u8>) -> Result<Unpacked<'a>> {
    contents(Cow::Borrowed(container.bytes))
}

/// Finds the entries of a plain bundle, which may have been decoded from another container.
pub(super) fn contents(bytes: Cow<'_, [u8]>) -> Result<Unpacked<'_>> {
    let bundle = parse(&bytes)?;
    Ok(Unpacked {
        bytes,
        objects: bundle.objects,
        others: bundle.others,
    })
}

/// Tells a bundle from its magic alone, which every program that reads bundles contains.
fn is_plausible(bytes: &[u8]) -> bool {
    let Some(first) = EntryHeader::read(bytes, TABLE_OFFSET) else {
        return false;
    };
    let id_start = slice(
        bytes,
        TABLE_OFFSET + EntryHeader::SIZE,
        first.id_size.min(4),
    );
    entry_count(bytes) != Some(0)
        && matches!(
            id_start,
            Some(b"host" | b"hip-" | b"hipv" | b"hcc-" | b"open")
        )
}

fn is_code_object(id: &str, data: &[u8]) -> bool {
    let is_bitcode = data.starts_with(b"BC\xc0\xde");
    id.contains("-amdhsa-") && !id.contains("spirv") && !is_bitcode
}

fn parse(bytes: &[u8]) -> Result<Bundle> {
    let cut_short = || Error::cut_short("the table of entries");
    if !bytes.starts_with(MAGIC) {
        return Err(Error::damaged("the decoded data is not an offload bundle"));
    }
    let count = entry_count(bytes).ok_or_else(cut_short)?;
    if count > limits::BUNDLE_ENTRIES as u64 {
        return Err(Error::over_limit(
            format_args!("a count of {count} entries"),
            limits::BUNDLE_ENTRIES,
        ));
    }
    let mut bundle = Bundle {
        objects: Vec::new(),
        others: Vec::new(),
        size: TABLE_OFFSET as usize,
    };
    let mut at = TABLE_OFFSET;
    let mut total = 0;
    for _ in 0..count {
        let EntryHeader {
            offset,
            size,
            id_size,
        } = EntryHeader::read(bytes, at).ok_or_else(cut_short)?;
        at += EntryHeader::SIZE;
        if id_size > LONGEST_ID {
            return Err(Error::damaged(format_args!(
                "an entry has an ID of {id_size} bytes"
            )));
        }
        let id = String::from_utf8_lossy(slice(bytes, at, id_size).ok_or_else(cut_short)?);
        at += id_size;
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
        if is_code_object(&id, data) {
            bundle.objects.push(range);
        } else {
            bundle.others.push((id.into_owned(), range));
        }
    }
    if total > bundle.size as u64 {
        return Err(Error::damaged("the entries overlap"));
    }
    Ok(bundle)
}
