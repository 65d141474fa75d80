//! Auditing and compiling 10,000 kernels, beside 1,000.

use std::fmt::Write;

use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure, user_crate};

const TARGETS: [&str; 4] = ["gfx90a", "gfx942", "gfx1100", "gfx1201"];

/// A number: Rust's name, the mangled one, and the size.
type Number = (&'static str, char, u32);

const NUMBERS: [Number; 10] = [
    ("f32", 'f', 4),
    ("f64", 'd', 8),
    ("i32", 'i', 4),
    ("u16", 't', 2),
    ("u32", 'j', 4),
    ("i16", 's', 2),
    ("i64", 'x', 8),
    ("u64", 'y', 8),
    ("i8", 'a', 1),
    ("u8", 'h', 1),
];

/// The types of `a`, `x`, `y` and `step` in the kernel with this index.
type Signature = fn(usize) -> [Number; 4];

pub fn with_four_signatures(size: Size) -> Vec<Line> {
    run(size, "four", |index| {
        let element = NUMBERS[index % 4];
        [element, element, element, ("i32", 'i', 4)]
    })
}

pub fn with_distinct_signatures(size: Size) -> Vec<Line> {
    run(size, "distinct", |index| {
        [1, 10, 100, 1000].map(|place| NUMBERS[index / place % 10])
    })
}

fn run(size: Size, signatures: &str, signature: Signature) -> Vec<Line> {
    let [many, few] = size.pick([10_000, 1000], [100, 10]);
    let [large, small] = [many, few].map(|kernels| {
        let name = format!("benchmark-{kernels}-kernels-{signatures}");
        package(&name, kernels, signature)
    });
    user_crate::build_dependencies(&small);
    let build = |scratch: &ScratchCrate, kernels: usize| {
        let (cost, printed) = user_crate::rebuild_library(scratch);
        assert_eq!(printed, kernels.to_string());
        (cost, ())
    };
    // One round, as it takes minutes.
    let costs = measure::by_turns(1, || build(&large, many), || build(&small, few));
    vec![
        Line::new(
            format!("audit and compile, {signatures} signatures, {many} kernels / {few}"),
            Unit::CpuSeconds,
            costs.map(|cost| cost.cpu),
            Goal::AtMost(12.0),
        ),
        Line::new(
            "  peak memory",
            Unit::Bytes,
            costs.map(|cost| cost.peak),
            Goal::Within(1.3e9),
        ),
    ]
}

/// C++ kernels with six arguments, each declared by its own name, with code for each target.
fn package(name: &str, count: usize, signature: Signature) -> ScratchCrate {
    let mut metadata = format!("objects = ['*.hsaco']\ntargets = {TARGETS:?}\n");
    metadata += "[package.metadata.kernel-registry.kernels]\n";
    let mut kernels = Vec::new();
    for index in 0..count {
        let name = format!("kernel_{index:05}");
        let types = signature(index);
        let [a, x, y, step] = types.map(|(rust, _, _)| rust);
        let args = format!("'a: {a}', 'x: *const {x}', 'y: *mut {y}', 'step: {step}'");
        writeln!(metadata, "{name}.args = ['n: u32', {args}, 'start: u64']").unwrap();

        let [a, x, y, step] = types.map(|(_, mangled, _)| mangled);
        let symbol = format!("_Z{}{name}j{a}PK{x}P{y}{step}y", name.len());
        let [a, _, _, step] = types.map(|(_, _, size)| size);
        let kernel = Kernel::new(&symbol).value(4).value(a).pointer().pointer();
        kernels.push(kernel.value(step).value(8).hidden_block());
    }
    let scratch = user_crate::new(name, &metadata);
    for target in TARGETS {
        let object = CodeObject::new(target)
            .kernels(kernels.iter().cloned())
            .build();
        scratch.write(&format!("{target}.hsaco"), object);
    }
    user_crate::accept(&scratch);
    scratch
}
