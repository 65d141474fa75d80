//! `--target`: whether the library has files for one GPU.

use std::collections::BTreeMap;

use registry_model::target::TargetId;

use super::master_of;
use crate::output::list;
use crate::tensile::checks::Checks;
use crate::tensile::folder::{Folder, LibraryFile};
use crate::tensile::layout::LibraryLayout;
use crate::tensile::name::{Arch, HELPERS};

/// Checks that the library can run on `target`. `served` has
/// the folder of each GPU that has a master.
pub(super) fn check(
    target: TargetId,
    served: &BTreeMap<Arch, &Folder>,
    folders: &[Folder],
    checks: &mut Checks,
) {
    let expected = format!("files for {target}");
    let Some((device, folder)) = served.iter().find(|(device, _)| device.serves(target)) else {
        let file = missing_file(target, served, folders);
        let mut observed = "no such file".to_owned();
        if !served.is_empty() {
            let others = list(served.keys().map(Arch::id));
            observed += &format!("; there are files only for {others}");
        }
        checks.add("target", &file, &expected, Err(&observed));
        return;
    };
    for (name, file) in &folder.files {
        if has_wrong_features(file, device, target) {
            let case = format!("{}{name}", folder.prefix);
            let built_for = list(file.objects().iter().map(|object| object.target));
            let observed = format!("code for {built_for}");
            checks.add("target", &case, &expected, Err(&observed));
            return;
        }
    }
    let observed = format!("files for {}", device.id());
    checks.add("target", &target.to_string(), &expected, Ok(&observed));
}

/// The file to report as missing when the library has nothing for `target`.
fn missing_file(target: TargetId, served: &BTreeMap<Arch, &Folder>, folders: &[Folder]) -> String {
    let processor = target.processor().to_string();
    let serves_processor = served.keys().any(|device| device.processor == processor);
    if serves_processor && let Some(xnack) = target.xnack() {
        let sign = if xnack { '+' } else { '-' };
        return format!("{HELPERS}{processor}-xnack{sign}.hsaco");
    }
    let layout = folders
        .iter()
        .find_map(|folder| LibraryLayout::of(folder, folders));
    match layout {
        Some(LibraryLayout::SingleIndex) => format!("TensileLibrary_{processor}.co"),
        Some(LibraryLayout::PerArchitecture) => format!("{processor}/{}", master_of(&processor)),
        _ => master_of(&processor),
    }
}

/// Whether `device` loads this file, and its code for that device does not run on `target`. This
/// can happen because a name does not show every feature that an object was built for.
fn has_wrong_features(file: &LibraryFile, device: &Arch, target: TargetId) -> bool {
    let arch = file.name.arch.as_ref();
    if !arch.is_some_and(|arch| arch.covers(device)) {
        return false;
    }
    let mut has_code = false;
    for object in file.objects() {
        if device.runs(object.target) {
            if object.target.runs_on_some_of(&target) {
                return false;
            }
            has_code = true;
        }
    }
    has_code
}
