//! What a kernel's machine code does with its arguments, for gfx9 to gfx1201. No I/O happens here.
//!
//! When in doubt [`uses`] claims nothing, so a missing claim is no evidence of anything. Its
//! decoder, [`decode`], also serves the interpreter.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![forbid(unsafe_code)]

#[allow(missing_docs)]
pub mod decode;
mod follow;
mod meaning;

use std::fmt;
use std::ops::Range;

pub use registry_model::claim::{Claim, Kind, Position, Proof, UsedBytes};
use registry_model::layout::{Place, Slot};
use registry_model::target::TargetId;

use decode::Instruction;
use follow::Settled;

/// Follows a kernel's arguments through its code, in time proportional to the code that it reaches.
///
/// `code` starts at the kernel's entry, and may go on past its end, as to the end of the section.
/// `arguments` are those of the metadata, hidden ones included. Nothing is claimed of a hidden
/// one. One that the metadata calls a pointer is never claimed to be an integer, and is taken for
/// the base where the code adds it to something else that could be a pointer.
pub fn uses(
    target: TargetId,
    code: &[u8],
    descriptor: &[u8; 64],
    arguments: &[Slot<&str>],
) -> Result<Uses, Reason> {
    Ok(Settled::of(target, code, descriptor)?.uses(arguments))
}

/// The bytes of explicit arguments that no path through the code uses, sorted by offset. When in
/// doubt there are none. The parameters are those of [`uses`].
pub fn unused(
    target: TargetId,
    code: &[u8],
    descriptor: &[u8; 64],
    arguments: &[Slot<&str>],
) -> Result<Vec<Place>, Reason> {
    Ok(Settled::of(target, code, descriptor)?.unused(arguments))
}

/// What a kernel's code shows of its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// Sorted by offset. They do not overlap.
    pub claims: Vec<Claim>,
    /// The bytes that some instruction computes with or stores, and does not merely load or copy.
    /// They are sorted, and include what shares a register with a narrow argument. Other bytes may
    /// be used in ways that were not followed.
    pub used: Vec<Range<u32>>,
    /// The used words of which no argument declares a byte, sorted by offset.
    pub undeclared: Vec<UsedBytes>,
}

fn proof(instruction: &Instruction) -> Proof {
    Proof {
        at: Position::Offset(instruction.offset),
        text: instruction.to_string(),
    }
}

/// Why a kernel's code could not be followed. Offsets are in bytes from the kernel's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The opcode table does not have this processor.
    UnknownProcessor,
    /// No code lies at the entry.
    NoCode,
    /// The kernel can reach bytes that are no instruction of the table.
    UnknownInstruction {
        /// Where they are.
        offset: u32,
    },
    /// The kernel jumps to an address that it computes.
    IndirectJump {
        /// Where the jump is.
        offset: u32,
    },
    /// A branch leads to no known instruction of the kernel.
    StrayBranch {
        /// Where the branch is.
        offset: u32,
    },
    /// The kernel would take too much time for its size, or too much memory.
    StepLimit,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownProcessor => {
                f.write_str("the instructions of this processor are not known")
            }
            Self::NoCode => f.write_str("the kernel has no code"),
            Self::UnknownInstruction { offset } => write!(f, "unknown instruction at +{offset:#x}"),
            Self::IndirectJump { offset } => write!(f, "indirect jump at +{offset:#x}"),
            Self::StrayBranch { offset } => {
                write!(
                    f,
                    "the branch at +{offset:#x} leads to no known instruction"
                )
            }
            Self::StepLimit => f.write_str("following the code would take too many steps"),
        }
    }
}

impl std::error::Error for Reason {}
