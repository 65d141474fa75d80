//! Why the CPU device gave up a launch.

use std::{fmt, io};

use super::{MAX_BLOCK_SIZE, MAX_LDS};
use crate::base::{Error, ErrorKind};

#[derive(Debug)]
pub(crate) enum Fault {
    BlockTooLarge,
    ShortArguments {
        needed: usize,
        given: usize,
    },
    NoStack(io::Error),
    /// Two lanes of one wave, each with its number and its line, wait in different places.
    Divergence {
        block: [u32; 3],
        at_barriers: bool,
        threads: [(u32, String); 2],
    },
    Spinning {
        block: [u32; 3],
        thread: u32,
    },
    /// The kernel wrote as far as byte `used` of its dynamic LDS.
    LdsOverrun {
        given: usize,
        used: usize,
    },
    /// What would be a trap on a GPU.
    Trap {
        block: [u32; 3],
        thread: u32,
        is_assertion: bool,
        line: String,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BlockTooLarge => write!(
                f,
                "a block on the CPU device has at most {MAX_BLOCK_SIZE} threads and {MAX_LDS} bytes of LDS"
            ),
            Self::ShortArguments { needed, given } => {
                write!(
                    f,
                    "the kernel takes {needed} bytes of arguments, but got {given}"
                )
            }
            Self::NoStack(error) => write!(f, "cannot allocate a stack for a thread: {error}"),
            Self::Divergence {
                block,
                at_barriers,
                threads: [(first, here), (second, there)],
            } => {
                let what = if *at_barriers {
                    "barriers"
                } else {
                    "shuffles or votes"
                };
                write!(
                    f,
                    "in block {block:?}, threads {first} and {second} of one wave wait at different \
                     {what}, {here} and {there}; move the call out of the branch"
                )
            }
            Self::Spinning { block, thread } => write!(
                f,
                "in block {block:?}, thread {thread} spins on memory that nothing changes; the CPU \
                 device runs one block at a time, so a block cannot wait for a later one"
            ),
            Self::LdsOverrun { given, used } => write!(
                f,
                "the kernel used at least {used} bytes of dynamic LDS (`extern __shared__`), but \
                 the launch gave it {given}; give it more with `Launch::dynamic_lds`, or with \
                 `dynamic-lds` in the `launch` of a safe kernel"
            ),
            Self::Trap {
                block,
                thread,
                is_assertion,
                line,
            } => {
                let what = if *is_assertion {
                    "fails the assertion"
                } else {
                    "traps"
                };
                write!(f, "in block {block:?}, thread {thread} {what} at {line}")
            }
        }
    }
}

impl Fault {
    pub(super) fn into_error(self) -> Error {
        let kind = match self {
            Self::LdsOverrun { .. } => ErrorKind::InvalidLaunch,
            _ => ErrorKind::Device,
        };
        let error = Error::new(kind, &self);
        match self {
            Self::NoStack(source) => error.with_source(source),
            _ => error,
        }
    }
}
