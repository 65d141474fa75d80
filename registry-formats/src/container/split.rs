//! Recognising a split library: one whose bundles ROCm's build system has moved to kpack archives.
//!
//! Splitting cuts only whole pages out of the file, so pieces of the bundles stay behind, and a
//! small one may stay whole. HIP never loads those. Nothing but the sections tells them apart from
//! live code, so this is where their names count.

use std::ops::Range;

use crate::host::{self, Section};

/// A section's name in an ELF file, and in a PE file, which allows only eight bytes.
pub(crate) type Names = [&'static [u8]; 2];

/// The section that holds a wrapper for each bundle, which the library registers with HIP.
pub(crate) const WRAPPERS: Names = [b".hipFatBinSegment", b".hipFatB"];

/// The section that held the bundles.
pub(super) const BUNDLES: Names = [b".hip_fatbin", b".hip_fat"];

/// How a wrapper starts once its bundle has been moved.
pub(crate) const MOVED_WRAPPER: &[u8] = b"HIPK";

/// Whether this is a library or program whose bundles have been moved to kpack archives.
pub fn is_split(bytes: &[u8]) -> bool {
    has_moved_wrappers(&host::sections(bytes))
}

pub(crate) fn has_moved_wrappers(sections: &[Section<'_>]) -> bool {
    find(sections, WRAPPERS).is_some_and(|wrappers| wrappers.data.starts_with(MOVED_WRAPPER))
}

pub(crate) fn find<'s, 'a>(sections: &'s [Section<'a>], names: Names) -> Option<&'s Section<'a>> {
    sections.iter().find(|section| section.is_one_of(&names))
}

/// Where the remains of a split library's bundles lie. The range is empty for any other file.
///
/// The offset and size of their own section no longer describe the file, so the remains are taken
/// to be all that lies between its neighbours.
pub(super) fn dead_bytes(bytes: &[u8]) -> Range<usize> {
    let sections = host::sections(bytes);
    let Some(bundles) = find(&sections, BUNDLES) else {
        return 0..0;
    };
    if !has_moved_wrappers(&sections) {
        return 0..0;
    }
    let mut start = 0;
    let mut nearest_address = 0;
    for section in &sections {
        if !section.data.is_empty()
            && section.address > nearest_address
            && section.address < bundles.address
        {
            nearest_address = section.address;
            start = section.offset + section.data.len();
        }
    }
    let mut end = bytes.len();
    for section in &sections {
        if !section.data.is_empty() && !section.is_one_of(&BUNDLES) && section.offset >= start {
            end = end.min(section.offset);
        }
    }
    start..end
}
