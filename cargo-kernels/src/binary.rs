//! The names of the files that a library's code objects are written to.

use std::collections::HashSet;
use std::path::Path;

use registry_model::target::TargetId;
use registry_pin::catalog::file::Bundle;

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
        let mut name = format!("{}/{}", target.folder_name(), self.stem);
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
