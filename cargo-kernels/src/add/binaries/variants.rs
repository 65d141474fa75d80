//! Offers variants for entries that differ only in their objects.

use std::collections::BTreeMap;

use registry_model::wording::listing;

use super::families::Group;
use crate::add::edit::Entry;
use crate::output::style::HEADING;

/// Only the user knows whether such builds are to be chosen among at run time, or are different
/// kernels. Each of `entries` is that of one of `groups`.
pub fn offer(groups: &[Group<'_>], entries: &[Entry]) -> Option<String> {
    let mut alike = BTreeMap::<_, Vec<&Entry>>::new();
    for (group, entry) in groups.iter().zip(entries) {
        // A variant takes a file from all the kernels in it.
        let mut code = group.builds.iter().flat_map(|build| &build.code);
        let has_its_files = code.all(|code| code.object.kernel_count == 1);
        if !entry.objects.is_empty() && group.earlier_key.is_none() && has_its_files {
            let target = group.first().code[0].object.target;
            let key = (&entry.symbols, &entry.args, target);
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
    let shared = length_of_shared_words(example);
    for entry in example {
        let objects = toml_edit::Array::from_iter(&entry.objects);
        text += &format!("    {} = {objects}\n", &entry.key[shared..]);
    }
    if !others.is_empty() {
        let keys = listing(others.iter().map(|set| &set[0].key));
        text += "\n";
        text += &crate::output::wrapped("The same goes for ", &keys, anstyle::Style::new());
    }
    Some(text)
}

/// The length of the words that the keys of all `entries` start with.
fn length_of_shared_words(entries: &[&Entry]) -> usize {
    let key = &entries[0].key;
    let mut ends = key.rmatch_indices('_').map(|(at, _)| at + 1);
    let is_shared = |&end: &usize| entries.iter().all(|it| it.key.starts_with(&key[..end]));
    ends.find(is_shared).unwrap_or(0)
}
