//! Brings together what has one cause, so that it is reported once.

use std::collections::HashMap;
use std::hash::Hash;

use registry_model::wording::counted;

/// The `items` that have equal keys, each group where its first item stands.
pub fn grouped<T: Copy, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<Vec<T>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(item);
    }
    groups
}

/// The subject of a sentence about these kernels: their names, or their number if those are many.
pub fn subject(names: &[&str]) -> String {
    match names {
        [] => "no kernel".to_owned(),
        [one] => format!("`{one}`"),
        [others @ .., last] if are_few_and_short(names) => {
            format!("`{}` and `{last}`", others.join("`, `"))
        }
        [first, others @ ..] => format!(
            "`{first}` and {}",
            counted(others.len() as u64, "other kernel")
        ),
    }
}

/// Whether a [`subject`] has room for all of `names`.
pub(super) fn are_few_and_short(names: &[&str]) -> bool {
    names.len() == 1 || names.len() <= 3 && names.concat().len() <= 40
}

/// The form of a verb that goes with the [`subject`] of `names`.
pub fn verb(names: &[&str], singular: &'static str, plural: &'static str) -> &'static str {
    if names.len() == 1 { singular } else { plural }
}

/// Each of `texts` once, in their order.
pub fn distinct(texts: Vec<String>) -> Vec<String> {
    let groups = grouped(&texts, |text| text);
    groups.iter().map(|group| group[0].clone()).collect()
}

/// Enough of `lines` to act on, and how many more there are.
pub fn first_lines(lines: &[String]) -> String {
    const SHOWN: usize = 6;
    if lines.len() <= SHOWN + 1 {
        return lines.join("\n");
    }
    format!(
        "{}\nand {} more",
        lines[..SHOWN].join("\n"),
        lines.len() - SHOWN
    )
}
