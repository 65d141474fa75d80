//! Which kernels a report lists, and how fully.

use crate::kernel_pattern::KernelPattern;

/// What a report says of single kernels.
pub struct Listing {
    pub kernels: Kernels,
    /// Whether the machine code or the PTX of each listed kernel is followed.
    pub with_uses: bool,
}

/// The kernels that a report lists. It counts all of them in any case.
pub enum Kernels {
    /// No kernel is listed, as a summary needs only their number.
    None,
    All,
    /// The kernels that match this pattern are listed.
    Matching(Box<KernelPattern>),
}

impl Listing {
    pub fn includes(&self, symbol: &str) -> bool {
        match &self.kernels {
            Kernels::None => false,
            Kernels::All => true,
            Kernels::Matching(pattern) => pattern.fits(symbol),
        }
    }
}
