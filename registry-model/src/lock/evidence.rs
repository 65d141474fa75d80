//! Which of a kernel's evidence belongs to which of its code.
//!
//! Evidence is known of one symbol in the bytes of one object. A kernel lists each distinct piece
//! once, and an entry names its own by their indexes, unless all of them are its own.

use std::collections::BTreeSet;

use super::{Signature, Use};
use crate::types::Evidence;

impl Signature {
    /// What any of its code says of its types. Entries refer to these by index.
    pub fn all_evidence(&self) -> impl Iterator<Item = &Evidence> + Clone {
        self.evidence.iter().chain(&self.more_evidence)
    }

    /// What the code of one of its entries says.
    pub fn evidence_of(&self, entry: &Use) -> Vec<Evidence> {
        let mut own = Vec::new();
        for (index, evidence) in self.all_evidence().enumerate() {
            if entry
                .evidence
                .as_ref()
                .is_none_or(|indexes| indexes.contains(&index))
            {
                own.push(evidence.clone());
            }
        }
        own
    }

    /// Sets the evidence from that of each entry, and returns each entry's [`Use::evidence`].
    pub fn set_evidence(&mut self, of_each_entry: &[Vec<Evidence>]) -> Vec<Option<Vec<usize>>> {
        let distinct: BTreeSet<&Evidence> = of_each_entry.iter().flatten().collect();
        self.evidence = distinct.into_iter().cloned().collect();
        self.more_evidence.clear();
        of_each_entry
            .iter()
            .map(|own| self.indexes_of(own))
            .collect()
    }

    fn indexes_of(&self, own: &[Evidence]) -> Option<Vec<usize>> {
        let mut indexes = BTreeSet::new();
        for evidence in own {
            indexes.extend(self.evidence.binary_search(evidence).ok());
        }
        let is_all = indexes.len() == self.evidence.len();
        (!is_all).then(|| indexes.into_iter().collect())
    }
}
