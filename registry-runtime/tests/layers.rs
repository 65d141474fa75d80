//! Holds the source to the layers that `lib.rs` describes.

use std::fs;
use std::path::{Path, PathBuf};

/// Each folder below `handles`, and the others that it may use. `handles` may use them all.
const LAYERS: [(&str, &[&str]); 5] = [
    ("arg", &[]),
    ("base", &[]),
    ("table", &["arg", "base"]),
    ("backend", &["arg", "base", "table"]),
    ("loading", &["arg", "base", "table", "backend"]),
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// The lines of a file, without its comments and the tests at its end.
fn code_of(file: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for line in fs::read_to_string(file).unwrap().lines() {
        if line == "#[cfg(test)]" {
            break;
        }
        if !line.trim_start().starts_with("//") {
            lines.push(line.to_owned());
        }
    }
    lines
}

/// What follows each way to the crate's root in `line`, of a module that lies `depth` below it.
fn paths_from_root(line: &str, depth: usize) -> Vec<&str> {
    let mut paths: Vec<&str> = line.split("crate::").skip(1).collect();
    paths.extend(line.split(&"super::".repeat(depth)).skip(1));
    paths
}

#[test]
fn no_layer_reaches_upward() {
    let mut paths_read = 0;
    for (layer, lower) in LAYERS {
        for file in files_under(&source().join(layer)) {
            let components = file.strip_prefix(source()).unwrap().components().count();
            let file_depth = components - usize::from(file.ends_with("mod.rs"));
            let mut depth = file_depth;
            for line in code_of(&file) {
                // A module within the file lies one level deeper.
                if line.contains("mod ") && line.ends_with('{') {
                    depth += 1;
                } else if line == "}" {
                    depth = file_depth;
                }
                // The root's re-exports are refused too, as they would hide the layer.
                for path in paths_from_root(&line, depth) {
                    let module = path.split([':', ';']).next().unwrap();
                    let is_allowed = module == layer || lower.contains(&module);
                    assert!(is_allowed, "{} reaches upward: {line}", file.display());
                    paths_read += 1;
                }
            }
        }
    }
    assert!(paths_read > 0);
}

#[test]
fn loading_names_no_kind_of_device() {
    for file in files_under(&source().join("loading")) {
        for line in code_of(&file) {
            for kind in ["hip::", "cpu::", "dry_run::", "Callee::"] {
                assert!(!line.contains(kind), "{}: {line}", file.display());
            }
        }
    }
}

#[test]
fn all_code_is_in_a_layer() {
    for entry in fs::read_dir(source()).unwrap() {
        let name = entry.unwrap().file_name();
        let is_on_top = ["handles", "lib.rs", "private.rs"]
            .iter()
            .any(|top| name == *top);
        let is_below = LAYERS.iter().any(|(layer, _)| name == *layer);
        assert!(is_on_top || is_below, "{name:?} is in no layer");
    }
}
