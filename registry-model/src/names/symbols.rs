//! Which symbols of a binary a name in the manifest stands for.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Closeness, closeness, demangle, function_name, qualified_name, without_spaces};
use crate::pattern;

/// Many names, indexed so that a symbol finds its own with one look-up. Each name has an owner,
/// which is a number of the caller's choice.
#[derive(Default)]
pub struct NameIndex<'a> {
    /// The owners of each name.
    exact: HashMap<&'a str, Vec<usize>>,
    /// The names without their spaces, with their owners, by the bare name of the function.
    by_function: HashMap<&'a str, Vec<(usize, String)>>,
    patterns: Vec<(usize, &'a str)>,
}

impl<'a> NameIndex<'a> {
    /// Adds the `symbol` of a single kernel, which may be demangled.
    pub fn add_name(&mut self, owner: usize, name: &'a str) {
        self.exact.entry(name).or_default().push(owner);
        let namesakes = self.by_function.entry(function_name(name)).or_default();
        namesakes.push((owner, without_spaces(name)));
    }

    /// Adds one of the `symbols` of a family.
    pub fn add_pattern(&mut self, owner: usize, pattern: &'a str) {
        self.patterns.push((owner, pattern));
    }

    /// The owners that have a name for `symbol`, each once, with its closest name.
    pub fn owners_of(&self, symbol: &str) -> Vec<(usize, Closeness)> {
        let mut owners = Vec::new();
        for &owner in self.exact.get(symbol).into_iter().flatten() {
            owners.push((owner, Closeness::Exact));
        }
        // Demangling is slow in a build script, so it waits until a name could match.
        let spellings = LazyCell::new(|| spellings(symbol));
        for word in identifiers(symbol) {
            for (owner, name) in self.by_function.get(word).into_iter().flatten() {
                if let Some(closeness) = closeness(&spellings, name) {
                    owners.push((*owner, closeness));
                }
            }
        }
        for &(owner, pattern) in &self.patterns {
            if pattern_matches(pattern, symbol) {
                owners.push((owner, Closeness::Exact));
            }
        }
        owners.sort_by_key(|&(owner, closeness)| (owner, Reverse(closeness)));
        owners.dedup_by_key(|(owner, _)| *owner);
        owners
    }
}

/// Whether one of a family's `symbols` finds `symbol`. A pattern is for the demangled name if it
/// has characters that a symbol cannot have.
pub fn pattern_matches(pattern: &str, symbol: &str) -> bool {
    if !pattern.contains(['<', ':', '(']) {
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
            ("CholeskyUpdateKernel<float>", None),
            ("other::CholeskyUpdateKernel", None),
        ] {
            assert!(identifiers(SYMBOL).contains(&function_name(name)), "{name}");
            assert_eq!(
                closeness(&spellings(SYMBOL), &without_spaces(name)),
                expected,
                "{name}"
            );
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
