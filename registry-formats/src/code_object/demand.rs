//! What a kernel demands of a launch, where its metadata may or may not tell.

use std::collections::HashSet;

use registry_model::target::Processor;

use super::elf::Elf;
use super::{AmdKernel, CodeObject};

/// Something that a launch must give a kernel which uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Memory for an `extern __shared__` array.
    DynamicLds,
    /// A barrier for the whole grid, which only a cooperative launch sets up.
    GridBarrier,
}

impl Demand {
    /// Each of them.
    pub const ALL: [Self; 2] = [Self::DynamicLds, Self::GridBarrier];

    /// The hidden argument that goes with it.
    pub const fn hidden_arg(self) -> &'static str {
        match self {
            Self::DynamicLds => "hidden_dynamic_lds_size",
            Self::GridBarrier => "hidden_multigrid_sync_arg",
        }
    }

    /// The section in which `sources` list the kernels that have it, where their metadata does not
    /// tell. Each name ends with a NUL. No loader reads it.
    pub const fn section(self) -> &'static str {
        match self {
            Self::DynamicLds => ".kernel_registry.dynamic_lds",
            Self::GridBarrier => ".kernel_registry.grid_barrier",
        }
    }
}

impl CodeObject<'_> {
    /// Whether one of its kernels has this demand; `None` if the object does not tell.
    pub fn demands(&self, kernel: &AmdKernel<'_>, demand: Demand) -> Option<bool> {
        let stated = kernel.states(demand);
        if demand == Demand::DynamicLds || stated == Some(true) {
            return stated;
        }
        // Some GPUs have an instruction for the barrier, which needs no hidden argument.
        let has_it = |code| has_barrier_instruction(code, self.target.processor());
        let anywhere = || self.section(".text").is_some_and(has_it);
        if !*self.has_barrier_instruction.get_or_init(anywhere) {
            stated
        } else {
            // Otherwise it may be in a function that the kernel calls.
            has_it(kernel.code).then_some(true)
        }
    }
}

/// Whether `code` has a `ds_gws_barrier`. It is not decoded, but 56 of that one's 64 bits are fixed.
fn has_barrier_instruction(code: &[u8], processor: Processor) -> bool {
    let opcode: u32 = match processor.to_string().get(..5) {
        Some("gfx10" | "gfx11") => 0xd876_0000,
        Some(name) if name.starts_with("gfx8") || name.starts_with("gfx9") => 0xd93b_0000,
        _ => return false,
    };
    let opcode = opcode.to_le_bytes();
    let mut pairs = code.as_chunks::<4>().0.windows(2);
    pairs.any(|pair| pair[0] == opcode && matches!(pair[1], [_register, 0, 0, 0]))
}

impl AmdKernel<'_> {
    /// What the metadata and the sections of `sources` say of this demand, if they tell.
    pub(super) fn states(&self, demand: Demand) -> Option<bool> {
        if self.noted_demands.contains(&demand) {
            return Some(true);
        }
        let lists = |kind| self.args.iter().any(|arg| arg.kind == kind);
        let is_listed = lists(demand.hidden_arg());
        // From version 5 on, a kernel that has any hidden argument has this one.
        let is_from_version_5 = lists("hidden_block_count_x");
        match demand {
            Demand::DynamicLds => (is_listed || is_from_version_5).then_some(is_listed),
            Demand::GridBarrier if !is_listed => Some(false),
            // Old compilers list it for every kernel. Later ones list it with all the other optional
            // arguments if they cannot see which are used: in unoptimised code, or for an indirect call.
            Demand::GridBarrier => (is_from_version_5 && !lists("hidden_heap_v1")).then_some(true),
        }
    }
}

/// Gives each kernel the demands that the object's sections list for it.
pub(super) fn attach_noted(kernels: &mut [AmdKernel<'_>], elf: &Elf<'_>) {
    for demand in Demand::ALL {
        let Some(section) = elf.section_named(demand.section()) else {
            continue;
        };
        let names: HashSet<&[u8]> = section.data.split(|&byte| byte == 0).collect();
        for kernel in &mut *kernels {
            if names.contains(kernel.name.as_bytes()) {
                kernel.noted_demands.push(demand);
            }
        }
    }
}
