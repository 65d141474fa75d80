//! What a kernel that Triton compiled needs of a launch, and its code object does not say.

/// The names of the pointers that Triton puts after a kernel's own arguments, in their order.
pub const SCRATCH_NAMES: [&str; 2] = ["global_scratch", "profile_scratch"];

/// What the JSON file beside one object says, apart from the block, which the entry holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "audit", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "audit", serde(rename_all = "kebab-case"))]
pub struct TritonNeeds {
    /// The bytes of dynamic LDS that each block uses.
    pub dynamic_lds: u32,
    /// Whether all blocks must be resident at once.
    pub cooperative: bool,
    /// The bytes that each block uses behind the first scratch pointer, if there is that pointer.
    pub global_scratch: Option<u32>,
    /// Likewise for the second, which only code with a profiler's instruments uses.
    pub profile_scratch: Option<u32>,
}

/// A pointer that Triton put after the kernel's own arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scratch {
    /// One of [`SCRATCH_NAMES`].
    pub name: &'static str,
    /// The bytes that each block uses behind it. If there are none, it may be null.
    pub size: u32,
}

impl TritonNeeds {
    /// The kernel's last arguments, in their order.
    pub fn scratch(&self) -> Vec<Scratch> {
        let sizes = [self.global_scratch, self.profile_scratch];
        let mut pointers = Vec::new();
        for (name, size) in SCRATCH_NAMES.into_iter().zip(sizes) {
            if let Some(size) = size {
                pointers.push(Scratch { name, size });
            }
        }
        pointers
    }

    /// The scratch pointer that is argument `index` of `count`, if that is one.
    pub fn scratch_at(&self, index: usize, count: usize) -> Option<Scratch> {
        let pointers = self.scratch();
        let position = (index + pointers.len()).checked_sub(count)?;
        pointers.get(position).copied()
    }
}

/// Whether argument `index` of `count` is no part of a kernel's signature: in all of its code, which
/// has these `needs`, it is a scratch pointer that is not used.
pub fn is_unused_scratch(needs: &[TritonNeeds], index: usize, count: usize) -> bool {
    let is_unused = |needs: &TritonNeeds| {
        let scratch = needs.scratch_at(index, count);
        scratch.is_some_and(|scratch| scratch.size == 0)
    };
    !needs.is_empty() && needs.iter().all(is_unused)
}
