//! Finds the HIP library.

use std::error::Error as _;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use libloading::Library;

use super::places::{NAMES, candidates, variable};
use super::{Hip, gate};
use crate::base::{Error, ErrorKind, Rejection, Result, bail, lock};

/// Names the one library to use.
const OVERRIDE: &str = "KERNEL_REGISTRY_HIP";

/// The major versions whose ABI we know.
const OLDEST: i32 = 5;
const NEWEST: i32 = 7;

impl Hip {
    /// The process's HIP. A failure is not remembered, so a later call searches again.
    pub fn get() -> Result<&'static Self> {
        static HIP: OnceLock<Hip> = OnceLock::new();
        static SEARCH: Mutex<()> = Mutex::new(());
        gate::pass(|| {
            let _one_at_a_time = lock(&SEARCH);
            if let Some(hip) = HIP.get() {
                return Ok(hip);
            }
            let preloaded = NAMES.iter().any(|name| already_loaded(name).is_some());
            let hip = search()?;
            gate::note_loaded(hip.version, preloaded);
            Ok(HIP.get_or_init(|| hip))
        })
    }
}

fn search() -> Result<Hip> {
    if let Some(path) = variable(OVERRIDE) {
        return open_override(Path::new(&path));
    }
    let mut rejections = Vec::new();
    // A second copy of HIP in one process would know nothing of the first one's streams.
    for name in NAMES {
        let Some(library) = already_loaded(name) else {
            continue;
        };
        match adopt(Ok(library), Path::new(name), NEWEST) {
            Ok(hip) => return Ok(hip),
            Err(reason) => rejections.push(Rejection::new(name, reason)),
        }
    }
    for path in candidates() {
        match adopt(open(&path), &path, NEWEST) {
            Ok(hip) => return Ok(hip),
            Err(reason) => rejections.push(Rejection::new(path.display(), reason)),
        }
    }
    let remedy = if cfg!(windows) {
        "AMD's display driver"
    } else {
        "ROCm's HIP runtime"
    };
    let message = format!("found no HIP library; install {remedy}, or set {OVERRIDE} to its path");
    Err(Error::new(ErrorKind::NoLibrary, message).with_rejections(rejections))
}

/// Opens the library that the user named, however new it is.
fn open_override(path: &Path) -> Result<Hip> {
    adopt(open(path), path, i32::MAX).map_err(|reason| {
        let message = format!("cannot use the library that {OVERRIDE} names");
        Error::new(ErrorKind::NoLibrary, message)
            .with_rejections(vec![Rejection::new(path.display(), &reason)])
            .with_source_of(reason)
    })
}

/// Takes a library for HIP, if it opened and its major version is no later than `newest`.
fn adopt(library: Result<Library, libloading::Error>, path: &Path, newest: i32) -> Result<Hip> {
    let library = library.map_err(not_opened)?;
    // SAFETY: the library has HIP's file name, or the user named it as HIP.
    let hip = unsafe { Hip::new(library, path) }?;
    let version = hip.version;
    if version.0 < OLDEST {
        bail!(NoLibrary, "{version} is older than HIP {OLDEST}");
    }
    if version.0 > newest {
        bail!(
            NoLibrary,
            "{version} is newer than HIP {NEWEST}; name it in {OVERRIDE} to try it"
        );
    }
    Ok(hip)
}

fn not_opened(error: libloading::Error) -> Error {
    // The loader's source is the system's own message, which names a missing dependency.
    Error::new(ErrorKind::NoLibrary, error.source().unwrap_or(&error)).with_source(error)
}

#[cfg(unix)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: we trust the initialisers of what is installed as HIP.
    unsafe { Library::new(path) }
}

#[cfg(unix)]
fn already_loaded(name: &str) -> Option<Library> {
    use libloading::os::unix::{Library, RTLD_LAZY};
    const RTLD_NOLOAD: std::ffi::c_int = 4;
    // The flag has other values elsewhere, where there is no HIP either.
    if !cfg!(target_os = "linux") {
        return None;
    }
    // SAFETY: nothing is loaded, so no initialiser runs.
    unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_NOLOAD) }
        .ok()
        .map(Into::into)
}

#[cfg(windows)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows as os;
    // Never the current folder, where anyone may have left a DLL.
    let (path, flags) = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => (
            std::path::absolute(path).unwrap_or_else(|_| path.into()),
            os::LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | os::LOAD_LIBRARY_SEARCH_DEFAULT_DIRS,
        ),
        _ => (path.into(), os::LOAD_LIBRARY_SEARCH_SYSTEM32),
    };
    // SAFETY: we trust the initialisers of what is installed as HIP.
    unsafe { os::Library::load_with_flags(&path, flags) }.map(Into::into)
}

#[cfg(windows)]
fn already_loaded(name: &str) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(name)
        .ok()
        .map(Into::into)
}
