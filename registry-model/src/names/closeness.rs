//! How closely a name that a person wrote describes a C++ kernel.
//!
//! This works on spellings that were demangled before, so the runtime needs no demangler.

/// How closely a name describes a symbol. Of several symbols, only the closest are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// The name is part of the demangled symbol, such as the template with no arguments.
    Partial,
    /// The name is the demangled symbol, with or without the parameters.
    Demangled,
    /// The name is the symbol itself, or a family's pattern for it.
    Exact,
}

/// How closely `name` describes the kernel that has these `spellings`: its demangled name with the
/// parameters, and then without them. All are [`without_spaces`].
pub fn closeness(spellings: &[impl AsRef<str>], name: &str) -> Option<Closeness> {
    let spellings = spellings.iter().map(AsRef::as_ref);
    if spellings.clone().any(|spelling| spelling == name) {
        return Some(Closeness::Demangled);
    }
    let template = spellings.clone().last()?.split('<').next();
    for spelling in spellings.chain(template) {
        if spelling.strip_suffix(name).is_some_and(is_only_namespaces) {
            return Some(Closeness::Partial);
        }
    }
    None
}

/// A name may leave out namespaces, but not the start of a template argument or a parameter.
fn is_only_namespaces(left_out: &str) -> bool {
    let left_out = left_out.replace("(anonymousnamespace)", "");
    left_out.is_empty() || left_out.ends_with("::") && !left_out.contains(['<', '('])
}

/// Also drops the result type, which is `void` for every kernel.
pub fn without_spaces(name: &str) -> String {
    name.strip_prefix("void ")
        .unwrap_or(name)
        .split_whitespace()
        .collect()
}
