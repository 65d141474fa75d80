//! Line tables, by which the CPU device's reports name a line of source.
//!
//! No table is pinned, and none is needed: without one, a report names the instruction.

use std::path::Path;

use registry_model::digest::Sha256;
use registry_model::lines::LineTable;
use registry_model::lock::Prebuilt;

use crate::files::Files;
use crate::manifest::Cpu;
use crate::observe::Content;
use crate::package::Package;

/// The table that a build puts in the program for the object with this digest.
pub(crate) fn to_keep(
    package: &Package,
    files: &mut Files,
    digest: Sha256,
    content: &Content,
) -> Option<LineTable> {
    if !cfg!(feature = "cpu") {
        return None;
    }
    let Some(origin) = &content.origin else {
        return of_object(content.bytes.as_ref()?);
    };
    let sources = &package.manifest.sources[origin.set];
    if !sources.keeps_lines() {
        return None;
    }
    if let Some(debug) = &content.debug {
        return of_object(debug);
    }

    let pin = package.pinned.sources.get(sources.name.as_str())?;
    let mut outputs = pin.outputs.iter();
    let output = outputs.find(|it| it.sha256 == digest && it.source == origin.source)?;
    let path = path_beside(&output.path);
    let Ok(bytes) = files.read(&path) else {
        files.watch_for([Path::new(&path)].into_iter());
        return None;
    };
    let table = LineTable::parse(&bytes)?;
    (table.stamp == stamp(&table, digest, pin)).then_some(table)
}

/// Whether a build with the `cpu` feature could keep a table for this object.
pub(crate) fn can_have(package: &Package, content: &Content) -> bool {
    match &content.origin {
        Some(origin) => {
            let cpu = package.manifest.sources[origin.set].cpu.as_deref();
            origin.has_debug_information() && !matches!(cpu, Some(Cpu::Never))
        }
        None => content.bytes.as_deref().and_then(of_object).is_some(),
    }
}

/// The path and the bytes of the table of a prebuilt object, which has none in itself. `debug` is
/// that object before it was stripped.
pub(crate) fn file_for(
    object_path: &str,
    digest: Sha256,
    debug: &[u8],
    pin: &Prebuilt,
) -> Option<(String, Vec<u8>)> {
    let mut table = of_object(debug)?;
    table.stamp = stamp(&table, digest, pin);
    Some((path_beside(object_path), table.to_bytes()))
}

fn path_beside(object_path: &str) -> String {
    format!("{}.lines", object_path.trim_end_matches(".hsaco"))
}

/// The object's digest would not do alone, as a new comment moves the lines and leaves the code.
fn stamp(table: &LineTable, object: Sha256, pin: &Prebuilt) -> Sha256 {
    let mut digests = object.0.to_vec();
    for source in table.files().filter_map(|path| pin.input_sha256.get(path)) {
        digests.extend(source.0);
    }
    Sha256::of(&digests)
}

/// An object whose lines cannot be read is still good code, so that is no finding.
#[cfg(feature = "cpu")]
fn of_object(bytes: &[u8]) -> Option<LineTable> {
    let object = registry_formats::code_object::CodeObject::parse(bytes).ok()?;
    let table = registry_formats::lines::line_table(&object).ok()?;
    let has_lines = table.files().next().is_some();
    has_lines.then_some(table)
}

#[cfg(not(feature = "cpu"))]
fn of_object(_: &[u8]) -> Option<LineTable> {
    None
}
