//! The one rule for which kernels a name means.
//!
//! A name *fits* a kernel if it is any [`Spelling`] of it, wherever the name was written. It
//! *means* the kernels that it fits most closely.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::closeness::{Closeness, closeness_in_entry};
use super::pattern_set::PatternSet;
use super::spelling::{Namespaces, Spelling, for_each_spelling};
use super::{Symbol, function_name, without_spaces};
use crate::pattern;

/// What a name is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An entry's `symbol`. It has no wildcards, so a `*` in it is a pointer.
    Kernel,
    /// One of a family's `symbols`.
    Family,
    /// A pattern of `generate` or of the command line.
    Selection,
}

/// A selection takes C functions, C++ functions and templates of one name alike. `*scale*` is not
/// about the types of parameters, so the spellings that have those are close only for a pattern
/// that is written like them.
fn closeness_in_selection(pattern: &str, spelling: Spelling) -> Closeness {
    let is_whole = match spelling {
        Spelling::PlainSymbol => true,
        Spelling::MangledSymbol => pattern.starts_with("_Z"),
        Spelling::Signature(has) => has != Namespaces::Inner && pattern.contains('('),
        Spelling::Name(has) | Spelling::Template(has) => has != Namespaces::Inner,
    };
    if is_whole {
        Closeness::Whole
    } else {
        Closeness::Partial
    }
}

/// That a name fits a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fit<Id> {
    /// What the caller knows the name by.
    pub name: Id,
    /// How closely it fits.
    pub closeness: Closeness,
}

/// The closest fit of each name. Collect it from the fits of all kernels that the names may mean.
pub struct Closest<Id>(BTreeMap<Id, Closeness>);

impl<Id: Ord> FromIterator<Fit<Id>> for Closest<Id> {
    fn from_iter<I: IntoIterator<Item = Fit<Id>>>(fits: I) -> Self {
        let mut closest = BTreeMap::new();
        for fit in fits {
            let known = closest.entry(fit.name).or_insert(fit.closeness);
            *known = fit.closeness.max(*known);
        }
        Self(closest)
    }
}

impl<Id: Ord> Closest<Id> {
    /// Whether the name means the kernel of this fit, as it fits no other more closely.
    pub fn is_meant(&self, fit: &Fit<Id>) -> bool {
        let closest = self.0.get(&fit.name);
        closest.is_none_or(|&closest| fit.closeness >= closest)
    }
}

/// Many names, indexed so that a symbol finds those that fit it without trying each in turn.
pub struct NameIndex<Id = usize> {
    names: Vec<Name<Id>>,
    /// The owners in both sets are indexes into `names`.
    for_symbols: PatternSet,
    for_cpp_names: PatternSet,
    /// The bare function of each name, or `None` once a wildcard could stand for any.
    pub(super) functions: Option<HashSet<String>>,
}

struct Name<Id> {
    id: Id,
    role: Role,
    text: String,
}

impl NameIndex {
    /// An index in which each of `names` is known by its position.
    pub fn of(role: Role, names: &[impl AsRef<str>]) -> Self {
        let mut index = Self::default();
        for (position, name) in names.iter().enumerate() {
            index.add(position, role, name.as_ref());
        }
        index
    }
}

impl<Id> Default for NameIndex<Id> {
    fn default() -> Self {
        Self {
            names: Vec::new(),
            for_symbols: PatternSet::default(),
            for_cpp_names: PatternSet::default(),
            functions: Some(HashSet::new()),
        }
    }
}

impl<Id: Copy + Ord> NameIndex<Id> {
    /// Adds a name. Names that share an `id` count as one, with the closest fit of any.
    pub fn add(&mut self, id: Id, role: Role, name: &str) {
        let owner = self.names.len();
        let text = without_spaces(name);
        // A name that was pasted in may hold `[` as itself, so even a pattern fits an equal text.
        self.for_symbols.add_literal(owner, name);
        self.for_cpp_names.add_literal(owner, &text);
        if role != Role::Kernel && !pattern::is_literal(name) {
            self.for_symbols.add_pattern(owner, name);
            if !name.starts_with("_Z") {
                self.for_cpp_names.add_pattern(owner, &text);
                self.functions = None;
            }
        }
        if let Some(functions) = &mut self.functions {
            functions.insert(function_name(name).to_owned());
        }
        self.names.push(Name { id, role, text });
    }

    /// The names that fit `symbol`, each once, in the order of their ids.
    pub fn fits(&self, symbol: &Symbol<'_>) -> Vec<Fit<Id>> {
        let mut fits = Vec::new();
        let mut look_up = |set: &PatternSet, text: &str, spelling| {
            for owner in set.owners_of(text) {
                fits.push(self.names[owner].fit(spelling));
            }
        };
        match &symbol.cpp_spellings() {
            None => look_up(&self.for_symbols, symbol.text, Spelling::PlainSymbol),
            Some([signature, name]) => {
                look_up(&self.for_symbols, symbol.text, Spelling::MangledSymbol);
                for_each_spelling([signature, name], |text, spelling| {
                    look_up(&self.for_cpp_names, &text, spelling);
                });
            }
        }
        fits.sort_by_key(|fit| (fit.name, Reverse(fit.closeness)));
        fits.dedup_by_key(|fit| fit.name);
        fits
    }

    /// Each of `symbols` that some names mean, with those names.
    pub fn select<'s>(
        &self,
        symbols: impl IntoIterator<Item = Symbol<'s>>,
    ) -> BTreeMap<&'s str, Vec<Id>> {
        let mut all = Vec::new();
        for symbol in symbols {
            all.extend(self.fits(&symbol).into_iter().map(|fit| (symbol.text, fit)));
        }
        let closest: Closest<Id> = all.iter().map(|&(_, fit)| fit).collect();
        let mut selected = BTreeMap::<_, Vec<Id>>::new();
        for (symbol, fit) in all {
            if closest.is_meant(&fit) {
                selected.entry(symbol).or_default().push(fit.name);
            }
        }
        selected
    }
}

impl<Id: Copy> Name<Id> {
    fn fit(&self, spelling: Spelling) -> Fit<Id> {
        let closeness = match self.role {
            Role::Kernel | Role::Family => closeness_in_entry(spelling),
            Role::Selection => closeness_in_selection(&self.text, spelling),
        };
        Fit {
            name: self.id,
            closeness,
        }
    }
}
