//! Chooses the key of each new entry, which names its launch function.

use std::collections::{BTreeSet, HashMap, HashSet};

use registry_model::names::{
    can_name_kernel, function_name, launch_names, qualified_name, snake_case, static_name,
};

use super::builds::Build;
use super::families::{Group, folder_of};
use super::signature::declarations;

/// A longer word of a path is a hash, as in Triton's cache, and its start says as much.
const LONGEST_WORD: usize = 16;
const START_OF_A_HASH: usize = 6;

/// A key for each of `groups`, none of which clashes with another or with one that is `taken`.
pub fn choose(groups: &[Group<'_>], taken: &[&str]) -> Vec<String> {
    let mut names = Names::new(taken);
    let mut keys: Vec<Option<String>> = Vec::new();
    for group in groups {
        let earlier = group.earlier_key.filter(|key| names.claim(key));
        keys.push(earlier.map(str::to_owned));
    }

    let mut symbols = BTreeSet::new();
    // The words that the places of all the builds of a symbol have.
    let mut common_words = HashMap::<&str, Vec<String>>::new();
    let mut families_in = HashMap::<String, usize>::new();
    for (group, key) in groups.iter().zip(&keys) {
        for build in &group.builds {
            let words = words_of_places(build);
            let common = common_words.entry(build.symbol).or_insert(words.clone());
            common.retain(|word| words.contains(word));
        }
        if group.is_family {
            *families_in.entry(family_name(group)).or_default() += 1;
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
    order.sort_by_key(|&index| {
        (
            groups[index].is_family,
            groups[index].first().needs_own_objects,
        )
    });
    for index in order {
        let group = &groups[index];
        let first = group.first();
        if keys[index].is_some() {
            continue;
        }
        let mut words;
        if group.is_family {
            words = vec![family_name(group)];
            if families_in[&words[0]] > 1 {
                words.push(format!(
                    "{}_args",
                    declarations(&group.signature().richest_args()).len()
                ));
            }
        } else {
            words = words_of_places(first);
            words.retain(|word| !common_words[first.symbol].contains(word));
            words.insert(0, plain[first.symbol].clone());
        }
        keys[index] = Some(names.claim_like(&words.join("_")));
    }
    keys.into_iter().flatten().collect()
}

/// Its folder's name, or else the words that its members' names start with.
fn family_name(family: &Group<'_>) -> String {
    let mut words = words_of(&folder_of(family.first()));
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

/// The words that the places of all its code have.
fn words_of_places(build: &Build<'_>) -> Vec<String> {
    let mut places = build.code.iter().map(|it| words_of(&it.object.place()));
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
struct Names {
    statics: HashSet<String>,
    /// The last number that was tried for each wanted key.
    numbers: HashMap<String, usize>,
}

impl Names {
    fn new(taken: &[&str]) -> Self {
        let taken = taken.iter().copied().chain(["registry"]);
        Self {
            statics: taken.map(static_name).collect(),
            numbers: HashMap::new(),
        }
    }

    /// Takes `key`, and returns whether it was free.
    fn claim(&mut self, key: &str) -> bool {
        self.statics.insert(static_name(key))
    }

    /// Takes `wanted`, or that with a number.
    fn claim_like(&mut self, wanted: &str) -> String {
        let mut key = wanted.to_owned();
        while !self.claim(&key) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            key = format!("{wanted}_{number}");
        }
        key
    }
}
