//! How closely a name fits a kernel.

use super::spelling::{Namespaces, Spelling, for_each_spelling};

/// How closely a name fits a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// It leaves something out, such as a namespace.
    Partial,
    /// It is the whole name that the source has.
    Whole,
    /// It is the symbol itself.
    Exact,
}

/// An entry is for one signature, so whatever it spells out tells kernels apart.
pub(super) fn closeness_in_entry(spelling: Spelling) -> Closeness {
    match spelling {
        Spelling::PlainSymbol | Spelling::MangledSymbol => Closeness::Exact,
        Spelling::Signature(Namespaces::All) | Spelling::Name(Namespaces::All) => Closeness::Whole,
        _ => Closeness::Partial,
    }
}

/// How closely an entry's `name`, [`without_spaces`](super::without_spaces), fits the kernel with these
/// [spellings](super::Symbol::cpp_spellings). It is for a program, which has one name and builds no index.
pub fn closeness(cpp_spellings: [&str; 2], name: &str) -> Option<Closeness> {
    let mut closest = None;
    for_each_spelling(cpp_spellings, |text, spelling| {
        if text == name {
            closest = closest.max(Some(closeness_in_entry(spelling)));
        }
    });
    closest
}
