//! Which kernels a report lists, and how fully.

use registry_model::names::{demangle, function_name, qualified_name};
use registry_model::pattern;

/// What a report says of single kernels.
pub struct Listing {
    pub kernels: Kernels,
    /// Whether the machine code of each listed AMD kernel is followed.
    pub with_uses: bool,
}

/// The kernels that a report lists. It counts all of them in any case.
pub enum Kernels {
    /// No kernel is listed, as a summary needs only their number.
    None,
    All,
    /// The kernels that match this pattern are listed.
    Matching(String),
}

impl Listing {
    pub fn includes(&self, symbol: &str) -> bool {
        match &self.kernels {
            Kernels::None => false,
            Kernels::All => true,
            Kernels::Matching(pattern) => matches_kernel(pattern, symbol),
        }
    }
}

/// A pattern may match the symbol, the C++ signature, or the function's name with or without its
/// namespaces and template arguments.
fn matches_kernel(pattern: &str, symbol: &str) -> bool {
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
