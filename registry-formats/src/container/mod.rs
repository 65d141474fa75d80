//! Finding AMD code objects in any file: bare, in plain or compressed offload bundles, and
//! wherever those lie in a host library. Only magic numbers count, never names or sections.

mod bundle;
mod compressed;
mod other;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use compressed::Compressed;
use memchr::memmem::Finder;
pub use other::{describe_other, is_host};

use crate::code_object::elf::{self, Elf, Header};
use crate::decompress::Method;
use crate::{Error, Result, host};

/// The start of an ELF header for HSA.
const OBJECT_MAGIC: &[u8] = b"\x7fELF\x02\x01\x01\x40";

/// One bare code object or one bundle.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    /// Where it starts in the file.
    pub offset: usize,
    /// What it is.
    pub kind: Kind,
    /// All of it, as stored.
    pub bytes: &'a [u8],
    compressed: Option<Compressed<'a>>,
}

/// The kinds of [`Container`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A bare code object.
    Object,
    /// A plain offload bundle.
    Bundle,
    /// A compressed offload bundle.
    Compressed {
        /// The version of its header.
        version: u16,
        /// How it is compressed.
        method: Method,
    },
}

/// The contents of a [`Container`].
pub struct Unpacked<'a> {
    bytes: Cow<'a, [u8]>,
    objects: Vec<Range<usize>>,
    others: Vec<String>,
}

/// Every container in a file, in order. Nothing is decoded, but for a version 1 zlib bundle.
pub fn scan(bytes: &[u8]) -> Result<Vec<Container<'_>>> {
    let mut containers = Vec::new();
    let mut search = Search::new(bytes);
    let mut from = 0;
    // The start is tried whatever its magic, so that AMD code for another ABI gets its own error.
    let mut candidate = Some(0);
    while let Some(offset) = candidate {
        match Container::at(bytes, offset)? {
            Some(container) => {
                from = offset + container.bytes.len();
                containers.push(container);
            }
            None if offset == 0 => {
                host::check_whole(bytes)?;
                from += 1;
            }
            None => from = offset + 1,
        }
        candidate = search.next(from);
    }
    // A file that is one code object keeps any padding, so that its digest is the file's.
    if let [
        only @ Container {
            offset: 0,
            kind: Kind::Object,
            ..
        },
    ] = &mut containers[..]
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
    /// The container at `offset`. Away from the file's start, a magic number may be chance.
    fn at(file: &'a [u8], offset: usize) -> Result<Option<Self>> {
        let rest = &file[offset..];
        let within = |what: &'static str| {
            move |error: Error| error.within(format_args!("{what} at offset {offset:#x}"))
        };
        let found = |kind, size: usize, compressed| {
            Ok(Some(Self {
                offset,
                kind,
                bytes: &rest[..size],
                compressed,
            }))
        };
        if rest.starts_with(bundle::MAGIC) && (offset == 0 || bundle::is_plausible(rest)) {
            return found(
                Kind::Bundle,
                bundle::parse(rest).map_err(within("bundle"))?.size,
                None,
            );
        }
        if rest.starts_with(compressed::MAGIC)
            && (offset == 0 || compressed::is_plausible(rest, offset))
        {
            let header = Compressed::parse(rest).map_err(within("compressed bundle"))?;
            let kind = Kind::Compressed {
                version: header.version,
                method: header.method,
            };
            return found(kind, header.size, Some(header));
        }
        if let Some(header) = Header::read(rest)
            && header.machine() == elf::MACHINE_AMDGPU
            && (offset == 0 || header.file_type() == elf::TYPE_SHARED)
        {
            let elf = Elf::parse(rest, header).map_err(within("code object"))?;
            return found(Kind::Object, elf.size, None);
        }
        Ok(None)
    }

    /// The bytes that [`Self::unpack`] will hold, by the header's word.
    pub fn unpacked_size(&self) -> u64 {
        self.compressed
            .map_or(self.bytes.len() as u64, |header| header.decoded_size)
    }

    /// Decodes it, if it is compressed, and finds its code objects.
    pub fn unpack(&self) -> Result<Unpacked<'a>> {
        self.unpack_reusing(Vec::new())
    }

    /// Likewise, in memory from [`Unpacked::into_spare`]: new pages cost as much as decoding does.
    pub fn unpack_reusing(&self, spare: Vec<u8>) -> Result<Unpacked<'a>> {
        let bytes = match &self.compressed {
            Some(compressed) => compressed
                .decode(spare)
                .map_err(|error| self.locate(error))?
                .into(),
            None => Cow::Borrowed(self.bytes),
        };
        if self.kind == Kind::Object {
            let objects = std::iter::once(0..bytes.len()).collect();
            return Ok(Unpacked {
                bytes,
                objects,
                others: Vec::new(),
            });
        }
        let bundle = bundle::parse(&bytes).map_err(|error| self.locate(error))?;
        Ok(Unpacked {
            bytes,
            objects: bundle.objects,
            others: bundle.others,
        })
    }

    /// Adds this container's place to an error about its contents.
    pub fn locate(&self, error: Error) -> Error {
        match (self.kind, self.offset) {
            (Kind::Object, 0) => error,
            _ => error.within(format_args!("{self:?}")),
        }
    }
}

impl fmt::Debug for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {:#x}", self.kind, self.offset)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object => f.write_str("code object"),
            Self::Bundle => f.write_str("bundle"),
            Self::Compressed { version, method } => {
                write!(f, "compressed bundle (v{version}, {method})")
            }
        }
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

    /// The IDs of device entries that are not code objects, such as SPIR-V or bitcode.
    pub fn other_entries(&self) -> &[String] {
        &self.others
    }
}

/// Finds the next of the three magics. No search runs far ahead of the others, so the body of a
/// container is never read, and no byte is searched twice for the same magic.
struct Search<'a> {
    bytes: &'a [u8],
    /// Each magic, and the offset before which it is known not to occur again.
    magics: [(Finder<'static>, usize); 3],
}

impl<'a> Search<'a> {
    const STRIDE: usize = 32 << 10;

    fn new(bytes: &'a [u8]) -> Self {
        let magics = [bundle::MAGIC, compressed::MAGIC, OBJECT_MAGIC];
        Self {
            bytes,
            magics: magics.map(|magic| (Finder::new(magic), 0)),
        }
    }

    fn next(&mut self, from: usize) -> Option<usize> {
        for (_, at) in &mut self.magics {
            *at = from.max(*at);
        }
        loop {
            let (finder, at) = self.magics.iter_mut().min_by_key(|(_, at)| *at)?;
            let rest = self.bytes.get(*at..)?;
            let window = &rest[..rest.len().min(Self::STRIDE + finder.needle().len())];
            match finder.find(window) {
                Some(0) => return Some(*at),
                found => *at += found.unwrap_or(Self::STRIDE),
            }
        }
    }
}
