//! Every copy of HIP in the places that `Device::open` searches. Only the one in use is loaded.

use std::path::{Path, PathBuf};
use std::{env, fs};

use registry_runtime::__private::{hip_address, hip_candidates, hip_library};
use serde::Serialize;

use super::system::{self, System};

/// One file with the name of HIP's library.
#[derive(Serialize)]
pub struct HipCopy {
    pub path: String,
    /// Whether `Device::open` takes this one.
    pub used: bool,
}

/// The copies in the order of the search, each once however many links lead to it.
pub fn find(system: &System) -> Vec<HipCopy> {
    let mut paths = Vec::new();
    paths.extend(system::variable("KERNEL_REGISTRY_HIP").map(PathBuf::from));
    for candidate in hip_candidates() {
        paths.extend(files_for(system, candidate));
    }
    // The loader may know of places that we do not.
    let used = file_in_use(system);
    paths.extend(used.clone());
    let used = used.and_then(|path| path.canonicalize().ok());

    let mut seen = Vec::new();
    let mut copies = Vec::new();
    for path in paths {
        let Ok(file) = path.canonicalize() else {
            continue;
        };
        if !seen.contains(&file) {
            copies.push(HipCopy {
                path: super::text_of(&path),
                used: used.as_ref() == Some(&file),
            });
            seen.push(file);
        }
    }
    copies
}

/// The files that `candidate` may stand for: itself, or where the system looks for a bare name.
fn files_for(system: &System, candidate: PathBuf) -> Vec<PathBuf> {
    if candidate.components().count() > 1 {
        return vec![candidate];
    }
    if cfg!(windows) {
        let windows = PathBuf::from(env::var_os("SystemRoot").unwrap_or_default());
        return vec![windows.join("System32").join(candidate)];
    }
    let mut files = Vec::new();
    if let Some(folders) = system::variable("LD_LIBRARY_PATH") {
        files.extend(env::split_paths(&folders).map(|folder| folder.join(&candidate)));
    }
    // Among its binary tables, the loader's cache has each library's path as a C string.
    let cache = fs::read(system.path("etc/ld.so.cache")).unwrap_or_default();
    for text in String::from_utf8_lossy(&cache).split('\0') {
        if text.starts_with('/') && Path::new(text).ends_with(&candidate) {
            files.push(text.into());
        }
    }
    files
}

fn file_in_use(system: &System) -> Option<PathBuf> {
    let (opened, _) = hip_library().ok()?;
    if cfg!(windows) || opened.components().count() > 1 {
        return files_for(system, opened).pop();
    }
    file_mapped_at(hip_address().ok()?)
}

/// The file whose contents lie at `address` in this process, on Linux.
fn file_mapped_at(address: usize) -> Option<PathBuf> {
    let mappings = fs::read_to_string("/proc/self/maps").ok()?;
    // A line reads `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
    for line in mappings.lines() {
        let (start, rest) = line.split_once('-')?;
        let (end, rest) = rest.split_once(' ')?;
        let start = usize::from_str_radix(start, 16).ok()?;
        let end = usize::from_str_radix(end, 16).ok()?;
        if (start..end).contains(&address) {
            return Some(rest[rest.find('/')?..].into());
        }
    }
    None
}
