//! Notices code for which the package has other files already, as when a new release has another name.

use std::collections::{BTreeSet, HashMap};

use registry_model::lock::Lock;
use registry_model::target::TargetId;
use registry_model::wording::listing;

use super::home::Home;

/// The plain code that is pinned in files which the tree does not stand for.
pub struct PinnedElsewhere<'a> {
    /// The file of each symbol, for each target.
    files: HashMap<(&'a str, TargetId), &'a str>,
    /// Those of the files that were asked for.
    met: BTreeSet<&'a str>,
}

impl<'a> PinnedElsewhere<'a> {
    pub fn new(home: &Home, lock: &'a Lock) -> Self {
        let mut files = HashMap::new();
        for used in &lock.objects {
            let object = &used.object;
            // A file in the package was put there to be used, and the audit judges its copies.
            if home.is_outside && object.variant.is_none() && !home.earlier.contains(&object.path) {
                for entry in &used.entries {
                    files.insert((&*entry.entry.symbol, object.target), &*object.path);
                }
            }
        }
        Self {
            files,
            met: BTreeSet::new(),
        }
    }

    pub fn has(&mut self, symbol: &'a str, target: TargetId) -> bool {
        let file = self.files.get(&(symbol, target));
        self.met.extend(file);
        file.is_some()
    }

    /// What to tell the user, if the tree had any such code.
    pub fn advice(&self) -> Option<String> {
        (!self.met.is_empty()).then(|| {
            format!(
                "it has kernels that are declared already, and whose code stays that in {}\n\
                 if it is a new release of that, add a file or folder of the same name as before",
                listing(&self.met)
            )
        })
    }
}
