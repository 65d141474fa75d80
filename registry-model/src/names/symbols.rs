//! Which symbols of a binary a name in the manifest stands for.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::pattern_set::PatternSet;
use super::{Closeness, closeness, demangle, function_name, qualified_name, without_spaces};
use crate::pattern;

/// Many names, indexed so that a symbol finds its own with one look-up. Each name has an owner,
/// which is a number of the caller's choice.
#[derive(Default)]
pub struct NameIndex<'a> {
    /// The owners of each name.
    exact: HashMap<&'a str, Vec<usize>>,
    /// The same, by the name without its spaces.
    demangled: HashMap<String, Vec<usize>>,
    /// The bare name of the function in each name.
    functions: HashSet<&'a str>,
    symbol_patterns: PatternSet,
    demangled_patterns: PatternSet,
}

impl<'a> NameIndex<'a> {
    /// Adds the `symbol` of a single kernel, which may be demangled.
    pub fn add_name(&mut self, owner: usize, name: &'a str) {
        self.exact.entry(name).or_default().push(owner);
        let owners = self.demangled.entry(without_spaces(name)).or_default();
        owners.push(owner);
        self.functions.insert(function_name(name));
    }

    /// Adds one of the `symbols` of a family.
    pub fn add_pattern(&mut self, owner: usize, pattern: &str) {
        if is_for_demangled_names(pattern) {
            self.demangled_patterns.add(owner, &without_spaces(pattern));
        } else {
            self.symbol_patterns.add(owner, pattern);
        }
    }

    /// The owners that have a name for `symbol`, each once, with its closest name.
    pub fn owners_of(&self, symbol: &str) -> Vec<(usize, Closeness)> {
        let mut owners = Vec::new();
        for &owner in self.exact.get(symbol).into_iter().flatten() {
            owners.push((owner, Closeness::Exact));
        }
        // Demangling is slow in a build script, so it waits until a name could match.
        let spellings = LazyCell::new(|| spellings(symbol));
        let words = identifiers(symbol);
        if words.iter().any(|word| self.functions.contains(word)) {
            for name in possible_names(&spellings) {
                if let Some(of_name) = self.demangled.get(name)
                    && let Some(closeness) = closeness(&spellings, name)
                {
                    owners.extend(of_name.iter().map(|&owner| (owner, closeness)));
                }
            }
        }
        let mut families = self.symbol_patterns.owners_of(symbol);
        if !self.demangled_patterns.is_empty() {
            for spelling in spellings.iter() {
                families.extend(self.demangled_patterns.owners_of(spelling));
            }
        }
        for owner in families {
            owners.push((owner, Closeness::Exact));
        }
        owners.sort_by_key(|&(owner, closeness)| (owner, Reverse(closeness)));
        owners.dedup_by_key(|(owner, _)| *owner);
        owners
    }
}

/// Every name that [`closeness`] could accept: the spellings and the template, each whole and
/// without its first namespaces.
fn possible_names(spellings: &[String]) -> Vec<&str> {
    let template = spellings.last().and_then(|name| name.split('<').next());
    let mut names = Vec::new();
    for spelling in spellings.iter().map(String::as_str).chain(template) {
        names.push(spelling);
        let path = spelling.split('<').next().unwrap_or_default();
        for (at, _) in path.match_indices([':', ')']) {
            names.push(&spelling[at + 1..]);
        }
    }
    names
}

/// Whether one of a family's `symbols` has characters that a symbol cannot have.
fn is_for_demangled_names(pattern: &str) -> bool {
    pattern.contains(['<', ':', '('])
}

/// Whether one of a family's `symbols` finds `symbol`.
pub fn pattern_matches(pattern: &str, symbol: &str) -> bool {
    if !is_for_demangled_names(pattern) {
        return pattern::matches(pattern, symbol);
    }
    let pattern = without_spaces(pattern);
    spellings(symbol)
        .iter()
        .any(|spelling| pattern::matches(&pattern, spelling))
}

/// Whether `name` would find `symbol`, as a kernel's `symbol` or as one of its `symbols`.
pub fn symbol_matches(name: &str, symbol: &str) -> bool {
    name == symbol
        || pattern_matches(name, symbol)
        || closeness(&spellings(symbol), &without_spaces(name)).is_some()
}

/// The demangled name with its parameters, and then without them.
pub fn spellings(symbol: &str) -> Vec<String> {
    let names = [demangle(symbol), qualified_name(symbol)];
    names
        .iter()
        .flatten()
        .map(|name| without_spaces(name))
        .collect()
}

/// The words of a mangled name that follow their length. Those after the function's own may be
/// wrong, which only costs a needless comparison.
fn identifiers(symbol: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    while let Some((word, after)) = next_identifier(rest) {
        words.push(word);
        rest = after;
    }
    words
}

fn next_identifier(text: &str) -> Option<(&str, &str)> {
    let text = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    after.split_at_checked(digits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    // llvm-cxxfilt: void jax::hip::(anonymous namespace)::CholeskyUpdateKernel<double>(double*, double*, int)
    const SYMBOL: &str = "_ZN3jax3hip12_GLOBAL__N_120CholeskyUpdateKernelIdEEvPT_S4_i";

    #[test]
    fn a_kernel_answers_to_the_usual_ways_of_writing_its_name() {
        let whole = "jax::hip::(anonymous namespace)::CholeskyUpdateKernel<double>";
        for (name, expected) in [
            (
                format!("void {whole}(double*, double*, int)").as_str(),
                Some(Closeness::Demangled),
            ),
            (whole, Some(Closeness::Demangled)),
            ("CholeskyUpdateKernel< double >", Some(Closeness::Partial)),
            ("CholeskyUpdateKernel", Some(Closeness::Partial)),
            (
                "hip::(anonymous namespace)::CholeskyUpdateKernel",
                Some(Closeness::Partial),
            ),
            ("CholeskyUpdateKernel<float>", None),
            ("other::CholeskyUpdateKernel", None),
        ] {
            assert!(identifiers(SYMBOL).contains(&function_name(name)), "{name}");
            assert_eq!(
                closeness(&spellings(SYMBOL), &without_spaces(name)),
                expected,
                "{name}"
            );
            let mut index = NameIndex::default();
            index.add_name(7, name);
            let expected = Vec::from_iter(expected.map(|closeness| (7, closeness)));
            assert_eq!(index.owners_of(SYMBOL), expected, "{name}");
        }
        assert_eq!(closeness(&spellings(SYMBOL), "UpdateKernel"), None);
    }

    #[test]
    fn the_function_is_not_one_of_its_arguments() {
        assert_eq!(
            function_name("(anonymous namespace)::f<(anonymous namespace)::T>(int)"),
            "f"
        );
    }

    #[test]
    fn a_family_can_be_written_demangled() {
        assert!(pattern_matches("*::CholeskyUpdateKernel<*>", SYMBOL));
        assert!(pattern_matches("*20Cholesky*", SYMBOL));
        assert!(!pattern_matches("*Kernel<float>", SYMBOL));
    }
}
