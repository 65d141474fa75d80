//! Brings together what has one cause, so that it is reported once.

use std::collections::HashMap;

/// A [`subject`] names up to this many kernels.
pub(super) const MOST_NAMED: usize = 3;

/// The indexes of the `keys` that are equal, each group where its first key stands.
pub fn groups(keys: &[String]) -> Vec<Vec<usize>> {
    let mut positions = HashMap::new();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        let position = *positions.entry(key.as_str()).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(index);
    }
    groups
}

/// The subject of a sentence about these kernels: their names, or their number if those are many.
pub(crate) fn subject(names: &[&str]) -> String {
    match names {
        [] => "no kernel".to_owned(),
        [one] => format!("`{one}`"),
        [others @ .., last] if names.len() <= MOST_NAMED => {
            format!("`{}` and `{last}`", others.join("`, `"))
        }
        [first, others @ ..] => format!("`{first}` and {} other kernels", others.len()),
    }
}

/// The form of a verb that goes with the [`subject`] of `names`.
pub(crate) fn verb(names: &[&str], singular: &'static str, plural: &'static str) -> &'static str {
    if names.len() == 1 { singular } else { plural }
}
