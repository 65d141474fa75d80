//! The AMD code objects of a file, wherever they lie: in it, or in the archives that it names.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use registry_formats::container::Container;
use registry_formats::{Error, Result, container, fatbin, kpack};
use registry_model::target::TargetId;

use crate::output;
use crate::split_library::{MISSING_ARCHIVE_FIX, SplitLibrary};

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

/// Calls `visit` with each code object of the file at `path`, whose content is `bytes`.
pub fn for_each_object(
    path: &Path,
    bytes: &[u8],
    mut visit: impl FnMut(Bundle, &[u8]) -> Result<()>,
) -> Result<()> {
    if kpack::is_archive(bytes) {
        let entries = kpack::entries(bytes)?;
        let bundles = bundles_of(entries.iter(), 0);
        for entry in &entries {
            visit_entry(entry, bundles[entry.bundle], &mut visit)?;
        }
    } else if let Some(library) = SplitLibrary::follow(path, bytes)? {
        let entries = library.entries()?;
        if entries.is_empty() {
            return Err(missing_archive(&library));
        }
        // Splitting moves only the bundles that HIP registers, and leaves any other code in place.
        let containers = container::scan(bytes)?;
        let bundles = bundles_of(entries.iter().map(|(_, entry)| entry), containers.len());
        for (archive, entry) in &entries {
            visit_entry(entry, bundles[entry.bundle], &mut visit)
                .map_err(|error| archive.locate(error))?;
        }
        visit_containers(&containers, bundles.len(), &mut visit)?;
    } else {
        visit_containers(&container::scan(bytes)?, 0, &mut visit)?;
    }
    Ok(())
}

/// Visits the containers in a file itself. They are numbered after its `archived` bundles.
fn visit_containers(
    containers: &[Container<'_>],
    archived: usize,
    visit: &mut impl FnMut(Bundle, &[u8]) -> Result<()>,
) -> Result<()> {
    for (index, container) in containers.iter().enumerate() {
        let bundle = Bundle {
            number: archived + index + 1,
            count: archived + containers.len(),
            is_archived: archived > 0,
        };
        for object in container.unpack()?.objects() {
            visit(bundle, object).map_err(|error| container.locate(error))?;
        }
    }
    Ok(())
}

/// Numbers the bundles of `entries`, for a file that has `others` besides.
fn bundles_of<'a>(
    entries: impl Iterator<Item = &'a kpack::Entry<'a>>,
    others: usize,
) -> HashMap<&'a str, Bundle> {
    let mut names: Vec<&str> = entries.map(|entry| entry.bundle).collect();
    // The names end in numbers, so this puts `#9` before `#10`.
    names.sort_by_key(|name| (name.len(), *name));
    names.dedup();
    let mut bundles = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        let bundle = Bundle {
            number: index + 1,
            count: names.len() + others,
            is_archived: true,
        };
        bundles.insert(*name, bundle);
    }
    bundles
}

fn visit_entry(
    entry: &kpack::Entry<'_>,
    bundle: Bundle,
    visit: &mut impl FnMut(Bundle, &[u8]) -> Result<()>,
) -> Result<()> {
    if !entry.is_code_object {
        return Ok(());
    }
    visit(bundle, &entry.decode()?).map_err(|error| entry.locate(error))
}

fn missing_archive(library: &SplitLibrary) -> Error {
    let paths = library.search_paths.iter().map(|path| output::path(path));
    Error::new(
        format_args!(
            "it is a split library, and its GPU code was not found in {}",
            output::list(paths)
        ),
        MISSING_ARCHIVE_FIX,
    )
}

/// Why a file in which [`for_each_object`] finds nothing is of no use.
pub fn no_code_object(bytes: &[u8]) -> Error {
    if fatbin::scan(bytes).is_ok_and(|fatbins| !fatbins.is_empty()) {
        let fix = "add the AMD code that replaces them, then name this file under `libraries`";
        return Error::new("its kernels are for NVIDIA GPUs", fix);
    }
    Error::new(
        "it holds no AMD code object",
        container::describe_other(bytes),
    )
}

/// Gives each object of one file a path of its own, such as `gfx942/librocrand-3.hsaco`.
pub struct ObjectPaths {
    stem: String,
    taken: HashSet<String>,
}

impl ObjectPaths {
    pub fn of(file: &Path) -> Self {
        Self {
            stem: stem(file),
            taken: HashSet::new(),
        }
    }

    /// The path of the file's next object. Sorted paths keep the order of the bundles.
    pub fn next(&mut self, bundle: Bundle, target: TargetId) -> String {
        let mut name = format!("{}/{}", folder_of(target), self.stem);
        if bundle.count > 1 {
            let width = bundle.count.to_string().len();
            name += &format!("-{:0width$}", bundle.number);
        }
        // A bundle can have two objects for one target, as for HIP and for OpenMP.
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name + ".hsaco"
    }
}

/// The name of a folder for the code of `target`. Windows allows no colon in one.
pub fn folder_of(target: TargetId) -> String {
    target.to_string().replace(':', "-")
}

/// A file's name without its extension, and without what changes from one release to the next: the
/// numbers after `.so`, and the eight hex digits that a Python wheel adds.
pub fn stem(file: &Path) -> String {
    let name = format!("{}.", file.file_name().unwrap_or_default().display());
    let Some((library, _version)) = name.split_once(".so.") else {
        return file.file_stem().unwrap_or_default().display().to_string();
    };
    match library.rsplit_once('-') {
        Some((plain, hash)) if is_wheel_hash(hash) => plain.to_owned(),
        _ => library.to_owned(),
    }
}

fn is_wheel_hash(text: &str) -> bool {
    text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
