//! Which kernels a report lists.

use registry_formats::pattern;

use crate::output::demangle;

pub enum Filter {
    /// A summary needs only their number.
    None,
    All,
    Matching(String),
}

impl Filter {
    /// A pattern may match the symbol, the C++ signature, or the function's name with or without
    /// its namespaces.
    pub fn lists(&self, symbol: &str) -> bool {
        let Self::Matching(pattern) = self else { return matches!(self, Self::All) };
        // A name that was pasted in may hold `[` or `*` as itself.
        let matches = |name: &str| name == pattern || pattern::matches(pattern, name);
        matches(symbol)
            || demangle(symbol).is_some_and(|signature| {
                let name = function_name(&signature);
                matches(&signature)
                    || matches(&name)
                    || name.rsplit("::").next().is_some_and(matches)
            })
    }
}

/// `demo::scale`, of `void demo::scale<float>(float*, int)`.
fn function_name(signature: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0_usize);
    for character in signature.replace("(anonymous namespace)::", "").chars() {
        match (character, depth) {
            ('<', _) => depth += 1,
            ('>', _) => depth = depth.saturating_sub(1),
            ('(', 0) => break,
            // What came before was the return type.
            (' ', 0) => name.clear(),
            (_, 0) => name.push(character),
            _ => {}
        }
    }
    name
}
