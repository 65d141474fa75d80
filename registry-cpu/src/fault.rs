//! Why a kernel could not be loaded or run to its end.

use std::fmt::{self, Write};

use crate::checks::order::Mark;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Box<Fault>>;

/// What went wrong, and where. It is the same in every run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What kind of thing went wrong.
    pub kind: FaultKind,
    /// What happened, such as `it writes 4 bytes at offset 508 of `y`, which has 508 bytes`.
    pub cause: String,
    /// The instruction at fault, if a wave was running.
    pub site: Option<Site>,
    /// The other instruction of a race, or the load that was not waited for.
    pub other: Option<Site>,
    pub(crate) clues: Clues,
}

/// What the code that finds a fault knows of its place. A caller gets it as sites.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clues {
    pub lane: Option<usize>,
    pub other: Option<Mark>,
    /// The address in global memory that was out of bounds.
    pub stray_address: Option<u64>,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// The code object is damaged, or the launch is one that no GPU takes.
    Invalid,
    /// The kernel needs something that is not modelled.
    Unsupported,
    /// An access lies outside its buffer, LDS or stack, or writes what is read-only.
    OutOfBounds,
    /// Nothing orders two accesses to one place, and one of them writes.
    Race,
    /// The results depend on LDS that nothing has set.
    NeverWritten,
    /// The kernel uses what a load may not have delivered yet.
    MissingWait,
    /// The kernel trapped, as a failed `assert` does.
    Trap,
    /// A wave can never go on.
    Stuck,
    /// A block ran [`Launch::step_limit`](crate::Launch::step_limit) instructions and had not ended.
    OutOfSteps,
}

/// An instruction, and who ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in the block.
    pub thread: [u32; 3],
    /// Whether `thread` is only the first of its wave, as no one lane is known to be at fault.
    pub is_whole_wave: bool,
    /// The instruction's address in the code object, as a disassembler and a line table give it.
    pub address: u64,
    /// The instruction's mnemonic and registers.
    pub instruction: String,
    /// The addresses of the calls that led to it, innermost first.
    pub callers: Vec<u64>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, cause: impl fmt::Display) -> Box<Self> {
        Box::new(Self {
            kind,
            cause: cause.to_string(),
            site: None,
            other: None,
            clues: Clues::default(),
        })
    }

    pub(crate) fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.clues.lane = Some(lane);
        self
    }

    pub(crate) fn after(mut self: Box<Self>, other: Mark) -> Box<Self> {
        self.clues.other = Some(other);
        self
    }

    /// The whole report. `line_of` gives the place in the source, such as `kernels/k.hip:12`, of an
    /// address in the code object.
    pub fn report(&self, line_of: &dyn Fn(u64) -> Option<String>) -> String {
        let mut text = format!("{}: {}", self.kind, self.cause);
        if let Some(site) = &self.site {
            let _ = write!(text, "\n  at {}", site.describe(line_of));
        }
        if let Some(other) = &self.other {
            let _ = write!(text, "\n  after {}", other.describe(line_of));
        }
        text
    }
}

impl Site {
    fn describe(&self, line_of: &dyn Fn(u64) -> Option<String>) -> String {
        // A library's function has no lines, so the call that reached it stands in.
        let mut addresses = std::iter::once(&self.address).chain(&self.callers);
        let place = match addresses.find_map(|&address| line_of(address)) {
            Some(line) => line,
            None => format!("`{}` (address {:#x})", self.instruction, self.address),
        };
        let who = if self.is_whole_wave {
            "the wave of thread"
        } else {
            "thread"
        };
        format!(
            "{place}, in block {:?}, {who} {:?}",
            self.block, self.thread
        )
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Invalid => "invalid",
            Self::Unsupported => "not modelled",
            Self::OutOfBounds => "out of bounds",
            Self::Race => "race",
            Self::NeverWritten => "never written",
            Self::MissingWait => "missing wait",
            Self::Trap => "trap",
            Self::Stuck => "stuck",
            Self::OutOfSteps => "out of steps",
        })
    }
}

/// The report, with instructions in place of lines.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report(&|_| None))
    }
}

impl std::error::Error for Fault {}
