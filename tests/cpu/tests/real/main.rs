//! Kernels that others wrote and shipped, held against plain Rust, with every check on.
//!
//! A fault is a failure just as a wrong number is, but where a test names the hazard that a
//! kernel's assembly really has. The argument layouts are those of each library's own host code.

#![cfg(target_os = "linux")]

mod aiter;
mod bitsandbytes;
mod ggml;
mod hip_quant;
mod hipblaslt;
mod jax;
mod kernel;
mod library;
mod numbers;
mod reference;
mod rocrand;
mod spfft;
mod tensile;
mod triton;
