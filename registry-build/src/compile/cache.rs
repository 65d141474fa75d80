//! Reuses a compiler's products until the command, or a file that it read, changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::CompileError;
use super::files::{self, fingerprint};

/// What one compilation gives.
pub(super) struct Products {
    /// The files that it made.
    pub files: Vec<Vec<u8>>,
    /// The files that it read; relative ones are the package's.
    pub inputs: Vec<PathBuf>,
    pub warnings: String,
}

/// The start of a cache file. A NUL and the products follow, so that all is replaced in one step.
#[derive(Serialize, Deserialize)]
struct Header {
    command: String,
    inputs: Vec<String>,
    state_of_inputs: String,
    warnings: String,
    lengths: Vec<usize>,
}

/// The products stored at `entry`, if `command` made them from the files as they are now; else
/// those of `make`, which are stored in their place.
pub(super) fn get_or_make(
    entry: &Path,
    root: &Path,
    command: &str,
    make: impl FnOnce() -> Result<Products, CompileError>,
) -> Result<Products, CompileError> {
    if let Some(products) = load(entry, root, command) {
        return Ok(products);
    }
    let started = SystemTime::now();
    let products = make()?;
    if let Some(bytes) = encode(&products, root, command, started) {
        files::write(entry, &bytes)?;
    }
    Ok(products)
}

fn load(entry: &Path, root: &Path, command: &str) -> Option<Products> {
    let bytes = fs::read(entry).ok()?;
    let end = bytes.iter().position(|&byte| byte == 0)?;
    let header: Header = serde_json::from_slice(&bytes[..end]).ok()?;
    let inputs: Vec<_> = header.inputs.iter().map(PathBuf::from).collect();
    if header.command != command || header.state_of_inputs != state(root, &inputs)? {
        return None;
    }
    let mut rest = &bytes[end + 1..];
    let mut files = Vec::new();
    for &length in &header.lengths {
        files.push(rest.split_off(..length)?.to_vec());
    }
    Some(Products {
        files,
        inputs,
        warnings: header.warnings,
    })
}

/// The bytes of a cache file, or `None` if these products must not be reused.
fn encode(products: &Products, root: &Path, command: &str, started: SystemTime) -> Option<Vec<u8>> {
    let mut inputs = Vec::new();
    for input in &products.inputs {
        inputs.push(input.to_str()?.to_owned());
    }
    let header = Header {
        command: command.to_owned(),
        inputs,
        state_of_inputs: state(root, &products.inputs)?,
        warnings: products.warnings.clone(),
        lengths: products.files.iter().map(Vec::len).collect(),
    };
    // If a file was saved during the compilation, the compiler may have read its older text.
    let meanwhile = started..=SystemTime::now();
    for input in &products.inputs {
        if meanwhile.contains(&root.join(input).metadata().ok()?.modified().ok()?) {
            return None;
        }
    }
    let mut bytes = serde_json::to_vec(&header).ok()?;
    bytes.push(0);
    for file in &products.files {
        bytes.extend_from_slice(file);
    }
    Some(bytes)
}

/// A fingerprint of the inputs. It covers the content of the package's files, but only the size
/// and date of the machine's, which are megabytes.
fn state(root: &Path, inputs: &[PathBuf]) -> Option<String> {
    let mut states = Vec::new();
    for input in inputs {
        if input.is_absolute() {
            states.push(size_and_date(input)?);
        } else {
            states.push(fingerprint(&fs::read(root.join(input)).ok()?));
        }
    }
    Some(fingerprint(&states))
}

/// A fingerprint that changes when the file is replaced.
pub(super) fn size_and_date(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    Some(fingerprint(&(metadata.len(), metadata.modified().ok()?)))
}
