//! What a build leaves in `OUT_DIR` for the macro: the audited bytes, line tables and the record.

use std::path::{Path, PathBuf};
use std::{fs, io};

use registry_model::digest::Sha256;
pub use registry_model::record::PATH_VARIABLE;

use crate::check::{self, Checked};
use crate::facts::Facts;
use crate::files::Files;
use crate::package::Package;
use crate::{Error, line_tables};

/// Writes the embedded objects and the line tables, notes them in the record, and writes that. It
/// writes nothing if anything is wrong.
pub fn write(
    package: &Package,
    files: &mut Files,
    facts: &Facts,
    checked: &mut Checked,
) -> Result<(), Error> {
    checked.findings.append(check::cpu_feature(package));
    if package.manifest.is_partial || checked.findings.has_errors() {
        return Ok(());
    }
    let record = &mut checked.record;
    let folder = package.work_dir.join("objects");
    make_empty_folder(&folder).map_err(|error| Error::writing(&folder, error))?;

    let write_file = |name: String, bytes: &[u8]| {
        let path = folder.join(name);
        fs::write(&path, bytes).map_err(|error| Error::writing(&path, error))?;
        Ok(path.to_string_lossy().into_owned())
    };
    for (index, (used, content)) in facts.objects().enumerate() {
        let digest = used.object.sha256;
        // The copy is of the very bytes that were hashed, as the original may change unseen by Cargo.
        if let Some(bytes) = &content.bytes
            && package.manifest.embeds(used)
        {
            let path = write_file(format!("{digest}.hsaco"), bytes)?;
            record.embedded.insert(index, path);
        }
        if let Some(table) = line_tables::to_keep(package, files, content) {
            // Two sources may give equal objects, so the table is named for its own content.
            let bytes = table.to_bytes();
            let path = write_file(format!("{}.lines", Sha256::of(&bytes)), &bytes)?;
            record.line_tables.insert(index, path);
        }
    }
    let path = record_path(&package.work_dir);
    fs::write(&path, record.to_rust()).map_err(|error| Error::writing(&path, error))
}

/// Where the macro finds the record.
pub fn record_path(work_dir: &Path) -> PathBuf {
    // rust-analyzer watches only the `.rs` files of `OUT_DIR`.
    work_dir.join("record.rs")
}

fn make_empty_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => fs::create_dir_all(folder),
    }
}
