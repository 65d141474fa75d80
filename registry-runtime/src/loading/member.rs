//! Which member of a family a name stands for.

use std::borrow::Cow;
use std::collections::HashMap;

use registry_model::names::{Closeness, for_each_fitting_name, without_spaces};

use super::Kernel;
use super::choice::names_to_try;
use crate::base::{Result, bail};
use crate::table::{Code, CppName};

/// The code of the one member of `kernel` that `name` describes, by the manifest's rule for
/// `symbol`.
pub(super) fn code_of(kernel: &'static Kernel, name: &str) -> Result<&'static [Code]> {
    let by_symbol = kernel.row.code_of(name);
    if !by_symbol.is_empty() {
        return Ok(by_symbol);
    }
    let family = kernel.name();
    match kernel.members_by_name().closest(name) {
        [only] => Ok(kernel.row.code_of(only.symbol)),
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

/// Each C++ name that fits any member of a family, with the members that it fits most closely.
pub(super) struct MembersByName(HashMap<Cow<'static, str>, (Closeness, Vec<&'static CppName>)>);

impl MembersByName {
    pub fn new(members: &'static [CppName]) -> Self {
        let mut by_name = Self(HashMap::new());
        for member in members {
            for_each_fitting_name(member.spellings, |name, closeness| {
                let (best, closest) = by_name.0.entry(name).or_insert((closeness, Vec::new()));
                if closeness > *best {
                    (*best, *closest) = (closeness, Vec::new());
                }
                let is_listed = closest.last().is_some_and(|it| it.symbol == member.symbol);
                if closeness == *best && !is_listed {
                    closest.push(member);
                }
            });
        }
        by_name
    }

    fn closest(&self, name: &str) -> &[&'static CppName] {
        let found = self.0.get(without_spaces(name).as_str());
        found.map_or(&[], |(_, closest)| closest)
    }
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
