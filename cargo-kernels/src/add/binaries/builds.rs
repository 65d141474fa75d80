//! Sorts the copies of a symbol into the kernels that they are.
//!
//! A symbol does not name one kernel. A template can be instantiated in many source files, and a
//! vendor can assemble one name in many ways.

use std::collections::{BTreeSet, HashSet};

use registry_model::layout;
use registry_model::text::printable;
use registry_model::types::Evidence;
use registry_model::wording::listing;

use super::tree::{Code, Tree};
use crate::add::triton;
use crate::binary::folder_of;
use crate::output;

/// One build of a symbol: code with one layout, and at most one copy for each target.
pub struct Build<'a> {
    pub symbol: &'a str,
    /// It is never empty.
    pub code: Vec<&'a Code>,
    /// Whether the symbol has other code too, so that an entry must say which `objects` it means.
    pub has_rivals: bool,
}

impl Build<'_> {
    /// The names that are padding in all of its code.
    pub fn padding(&self) -> Vec<String> {
        let mut names = self.code[0].padding.clone();
        names.retain(|name| self.code.iter().all(|code| code.padding.contains(name)));
        names
    }

    pub fn evidence(&self) -> BTreeSet<&Evidence> {
        self.code.iter().flat_map(|code| &code.evidence).collect()
    }
}

/// The builds of `symbol` that can be launched.
pub fn of<'a>(symbol: &'a str, tree: &'a Tree) -> Vec<Build<'a>> {
    let all = &tree.kernels[symbol];
    let usable: Vec<&Code> = all.iter().filter(|it| it.obstacle.is_none()).collect();
    let distinct = without_equal_copies(&usable, tree);
    let targets: HashSet<_> = distinct
        .iter()
        .map(|code| tree.object_of(code).target)
        .collect();
    let are_alike = |one: &Code, other: &Code| {
        takes_the_same(one, other) && triton::are_alike(tree.triton_of(one), tree.triton_of(other))
    };
    let groups = if targets.len() == distinct.len() {
        group_by(&distinct, are_alike)
    } else {
        let are_twins =
            |one: &Code, other: &Code| are_alike(one, other) && are_of_one_source(one, other, tree);
        without_equal_groups(group_by(&usable, are_twins), tree)
    };
    let has_rivals = groups.len() > 1 || usable.len() < all.len();
    let build = |code| Build {
        symbol,
        code,
        has_rivals,
    };
    groups.into_iter().map(build).collect()
}

/// Says which code of `symbol` cannot be launched, and why.
pub fn warn_of_obstacles(symbol: &str, tree: &Tree) {
    let all = &tree.kernels[symbol];
    let left_out: Vec<&Code> = all.iter().filter(|it| it.obstacle.is_some()).collect();
    let Some(why) = left_out.first().and_then(|code| code.obstacle.as_ref()) else {
        return;
    };
    let mut what = format!("`{symbol}`");
    if left_out.len() < all.len() {
        what += &format!(
            " of {}",
            listing(left_out.iter().map(|it| tree.place_of(it)))
        );
    }
    output::warning(format_args!("left out {}: {why}", printable(&what)));
}

/// The first of each set of equal copies, which is the one that the audit takes.
pub fn without_equal_copies<'a>(code: &[&'a Code], tree: &Tree) -> Vec<&'a Code> {
    let mut seen = HashSet::new();
    let mut distinct = code.to_vec();
    distinct.retain(|code| seen.insert((tree.object_of(code).target, code.identity)));
    distinct
}

/// Leaves out each group that has nothing that earlier ones do not.
fn without_equal_groups<'a>(mut groups: Vec<Vec<&'a Code>>, tree: &Tree) -> Vec<Vec<&'a Code>> {
    let mut seen = HashSet::new();
    groups.retain(|group| {
        let before = seen.len();
        seen.extend(
            group
                .iter()
                .map(|it| (tree.object_of(it).target, it.identity)),
        );
        seen.len() > before
    });
    groups
}

/// Puts each code into the first group with whose every member it `belongs`.
fn group_by<'a>(all: &[&'a Code], belongs: impl Fn(&Code, &Code) -> bool) -> Vec<Vec<&'a Code>> {
    let mut groups: Vec<Vec<&Code>> = Vec::new();
    for &code in all {
        let fits = |group: &&mut Vec<&Code>| group.iter().all(|member| belongs(member, code));
        match groups.iter_mut().find(fits) {
            Some(group) => group.push(code),
            None => groups.push(vec![code]),
        }
    }
    groups
}

fn takes_the_same(one: &Code, other: &Code) -> bool {
    let mut pairs = one.slots.iter().zip(&other.slots);
    layout::same(&one.slots, &other.slots)
        && pairs.all(|(a, b)| a.name == b.name || !is_padding(one, a) && !is_padding(other, b))
}

fn is_padding(code: &Code, slot: &layout::Slot) -> bool {
    slot.name
        .as_ref()
        .is_some_and(|it| code.padding.contains(it))
}

/// Whether they are for two targets, and their places differ in nothing else. The places in Triton's
/// cache are hashes, so there its intermediate code tells.
fn are_of_one_source(one: &Code, other: &Code, tree: &Tree) -> bool {
    tree.object_of(one).target != tree.object_of(other).target
        && (place_for_any_target(one, tree) == place_for_any_target(other, tree)
            || triton::have_one_ttir(tree.triton_of(one), tree.triton_of(other)))
}

/// [`Tree::place_of`], with `*` where that names the target.
pub fn place_for_any_target(code: &Code, tree: &Tree) -> String {
    let target = tree.object_of(code).target;
    let mut place = tree.place_of(code);
    for name in [
        folder_of(target),
        target.to_string(),
        target.processor().to_string(),
    ] {
        place = place.replace(&name, "*");
    }
    place
}
