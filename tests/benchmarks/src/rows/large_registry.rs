//! Auditing and compiling 10,000 kernels, beside 1,000.

use std::fmt::Write;

use test_builders::{CodeObject, Kernel};
use test_support::{ScratchCrate, stdout_of};

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure, user_crate};

const TARGETS: [&str; 4] = ["gfx90a", "gfx942", "gfx1100", "gfx1201"];

/// The element types that kernels take by turns: Rust's name, the mangled one, and the size.
const ELEMENTS: [(&str, char, u32); 4] = [
    ("f32", 'f', 4),
    ("f64", 'd', 8),
    ("i32", 'i', 4),
    ("u16", 't', 2),
];

pub fn run(size: Size) -> Vec<Line> {
    let [many, few] = size.pick([10_000, 1000], [100, 10]);
    let [large, small] = [many, few].map(package);
    // Builds the dependencies.
    stdout_of(&mut user_crate::cargo(
        &small,
        &user_crate::target_folder(),
        &["build"],
    ));
    let build = |scratch: &ScratchCrate, kernels: usize| {
        let cargo = |args: &[&str]| user_crate::cargo(scratch, &user_crate::target_folder(), args);
        stdout_of(&mut cargo(&["clean", "-p", &name(kernels)]));
        let (cost, _) = measure::command(&cargo(&["build", "--lib"]));
        assert_eq!(stdout_of(&mut cargo(&["run"])), kernels.to_string());
        (cost, ())
    };
    // One round, as it takes minutes.
    let costs = measure::by_turns(1, || build(&large, many), || build(&small, few));
    let work = format!("audit and compile, {many} kernels / {few}");
    vec![
        Line::new(
            work,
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

fn name(kernels: usize) -> String {
    format!("benchmark-{kernels}-kernels")
}

/// C++ kernels with six arguments, each declared by its own name, with code for each target.
fn package(count: usize) -> ScratchCrate {
    let mut metadata = format!("objects = ['*.hsaco']\ntargets = {TARGETS:?}\n");
    metadata += "[package.metadata.kernel-registry.kernels]\n";
    let mut kernels = Vec::new();
    for (index, (rust, mangled, size)) in ELEMENTS.iter().cycle().take(count).enumerate() {
        let name = format!("kernel_{index:05}");
        let args = format!("'a: {rust}', 'x: *const {rust}', 'y: *mut {rust}'");
        writeln!(
            metadata,
            "{name}.args = ['n: u32', {args}, 'step: i32', 'start: u64']"
        )
        .unwrap();
        let symbol = format!("_Z{}{name}j{mangled}PK{mangled}P{mangled}iy", name.len());
        let kernel = Kernel::new(&symbol)
            .value(4)
            .value(*size)
            .pointer()
            .pointer();
        kernels.push(kernel.value(4).value(8).hidden_block());
    }
    let scratch = user_crate::new(&name(count), &metadata);
    for target in TARGETS {
        let object = CodeObject::new(target)
            .kernels(kernels.iter().cloned())
            .build();
        scratch.write(&format!("{target}.hsaco"), object);
    }
    user_crate::accept(&scratch);
    scratch
}
