//! Which manifest entries a symbol in a binary answers to.

use std::cell::LazyCell;
use std::collections::HashMap;

use registry_formats::pattern;

use crate::demangle::{demangle, function_name, qualified_name};
use crate::manifest::{Manifest, Symbols};

/// How a symbol came to be wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// The manifest names part of its demangled name, such as the template with no arguments.
    Partial,
    /// The manifest gives its demangled name, with or without the parameters.
    Demangled,
    /// The manifest gives the symbol itself, or a family's pattern for it.
    Exact,
}

/// The manifest's symbols, indexed so that thousands of them cost a binary's symbol one look-up.
pub(super) struct Wanted<'a> {
    /// Kernel indexes by their `symbol`.
    exact: HashMap<&'a str, Vec<usize>>,
    /// Likewise by its bare function name, with the symbol less its spaces.
    by_function: HashMap<&'a str, Vec<(usize, String)>>,
    families: Vec<(usize, &'a str)>,
}

impl<'a> Wanted<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        let mut wanted = Self {
            exact: HashMap::new(),
            by_function: HashMap::new(),
            families: Vec::new(),
        };
        for (index, kernel) in manifest.kernels.iter().enumerate() {
            match &kernel.symbols {
                Symbols::One(symbol) => {
                    wanted.exact.entry(symbol).or_default().push(index);
                    let same_function =
                        wanted.by_function.entry(function_name(symbol)).or_default();
                    same_function.push((index, compact(symbol)));
                }
                Symbols::Family(patterns) => {
                    wanted
                        .families
                        .extend(patterns.iter().map(|pattern| (index, pattern.as_str())));
                }
            }
        }
        wanted
    }

    /// The indexes of the kernels that want `symbol`, each once.
    pub fn kernels_for(&self, symbol: &str) -> Vec<(usize, Fit)> {
        let mut fits: Vec<_> = self
            .exact
            .get(symbol)
            .into_iter()
            .flatten()
            .map(|&k| (k, Fit::Exact))
            .collect();
        // Demangling is slow in a build script, so it waits until a name could match.
        let spellings = LazyCell::new(|| spellings(symbol));
        for (kernel, name) in identifiers(symbol)
            .filter_map(|word| self.by_function.get(word))
            .flatten()
        {
            fits.extend(fit(&spellings, name).map(|fit| (*kernel, fit)));
        }
        for &(kernel, pattern) in &self.families {
            if pattern_matches(pattern, symbol) {
                fits.push((kernel, Fit::Exact));
            }
        }
        fits.sort_by_key(|&(kernel, fit)| (kernel, std::cmp::Reverse(fit)));
        fits.dedup_by_key(|(kernel, _)| *kernel);
        fits
    }
}

/// A family's pattern is for the demangled name if it has characters that a symbol cannot.
pub(super) fn pattern_matches(pattern: &str, symbol: &str) -> bool {
    if !pattern.contains(['<', ':', '(']) {
        return pattern::matches(pattern, symbol);
    }
    let pattern = compact(pattern);
    spellings(symbol)
        .iter()
        .any(|spelling| pattern::matches(&pattern, spelling))
}

/// Whether `name` would find `symbol`, as a kernel's `symbol` or as one of its `symbols`.
pub fn symbol_matches(name: &str, symbol: &str) -> bool {
    name == symbol
        || pattern_matches(name, symbol)
        || fit(&spellings(symbol), &compact(name)).is_some()
}

/// The demangled name with its parameters and without.
fn spellings(symbol: &str) -> Vec<String> {
    [demangle(symbol), qualified_name(symbol)]
        .iter()
        .flatten()
        .map(|name| compact(name))
        .collect()
}

fn fit(spellings: &[String], name: &str) -> Option<Fit> {
    if spellings.iter().any(|spelling| spelling == name) {
        return Some(Fit::Demangled);
    }
    let template = spellings
        .last()
        .and_then(|spelling| spelling.split('<').next());
    let mut spellings = spellings.iter().map(String::as_str).chain(template);
    // Only namespaces may be left out, not the start of a template argument or a parameter.
    let is_namespace = |before: &str| {
        let before = before.replace("(anonymousnamespace)", "");
        before.is_empty() || before.ends_with("::") && !before.contains(['<', '('])
    };
    spellings
        .any(|spelling| spelling.strip_suffix(name).is_some_and(is_namespace))
        .then_some(Fit::Partial)
}

fn compact(name: &str) -> String {
    name.strip_prefix("void ")
        .unwrap_or(name)
        .split_whitespace()
        .collect()
}

/// The length-prefixed words of a mangled name, reliable as far as the function's own.
fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol.strip_prefix("_Z").unwrap_or_default();
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|c: char| c.is_ascii_digit())?..];
        let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let word;
        (word, rest) = after.split_at_checked(digits.parse().ok()?)?;
        Some(word)
    })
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
                Some(Fit::Demangled),
            ),
            (whole, Some(Fit::Demangled)),
            ("CholeskyUpdateKernel< double >", Some(Fit::Partial)),
            ("CholeskyUpdateKernel", Some(Fit::Partial)),
            ("CholeskyUpdateKernel<float>", None),
            ("other::CholeskyUpdateKernel", None),
        ] {
            assert!(
                identifiers(SYMBOL).any(|word| word == function_name(name)),
                "{name}"
            );
            assert_eq!(fit(&spellings(SYMBOL), &compact(name)), expected, "{name}");
        }
        assert_eq!(fit(&spellings(SYMBOL), "UpdateKernel"), None);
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
