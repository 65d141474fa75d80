//! The audit of 100 safe kernels, which tries their promises, beside that of the same kernels as unsafe ones.

use std::fmt::Write;
use std::process::Command;

use test_support::{ScratchCrate, installed, stdout_of};

use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, user_crate};

/// Each kernel of `trials.hip`, and its contract.
const CONTRACTS: [(&str, &str); 5] = [
    (
        "gelu",
        "args = ['n: u32', 'x: &[f32; n]', 'bias: Option<&[f32; n]>', 'y: &mut [f32; n]'], \
         launch = { threads = ['n'], block = [256] }",
    ),
    (
        "softmax",
        "args = ['width: u32', 'y: &mut [f32; rows * width]'], requires = ['width <= 8192'], \
         launch = { sizes = ['rows'], blocks = ['rows'], block = [128], dynamic-lds = 'width * 4' }",
    ),
    (
        "product",
        "args = ['m: u32', 'n: u32', 'k: u32', 'a: &[f32; m * k]', 'b: &[f32; k * n]', 'c: &mut [f32; m * n]'], \
         launch = { threads = ['n', 'm'], block = [16, 16] }",
    ),
    (
        "rotate",
        "args = ['tokens: u32', 'heads: u32', 'size: u32', 'base: f32', 'y: &mut [f32; tokens * heads * size]'], \
         requires = ['size % 2 == 0', 'tokens * heads * size <= 0x7fff_ffff'], \
         launch = { threads = ['tokens * heads * size / 2'], block = [256] }",
    ),
    (
        "histogram",
        "args = ['n: u32', 'x: &[u8; n]', 'bins: &mut [u32; 256]'], \
         launch = { blocks = ['n.div_ceil(1024).min(64)'], block = [256] }",
    ),
];

pub fn run(size: Size) -> Vec<Line> {
    let copies = size.pick(20, 1);
    let kernels = copies * CONTRACTS.len();
    let [safe, plain] = [true, false].map(|is_safe| package(copies, is_safe));
    let [ours, peer] = measure::by_turns(
        size.rounds(3),
        || (audit(&safe, kernels), ()),
        || (audit(&plain, 0), ()),
    );
    vec![Line::new(
        format!("audit of {kernels} safe kernels / unsafe ones"),
        Unit::Seconds,
        [ours.wall, peer.wall],
        Goal::Within((10.0 * peer.wall).max(10.0)),
    )]
}

fn package(copies: usize, is_safe: bool) -> ScratchCrate {
    let mut source = include_str!("trials.hip").to_owned();
    let mut metadata = "targets = ['gfx942', 'gfx1100']\n\
        sources.all = { files = ['kernels/all.hip'], prebuilt = 'kernels/prebuilt' }\n"
        .to_owned();
    for copy in 1..=copies {
        for (name, contract) in CONTRACTS {
            _ = writeln!(
                source,
                "template __global__ decltype({name}<{copy}>) {name}<{copy}>;"
            );
            _ = write!(
                metadata,
                "kernels.{name}_{copy} = {{ symbol = '{name}<{copy}>'"
            );
            if is_safe {
                _ = write!(metadata, ", unsafe-assume-safe = true, {contract}");
            }
            metadata += " }\n";
        }
    }
    let package = user_crate::new(&format!("benchmark-trials-{is_safe}"), &metadata);
    package.write("kernels/all.hip", source);
    stdout_of(cargo_kernels(&package, "build").env(
        "HIP_DEVICE_LIB_PATH",
        installed("device-libs/lib/amdgcn/bitcode"),
    ));
    package
}

fn audit(package: &ScratchCrate, promises: usize) -> Cost {
    let (cost, printed) = measure::command(&cargo_kernels(package, "audit"));
    assert_eq!(
        printed.matches("its promise held").count(),
        promises,
        "{printed}"
    );
    cost
}

fn cargo_kernels(package: &ScratchCrate, subcommand: &str) -> Command {
    let mut command = Command::new(crate::cargo_kernels());
    command.arg(subcommand).current_dir(package.root());
    command
}
