//! Looks a path up among the manifest's globs, of which there may be thousands.

use std::collections::HashMap;

use registry_model::{glob, pattern};

/// Globs, each with an owner.
#[derive(Default)]
pub struct GlobIndex<Owner = ()> {
    literals: HashMap<String, Vec<Owner>>,
    patterns: Vec<(String, Owner)>,
}

impl GlobIndex {
    pub fn of(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut index = Self::default();
        for glob in globs {
            index.add(glob.as_ref(), ());
        }
        index
    }
}

impl<Owner> GlobIndex<Owner> {
    pub fn add(&mut self, glob: &str, owner: Owner) {
        let glob = glob::normalize(glob);
        match pattern::is_literal(&glob) {
            true => self.literals.entry(glob).or_default().push(owner),
            false => self.patterns.push((glob, owner)),
        }
    }

    /// The owners of the globs that match `path`.
    pub fn owners_of(&self, path: &str) -> impl Iterator<Item = &Owner> {
        let patterns = self
            .patterns
            .iter()
            .filter(|(glob, _)| glob::matches(glob, path));
        let literals = self.literals.get(path).into_iter().flatten();
        literals.chain(patterns.map(|(_, owner)| owner))
    }

    pub fn finds(&self, path: &str) -> bool {
        self.owners_of(path).next().is_some()
    }
}
