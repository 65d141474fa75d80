//! `--target`: whether the library has files for one GPU.

use std::collections::BTreeMap;

use registry_model::target::TargetId;

use super::master_of;
use crate::tensile::checks::{Checks, list};
use crate::tensile::folder::Folder;
use crate::tensile::layout::Layout;
use crate::tensile::name::{self, Arch, HELPERS};

/// `served` has the folder of each GPU that has a master.
pub(super) fn check(
    target: TargetId,
    served: &BTreeMap<Arch, &Folder>,
    folders: &[Folder],
    checks: &mut Checks,
) {
    let expected = format!("files for {target}");
    let Some((device, folder)) = served.iter().find(|(device, _)| device.serves(target)) else {
        let processor = target.processor().to_string();
        let layout = folders
            .iter()
            .find_map(|folder| Layout::of(folder, folders));
        let other_xnack = served.keys().any(|device| device.processor == processor);
        let file = match (target.xnack(), layout) {
            (Some(on), _) if other_xnack => {
                format!(
                    "{HELPERS}{processor}-xnack{}.hsaco",
                    if on { '+' } else { '-' }
                )
            }
            (_, Some(Layout::SingleIndex)) => format!("TensileLibrary_{processor}.co"),
            (_, Some(Layout::PerArchitecture)) => format!("{processor}/{}", master_of(&processor)),
            _ => master_of(&processor),
        };
        let observed = match served.is_empty() {
            true => "no such file".to_owned(),
            false => format!(
                "no such file; there are files only for {}",
                list(served.keys().map(Arch::id))
            ),
        };
        return checks.add("target", &file, &expected, Err(&observed));
    };
    // A name does not show every feature that an object was built for.
    let mut loaded = folder.files.iter().filter(|it| {
        it.1.name
            .arch
            .as_ref()
            .is_some_and(|arch| arch.covers(device))
    });
    let unfit = loaded.find(|(_, file)| {
        let mut objects = file
            .objects()
            .iter()
            .filter(|object| device.runs(object.target))
            .peekable();
        objects.peek().is_some() && !objects.any(|object| name::runs_on_some(object.target, target))
    });
    match unfit {
        Some((name, file)) => {
            let observed = format!(
                "code for {}",
                list(file.objects().iter().map(|it| it.target))
            );
            checks.add(
                "target",
                &format!("{}{name}", folder.prefix),
                &expected,
                Err(&observed),
            );
        }
        None => checks.add(
            "target",
            &target.to_string(),
            &expected,
            Ok(&format!("files for {}", device.id())),
        ),
    }
}
