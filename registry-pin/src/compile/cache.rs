//! Ties a compiler's products to the files as it read them, and reuses the products until the
//! command or one of those files changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use registry_model::digest::Sha256;
use serde::{Deserialize, Serialize};

use super::CompileError;
use super::files::{self, fingerprint};
use super::inputs::{Inputs, Subject, VARIABLES};

/// How often a source is compiled before its files are said to keep changing.
const ATTEMPTS: usize = 3;

/// What the compiler and the linker wrote and printed.
#[derive(Default)]
pub(super) struct Outputs {
    /// The code object with its debug information.
    pub debug: Vec<u8>,
    pub stripped: Vec<u8>,
    /// The assembly and the optimised IR, if they are kept.
    pub intermediates: Vec<Vec<u8>>,
    pub warnings: String,
    /// The cause for each kernel that was left out, by its symbol.
    pub left_out: BTreeMap<String, String>,
}

/// What one run of a compiler gives.
#[derive(Default)]
pub(super) struct Made {
    pub outputs: Outputs,
    /// The files that the compiler says that it read.
    pub listed: Vec<PathBuf>,
    /// The text of the sources that are LLVM IR.
    pub ir: String,
}

/// What a compilation gives, and all that it follows from.
pub(super) struct Products {
    pub outputs: Outputs,
    pub inputs: Inputs,
}

/// The start of a cache file. A NUL and the outputs follow, so that all is replaced in one step.
#[derive(Serialize, Deserialize)]
struct Header {
    command: String,
    inputs: Inputs,
    state_of_inputs: String,
    warnings: String,
    left_out: BTreeMap<String, String>,
    debug_length: usize,
    stripped_length: usize,
    intermediate_lengths: Vec<usize>,
}

/// The products stored at `entry`, if `command` made them from the files as they are now; else
/// those of `make`, which are stored in their place.
pub(super) fn get_or_make(
    entry: &Path,
    subject: &Subject<'_>,
    command: &str,
    make: impl Fn() -> Result<Made, CompileError>,
) -> Result<Products, CompileError> {
    let command = fingerprint(&(command, VARIABLES.map(env::var_os)));
    if let Some(products) = load(entry, subject.root, &command) {
        return Ok(products);
    }
    let started = SystemTime::now();
    let products = make_afresh(subject, make)?;
    if let Some(bytes) = encode(&products, subject.root, &command, started) {
        files::write(entry, &bytes)?;
    }
    Ok(products)
}

/// Runs `make` until the package's files are the same after it as they were before. A file that was
/// not looked at before may have been saved after the compiler read it, so that takes a run more.
pub(super) fn make_afresh(
    subject: &Subject<'_>,
    make: impl Fn() -> Result<Made, CompileError>,
) -> Result<Products, CompileError> {
    let mut before = stamps(subject.root, &subject.expected_inputs()?);
    let mut attempt = 1;
    loop {
        let made = make()?;
        let mut inputs = subject.inputs(&made.listed, &made.ir)?;
        let mut after = stamps(subject.root, &inputs);
        for path in before.keys() {
            if !after.contains_key(path) {
                after.insert(path.clone(), Stamp::of(&subject.root.join(path)));
            }
        }
        let changed = after
            .keys()
            .find(|&path| before.get(path) != after.get(path));
        if changed.is_some() && attempt < ATTEMPTS {
            before = after;
            attempt += 1;
            continue;
        }
        if let Some(path) = changed {
            let cause = format!("{} keeps changing while it is compiled", path.display());
            inputs.refuse(
                cause,
                "let what writes it finish, and run the command again",
            );
        }
        for path in &inputs.read {
            if let Some(Some(stamp)) = after.get(path) {
                inputs.digests.insert(path.clone(), stamp.digest);
            }
        }
        return Ok(Products {
            outputs: made.outputs,
            inputs,
        });
    }
}

/// A file's content, and the times that tell if it was changed and then changed back.
#[derive(PartialEq)]
struct Stamp {
    digest: Sha256,
    modified: Option<SystemTime>,
    /// When its inode last changed, which no program can set back.
    #[cfg(unix)]
    changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let digest = Sha256::of(&fs::read(path).ok()?);
        let metadata = path.metadata().ok()?;
        Some(Self {
            digest,
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// The stamp of each of the package's files that the compiler read, or could have.
fn stamps(root: &Path, inputs: &Inputs) -> BTreeMap<PathBuf, Option<Stamp>> {
    let mut stamps = BTreeMap::new();
    for path in inputs.read.union(&inputs.passed_over) {
        if path.is_relative() {
            stamps.insert(path.clone(), Stamp::of(&root.join(path)));
        }
    }
    stamps
}

fn load(entry: &Path, root: &Path, command: &str) -> Option<Products> {
    let bytes = fs::read(entry).ok()?;
    let end = bytes.iter().position(|&byte| byte == 0)?;
    let header: Header = serde_json::from_slice(&bytes[..end]).ok()?;
    let inputs = header.inputs;
    if header.command != command
        || header.state_of_inputs != state_of_the_machine(&inputs)?
        || inputs.absent.iter().any(|path| root.join(path).is_file())
    {
        return None;
    }
    for path in inputs.read.iter().filter(|path| path.is_relative()) {
        if *inputs.digests.get(path)? != Sha256::of(&fs::read(root.join(path)).ok()?) {
            return None;
        }
    }
    let mut rest = &bytes[end + 1..];
    let mut outputs = Outputs {
        debug: rest.split_off(..header.debug_length)?.to_vec(),
        stripped: rest.split_off(..header.stripped_length)?.to_vec(),
        intermediates: Vec::new(),
        warnings: header.warnings,
        left_out: header.left_out,
    };
    for length in header.intermediate_lengths {
        let text = rest.split_off(..length)?;
        outputs.intermediates.push(text.to_vec());
    }
    Some(Products { outputs, inputs })
}

/// The bytes of a cache file, or `None` if these products must not be reused.
fn encode(products: &Products, root: &Path, command: &str, started: SystemTime) -> Option<Vec<u8>> {
    let Products { outputs, inputs } = products;
    if inputs.unpinnable.iter().any(|cause| !cause.is_tracked) {
        return None;
    }
    let header = Header {
        command: command.to_owned(),
        inputs: inputs.clone(),
        state_of_inputs: state_of_the_machine(inputs)?,
        warnings: outputs.warnings.clone(),
        left_out: outputs.left_out.clone(),
        debug_length: outputs.debug.len(),
        stripped_length: outputs.stripped.len(),
        intermediate_lengths: outputs.intermediates.iter().map(Vec::len).collect(),
    };
    // The machine's files have no stamps, and the compiler may have read an older text of one.
    let meanwhile = started..=SystemTime::now();
    for input in inputs.read.iter().filter(|path| path.is_absolute()) {
        if meanwhile.contains(&root.join(input).metadata().ok()?.modified().ok()?) {
            return None;
        }
    }
    let mut bytes = serde_json::to_vec(&header).ok()?;
    bytes.push(0);
    bytes.extend_from_slice(&outputs.debug);
    bytes.extend_from_slice(&outputs.stripped);
    bytes.extend(outputs.intermediates.concat());
    Some(bytes)
}

/// A fingerprint of the machine's files. It covers only sizes and dates, as they are megabytes.
fn state_of_the_machine(inputs: &Inputs) -> Option<String> {
    let mut states = Vec::new();
    for input in inputs.read.iter().filter(|path| path.is_absolute()) {
        states.push(size_and_date(input)?);
    }
    Some(fingerprint(&states))
}

/// A fingerprint that changes when the file is replaced.
pub(super) fn size_and_date(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    Some(fingerprint(&(metadata.len(), metadata.modified().ok()?)))
}
