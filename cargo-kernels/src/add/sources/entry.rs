//! Finds the entry of `sources` that further files of its folder belong in.

use registry_audit::manifest::{Manifest, Sources, values};
use registry_model::pattern;
use registry_model::target::TargetId;

use super::are_the_same;

/// The entry for a folder that has all the `paths`, unless other `flags` or `targets` are asked for.
pub fn to_join<'a>(
    paths: &[String],
    flags: &[String],
    targets: &[TargetId],
    manifest: &'a Manifest,
) -> Option<&'a Sources> {
    let is_as_asked = |set: &Sources| {
        let listed = values(manifest.targets_to_compile(set));
        set.variant.is_none()
            && !listed.is_empty()
            && (flags.is_empty() || set.flags == flags)
            && (targets.is_empty() || are_the_same(targets, &listed))
    };
    let first = paths.first()?;
    // The nearest folder comes first.
    let folders = first.rmatch_indices('/').map(|(end, _)| &first[..=end]);
    let mut shared = folders.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    shared.find_map(|folder| {
        let mut sets = manifest.sources.iter();
        sets.find(|set| is_for(set, folder) && is_as_asked(set))
    })
}

/// Whether `set` is named as `add` names the entry for `folder`, and has files of no other.
fn is_for(set: &Sources, folder: &str) -> bool {
    let name = folder.rsplit('/').nth(1).unwrap_or_default();
    let is_a_number = |text: &str| text.parse::<u32>().is_ok();
    let is_named_so = (set.name.strip_prefix(name))
        .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_a_number));
    let start = pattern::escape(folder);
    is_named_so && set.files.iter().all(|glob| glob.starts_with(&start))
}
