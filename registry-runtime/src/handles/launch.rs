//! The geometry of a launch, and its limits.

use registry_model::code::BorrowedEntry;

use crate::backend::{Geometry, Limits};
use crate::{Error, ErrorKind, Result};

/// HIP 6.4 refuses more blocks than this in y or z, and HIP 5 silently truncates huge counts.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65536, 65536];

/// How to launch a kernel: its grid, its block and its dynamic LDS.
///
/// Grids and blocks have one to three dimensions. Every launch is checked against the kernel's
/// and the device's limits before anything is sent. An empty grid launches nothing.
///
/// ```
/// use registry_runtime::Launch;
///
/// assert_eq!(Launch::linear(1000, 256), Launch::new([4], [256]));
/// assert_eq!(Launch::covering([100, 30], [16, 16]), Launch::new([7, 2], [16, 16]));
/// let reduction = Launch::linear(1 << 20, 256).dynamic_lds(256 * 4);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[must_use]
pub struct Launch {
    grid: [u32; 3],
    /// `None` stands for the kernel's required block.
    block: Option<[u32; 3]>,
    dynamic_lds: u32,
    cooperative: bool,
}

impl Launch {
    /// At least `threads` threads in one dimension, in blocks of `block`.
    #[inline]
    pub const fn linear(threads: u32, block: u32) -> Self {
        Self::covering([threads], [block])
    }

    /// At least `threads` threads in each dimension, rounded up to whole blocks.
    #[inline]
    pub const fn covering<const N: usize>(threads: [u32; N], block: [u32; N]) -> Self {
        const fn blocks(threads: u32, block: u32) -> u32 {
            // An empty block is reported by the launch.
            if block == 0 {
                0
            } else {
                threads.div_ceil(block)
            }
        }
        let [x, y, z] = in_3d(threads);
        let block = in_3d(block);
        Self::new(
            [
                blocks(x, block[0]),
                blocks(y, block[1]),
                blocks(z, block[2]),
            ],
            block,
        )
    }

    /// A `grid` of blocks, each of `block` threads, as HIP and CUDA count them.
    #[inline]
    pub const fn new<const G: usize, const B: usize>(grid: [u32; G], block: [u32; B]) -> Self {
        Self {
            block: Some(in_3d(block)),
            ..Self::with_required_block(grid)
        }
    }

    /// A `grid` of blocks of the size that the kernel's `.reqd_workgroup_size` gives.
    ///
    /// For a kernel with `triton = true`, this is the whole launch that Triton would make of a grid
    /// of programs: it has the block and the dynamic LDS of the code for the device.
    #[inline]
    pub const fn with_required_block<const N: usize>(grid: [u32; N]) -> Self {
        Self {
            grid: in_3d(grid),
            block: None,
            dynamic_lds: 0,
            cooperative: false,
        }
    }

    /// Gives each block this many bytes of `extern __shared__` memory.
    ///
    /// A launch with none is an error where the kernel is known to use some, and so is one with
    /// less than a kernel with `triton = true` needs.
    #[inline]
    pub const fn dynamic_lds(self, bytes: u32) -> Self {
        Self {
            dynamic_lds: bytes,
            ..self
        }
    }

    /// Makes all blocks resident at once, so that the whole grid can synchronise. A kernel that is
    /// known to need this gets it unasked.
    ///
    /// This needs HIP 5.5 or later, or HIP 7 under graph capture, and a GPU that has such launches:
    /// otherwise it is [`Unsupported`](ErrorKind::Unsupported). It fails if the GPU cannot hold the grid.
    #[inline]
    pub const fn cooperative(self) -> Self {
        Self {
            cooperative: true,
            ..self
        }
    }

    /// The launch with all that [`Launch::with_required_block`] leaves to the kernel.
    #[inline(always)]
    fn completed_for(mut self, kernel: &BorrowedEntry<'_>) -> Self {
        if self.block.is_none() {
            self.block = kernel.required_block;
            if let Some(needs) = &kernel.triton
                && self.dynamic_lds == 0
            {
                self.dynamic_lds = needs.dynamic_lds;
            }
        }
        self
    }

    /// The geometry to send, if it is within the limits.
    ///
    /// HIP's own checks differ by version, and it silently replaces a block that is not the
    /// required one.
    #[inline(always)]
    pub(crate) fn check(&self, kernel: &BorrowedEntry<'_>, device: &Limits) -> Result<Geometry> {
        let Self {
            grid,
            block,
            dynamic_lds,
            cooperative,
        } = self.completed_for(kernel);
        let Some(block) = block else {
            return Err(self.explain(Fault::NoBlock, kernel, device));
        };
        // Only a kernel with a required block can be Triton's, so no other pays for those checks.
        if let Some(required) = kernel.required_block {
            if block != required {
                return Err(self.explain(Fault::OtherBlock, kernel, device));
            }
            if let Some(needs) = &kernel.triton
                && dynamic_lds < needs.dynamic_lds
            {
                return Err(self.explain(Fault::TritonsLds(needs.dynamic_lds), kernel, device));
            }
        }
        let fault = if (0..3).any(|axis| block[axis].wrapping_sub(1) >= device.block[axis]) {
            Fault::BlockSide
        } else if volume(block) > kernel.max_block_size.into()
            || volume(block) > device.block_size.into()
        {
            Fault::BlockSize
        } else if (0..3).any(|axis| grid[axis] > MAX_GRID[axis]) {
            Fault::Grid
        } else if grid[0].checked_mul(block[0]).is_none() {
            Fault::Threads
        } else if kernel.lds_size.saturating_add(dynamic_lds) > device.lds_size {
            Fault::Lds
        } else if kernel.uses_dynamic_lds && dynamic_lds == 0 && !grid.contains(&0) {
            Fault::NoDynamicLds
        } else {
            return Ok(Geometry {
                grid,
                block,
                dynamic_lds,
                cooperative,
            });
        };
        Err(self.explain(fault, kernel, device))
    }

    #[cold]
    fn explain(&self, fault: Fault, kernel: &BorrowedEntry<'_>, device: &Limits) -> Error {
        let Self {
            grid, dynamic_lds, ..
        } = self.completed_for(kernel);
        let required = kernel.required_block.unwrap_or_default();
        let block = self.block.unwrap_or(required);
        let message = match fault {
            Fault::NoBlock => "the kernel has no required block size; use `Launch::new`".into(),
            Fault::OtherBlock if kernel.triton.is_some() => format!(
                "the block is {block:?}, but Triton compiled this code for {required:?}; \
                 `Launch::with_required_block` supplies that, and its LDS"
            ),
            Fault::TritonsLds(needed) => format!(
                "the launch gives it {dynamic_lds} bytes of dynamic LDS, but Triton compiled \
                 this code for {needed}; `Launch::with_required_block` alone supplies that"
            ),
            Fault::OtherBlock => {
                format!("the block is {block:?}, but the kernel requires {required:?}")
            }
            Fault::BlockSide => {
                format!(
                    "the block is {block:?}, but each side must be from 1 to {:?}",
                    device.block
                )
            }
            Fault::BlockSize => {
                let (whose, limit) = match kernel.max_block_size <= device.block_size {
                    true => ("kernel", kernel.max_block_size),
                    false => ("device", device.block_size),
                };
                let threads = volume(block);
                format!("the block {block:?} has {threads} threads, but the {whose} allows {limit}")
            }
            Fault::Grid => format!("the grid is {grid:?} blocks, but the limit is {MAX_GRID:?}"),
            Fault::Threads => format!(
                "{} blocks of {} threads in x are over the limit of {} threads",
                grid[0],
                block[0],
                u32::MAX
            ),
            Fault::Lds => format!(
                "{} bytes of static and {dynamic_lds} of dynamic LDS are over the device's {}",
                kernel.lds_size, device.lds_size
            ),
            Fault::NoDynamicLds => "the kernel uses dynamic LDS (`extern __shared__`), but the \
                launch gives it none; call `Launch::dynamic_lds`, or, if these arguments leave it \
                untouched, add `allow = [\"dynamic-lds\"]` to the kernel in Cargo.toml"
                .into(),
        };
        Error::new(ErrorKind::InvalidLaunch, message)
    }
}

/// The product cannot overflow once each side is within the device's limit, which has at most 16 bits.
#[inline]
fn volume([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x) * u64::from(y) * u64::from(z)
}

const fn in_3d<const N: usize>(sizes: [u32; N]) -> [u32; 3] {
    const {
        assert!(
            1 <= N && N <= 3,
            "a grid or block has one to three dimensions"
        )
    };
    [
        sizes[0],
        if N > 1 { sizes[1] } else { 1 },
        if N > 2 { sizes[2] } else { 1 },
    ]
}

/// The rule that a launch breaks. Its message is built apart, to keep the checks cheap.
enum Fault {
    NoBlock,
    OtherBlock,
    TritonsLds(u32),
    BlockSide,
    BlockSize,
    Grid,
    Threads,
    Lds,
    NoDynamicLds,
}
