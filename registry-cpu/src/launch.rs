//! What a caller asks a kernel to do.

/// One launch of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The blocks in each dimension.
    pub grid: [u32; 3],
    /// The threads of a block in each dimension.
    pub block: [u32; 3],
    /// The bytes of LDS that each block gets beside the kernel's own.
    pub dynamic_lds: u32,
    /// Whether all blocks may wait for each other.
    pub cooperative: bool,
    /// The start of the kernarg segment.
    pub args: &'a [u8],
    /// Whether `args` has the hidden arguments too, as HIP filled them. Otherwise they are supplied.
    pub has_hidden_args: bool,
    /// What is known of the arguments. A pointer that none of these describes is held to its
    /// allocation, and reports name it by its offset.
    pub arguments: &'a [Argument<'a>],
    /// Whether the kernel means its races, with other waves and with its own loads. Its waves then
    /// take turns at each access to LDS, as those of a GPU advance together.
    pub allows_races: bool,
    /// Whether it may write its `__device__` variables, which the promise of a safe launch rules out.
    pub may_write_variables: bool,
    /// The most instructions that the waves of one block may run together.
    pub step_limit: u64,
}

/// One explicit argument.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    /// What reports call it.
    pub name: &'a str,
    /// Where it starts in [`Launch::args`].
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What the kernel may touch through it.
    pub extent: Extent,
}

/// What a kernel may touch through an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The argument is no pointer, whatever its bytes look like.
    Nothing,
    /// It may read and write each allocation that the argument, or a field of it, points into.
    Allocation,
    /// The argument is a pointer to so many bytes, which the kernel may only read.
    Read(u64),
    /// The argument is a pointer to so many bytes, which the kernel may read and write.
    Write(u64),
}

impl<'a> Launch<'a> {
    /// The usual [`step_limit`](Self::step_limit), which a block reaches after some seconds.
    pub const STEP_LIMIT: u64 = 1 << 30;

    /// A plain launch, whose pointers are held to their allocations.
    pub fn new(grid: [u32; 3], block: [u32; 3], args: &'a [u8]) -> Self {
        Self {
            grid,
            block,
            dynamic_lds: 0,
            cooperative: false,
            args,
            has_hidden_args: false,
            arguments: &[],
            allows_races: false,
            may_write_variables: true,
            step_limit: Self::STEP_LIMIT,
        }
    }
}
