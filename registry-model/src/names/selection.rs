//! Which symbols the patterns of `generate` select.

use std::collections::HashMap;

use super::{demangle, qualified_name};
use crate::pattern;

/// Patterns for kernels as their source names them: `blas::*`, `scale<float>`, or `scale` for all
/// its instances. One that starts with `_Z` is for the mangled name.
#[derive(Default)]
pub struct Selection {
    /// The indexes of the patterns that have no wildcard, so that thousands cost one look-up.
    literal: HashMap<String, Vec<usize>>,
    with_wildcards: Vec<(usize, String)>,
    names_parameters: bool,
}

impl Selection {
    /// Indexes `patterns`.
    pub fn new(patterns: &[impl AsRef<str>]) -> Self {
        let mut selection = Self::default();
        for (index, text) in patterns.iter().enumerate() {
            let text = normalized(text.as_ref());
            selection.names_parameters |= text.contains('(');
            if pattern::is_literal(&text) {
                selection.literal.entry(text).or_default().push(index);
            } else {
                selection.with_wildcards.push((index, text));
            }
        }
        selection
    }

    /// The indexes of the patterns that select `symbol`, in order.
    pub fn patterns_for(&self, symbol: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if self.literal.is_empty() && self.with_wildcards.is_empty() {
            return found;
        }
        // `*scale*` must not find a kernel by the type of a parameter, so the spellings that have
        // those are only for patterns that are written like them.
        match qualified_name(symbol) {
            Some(name) => {
                let name = normalized(&name);
                let template = name.split('<').next().unwrap_or_default();
                self.find(&name, |_| true, &mut found);
                self.find(template, |_| true, &mut found);
                self.find(symbol, |text| text.starts_with("_Z"), &mut found);
            }
            None => self.find(symbol, |_| true, &mut found),
        }
        if self.names_parameters
            && let Some(signature) = demangle(symbol)
        {
            let signature = normalized(&signature);
            self.find(&signature, |text| text.contains('('), &mut found);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn find(&self, spelling: &str, applies: fn(&str) -> bool, found: &mut Vec<usize>) {
        found.extend(self.literal.get(spelling).into_iter().flatten());
        for (index, text) in &self.with_wildcards {
            if applies(text) && pattern::matches(text, spelling) {
                found.push(*index);
            }
        }
    }
}

fn normalized(name: &str) -> String {
    super::without_spaces(name).replace("(anonymousnamespace)::", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_for_the_name_in_the_source() {
        // llvm-cxxfilt: void blas::scale<float>(Params, float*)
        let symbol = "_ZN4blas5scaleIfEEv6ParamsPT_";
        for (pattern, is_selected) in [
            ("*", true),
            ("blas::*", true),
            ("blas::scale", true),
            ("*::scale< float >", true),
            ("blas::scale<float>(Params, *)", true),
            ("_ZN4blas*", true),
            (symbol, true),
            ("scale", false),
            ("blas::scale<double>", false),
            ("*Params*", false),
        ] {
            let found = Selection::new(&[pattern]).patterns_for(symbol);
            assert_eq!(found == [0], is_selected, "{pattern}");
        }
    }
}
