//! Keeps a list of changes short where it touches many kernels, most of which are usually instances
//! of a few templates.

use std::collections::HashSet;

use registry_audit::finding::{distinct, grouped};
use registry_model::names::qualified_name;
use registry_pin::changes::{Change, ChangeKind, Site};
use registry_pin::drift::Cause;

/// With more changed kernels than this, their whole signatures would hide what happened.
const MOST_IN_FULL: usize = 40;

pub fn is_needed(changes: &[Change]) -> bool {
    let names: HashSet<_> = changes.iter().map(|change| &change.name).collect();
    names.len() > MOST_IN_FULL
}

/// `causes`, with the instances of a template that came or went together as one.
pub fn join_instances<'a>(causes: &[Cause<'a>]) -> Vec<Cause<'a>> {
    let mut joined = Vec::new();
    for group in grouped(causes.iter().enumerate(), Group::of) {
        let mut all = group[0].1.clone();
        all.names = group.iter().flat_map(|(_, it)| it.names.clone()).collect();
        all.files = distinct(group.iter().flat_map(|(_, it)| it.files.clone()).collect());
        joined.push(all);
    }
    joined
}

#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Instances(ChangeKind, String, &'a [Site]),
    Alone(usize),
}

impl<'a> Group<'a> {
    fn of((index, cause): (usize, &Cause<'a>)) -> Self {
        let change = cause.change();
        match (change.kind, template_of(&change.name)) {
            (ChangeKind::KernelAdded | ChangeKind::KernelRemoved, Some(template)) => {
                Self::Instances(change.kind, template, &change.sites)
            }
            _ => Self::Alone(index),
        }
    }
}

/// The kernels' names with no parameters, and one line for all the instances of a template.
pub fn names(symbols: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    let key = |symbol: &str| template_of(symbol).unwrap_or_else(|| symbol.to_owned());
    for instances in grouped(symbols.iter().copied(), key) {
        lines.push(match instances[..] {
            [only] => qualified_name(only).unwrap_or_else(|| only.to_owned()),
            _ => format!("{} instances of {}", instances.len(), key(instances[0])),
        });
    }
    lines
}

/// `ns::f`, if `symbol` is an instance such as `ns::f<float>`.
fn template_of(symbol: &str) -> Option<String> {
    let name = qualified_name(symbol)?;
    name.split_once('<').map(|(path, _)| path.to_owned())
}
