//! Kernels from source: audited, run on the CPU device, and sent through real HIP.

mod cpu;
mod headers;
mod hip;
mod kinds;
mod printing;
mod real_projects;

use std::env;
use std::process::Command;

use test_sources as kernels;

/// This test program, for running some of its tests in another environment.
fn this_program() -> Command {
    Command::new(env::current_exe().unwrap())
}
