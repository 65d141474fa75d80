//! Chooses the key of each new entry, which names its launch function.

use std::collections::{BTreeSet, HashMap, HashSet};

use registry_model::names::{
    can_name_kernel, function_name, launch_names, qualified_name, snake_case, static_name,
};

use super::builds::Build;
use super::families::{Group, folder_of};
use super::tree::Tree;

/// A longer word of a path is a hash, as in Triton's cache, and its start says as much.
const LONGEST_WORD: usize = 16;
const START_OF_A_HASH: usize = 6;

/// A key for each of `groups`, none of which clashes with another or with one that is `taken`.
pub fn choose(groups: &[Group<'_>], tree: &Tree, taken: &[&str]) -> Vec<String> {
    let mut names = Names::new(taken);
    let mut keys: Vec<Option<String>> = Vec::new();
    for group in groups {
        let earlier = group.earlier_key.filter(|key| names.claim(key));
        keys.push(earlier.map(str::to_owned));
    }

    let mut symbols = BTreeSet::new();
    let mut rivals = HashMap::<&str, Vec<&Build<'_>>>::new();
    let mut families_in = HashMap::<String, usize>::new();
    for (group, key) in groups.iter().zip(&keys) {
        for build in &group.builds {
            rivals.entry(build.symbol).or_default().push(build);
        }
        if group.is_family {
            *families_in.entry(family_name(group, tree)).or_default() += 1;
        } else if key.is_none() {
            symbols.insert(group.first().symbol);
        }
    }
    let symbols = Vec::from_iter(symbols);
    let kept = keys.iter().flatten().map(String::as_str);
    let plain = launch_names(&symbols, taken.iter().copied().chain(kept));
    let plain: HashMap<&str, String> = symbols.into_iter().zip(plain).collect();

    // A name that follows from a symbol alone comes first, so that nothing else displaces it.
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.sort_by_key(|&index| (groups[index].is_family, groups[index].first().has_rivals));
    for index in order {
        let group = &groups[index];
        let first = group.first();
        if keys[index].is_some() {
            continue;
        }
        let mut words;
        if group.is_family {
            words = vec![family_name(group, tree)];
            if families_in[&words[0]] > 1 {
                words.push(format!("{}_args", group.signature(tree).args.len()));
            }
        } else {
            words = vec![plain[first.symbol].clone()];
            words.extend(what_sets_apart(first, &rivals[first.symbol], tree));
        }
        keys[index] = Some(names.claim_like(&words.join("_")));
    }
    keys.into_iter().flatten().collect()
}

/// Its folder's name, or else the words that its members' names start with.
fn family_name(family: &Group<'_>, tree: &Tree) -> String {
    let mut words = words_of(&folder_of(family.first(), tree));
    if words.is_empty() {
        let mut names = family.builds.iter().map(|it| words_of_kernel(it.symbol));
        words = names.next().unwrap_or_default();
        for other in names {
            let shared = words.iter().zip(&other).take_while(|(a, b)| a == b);
            words.truncate(shared.count());
        }
    }
    let name = words.join("_");
    match can_name_kernel(&name) {
        true => name,
        false => format!("family_{name}").trim_end_matches('_').to_owned(),
    }
}

fn words_of_kernel(symbol: &str) -> Vec<String> {
    let name = qualified_name(symbol).unwrap_or_else(|| symbol.to_owned());
    words_of(function_name(&name))
}

/// The words that the places of `build` have, and those of some other build of its symbol lack.
fn what_sets_apart(build: &Build<'_>, all: &[&Build<'_>], tree: &Tree) -> Vec<String> {
    if all.len() == 1 {
        return Vec::new();
    }
    let of_each: Vec<_> = all.iter().map(|it| words_of_places(it, tree)).collect();
    let mut words = words_of_places(build, tree);
    words.retain(|word| !of_each.iter().all(|others| others.contains(word)));
    words
}

/// The words that the places of all its code have.
fn words_of_places(build: &Build<'_>, tree: &Tree) -> Vec<String> {
    let mut places = build.code.iter().map(|it| words_of(&tree.place_of(it)));
    let mut words = places.next().unwrap_or_default();
    for others in places {
        words.retain(|word| others.contains(word));
    }
    words
}

fn words_of(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        if word.len() > LONGEST_WORD && word.contains(|c: char| c.is_ascii_digit()) {
            words.push(word[..START_OF_A_HASH].to_ascii_lowercase());
        } else if !word.is_empty() {
            words.push(snake_case(word));
        }
    }
    words
}

/// The keys that are in use. Two clash if their statics would have one name.
struct Names(HashSet<String>);

impl Names {
    fn new(taken: &[&str]) -> Self {
        let taken = taken.iter().copied().chain(["registry"]);
        Self(taken.map(static_name).collect())
    }

    /// Takes `key`, and returns whether it was free.
    fn claim(&mut self, key: &str) -> bool {
        self.0.insert(static_name(key))
    }

    /// Takes `wanted`, or that with a number.
    fn claim_like(&mut self, wanted: &str) -> String {
        let mut key = wanted.to_owned();
        let mut number = 1;
        while !self.claim(&key) {
            number += 1;
            key = format!("{wanted}_{number}");
        }
        key
    }
}
