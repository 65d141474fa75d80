//! The part of a report that comes from kpack archives: the file itself, or those that a split
//! library names.

use std::path::Path;

use rayon::prelude::*;
use registry_formats::Result;
use registry_formats::kpack::{self, Entry};

use super::listing::Listing;
use super::read::{ReadContainer, read_object};
use super::report::{ContainerJson, KPACK_OBJECT, SplitJson};
use crate::output::portable_path;
use crate::split_library::SplitLibrary;

/// Reads every entry of the archive at `path`.
pub fn read_archive(path: &Path, bytes: &[u8], listing: &Listing) -> Result<Vec<ReadContainer>> {
    let results: Vec<_> = kpack::entries(bytes)?
        .par_iter()
        .map(|entry| read_entry(path, entry, listing))
        .collect();
    results.into_iter().collect()
}

/// Reads the entries that a split library has in its archives.
pub fn read_library(library: &SplitLibrary, listing: &Listing) -> Result<Vec<ReadContainer>> {
    let results: Vec<_> = library
        .entries()?
        .par_iter()
        .map(|(archive, entry)| {
            let read = read_entry(&archive.path, entry, listing);
            read.map_err(|error| archive.locate(error))
        })
        .collect();
    results.into_iter().collect()
}

pub fn describe(library: &SplitLibrary) -> SplitJson {
    SplitJson {
        bundles: library.bundles.clone(),
        search_paths: library
            .search_paths
            .iter()
            .map(|path| portable_path(path))
            .collect(),
        archives: library
            .archives
            .iter()
            .map(|archive| portable_path(&archive.path))
            .collect(),
    }
}

fn read_entry(archive: &Path, entry: &Entry<'_>, listing: &Listing) -> Result<ReadContainer> {
    let mut objects = Vec::new();
    let mut other_entries = Vec::new();
    if entry.is_code_object {
        let object = read_object(&entry.decode()?, listing);
        objects.push(object.map_err(|error| entry.locate(error))?);
    } else {
        other_entries.push(entry.target.to_owned());
    }
    let container = ContainerJson {
        kind: KPACK_OBJECT,
        offset: entry.offset,
        size: entry.stored.len(),
        compression: entry.method.map(|method| method.to_string()),
        other_entries,
        bundle: Some(entry.bundle.to_owned()),
        archive: Some(portable_path(archive)),
    };
    Ok(ReadContainer { container, objects })
}
