//! The one rule for following a kernel from one release to the next.
//!
//! The symbol of a C++ kernel changes with its parameters, and with the platform. So a kernel whose
//! symbol is gone lives on in a new one of the same name, with the same namespaces and template
//! arguments.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::demangle;
use super::spelling::name_in;

/// For each of the `old` symbols that `new` lacks, the new symbol of that kernel, if one is certain.
pub fn successors<'old, 'new>(
    old: impl IntoIterator<Item = &'old str>,
    new: impl IntoIterator<Item = &'new str>,
) -> BTreeMap<&'old str, &'new str> {
    let (old, new) = (HashSet::<_>::from_iter(old), HashSet::<_>::from_iter(new));
    let mut gone = Vec::from_iter(old.iter().filter(|it| !new.contains(*it)).map(Named::new));
    if gone.is_empty() {
        return BTreeMap::new();
    }
    let mut came = Vec::from_iter(new.iter().filter(|it| !old.contains(*it)).map(Named::new));
    let mut successors = BTreeMap::new();
    // Overloads are told apart by their parameters, and then the last two of a name are one.
    for spelling in [Spelling::Signature, Spelling::Name] {
        let new_by_spelling = unique(&came, spelling);
        for (text, old) in unique(&gone, spelling) {
            if let Some(&new) = new_by_spelling.get(text) {
                successors.insert(old, new);
            }
        }
        let taken: HashSet<_> = successors.values().collect();
        gone.retain(|it| !successors.contains_key(it.symbol));
        came.retain(|it| !taken.contains(&it.symbol));
    }
    successors
}

/// `(float*, int)`, if the symbols are of C++ functions that take other parameters.
pub fn changed_parameters(old: &str, new: &str) -> Option<[String; 2]> {
    let [old, new] = [old, new].map(parameters);
    let (old, new) = (old?, new?);
    (on_any_platform(&old) != on_any_platform(&new)).then_some([old, new])
}

fn parameters(symbol: &str) -> Option<String> {
    let signature = demangle(symbol)?;
    let (_, parameters) = signature.split_once(name_in(&signature))?;
    Some(parameters.to_owned())
}

/// `size_t` and `int64_t` are `long long` on Windows, and `long` elsewhere. Where the width differs
/// too, the layout shows that.
fn on_any_platform(cpp: &str) -> String {
    cpp.replace("long long", "long")
}

#[derive(Clone, Copy)]
enum Spelling {
    Signature,
    Name,
}

struct Named<'a> {
    symbol: &'a str,
    signature: String,
}

impl<'a> Named<'a> {
    fn new(&symbol: &&'a str) -> Self {
        let signature = demangle(symbol).map_or(symbol.to_owned(), |it| on_any_platform(&it));
        Self { symbol, signature }
    }
}

/// The symbols that are the only one with their spelling.
fn unique<'n, 'a>(all: &'n [Named<'a>], spelling: Spelling) -> HashMap<&'n str, &'a str> {
    let mut by_spelling = HashMap::<_, Vec<_>>::new();
    for named in all {
        let text = match spelling {
            Spelling::Signature => &named.signature,
            Spelling::Name => name_in(&named.signature),
        };
        by_spelling.entry(text).or_default().push(named.symbol);
    }
    by_spelling.retain(|_, symbols| symbols.len() == 1);
    let only = by_spelling.into_iter();
    only.map(|(text, symbols)| (text, symbols[0])).collect()
}
