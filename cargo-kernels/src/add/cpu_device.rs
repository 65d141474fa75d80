//! Sets a package up to test its kernels on the CPU device.

use super::edit::{ManifestEditor, profile_text};
use crate::package::Package;
use crate::transaction::Transaction;
use crate::{Failure, output};

const OPTIMISED: &str = "had Cargo optimise `registry-cpu`, which runs kernels in tests, in";

/// Makes the edits that belong in the package's own manifest, and says what they were.
/// `has_lines` is whether any of its code can have a line table.
pub fn edit_package(
    package: &Package,
    manifest: &mut ManifestEditor,
    has_lines: bool,
) -> Vec<String> {
    let mut notes = Vec::from_iter(manifest.give_tests_the_cpu_device());
    // The feature lengthens a cold build, so it is left off where it would find nothing.
    if has_lines {
        notes.extend(manifest.keep_line_tables());
    }
    if package.is_workspace_root() {
        match manifest.optimise_the_interpreter() {
            Ok(true) => notes.push(format!("{OPTIMISED} Cargo.toml")),
            Ok(false) => {}
            Err(failure) => ask_for_the_profile(&failure),
        }
    }
    notes
}

/// Cargo reads profiles only in the root of a workspace. The kernels stand without this edit, so a
/// failure is only a warning.
pub fn edit_workspace(package: &Package) -> Option<String> {
    if package.is_workspace_root() {
        return None;
    }
    let path = &package.workspace_manifest_path;
    let edit = || {
        let mut transaction = Transaction::begin(path.parent().unwrap_or(path))?;
        let mut root = ManifestEditor::read(path)?;
        if !root.optimise_the_interpreter()? {
            return Ok(None);
        }
        root.save(&mut transaction)?;
        transaction.commit()?;
        Ok(Some(format!("{OPTIMISED} {}", output::path(path))))
    };
    edit().inspect_err(ask_for_the_profile).ok()?
}

fn ask_for_the_profile(failure: &Failure) {
    output::warning(failure);
    output::eprint(&format!(
        "Tests on the CPU device are slow until that file has:\n\n{}",
        profile_text()
    ));
}
