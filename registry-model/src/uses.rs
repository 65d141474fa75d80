//! What a replaced kernel and its replacement do with the same parameters, as the lock keeps it.

use serde::{Deserialize, Serialize};

use crate::claim::{Claim, UsedBytes};
use crate::layout::Place;

/// What the PTX of a replaced kernel shows. All of it is certain, and none of it is complete.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct OriginalUses {
    /// Sorted by offset. They do not overlap.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// The bytes that bear on what the kernel does, whether or not their kind shows. Sorted by offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub used: Vec<UsedBytes>,
    /// The offsets of the claimed pointers that no instruction can write through.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read_only: Vec<u32>,
    /// The most threads that a block may have, by `.maxntid`.
    pub max_block_size: Option<u32>,
    /// The only block that it may be launched with, by `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// If its body could not be followed, why not. Only the limits of its blocks are known then.
    pub unread: Option<String>,
}

impl OriginalUses {
    /// The uses of bytes that no claim has.
    pub fn unclaimed(&self) -> impl Iterator<Item = &UsedBytes> {
        self.used.iter().filter(|used| {
            let next = self.claims.partition_point(|it| it.end() <= used.offset);
            let claim = self.claims.get(next);
            claim.is_none_or(|claim| !claim.place().overlaps(used.place()))
        })
    }
}

/// What the machine code of a replacement, or of one of its phases, shows.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct ReplacementUses {
    /// Sorted by offset. They do not overlap.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// The bytes that no path through the code uses, sorted by offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<Place>,
}
