//! Runs a compiler or a linker.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use super::CompileError;

/// Runs `command` in `root`. Returns its warnings, or an error that has all that it printed.
pub(super) fn run(
    command: &mut Command,
    root: &Path,
    failure: &str,
) -> Result<String, CompileError> {
    let output = command.current_dir(root).stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| CompileError::io("run", command.get_program().as_ref(), error))?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        Ok(printed)
    } else if printed.is_empty() {
        Err(CompileError::new(format!("{failure}: {}", output.status)))
    } else {
        Err(CompileError::new(failure).with_output(printed))
    }
}

/// A flag that has a path inside it.
pub(super) fn joined(before: &str, path: &Path, after: &str) -> OsString {
    let mut flag = OsString::from(before);
    flag.push(path);
    flag.push(after);
    flag
}
