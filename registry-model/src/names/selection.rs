//! Which symbols the patterns of `generate` select.

use super::pattern_set::PatternSet;
use super::{demangle, qualified_name};

/// Patterns for kernels as their source names them: `blas::*`, `scale<float>`, or `scale` for all
/// its instances. One that starts with `_Z` is for the mangled name.
#[derive(Default)]
pub struct Selection {
    all: PatternSet,
    // `*scale*` must not find a kernel by the type of a parameter, so the two spellings that have
    // those are only for patterns that are written like them.
    for_symbols: PatternSet,
    for_signatures: PatternSet,
}

impl Selection {
    /// Indexes `patterns`.
    pub fn new(patterns: &[impl AsRef<str>]) -> Self {
        let mut selection = Self::default();
        for (index, text) in patterns.iter().enumerate() {
            let text = normalized(text.as_ref());
            selection.all.add(index, &text);
            if text.starts_with("_Z") {
                selection.for_symbols.add(index, &text);
            }
            if text.contains('(') {
                selection.for_signatures.add(index, &text);
            }
        }
        selection
    }

    /// The indexes of the patterns that select `symbol`, in order.
    pub fn patterns_for(&self, symbol: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if self.all.is_empty() {
            return found;
        }
        match qualified_name(symbol) {
            Some(name) => {
                let name = normalized(&name);
                found.extend(self.all.owners_of(&name));
                if let Some((template, _)) = name.split_once('<') {
                    found.extend(self.all.owners_of(template));
                }
                found.extend(self.for_symbols.owners_of(symbol));
            }
            None => found.extend(self.all.owners_of(symbol)),
        }
        if !self.for_signatures.is_empty()
            && let Some(signature) = demangle(symbol)
        {
            found.extend(self.for_signatures.owners_of(&normalized(&signature)));
        }
        found.sort_unstable();
        found.dedup();
        found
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
