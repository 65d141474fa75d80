//! The revisions of the checks, which let a release add a check without breaking a published crate.

/// A set of checks. Each has all that those before it have, and more.
///
/// `kernels.lock` names the revision that wrote it. A build fails only on the checks of that
/// revision, and warns of later ones; `cargo kernels` enforces them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "audit", serde(transparent))]
pub struct Revision(pub u32);

impl Revision {
    /// The checks that every build enforces, even with no lock.
    pub const FIRST: Self = Self(1);
    /// Adds the checks that `docs/findings.md` marks as revision 2.
    pub const SECOND: Self = Self(2);
    /// The revision of this release.
    pub const LATEST: Self = Self::SECOND;

    /// Whether this is [`Self::FIRST`], which a lock stands for by naming none.
    pub fn is_first(&self) -> bool {
        *self == Self::FIRST
    }

    /// Whether this has the checks that came with `other`.
    pub const fn includes(self, other: Self) -> bool {
        self.0 >= other.0
    }
}

impl Default for Revision {
    fn default() -> Self {
        Self::FIRST
    }
}
