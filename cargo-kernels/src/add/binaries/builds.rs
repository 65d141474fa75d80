//! Sorts the copies of a symbol into the kernels that they are.
//!
//! A symbol does not name one kernel. A template can be instantiated in many source files, and a
//! vendor can assemble one name in many ways.

use std::collections::{HashMap, HashSet};

use registry_model::layout::{self, Slot};
use registry_model::text::printable;
use registry_model::wording::listing;

use super::release::Code;
use crate::output;

/// One build of a symbol: code with one layout, and at most one copy for each target.
pub struct Build<'a> {
    pub symbol: &'a str,
    /// It is never empty.
    pub code: Vec<&'a Code>,
    /// Whether the symbol has other code too, so that an entry must say which files it means.
    pub needs_own_objects: bool,
}

/// What shows that copies for two targets were compiled from one source.
#[derive(PartialEq, Eq, Hash)]
enum Origin<'a> {
    /// Their places differ only in the target.
    Place(String),
    /// The places in Triton's cache are hashes, so there its intermediate code tells.
    Ttir(&'a [u8]),
    /// No target has two copies, so nothing suggests a second source.
    Any,
}

impl Build<'_> {
    /// The names that are padding in all of its code.
    pub fn padding(&self) -> Vec<String> {
        let mut names = self.code[0].padding.clone();
        names.retain(|name| self.code.iter().all(|code| code.padding.contains(name)));
        names
    }
}

/// The builds among the `copies` of `symbol` that can be launched.
pub fn of<'a>(symbol: &'a str, copies: &'a [Code]) -> Vec<Build<'a>> {
    let usable: Vec<&Code> = copies.iter().filter(|it| it.obstacle.is_none()).collect();
    let distinct = without_equal_copies(usable.iter().copied());
    let targets: HashSet<_> = distinct.iter().map(|code| code.object.target).collect();
    let mut groups = match targets.len() == distinct.len() {
        true => group(&distinct, |_| vec![Origin::Any]),
        false => group(&usable, origins),
    };
    // A group is no further build if it has only copies of what earlier ones have.
    let mut seen = HashSet::new();
    groups.retain(|group| {
        let before = seen.len();
        seen.extend(group.iter().map(|it| (it.object.target, it.fingerprint)));
        seen.len() > before
    });
    let needs_own_objects = groups.len() > 1 || usable.len() < copies.len();
    let build = |code| Build {
        symbol,
        code,
        needs_own_objects,
    };
    groups.into_iter().map(build).collect()
}

/// Says which code of each of these symbols cannot be launched, and why.
pub fn warn_of_obstacles<'a>(kernels: impl Iterator<Item = (&'a str, &'a [Code])>) {
    // A library that compiles every kernel for every GPU has thousands of stubs.
    const SHOWN: usize = 10;

    let mut obstacles = kernels.filter_map(|(symbol, copies)| obstacle(symbol, copies));
    for obstacle in obstacles.by_ref().take(SHOWN) {
        output::warning(format_args!("left out {obstacle}"));
    }
    let more = obstacles.count();
    if more > 0 {
        output::warning(format_args!(
            "left out code of {more} more; `cargo kernels inspect --kernel` shows each one's defects"
        ));
    }
}

fn obstacle(symbol: &str, copies: &[Code]) -> Option<String> {
    let left_out: Vec<&Code> = copies.iter().filter(|it| it.obstacle.is_some()).collect();
    let why = left_out.first()?.obstacle.as_ref()?;
    let mut what = format!("`{symbol}`");
    if left_out.len() < copies.len() {
        let places = listing(left_out.iter().map(|it| it.object.place()));
        what += &format!(" of {places}");
    }
    Some(format!("{}: {why}", printable(&what)))
}

/// The first of each set of equal copies, which is the one that the audit takes.
pub fn without_equal_copies<'a>(copies: impl IntoIterator<Item = &'a Code>) -> Vec<&'a Code> {
    let mut seen = HashSet::new();
    let is_new = |code: &&Code| seen.insert((code.object.target, code.fingerprint));
    copies.into_iter().filter(is_new).collect()
}

fn origins(code: &Code) -> Vec<Origin<'_>> {
    let mut origins = vec![Origin::Place(code.object.place_for_any_target())];
    origins.extend(code.object.side.ttir.as_deref().map(Origin::Ttir));
    origins
}

/// Puts each copy into the first group of its origin whose entry can have it too.
fn group<'a>(copies: &[&'a Code], origins: fn(&'a Code) -> Vec<Origin<'a>>) -> Vec<Vec<&'a Code>> {
    let mut groups: Vec<Vec<&Code>> = Vec::new();
    let mut by_origin = HashMap::<Origin<'_>, Vec<usize>>::new();
    for &code in copies {
        let origins = origins(code);
        let related = origins.iter().filter_map(|it| by_origin.get(it)).flatten();
        let fits = |&index: &usize| groups[index].iter().all(|it| can_share_an_entry(it, code));
        if let Some(index) = related.copied().find(fits) {
            groups[index].push(code);
            continue;
        }
        for origin in origins {
            by_origin.entry(origin).or_default().push(groups.len());
        }
        groups.push(vec![code]);
    }
    groups
}

fn can_share_an_entry(one: &Code, other: &Code) -> bool {
    let scratch_count = |code: &Code| code.triton.map(|needs| needs.scratch().len());
    let mut slots = one.slots.iter().zip(&other.slots);
    let mut parameters = one.ttir_parameters.iter().zip(&other.ttir_parameters);
    one.object.target != other.object.target
        && layout::same(&one.slots, &other.slots)
        && slots.all(|(a, b)| padding_name(one, a) == padding_name(other, b) || a.name == b.name)
        && scratch_count(one) == scratch_count(other)
        && parameters.all(|(a, b)| a.name == b.name && a.ty == b.ty)
}

fn padding_name<'a>(code: &'a Code, slot: &Slot) -> Option<&'a String> {
    code.padding
        .iter()
        .find(|&name| slot.name.as_ref() == Some(name))
}
