//! A kpack archive: a header, the code objects, and a MessagePack table that names them.

use std::borrow::Cow;

use object::LittleEndian as LE;
use registry_model::target::TargetId;
use registry_model::text::printable;

use super::{check_count, read_name, required};
use crate::bytes::{Fields, slice};
use crate::decompress::{self, Method};
use crate::msgpack::Reader;
use crate::{Error, Result, elf_header, limits};

const MAGIC: &[u8] = b"KPAK";
const VERSION: u32 = 1;

/// The code of one bundle for one target.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The name of the bundle.
    pub bundle: &'a str,
    /// The target that HIP finds it under.
    pub target: &'a str,
    /// The offset of `stored` in the archive.
    pub offset: usize,
    /// Its bytes as the archive stores them.
    pub stored: &'a [u8],
    /// How they are compressed, if they are.
    pub method: Option<Method>,
    /// Whether it is a code object, rather than something like SPIR-V.
    pub is_code_object: bool,
    decoded_size: u64,
}

/// Whether these bytes start as a kpack archive does.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Every entry of an archive, in the order of its table. Nothing is decoded. Fails if the bytes
/// are no archive, a damaged one, or one of a version or compression that is not known.
pub fn entries(archive: &[u8]) -> Result<Vec<Entry<'_>>> {
    if !is_archive(archive) {
        return Err(Error::damaged("it is not a kpack archive"));
    }
    read_entries(archive).map_err(|error| error.within("kpack archive"))
}

impl<'a> Entry<'a> {
    /// The bytes of the code object. Fails if they do not decode, or are for another processor
    /// than the table says: HIP goes by the table, and every other reader by the object.
    pub fn decode(&self) -> Result<Cow<'a, [u8]>> {
        let bytes = match self.method {
            None => Cow::Borrowed(self.stored),
            Some(_) => {
                let decoded = decompress::zstd(self.stored, self.decoded_size);
                Cow::Owned(decoded.map_err(|error| self.locate(error))?)
            }
        };
        if let Some(header) = elf_header::read(&bytes)
            && let Ok(listed) = self.target.parse::<TargetId>()
        {
            let built = TargetId::from_elf(header.e_ident.abi_version, header.e_flags.get(LE).0);
            if built.processor() != listed.processor() {
                return Err(self.locate(Error::damaged(format_args!("its code is for {built}"))));
            }
        }
        Ok(bytes)
    }

    /// Adds this entry's place to an error about its contents.
    pub fn locate(&self, error: Error) -> Error {
        let bundle = printable(self.bundle);
        error.within(format_args!(
            "the entry of `{bundle}` for {}",
            printable(self.target)
        ))
    }
}

/// The bytes of one object. The table refers to these by their order in the archive.
#[derive(Clone, Copy)]
struct Stored<'a> {
    offset: usize,
    bytes: &'a [u8],
}

impl<'a> Stored<'a> {
    fn at(archive: &'a [u8], offset: u64, size: u64) -> Result<Self> {
        let bytes = slice(archive, offset, size).ok_or_else(|| Error::cut_short("an object"))?;
        Ok(Self {
            offset: offset as usize,
            bytes,
        })
    }
}

/// The top of the table. Its keys come in any order, so the nested values are read afterwards.
#[derive(Default)]
struct Table<'a> {
    scheme: Option<&'a str>,
    blobs: Option<Reader<'a>>,
    zstd_offset: Option<u64>,
    bundles: Option<Reader<'a>>,
}

impl<'a> Table<'a> {
    fn read(archive: &'a [u8]) -> Result<Self> {
        let (version, offset) =
            read_header(archive).ok_or_else(|| Error::cut_short("its header"))?;
        if version != VERSION {
            return Err(Error::unknown(format_args!("version {version}")));
        }
        let bytes = usize::try_from(offset)
            .ok()
            .and_then(|offset| archive.get(offset..));
        let reader = &mut Reader::new(bytes.ok_or_else(|| Error::cut_short("its objects"))?);
        let mut table = Self::default();
        for _ in 0..reader.map()? {
            let key = reader.key()?;
            let mut value = reader.clone();
            reader.skip()?;
            match key {
                b"compression_scheme" => table.scheme = Some(read_name(&mut value)?),
                b"blobs" => table.blobs = Some(value),
                b"zstd_offset" => table.zstd_offset = Some(value.uint()?),
                b"toc" => table.bundles = Some(value),
                _ => {}
            }
        }
        Ok(table)
    }
}

/// The version, and the offset of the table.
fn read_header(archive: &[u8]) -> Option<(u32, u64)> {
    let mut fields = Fields::at(archive, MAGIC.len() as u64)?;
    Some((fields.u32()?, fields.u64()?))
}

fn read_entries(archive: &[u8]) -> Result<Vec<Entry<'_>>> {
    let table = Table::read(archive)?;
    let (method, objects) = match required(table.scheme, "compression_scheme")? {
        "none" => (
            None,
            plain_objects(archive, &mut required(table.blobs, "blobs")?)?,
        ),
        "zstd-per-kernel" => {
            let offset = required(table.zstd_offset, "zstd_offset")?;
            (Some(Method::Zstd), zstd_frames(archive, offset)?)
        }
        other => {
            return Err(Error::unknown(format_args!(
                "the compression `{}`",
                printable(other)
            )));
        }
    };
    let reader = &mut required(table.bundles, "toc")?;
    let mut entries = Vec::new();
    let mut total_stored = 0;
    for _ in 0..reader.map()? {
        let bundle = read_name(reader)?;
        for _ in 0..reader.map()? {
            let entry = read_entry(reader, bundle, &objects, method)?;
            // If entries could share bytes, a small archive could ask for any amount of work.
            total_stored += entry.stored.len();
            if total_stored > archive.len() {
                return Err(Error::damaged("the entries overlap"));
            }
            entries.push(entry);
            check_count(entries.len(), "entries", limits::KPACK_ENTRIES)?;
        }
    }
    Ok(entries)
}

/// Reads a target, and the map that describes its entry.
fn read_entry<'a>(
    reader: &mut Reader<'a>,
    bundle: &'a str,
    objects: &[Stored<'a>],
    method: Option<Method>,
) -> Result<Entry<'a>> {
    let target = read_name(reader)?;
    let mut ordinal = None;
    let mut decoded_size = None;
    let mut is_hsaco = true;
    for _ in 0..reader.map()? {
        match reader.key()? {
            b"ordinal" => ordinal = Some(reader.u32()?),
            b"original_size" => decoded_size = Some(reader.uint()?),
            b"type" => is_hsaco = reader.key()? == b"hsaco",
            _ => reader.skip()?,
        }
    }
    let ordinal = required(ordinal, "ordinal")?;
    let Some(stored) = objects.get(ordinal as usize) else {
        return Err(Error::damaged(format_args!(
            "its table names object {ordinal}, which it lacks"
        )));
    };
    Ok(Entry {
        bundle,
        target,
        offset: stored.offset,
        stored: stored.bytes,
        method,
        // The type of SPIR-V is given as `hsaco` too.
        is_code_object: is_hsaco && !target.contains("spirv"),
        decoded_size: match method {
            Some(_) => required(decoded_size, "original_size")?,
            None => stored.bytes.len() as u64,
        },
    })
}

/// The objects of an archive that is not compressed. `blobs` lists the offset and size of each.
fn plain_objects<'a>(archive: &'a [u8], blobs: &mut Reader<'_>) -> Result<Vec<Stored<'a>>> {
    let count = blobs.array()?;
    check_count(count, "entries", limits::KPACK_ENTRIES)?;
    let mut objects = Vec::new();
    for _ in 0..count {
        let mut offset = None;
        let mut size = None;
        for _ in 0..blobs.map()? {
            match blobs.key()? {
                b"offset" => offset = Some(blobs.uint()?),
                b"size" => size = Some(blobs.uint()?),
                _ => blobs.skip()?,
            }
        }
        objects.push(Stored::at(
            archive,
            required(offset, "offset")?,
            required(size, "size")?,
        )?);
    }
    Ok(objects)
}

/// The objects of a compressed archive: a count at `start`, then a length and a frame for each.
fn zstd_frames(archive: &[u8], start: u64) -> Result<Vec<Stored<'_>>> {
    const NUMBER_SIZE: u64 = 4;
    let count = read_number(archive, start)?;
    check_count(count as usize, "entries", limits::KPACK_ENTRIES)?;
    let mut frames = Vec::new();
    let mut at = start + NUMBER_SIZE;
    for _ in 0..count {
        let length = u64::from(read_number(archive, at)?);
        frames.push(Stored::at(archive, at + NUMBER_SIZE, length)?);
        at += NUMBER_SIZE + length;
    }
    Ok(frames)
}

fn read_number(archive: &[u8], offset: u64) -> Result<u32> {
    let number = Fields::at(archive, offset).and_then(|mut fields| fields.u32());
    number.ok_or_else(|| Error::cut_short("its objects"))
}
