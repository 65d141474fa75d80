//! What a build leaves in `OUT_DIR` for the macro: the audited bytes and the record.

use std::path::{Path, PathBuf};
use std::{fs, io};

use registry_model::record::Record;

use crate::Error;
use crate::observe::Observed;
use crate::package::Package;

/// Copies the embedded objects, notes the copies in `record`, and writes that. Returns its path.
pub(crate) fn write(
    package: &Package,
    observed: &Observed,
    record: &mut Record,
) -> Result<PathBuf, Error> {
    let folder = package.work_dir.join("objects");
    make_empty_folder(&folder).map_err(|error| Error::writing(&folder, error))?;

    // The copy is of the very bytes that were hashed, as the original may change unseen by Cargo.
    for (index, (used, content)) in observed.objects().enumerate() {
        if let Some(bytes) = &content.bytes
            && package.manifest.embeds(used)
        {
            let path = folder.join(format!("{}.hsaco", used.object.sha256));
            fs::write(&path, bytes).map_err(|error| Error::writing(&path, error))?;
            record
                .embedded
                .insert(index, path.to_string_lossy().into_owned());
        }
    }
    let path = package.work_dir.join("record");
    fs::write(&path, record.to_text()).map_err(|error| Error::writing(&path, error))?;
    Ok(path)
}

fn make_empty_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => fs::create_dir_all(folder),
    }
}
