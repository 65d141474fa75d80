//! Which kernels a pattern on the command line stands for.

use registry_model::names::{demangle, function_name, qualified_name};
use registry_model::pattern;

/// A pattern may match the symbol, the C++ signature, or the function's name with or without its
/// namespaces and template arguments.
pub fn matches_kernel(pattern: &str, symbol: &str) -> bool {
    if matches_name(pattern, symbol) {
        return true;
    }
    if demangle(symbol).is_some_and(|signature| matches_name(pattern, &signature)) {
        return true;
    }
    let Some(name) = qualified_name(symbol) else {
        return false;
    };
    let template = name.split('<').next().unwrap_or_default();
    matches_name(pattern, &name)
        || matches_name(pattern, template)
        || matches_name(pattern, function_name(&name))
}

/// A name that the user pasted in may hold `[` or `*` as itself, so an equal text matches too.
fn matches_name(pattern: &str, name: &str) -> bool {
    name == pattern || pattern::matches(pattern, name)
}
