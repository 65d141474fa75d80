//! Runs AMD GPU code objects on the CPU, and checks every access.
//!
//! A [`Module`] is loaded into a [`Memory`], and one of its [`Kernel`]s is given a [`Launch`]. What
//! is not modelled is refused by name, and never guessed.
//!
//! This crate is internal to kernel-registry, and its API may change in any release.

#![deny(unsafe_code)]

/// Compiles a function a second time for x86-64 processors that have AVX2 and FMA, and chooses
/// between the two when it is called. Without those, `mul_add` is a call for each lane.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx2+fma"))]
        $function
    };
}

// From the instructions up:
//
// - `alu` says what arithmetic computes; `scalar`, `vector` and `transfer` make a closure of each
//   kind of instruction, which works on a `wave`; `code` keeps those by their address;
// - `spaces` are what memory instructions reach, and `checks` what watches them; `printing`
//   answers their calls of `printf`;
// - `run` schedules waves and blocks, and runs a launch as often as its verdict takes;
// - `memory` has the allocations, and `module` the loaded objects.
mod alu;
mod checks;
mod code;
mod fault;
mod launch;
#[allow(unsafe_code)]
mod memory;
mod module;
mod operand;
mod printing;
mod run;
mod scalar;
mod spaces;
mod transfer;
mod vector;
mod wave;

pub use code::{Verdict, can_run, judge};
pub use fault::{Fault, FaultKind, Result, Site};
pub use launch::{Argument, Extent, Launch};
pub use memory::Memory;
pub use module::{Global, Kernel, Module};
pub use printing::Printed;
