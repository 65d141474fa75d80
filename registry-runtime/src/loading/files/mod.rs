//! Code that comes from a folder or from bytes at run time. HIP sees none of it unchecked.

mod search;
mod signature;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use registry_model::text::printable;

use super::{Choice, Processor};
use crate::base::{Error, ErrorKind, Result};
use search::{Search, Winner};

/// The bytes up to which a file is simply read, which gives the most exact reason to refuse it.
const SMALL_FILE: u64 = 1 << 20;

/// Loads the best code in `folder`, trying the audited files' own paths before all others.
pub(crate) fn load_folder(
    choice: Choice<'_>,
    processor: &'static Processor,
    folder: &Path,
) -> Result<Winner> {
    let mut search = Search::new(choice, processor)?;
    let mut audited_paths = Vec::new();
    for code in search.suitable_code() {
        for tail in tails(code.path()) {
            audited_paths.push(folder.join(tail));
        }
    }
    audited_paths.retain(|path| path.is_file());
    audited_paths.sort();
    audited_paths.dedup();
    for path in &audited_paths {
        read_into(&mut search, path);
    }
    if !search.has_best_possible() {
        let mut others = files_in(folder).map_err(|error| cannot_list(folder, error))?;
        others.retain(|path| !audited_paths.contains(path));
        search_among(&mut search, others);
    }
    search.load(&format!(" in {}", folder.display()))
}

/// Kernels may lie beside a model's weights. So large files come last, the smallest first, and each is
/// read only if it is still needed and may hold the code.
fn search_among(search: &mut Search<'_>, paths: Vec<PathBuf>) {
    let mut large = Vec::new();
    for path in paths {
        match fs::metadata(&path) {
            Ok(file) if file.is_file() && file.len() > SMALL_FILE => large.push((file.len(), path)),
            _ => read_into(search, &path),
        }
    }
    large.sort();
    for (size, path) in large {
        if search.has_best_possible() {
            return;
        }
        match read_opening(&path) {
            Ok(opening) if search.consider_opening(&path, &opening, size) => {
                read_into(search, &path)
            }
            Ok(_) => {}
            Err(error) => search.reject_unreadable(&path, error),
        }
    }
}

/// Enough of a file to tell its format.
fn read_opening(path: &Path) -> io::Result<Vec<u8>> {
    let mut opening = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut opening)?;
    Ok(opening)
}

/// Loads the best code in a code object, bundle or library.
pub(crate) fn load_bytes(
    choice: Choice<'_>,
    processor: &'static Processor,
    bytes: &[u8],
) -> Result<Winner> {
    let mut search = Search::new(choice, processor)?;
    search.consider(Path::new("the given bytes"), bytes);
    search.load("")
}

/// `c`, `b/c` and `a/b/c` for `../a/b/c`.
fn tails(path: &str) -> Vec<PathBuf> {
    let mut tails: Vec<PathBuf> = Vec::new();
    for component in Path::new(path).components().rev() {
        let Component::Normal(name) = component else {
            break;
        };
        let mut tail = PathBuf::from(name);
        if let Some(shorter) = tails.last() {
            tail.push(shorter);
        }
        tails.push(tail);
    }
    tails
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| !path.is_dir());
    paths.sort();
    Ok(paths)
}

fn cannot_list(folder: &Path, error: io::Error) -> Error {
    Error::from_source(ErrorKind::InvalidFile, error)
        .context(format_args!("cannot list the folder {}", folder.display()))
}

fn read_into(search: &mut Search<'_>, path: &Path) {
    match read_regular_file(path) {
        Ok(bytes) => search.consider(path, &bytes),
        Err(error) => search.reject_unreadable(path, error),
    }
}

/// Reading a pipe or a device might never end.
fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read(path)
}

/// A path as messages show it.
fn label(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}
