//! Which of a kernel's evidence belongs to which of its code.
//!
//! Evidence is known of one symbol in the bytes of one object. A kernel lists each distinct piece
//! once, and an entry names its own by their indexes, unless all of them are its own.

use std::collections::{BTreeSet, HashMap};

use super::{Lock, Signature, Use};
use crate::types::Evidence;

impl Signature {
    /// What the code of one of its entries says.
    pub fn evidence_of(&self, entry: &Use) -> Vec<Evidence> {
        match &entry.evidence {
            None => self.evidence.clone(),
            Some(indexes) => {
                let own = indexes.iter().filter_map(|&it| self.evidence.get(it));
                own.cloned().collect()
            }
        }
    }
}

impl Lock {
    /// Gives each entry of `objects`, in their order, its own evidence. A kernel with no entry keeps
    /// what it has.
    pub fn set_evidence(&mut self, of_each_entry: &[Vec<Evidence>]) {
        let mut distinct = HashMap::<&str, BTreeSet<&Evidence>>::new();
        let entries = self.objects.iter().flat_map(|used| &used.entries);
        for (entry, own) in entries.zip(of_each_entry) {
            distinct.entry(&entry.kernel).or_default().extend(own);
        }
        for (kernel, evidence) in distinct {
            if let Some(signature) = self.kernels.get_mut(kernel) {
                signature.evidence = evidence.into_iter().cloned().collect();
            }
        }
        let entries = self.objects.iter_mut().flat_map(|used| &mut used.entries);
        for (entry, own) in entries.zip(of_each_entry) {
            if let Some(signature) = self.kernels.get(&entry.kernel) {
                entry.evidence = indexes_in(&signature.evidence, own);
            }
        }
    }
}

/// Where `own` are in the sorted list `all`; `None` if they are all of it.
fn indexes_in(all: &[Evidence], own: &[Evidence]) -> Option<Vec<usize>> {
    let mut indexes = Vec::new();
    for evidence in own {
        indexes.extend(all.binary_search(evidence).ok());
    }
    indexes.sort_unstable();
    indexes.dedup();
    (indexes.len() < all.len()).then_some(indexes)
}
