//! Line tables, by which the CPU device's reports name a line of source.
//!
//! No table is pinned, and none is needed: without one, a report names the instruction.

use std::path::Path;

use registry_model::digest::Sha256;
use registry_model::lines::LineTable;
use registry_model::lock::Prebuilt;

use crate::facts::Content;
use crate::files::Files;
use crate::package::Package;

/// The table that a build puts in the program for an object.
pub(crate) fn to_keep(
    package: &Package,
    files: &mut Files,
    content: &Content,
) -> Option<LineTable> {
    let sources = &package.manifest.sources;
    let origin = content.origin.as_ref();
    let is_kept = cfg!(feature = "cpu") && origin.is_none_or(|it| sources[it.set].keeps_lines());
    is_kept.then(|| find(package, files, content, of_object))?
}

/// The table of an object. `of_object` makes one from DWARF, which not every build can read.
pub fn find(
    package: &Package,
    files: &mut Files,
    content: &Content,
    of_object: fn(&[u8]) -> Option<LineTable>,
) -> Option<LineTable> {
    let Some(origin) = &content.origin else {
        return of_object(content.bytes.as_ref()?);
    };
    if let Some(debug) = &origin.debug {
        return of_object(debug);
    }

    let sources = &package.manifest.sources[origin.set];
    let pin = package.pinned.sources.get(sources.name.as_str())?;
    let path = path_beside(&origin.path);
    let Ok(bytes) = files.read(&path) else {
        files.watch_for([Path::new(&path)].into_iter());
        return None;
    };
    let table = LineTable::parse(&bytes)?;
    (table.stamp == stamp(&table, origin.sha256, pin)).then_some(table)
}

/// A prebuilt object is stripped, so its table lies in a file beside it.
pub fn path_beside(object_path: &str) -> String {
    format!("{}.lines", object_path.trim_end_matches(".hsaco"))
}

/// What ties a table to its object. The object's digest would not do alone, as a new comment moves
/// the lines and leaves the code.
pub fn stamp(table: &LineTable, object: Sha256, pin: &Prebuilt) -> Sha256 {
    let mut digests = object.0.to_vec();
    for source in table.files().filter_map(|path| pin.input_sha256.get(path)) {
        digests.extend(source.0);
    }
    Sha256::of(&digests)
}

#[cfg(feature = "cpu")]
fn of_object(bytes: &[u8]) -> Option<LineTable> {
    registry_formats::lines::of_object(bytes)
}

#[cfg(not(feature = "cpu"))]
fn of_object(_: &[u8]) -> Option<LineTable> {
    None
}
