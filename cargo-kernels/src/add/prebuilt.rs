//! Adding from one of the package's own `prebuilt` objects. Those are stripped, so the types come
//! from their source.

use registry_model::digest::Sha256;
use registry_model::lock::Lock;
use registry_pin::Described;

use crate::Failure;
use crate::package::Package;

/// If `bytes` are a prebuilt object of the package, the same object with its debug information.
pub fn with_types(
    package: &Package,
    lock: &Lock,
    bytes: &[u8],
) -> Result<Option<Vec<u8>>, Failure> {
    let Some(path) = output_path(lock, Sha256::of(bytes)) else {
        return Ok(None);
    };
    check_audit_passes(package, path)?;
    let Described { report, objects } = registry_pin::describe(&package.location())?;
    match objects.get(path) {
        Some(object) => Ok(Some(object.clone())),
        None => Err(Failure::new(format_args!(
            "{path} is prebuilt, so its types must come from compiling its source, which failed\n\n{report}"
        ))),
    }
}

/// Everything is about to be pinned again for the sake of `path`, which must not accept a change in
/// passing.
pub fn check_audit_passes(package: &Package, path: &str) -> Result<(), Failure> {
    if registry_pin::audit(&package.location(), None)?
        .report
        .passed()
    {
        return Ok(());
    }
    Err(Failure::new(format_args!(
        "{path} is prebuilt, and the package fails its audit; see why with \
         `cargo kernels audit`, and mend that first"
    )))
}

fn output_path(lock: &Lock, digest: Sha256) -> Option<&str> {
    let mut outputs = lock.sources.values().flat_map(|prebuilt| &prebuilt.outputs);
    Some(&outputs.find(|output| output.sha256 == digest)?.path)
}
