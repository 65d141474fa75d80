//! The hand-written assembly of AMD's aiter.

mod attention;
mod experts;
mod norms;
mod products;

use std::fs;

use cpu_tests::Arg;

use crate::kernel::Kernel;
use crate::reference::permuted;

const BOTH: [&str; 2] = ["gfx942", "gfx950"];

fn load(processor: &str, file: &str) -> Kernel {
    let path = test_support::corpus("A8").join(processor).join(file);
    Kernel::only_one_of(&fs::read(path).unwrap())
}

/// Runs blocks of so many `threads`. Every argument of aiter's takes 16 bytes.
#[track_caller]
fn run(kernel: &Kernel, grid: [usize; 3], threads: u32, args: &[&dyn Arg]) {
    let mut packed = Vec::new();
    for arg in args {
        packed.extend(arg.bytes());
        packed.resize(packed.len().next_multiple_of(16), 0);
    }
    kernel.run_packed(grid, [threads, 1, 1], &packed);
}

/// Weights in the order in which a wave loads them: tiles of `tile_rows` rows by 16 bytes.
fn preshuffled<T: Copy, Stored>(weights: &[T], width: usize, tile_rows: usize) -> Vec<T> {
    let tile_width = 16 / size_of::<Stored>();
    let shape = [
        weights.len() / width / tile_rows,
        tile_rows,
        width / tile_width,
        tile_width,
    ];
    permuted(weights, &shape, &[0, 2, 1, 3])
}
