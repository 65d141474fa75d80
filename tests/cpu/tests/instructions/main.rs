//! Holds the interpreter's instructions, one at a time, against answers that are not its own.
//!
//! `INSTRUCTION_ROUNDS=20` makes a long run, with other operands and modifiers in each round.
//! With `INSTRUCTION_REFUSALS=1` the tests print the instructions that are refused.

mod arithmetic;
mod bench;
mod control;
mod coverage;
mod edges;
mod float;
mod gpu;
mod lanes;
mod matrix;
mod memory;
mod opcodes;
mod outcome;
mod overflow;
mod pseudocode;
mod refusals;
mod state;
mod triton;
