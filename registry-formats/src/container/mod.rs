//! Finding AMD code objects in any file: bare, in plain or compressed offload bundles, and
//! wherever those lie in a host library. Magic numbers count, and not names or sections, but for
//! the dead bytes of a split library.
//!
//! Each format is a module that defines a `Format`, and a line in `FORMATS`.

mod bare;
mod bundle;
mod compressed;
mod other;
mod search;
pub(crate) mod split;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

pub use other::{GpuCode, OtherFile, describe_other, is_host};
use search::Search;
pub use split::is_split;

use crate::decompress::Method;
use crate::{Error, Result, host};

/// Every format that is read, in the order in which they are tried.
static FORMATS: &[Format] = &[bundle::FORMAT, compressed::FORMAT, bare::FORMAT];

/// How to find and open one kind of container. The errors of its functions need not say where the
/// container lies, as that is added here.
struct Format {
    kind: Kind,
    /// The bytes that a scan searches for.
    magic: &'static [u8],
    /// What [`describe_other`] says of a file that starts with the magic, but has no code object.
    without_code: Option<&'static str>,
    /// Measures the container that starts `bytes`, if one of this format does. `offset` is where
    /// they start in the file: away from its start, a magic number may be chance.
    measure: fn(bytes: &[u8], offset: usize) -> Result<Option<Extent>>,
    /// Finds the code objects of a container. It may decode them into the memory of `spare`.
    unpack: for<'a> fn(container: &Container<'a>, spare: Vec<u8>) -> Result<Unpacked<'a>>,
}

/// How much of a file a container takes, and whether those bytes are compressed.
struct Extent {
    size: usize,
    compression: Option<Compression>,
}

impl Extent {
    fn uncompressed(size: usize) -> Self {
        Self {
            size,
            compression: None,
        }
    }
}

/// A part of a file that holds code objects: a bare one, or a bundle.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    /// The offset of its first byte in the file.
    pub offset: usize,
    /// The format that it is in.
    pub kind: Kind,
    /// How its contents are compressed, if they are.
    pub compression: Option<Compression>,
    /// All its bytes as the file stores them, header included.
    pub bytes: &'a [u8],
    format: &'static Format,
}

/// The names of a container format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    /// The name in messages, such as `compressed bundle`.
    pub name: &'static str,
    /// The name in JSON, such as `compressed_bundle`.
    pub key: &'static str,
}

impl Kind {
    /// A bare code object.
    pub const OBJECT: Self = Self {
        name: "code object",
        key: "code_object",
    };
}

/// What the header of a compressed container states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    /// The version of the header.
    pub version: u16,
    /// The algorithm that compressed the contents.
    pub method: Method,
    /// The size of the contents in bytes, once they are decoded.
    pub decoded_size: u64,
}

/// The contents of a [`Container`].
pub struct Unpacked<'a> {
    bytes: Cow<'a, [u8]>,
    objects: Vec<Range<usize>>,
    others: Vec<(String, Range<usize>)>,
}

/// The kind of container that a file with these first bytes starts as, by its magic alone.
pub fn leading_kind(opening: &[u8]) -> Option<Kind> {
    let format = FORMATS.iter().find(|it| opening.starts_with(it.magic))?;
    Some(format.kind)
}

/// Every container in a file, in order. Nothing is decoded, but for a version 1 zlib bundle.
/// What is left of the bundles of a split library is passed over.
pub fn scan(bytes: &[u8]) -> Result<Vec<Container<'_>>> {
    let dead = split::dead_bytes(bytes);
    let mut containers = Vec::new();
    let mut search = Search::new(bytes);
    // The start is tried whatever its magic, so that a format can explain what is wrong there.
    let mut candidate = Some(0);
    while let Some(offset) = candidate {
        let mut next = offset + 1;
        if offset != 0 && dead.contains(&offset) {
            next = dead.end;
        } else if let Some(container) = Container::at(bytes, offset)? {
            next = offset + container.bytes.len();
            containers.push(container);
        } else if offset == 0 {
            host::check_whole(bytes)?;
        }
        candidate = search.next(next);
    }
    // A file that is one code object keeps any padding, so that its digest is the file's.
    if let [only] = &mut containers[..]
        && only.is_leading_object()
    {
        only.bytes = bytes;
    }
    Ok(containers)
}

/// Calls `visit` with each code object of a file, holding one decoded bundle at a time.
pub fn for_each_object(bytes: &[u8], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    for container in scan(bytes)? {
        for object in container.unpack()?.objects() {
            visit(object).map_err(|error| container.locate(error))?;
        }
    }
    Ok(())
}

impl<'a> Container<'a> {
    /// The container that starts at `offset`, if one does.
    fn at(file: &'a [u8], offset: usize) -> Result<Option<Self>> {
        let rest = &file[offset..];
        for format in FORMATS {
            let name = format.kind.name;
            let extent = (format.measure)(rest, offset)
                .map_err(|error| error.within(format_args!("{name} at offset {offset:#x}")))?;
            if let Some(extent) = extent {
                return Ok(Some(Self {
                    offset,
                    kind: format.kind,
                    compression: extent.compression,
                    bytes: &rest[..extent.size],
                    format,
                }));
            }
        }
        Ok(None)
    }

    /// Whether this is a bare code object at the very start of its file.
    fn is_leading_object(&self) -> bool {
        self.offset == 0 && self.kind == Kind::OBJECT
    }

    /// How many bytes [`Self::unpack`] will hold, if the header is right.
    pub fn unpacked_size(&self) -> u64 {
        match self.compression {
            Some(compression) => compression.decoded_size,
            None => self.bytes.len() as u64,
        }
    }

    /// Decodes it, if it is compressed, and finds its code objects.
    pub fn unpack(&self) -> Result<Unpacked<'a>> {
        self.unpack_reusing(Vec::new())
    }

    /// Like [`Self::unpack`], but decodes into memory from [`Unpacked::into_spare`], because new
    /// pages cost as much as decoding does.
    pub fn unpack_reusing(&self, spare: Vec<u8>) -> Result<Unpacked<'a>> {
        (self.format.unpack)(self, spare).map_err(|error| self.locate(error))
    }

    /// Adds this container's place to an error about its contents.
    pub fn locate(&self, error: Error) -> Error {
        if self.is_leading_object() {
            error
        } else {
            error.within(format_args!("{self:?}"))
        }
    }
}

impl fmt::Debug for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name)?;
        if let Some(compression) = self.compression {
            write!(f, " (v{}, {})", compression.version, compression.method)?;
        }
        write!(f, " at offset {:#x}", self.offset)
    }
}

impl Unpacked<'_> {
    /// The bytes of each code object, to be given to `CodeObject::parse`.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.objects.iter().map(|range| &self.bytes[range.clone()])
    }

    /// Where each code object lies in the decoded container.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.objects
    }

    /// The memory that it was decoded into, if any.
    pub fn into_spare(self) -> Vec<u8> {
        match self.bytes {
            Cow::Owned(bytes) => bytes,
            Cow::Borrowed(_) => Vec::new(),
        }
    }

    /// The ID and bytes of each device entry that is no code object, such as SPIR-V or bitcode.
    pub fn other_entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let others = self.others.iter();
        others.map(|(id, range)| (id.as_str(), &self.bytes[range.clone()]))
    }
}
