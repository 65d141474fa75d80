//! Where the GPU code of a file lies: in the file itself, or in the kpack archives that it names.
//!
//! A [`BinaryFile`] has [`Part`]s, which can be read one by one or in parallel.

mod contents;
mod split_library;

use std::collections::BTreeSet;
use std::path::Path;

use registry_formats::container::{self, Container};
use registry_formats::fatbin::{self, Fatbin};
use registry_formats::{Error, Result, kpack};

pub use contents::Contents;
pub use split_library::{Archive, MISSING_ARCHIVE_FIX, SplitLibrary};

/// A file of any kind, in which GPU code was looked for. Nothing is decoded yet.
pub struct BinaryFile<'a> {
    bytes: &'a [u8],
    /// The bundles and bare objects among its own bytes.
    pub containers: Vec<Container<'a>>,
    /// Its archives, if it is a split library.
    pub split: Option<SplitLibrary>,
}

/// As much of a file's AMD code as is decoded at once.
pub struct Part<'a> {
    pub bundle: Bundle,
    pub stored: Stored<'a>,
}

/// How a part is stored.
pub enum Stored<'a> {
    Container(Container<'a>),
    /// An entry of a kpack archive: of the one given, or else of the file itself.
    Kpack(kpack::Entry<'a>, Option<&'a Archive>),
}

/// One of the things in a part.
pub enum Code<'a> {
    /// An AMD code object.
    Object(&'a [u8]),
    /// Device code of another kind, such as SPIR-V or bitcode, with the ID of its entry.
    Other { id: &'a str, bytes: &'a [u8] },
}

/// The bundle that an object is from. A library has one for each source file, with an object for
/// each target.
#[derive(Clone, Copy)]
pub struct Bundle {
    /// Its place among the file's bundles, from 1.
    pub number: usize,
    /// How many the file has.
    pub count: usize,
    /// Whether it is from a kpack archive or a split library, which builds cannot read.
    pub is_archived: bool,
}

/// Calls `visit` with each code object of the file at `path`, whose content is `bytes`. Fails for a
/// split library whose code is not found.
pub fn for_each_object(
    path: &Path,
    bytes: &[u8],
    mut visit: impl FnMut(Bundle, &[u8]) -> Result<()>,
) -> Result<()> {
    let file = BinaryFile::open(path, bytes)?;
    let parts = file.parts()?;
    if let Some(error) = file.missing_archive(&parts) {
        return Err(error);
    }
    for part in parts {
        part.read(|codes| {
            codes.iter().try_for_each(|code| match code {
                Code::Object(object) => visit(part.bundle, object),
                Code::Other { .. } => Ok(()),
            })
        })?;
    }
    Ok(())
}

/// Why a file in which [`for_each_object`] finds nothing is of no use.
pub fn no_code_object(bytes: &[u8]) -> Error {
    if fatbin::scan(bytes).is_ok_and(|fatbins| !fatbins.is_empty()) {
        let fix =
            "to replace one of them, run `cargo kernels add FILE KERNEL` with this file alone";
        return Error::new("its kernels are for NVIDIA GPUs", fix);
    }
    Error::new(
        "it holds no AMD code object",
        container::describe_other(bytes),
    )
}

impl<'a> BinaryFile<'a> {
    /// `bytes` are the content of the file at `path`.
    pub fn open(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        let mut file = Self {
            bytes,
            containers: Vec::new(),
            split: None,
        };
        if !kpack::is_archive(bytes) {
            // Splitting moves only the bundles that HIP registers, and leaves other code in place.
            file.containers = container::scan(bytes)?;
            file.split = SplitLibrary::follow(path, bytes)?;
        }
        Ok(file)
    }

    /// What it has in archives, and then its own containers.
    pub fn parts(&self) -> Result<Vec<Part<'_>>> {
        let mut entries = Vec::new();
        if let Some(library) = &self.split {
            let found = library.entries()?.into_iter();
            entries.extend(found.map(|(archive, entry)| (entry, Some(archive))));
        } else if kpack::is_archive(self.bytes) {
            let found = kpack::entries(self.bytes)?.into_iter();
            entries.extend(found.map(|entry| (entry, None)));
        }
        let archived: BTreeSet<_> = entries.iter().map(|(it, _)| bundle_order(it)).collect();
        let archived = Vec::from_iter(archived);
        let bundle = |index| Bundle {
            number: index + 1,
            count: archived.len() + self.containers.len(),
            is_archived: !archived.is_empty(),
        };
        let mut parts = Vec::new();
        for (entry, archive) in entries {
            parts.push(Part {
                bundle: bundle(archived.partition_point(|&it| it < bundle_order(&entry))),
                stored: Stored::Kpack(entry, archive),
            });
        }
        for (index, &container) in self.containers.iter().enumerate() {
            parts.push(Part {
                bundle: bundle(archived.len() + index),
                stored: Stored::Container(container),
            });
        }
        Ok(parts)
    }

    /// The error for a split library none of whose `parts` is from an archive.
    pub fn missing_archive(&self, parts: &[Part<'_>]) -> Option<Error> {
        let library = self.split.as_ref()?;
        (parts.len() == self.containers.len()).then(|| library.missing_archive())
    }

    /// The NVIDIA fatbins between its containers.
    pub fn fatbins(&self) -> Result<Vec<Fatbin<'a>>> {
        if kpack::is_archive(self.bytes) {
            return Ok(Vec::new());
        }
        let containers = self.containers.iter();
        let taken = containers.map(|it| it.offset..it.offset + it.bytes.len());
        fatbin::scan_except(self.bytes, taken)
    }
}

/// The names of bundles end in numbers, and this puts `#9` before `#10`.
fn bundle_order<'a>(entry: &kpack::Entry<'a>) -> (usize, &'a str) {
    (entry.bundle.len(), entry.bundle)
}

impl Part<'_> {
    /// Decodes it, and calls `visit` with the things in it. Errors are given the part's place.
    pub fn read<T>(&self, visit: impl FnOnce(&[Code<'_>]) -> Result<T>) -> Result<T> {
        match &self.stored {
            Stored::Container(container) => {
                let unpacked = container.unpack()?;
                let others = unpacked.other_entries();
                let others = others.map(|(id, bytes)| Code::Other { id, bytes });
                let all = Vec::from_iter(unpacked.objects().map(Code::Object).chain(others));
                visit(&all).map_err(|it| container.locate(it))
            }
            Stored::Kpack(entry, None) => read_entry(entry, visit),
            Stored::Kpack(entry, Some(archive)) => {
                read_entry(entry, visit).map_err(|error| archive.locate(error))
            }
        }
    }
}

fn read_entry<T>(
    entry: &kpack::Entry<'_>,
    visit: impl FnOnce(&[Code<'_>]) -> Result<T>,
) -> Result<T> {
    let result = if entry.is_code_object {
        visit(&[Code::Object(&entry.decode()?)])
    } else {
        visit(&[Code::Other {
            id: entry.target,
            bytes: entry.stored,
        }])
    };
    result.map_err(|error| entry.locate(error))
}
