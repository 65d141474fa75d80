//! Offers variants for entries that differ only in their objects.

use std::collections::BTreeMap;

use registry_model::wording::listing;

use super::families::Group;
use super::tree::Tree;
use crate::add::edit::NewEntry;
use crate::output::style::HEADING;

/// Only the user knows whether such builds are to be chosen among at run time, or are different
/// kernels. Each of `entries` is that of one of `groups`.
pub fn offer(groups: &[Group<'_>], entries: &[NewEntry], tree: &Tree) -> Option<String> {
    let mut alike = BTreeMap::<_, Vec<&NewEntry>>::new();
    for (group, entry) in groups.iter().zip(entries) {
        // A variant takes a file from all the kernels in it.
        let mut code = group.builds.iter().flat_map(|build| &build.code);
        let has_its_files = code.all(|code| tree.object_of(code).kernel_count == 1);
        if !entry.objects.is_empty() && group.earlier_key.is_none() && has_its_files {
            let target = tree.object_of(group.first().code[0]).target;
            let key = (&entry.symbols, &entry.signature.args, target);
            alike.entry(key).or_default().push(entry);
        }
    }
    let mut sets: Vec<_> = alike.into_values().filter(|set| set.len() > 1).collect();
    sets.sort_by_key(|set| set.iter().map(|it| it.objects.len()).sum::<usize>());
    let (example, others) = sets.split_first()?;

    let mut text = format!(
        "\n{HEADING}Some kernels have several builds for one target.{HEADING:#} Each build has an \
         entry, such as:\n\n"
    );
    for entry in example {
        text += &format!("    {}\n", entry.key);
    }
    text += "\nTo choose among them at run time instead, keep one of these entries, without its \
             `objects`,\nand make the builds variants:\n\n    \
             [package.metadata.kernel-registry.variants]\n";
    for entry in example {
        let objects = toml_edit::Array::from_iter(&entry.objects);
        text += &format!("    {} = {objects}\n", own_part(&entry.key, example));
    }
    if !others.is_empty() {
        let keys = listing(others.iter().map(|set| &set[0].key));
        text += "\n";
        text += &crate::output::wrapped("The same goes for ", &keys, anstyle::Style::new());
    }
    Some(text)
}

/// What is left of `key` without the words that all the `entries` start with.
fn own_part<'a>(key: &'a str, entries: &[&NewEntry]) -> &'a str {
    let mut ends = key.rmatch_indices('_').map(|(at, _)| at + 1);
    let is_shared = |&end: &usize| entries.iter().all(|it| it.key.starts_with(&key[..end]));
    &key[ends.find(is_shared).unwrap_or(0)..]
}
