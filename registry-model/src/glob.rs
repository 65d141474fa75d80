//! The manifest's paths. Each part between slashes is a [`pattern`], and `**` is any number of
//! folders.

use std::path::Path;

use crate::pattern;

/// One spelling for a path or a glob, on every OS.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        // An empty first part is the root of an absolute path.
        if part != "." && (index == 0 || !part.is_empty()) {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// Whether `glob` would find `path`, if the file were there.
pub fn matches(glob: &str, path: &str) -> bool {
    let glob = normalize(glob);
    let parts: Vec<&str> = glob.split('/').collect();
    let names: Vec<&str> = path.split('/').collect();
    parts_match(&parts, &names)
}

fn parts_match(parts: &[&str], names: &[&str]) -> bool {
    match (parts, names) {
        (["**"], [_, ..]) => true,
        (["**", rest @ ..], [_, ..]) => {
            (0..names.len()).any(|skipped| parts_match(rest, &names[skipped..]))
        }
        ([part, parts @ ..], [name, names @ ..]) => {
            name_matches(part, name) && parts_match(parts, names)
        }
        _ => parts.is_empty() && names.is_empty(),
    }
}

/// As in a shell, a wildcard leaves out hidden files, such as the `._NAME` that macOS leaves.
fn name_matches(part: &str, name: &str) -> bool {
    pattern::matches(part, name) && (!name.starts_with('.') || part.starts_with('.'))
}

/// Whether the wildcards in `part` find this file or folder. They also leave out a cache, such as
/// Cargo's `target`, which holds copies of the very files that are being looked for.
pub fn finds(part: &str, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name_matches(part, &name) && !path.join("CACHEDIR.TAG").exists()
}
