//! Where the HIP library may lie, in the order in which the places are tried.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The library's file names, newest first.
pub(super) const NAMES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    &[
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "libamdhip64.so.5",
        "libamdhip64.so",
    ]
};

/// The folder of a ROCm installation that holds the library.
const LIBRARY_FOLDER: &str = if cfg!(windows) { "bin" } else { "lib" };

/// An environment variable, unless it is empty.
pub(super) fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// What to open, in order. A bare name is left to the system: to the loader's search on Linux,
/// and to System32 on Windows.
pub(crate) fn candidates() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    // An installation that the user named wins, however old it is.
    for root in ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(variable) {
        for name in NAMES {
            paths.push(Path::new(&root).join(LIBRARY_FOLDER).join(name));
        }
    }
    let other_folders = other_folders();
    for name in NAMES {
        paths.extend(file_in(beside_the_program().as_slice(), name));
        paths.push(name.into());
        if !cfg!(windows) {
            paths.push(Path::new("/opt/rocm/lib").join(name));
        }
        paths.extend(file_in(&other_folders, name));
    }

    let mut distinct = Vec::new();
    for path in paths {
        if !distinct.contains(&path) {
            distinct.push(path);
        }
    }
    distinct
}

/// Each file of this name in `folders`. Most of them have none, which an error need not list.
fn file_in(folders: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let paths = folders.iter().map(|folder| folder.join(name));
    paths.filter(|path| path.is_file()).collect()
}

/// On Linux it is for the program's own run path to name this folder.
fn beside_the_program() -> Option<PathBuf> {
    if !cfg!(windows) {
        return None;
    }
    Some(env::current_exe().ok()?.parent()?.to_owned())
}

/// The folders of `PATH` on Windows, and of the ROCm that pip put in the active Python environment.
fn other_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if cfg!(windows) {
        folders.extend(env::split_paths(&variable("PATH").unwrap_or_default()));
    }
    for root in ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(variable)
    {
        for python in python_folders(Path::new(&root)) {
            let packages = python.join("site-packages");
            folders.push(packages.join("_rocm_sdk_core").join(LIBRARY_FOLDER));
        }
    }
    // A relative one would start at the current folder, where anyone may have left a library.
    folders.retain(|folder| folder.is_absolute());
    folders
}

/// The folders of a Python environment that may hold `site-packages`.
fn python_folders(environment: &Path) -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![environment.join("Lib")];
    }
    let mut folders = Vec::new();
    let entries = fs::read_dir(environment.join("lib")).into_iter().flatten();
    for entry in entries.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b"python") {
            folders.push(entry.path());
        }
    }
    folders.sort();
    folders
}
