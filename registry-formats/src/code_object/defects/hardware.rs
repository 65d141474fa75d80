//! What a processor can do, as far as that is certain, and the kernels that ask for more.

use registry_model::target::Processor;
use registry_model::text::printable;

use super::{Defect, DefectKind};
use crate::code_object::{AmdKernel, CodeObject, Descriptor};

/// The most threads that any AMD GPU puts in a block.
const MAX_BLOCK_SIZE: u32 = 1024;
const DESCRIPTOR_ALIGN: u64 = 64;
/// The register that holds a kernel's first address has no room for the low eight bits.
const ENTRY_ALIGN: u64 = 256;

/// These name processors, or families by their generic processor.
const CDNA_2_TO_4: [&str; 4] = ["gfx90a", "gfx940", "gfx941", "gfx9-4-generic"];
const RDNA: [&str; 4] = [
    "gfx10-1-generic",
    "gfx10-3-generic",
    "gfx11-generic",
    "gfx12-generic",
];

/// The limits of a processor.
pub(super) struct Hardware {
    processor: Processor,
    /// The most bytes of LDS that a block can have.
    lds_size: u32,
    /// For each wave size that it has, how many vector registers one unit of a descriptor's count
    /// stands for.
    vgpr_granules: &'static [(u32, u32)],
}

impl Hardware {
    /// Returns `None` for a processor whose limits we do not know.
    pub fn of(processor: Processor) -> Option<Self> {
        if !processor.is_known() {
            return None;
        }
        let family = processor.generic().unwrap_or(processor);
        let is = |name| [Some(processor), Some(family)].contains(&Processor::from_name(name));
        let vgpr_granules: &[_] = if CDNA_2_TO_4.into_iter().any(is) {
            &[(64, 8)]
        } else if processor.wave_size() == 64 {
            &[(64, 4)]
        } else if RDNA.into_iter().any(is) {
            &[(32, 8), (64, 4)]
        } else if is("gfx1250") {
            &[(32, 16)]
        } else {
            return None;
        };
        Some(Self {
            processor,
            lds_size: processor.lds_size()?,
            vgpr_granules,
        })
    }

    /// How many vector registers `descriptor` asks for, if the processor has its wave size.
    pub fn vgprs(&self, descriptor: &Descriptor) -> Option<u32> {
        for &(wave_size, granule) in self.vgpr_granules {
            if wave_size == descriptor.wave_size {
                return Some(descriptor.vgpr_granules * granule);
            }
        }
        None
    }

    pub fn check(&self, kernel: &AmdKernel<'_>, descriptor: &Descriptor, out: &mut Vec<Defect>) {
        let processor = self.processor;
        if self.vgprs(descriptor).is_none() {
            out.push(cannot_run(
                kernel,
                format!("a wave size that {processor} has"),
                format!("waves of {}", descriptor.wave_size),
                "build it again for this processor",
            ));
        }
        // If only one of the two is too large, they contradict each other, which is reported.
        let lds_size = kernel.lds_size.min(descriptor.lds_size);
        let lds_limit = self.lds_size;
        if lds_size > lds_limit {
            out.push(cannot_run(
                kernel,
                format!("at most the {lds_limit} bytes of LDS that {processor} has"),
                format!("{lds_size} bytes"),
                "make its `__shared__` variables smaller",
            ));
        }
    }
}

/// Checks that the hardware can read the descriptor, and finds code where that points.
pub(super) fn check_addresses(
    object: &CodeObject<'_>,
    kernel: &AmdKernel<'_>,
    descriptor: &Descriptor,
    out: &mut Vec<Defect>,
) {
    if !descriptor.address.is_multiple_of(DESCRIPTOR_ALIGN) {
        out.push(cannot_run(
            kernel,
            format!("its descriptor at a multiple of {DESCRIPTOR_ALIGN}"),
            format!("it at {:#x}", descriptor.address),
            "put `.p2align 6` before `.amdhsa_kernel`",
        ));
    }
    let entry = descriptor.entry_address;
    if object.code_from_entry(kernel).is_none() {
        out.push(cannot_run(
            kernel,
            "its first instruction in an executable section".to_owned(),
            format!("no code at {entry:#x}, where its descriptor points"),
            "put `.text` before the kernel's label",
        ));
    } else if !entry.is_multiple_of(ENTRY_ALIGN) {
        out.push(cannot_run(
            kernel,
            format!("its first instruction at a multiple of {ENTRY_ALIGN}"),
            format!("it at {entry:#x}"),
            "put `.p2align 8` before the kernel's label",
        ));
    }
}

/// Checks that some block can launch the kernel, and that its limit is one that a GPU has.
pub(super) fn check_block(kernel: &AmdKernel<'_>, out: &mut Vec<Defect>) {
    let limit = kernel.max_block_size.min(MAX_BLOCK_SIZE);
    let [x, y, z] = kernel.required_block.unwrap_or([1; 3]);
    if limit == 0 {
        out.push(cannot_run(
            kernel,
            "a block of at least one thread".to_owned(),
            "a limit of 0".to_owned(),
            "correct `.max_flat_workgroup_size`",
        ));
    } else if x.saturating_mul(y).saturating_mul(z) > limit {
        out.push(cannot_run(
            kernel,
            format!("a block of at most {limit} threads"),
            format!("a required block of {x}x{y}x{z}"),
            "correct `.reqd_workgroup_size` or `.max_flat_workgroup_size`",
        ));
    } else if kernel.max_block_size > MAX_BLOCK_SIZE {
        // Smaller blocks still run, so this can be waived.
        let message = format!(
            "`{}` allows a larger block than any GPU does",
            printable(kernel.name)
        );
        out.push(Defect {
            expected: Some(format!("a limit of at most {MAX_BLOCK_SIZE} threads")),
            found: Some(kernel.max_block_size.to_string()),
            fix: r#"correct `.max_flat_workgroup_size`, or add `allow = ["descriptor"]`"#
                .to_owned(),
            ..Defect::new(DefectKind::Descriptor, Some(kernel), message)
        });
    }
}

fn cannot_run(kernel: &AmdKernel<'_>, expected: String, found: String, fix: &str) -> Defect {
    let message = format!("`{}` cannot run", printable(kernel.name));
    Defect {
        expected: Some(expected),
        found: Some(found),
        fix: fix.to_owned(),
        ..Defect::new(DefectKind::Unloadable, Some(kernel), message)
    }
}
