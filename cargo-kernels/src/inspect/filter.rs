//! Which kernels a report lists.

use registry_model::names::{demangle, function_name, qualified_name};
use registry_model::pattern;

pub enum Filter {
    /// A summary needs only their number.
    None,
    All,
    Matching(String),
}

impl Filter {
    /// A pattern may match the symbol, the C++ signature, or the function's name with or without
    /// its namespaces and template arguments.
    pub fn lists(&self, symbol: &str) -> bool {
        let Self::Matching(pattern) = self else {
            return matches!(self, Self::All);
        };
        // A name that was pasted in may hold `[` or `*` as itself.
        let matches = |name: &str| name == pattern || pattern::matches(pattern, name);
        matches(symbol)
            || demangle(symbol).is_some_and(|signature| matches(&signature))
            || qualified_name(symbol).is_some_and(|name| {
                let template = name.split('<').next().unwrap_or_default();
                [&name, template, function_name(&name)]
                    .into_iter()
                    .any(matches)
            })
    }
}
