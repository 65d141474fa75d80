//! What a split library says of where its bundles went.

use std::collections::BTreeSet;

use super::{check_count, read_name, required};
use crate::bytes::Fields;
use crate::container::split::{self, MOVED_WRAPPER, Names, WRAPPERS};
use crate::msgpack::Reader;
use crate::{Error, Result, host, limits};

/// The text in a search path that stands for the GPU's target.
pub const TARGET_PLACEHOLDER: &str = "@GFXARCH@";

const REFERENCE: Names = [b".rocm_kpack_ref", b".kpackrf"];

/// A wrapper is a magic number, a version, a pointer, and the number of its bundle.
const WRAPPER_SIZE: usize = 24;
const BUNDLE_NUMBER_OFFSET: u64 = 16;

/// Where HIP looks for the bundles of a split library.
#[derive(Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// The name that each of the library's bundles has in an archive.
    pub bundles: Vec<String>,
    /// The archives, in the order in which they are tried, relative to the library's folder.
    /// A path may hold [`TARGET_PLACEHOLDER`].
    pub search_paths: Vec<&'a str>,
}

impl<'a> Reference<'a> {
    /// The reference of a split library, or `None` for any other file. Fails if the library is
    /// split, but its reference is missing or damaged.
    pub fn of(library: &'a [u8]) -> Result<Option<Self>> {
        let sections = host::sections(library);
        if !split::has_moved_wrappers(&sections) {
            return Ok(None);
        }
        host::check_whole(library)?;
        let (Some(wrappers), Some(reference)) = (
            split::find(&sections, WRAPPERS),
            split::find(&sections, REFERENCE),
        ) else {
            return Err(Error::damaged(
                "it is a split library, but names no kpack archive",
            ));
        };
        match Self::parse(reference.data, wrappers.data) {
            Ok(reference) => Ok(Some(reference)),
            Err(error) => Err(error.within("its reference to kpack archives")),
        }
    }

    fn parse(reference: &'a [u8], wrappers: &[u8]) -> Result<Self> {
        let reader = &mut Reader::new(reference);
        let mut library_name = None;
        let mut search_paths = Vec::new();
        for _ in 0..reader.map()? {
            match reader.key()? {
                b"kernel_name" => library_name = Some(read_name(reader)?),
                b"kpack_search_paths" => search_paths = read_search_paths(reader)?,
                _ => reader.skip()?,
            }
        }
        let library_name = required(library_name, "kernel_name")?;
        required(search_paths.first(), "kpack_search_paths")?;
        let numbers = bundle_numbers(wrappers);
        check_count(numbers.len(), "bundles", limits::SPLIT_BUNDLES)?;
        let mut bundles = Vec::new();
        for number in numbers {
            bundles.push(format!("{library_name}#{number}"));
        }
        Ok(Self {
            bundles,
            search_paths,
        })
    }
}

fn read_search_paths<'a>(reader: &mut Reader<'a>) -> Result<Vec<&'a str>> {
    let count = reader.array()?;
    check_count(count, "search paths", limits::SEARCH_PATHS)?;
    (0..count).map(|_| read_name(reader)).collect()
}

/// Several wrappers may stand for one bundle. In a PE file, padding follows the last.
fn bundle_numbers(wrappers: &[u8]) -> BTreeSet<u32> {
    let mut numbers = BTreeSet::new();
    for wrapper in wrappers.chunks_exact(WRAPPER_SIZE) {
        if wrapper.starts_with(MOVED_WRAPPER) {
            numbers.extend(Fields::at(wrapper, BUNDLE_NUMBER_OFFSET).and_then(|mut at| at.u32()));
        }
    }
    numbers
}
