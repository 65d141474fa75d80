//! Launches audited AMD GPU kernels through HIP, as typed Rust functions.

mod arg;
#[cfg(feature = "cpu")]
mod cpu;
