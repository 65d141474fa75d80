//! What watches a running kernel for faults, apart from the bounds that each space checks.

pub mod barrier;
pub mod history;
pub mod order;
pub mod polling;
pub mod repetition;
pub mod shadow;
pub mod unset;
pub mod waits;
pub mod widening;
