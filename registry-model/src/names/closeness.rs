//! How closely a name fits a kernel.

use std::borrow::Cow;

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

/// Calls `visit` with each name, [`without_spaces`](super::without_spaces), that an entry could give the kernel
/// with these [spellings](super::Symbol::cpp_spellings). A name may come twice.
pub fn for_each_fitting_name<'a>(
    cpp_spellings: [&'a str; 2],
    mut visit: impl FnMut(Cow<'a, str>, Closeness),
) {
    for_each_spelling(cpp_spellings, |text, spelling| {
        visit(text, closeness_in_entry(spelling));
    });
}

/// How closely `name` fits, if it is among [those names](for_each_fitting_name).
pub fn closeness(cpp_spellings: [&str; 2], name: &str) -> Option<Closeness> {
    let mut closest = None;
    for_each_fitting_name(cpp_spellings, |text, closeness| {
        if text == name {
            closest = closest.max(Some(closeness));
        }
    });
    closest
}
