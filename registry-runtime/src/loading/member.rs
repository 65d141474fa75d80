//! Which member of a family a name stands for.

use registry_model::names::{Closeness, closeness, without_spaces};

use super::Kernel;
use super::choice::names_to_try;
use crate::base::{Result, bail};
use crate::table::CppName;

/// The symbol of the one member of `kernel` that `name` describes, by the manifest's rule for
/// `symbol`.
pub(super) fn symbol_of(kernel: &'static Kernel, name: &str) -> Result<&'static str> {
    if let Some(code) = kernel.code().iter().find(|code| code.symbol() == name) {
        return Ok(code.symbol());
    }
    let family = kernel.name();
    match closest_members(kernel.row.cpp_names, name).as_slice() {
        [only] => Ok(only.symbol),
        [] => {
            let advice = advice_on_unknown(kernel, name);
            bail!(NotFound, "`{family}` has no member `{name}`; {advice}")
        }
        [first, second, ..] => bail!(
            InvalidArgument,
            "`{name}` could be several members of `{family}`, such as `{}` and `{}`; give its \
             template arguments or its parameters too",
            first.with_parameters(),
            second.with_parameters()
        ),
    }
}

/// The members that `name` describes best.
fn closest_members(members: &'static [CppName], name: &str) -> Vec<&'static CppName> {
    let name = without_spaces(name);
    let mut whole = Vec::new();
    let mut partial = Vec::new();
    for member in members {
        match closeness(member.spellings, &name) {
            Some(Closeness::Partial) => partial.push(member),
            Some(_) => whole.push(member),
            None => {}
        }
    }
    if whole.is_empty() { partial } else { whole }
}

/// Answers in the manner of the question: with symbols for a mangled name, and otherwise with the
/// names that the source has.
fn advice_on_unknown(kernel: &'static Kernel, name: &str) -> String {
    let members = kernel.row.cpp_names;
    if name.starts_with("_Z") || members.is_empty() {
        return names_to_try(name, kernel.members());
    }
    let mut names: Vec<_> = members.iter().map(CppName::without_parameters).collect();
    let plain_symbols = kernel.members().into_iter();
    names.extend(plain_symbols.filter(|symbol| !symbol.starts_with("_Z")));
    names.dedup();
    names_to_try(&without_spaces(name), names)
}
