//! Each way to name 10,000 C++ kernels, beside the same for 1,000.

use std::fmt::Write;
use std::process::Command;

use test_builders::{CodeObject, Kernel};
use test_support::{ScratchCrate, stdout_of};

use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, user_crate};

const OBJECT: &str = "gfx1100.hsaco";
const KERNELS: &str = "[package.metadata.kernel-registry.kernels]\n";
/// How many instances each template has, where there are many templates.
const INSTANCES: usize = 10;

/// A package, and the command that is to pin all its kernels.
struct Job {
    package: ScratchCrate,
    kernels: usize,
    command: Command,
    /// The manifest and any lock, as each round finds them.
    files: Vec<(&'static str, String)>,
}

type MakeJob = fn(usize) -> Job;

pub fn run(size: Size) -> Vec<Line> {
    let [many, few] = size.pick([10_000, 1000], [100, 20]);
    let ways: [(&str, MakeJob); 4] = [
        ("families with demangled patterns", families),
        ("instances by demangled name", instances),
        ("generate", generate),
        ("a second add", second_add),
    ];
    let mut lines = Vec::new();
    for (way, job) in ways {
        let [large, small] = [many, few].map(job);
        let costs = measure::by_turns(size.rounds(5), || large.run(), || small.run());
        lines.push(Line::new(
            format!("{way}, {many} kernels / {few}"),
            Unit::CpuSeconds,
            costs.map(|cost| cost.cpu),
            Goal::AtMost(12.0),
        ));
    }
    lines
}

/// A family for each template. Every other pattern starts with a wildcard.
fn families(kernels: usize) -> Job {
    let mut metadata = String::from(KERNELS);
    for template in 0..kernels / INSTANCES {
        let namespace = ["blas", "*"][template % 2];
        let pattern = format!("{namespace}::scale_{template}<*>");
        writeln!(metadata, "scale_{template}.symbols = ['{pattern}']").unwrap();
    }
    let package = package("families", &metadata, kernels, INSTANCES);
    Job::new(package, kernels, &["accept"])
}

/// An entry for each instance of a single template.
fn instances(kernels: usize) -> Job {
    let mut metadata = String::from(KERNELS);
    for instance in 0..kernels {
        writeln!(metadata, "k{instance}.symbol = 'scale_0<{instance}>'").unwrap();
    }
    let package = package("instances", &metadata, kernels, kernels);
    Job::new(package, kernels, &["accept"])
}

/// A pattern for each template.
fn generate(kernels: usize) -> Job {
    let templates = 0..kernels / INSTANCES;
    let patterns = templates.map(|template| format!("*::scale_{template}<*>"));
    let metadata = format!("generate = {:?}\n", Vec::from_iter(patterns));
    let package = package("generate", &metadata, kernels, INSTANCES);
    Job::new(package, kernels, &["accept"])
}

/// The first `add` has declared the instances of all templates but the first.
fn second_add(kernels: usize) -> Job {
    let package = package("second-add", "", kernels, INSTANCES);
    let first_add = ["add", OBJECT, "*scale_[1-9]*"];
    stdout_of(&mut cargo_kernels(&package, &first_add));
    let job = Job::new(package, kernels, &["add", OBJECT]);
    assert_eq!(job.pinned_kernels(), kernels - INSTANCES);
    job
}

fn package(way: &str, metadata: &str, kernels: usize, instances: usize) -> ScratchCrate {
    let metadata = format!("objects = ['{OBJECT}']\n{metadata}");
    let package = user_crate::new(&format!("benchmark-{way}-{kernels}"), &metadata);
    let kernels = (0..kernels).map(|index| scale(index / instances, index % instances));
    package.write(OBJECT, CodeObject::new("gfx1100").kernels(kernels).build());
    package
}

/// `void blas::scale_TEMPLATE<INSTANCE>(int, float*)`.
fn scale(template: usize, instance: usize) -> Kernel {
    let name = format!("scale_{template}");
    let symbol = format!("_ZN4blas{}{name}ILi{instance}EEEviPf", name.len());
    Kernel::new(&symbol).value(4).pointer()
}

fn cargo_kernels(package: &ScratchCrate, args: &[&str]) -> Command {
    let mut command = Command::new(crate::cargo_kernels());
    command.args(args).current_dir(package.root());
    command
}

impl Job {
    fn new(package: ScratchCrate, kernels: usize, args: &[&str]) -> Self {
        let mut files = Vec::new();
        for path in ["Cargo.toml", "kernels.lock"] {
            if package.root().join(path).exists() {
                files.push((path, package.read(path)));
            }
        }
        Self {
            command: cargo_kernels(&package, args),
            package,
            kernels,
            files,
        }
    }

    fn run(&self) -> (Cost, ()) {
        for (path, text) in &self.files {
            self.package.write(path, text);
        }
        let (cost, _) = measure::command(&self.command);
        assert_eq!(self.pinned_kernels(), self.kernels);
        self.package.remove("kernels.lock");
        (cost, ())
    }

    fn pinned_kernels(&self) -> usize {
        let lock: toml::Table = self.package.read("kernels.lock").parse().unwrap();
        let kernels = lock["kernels"].as_table().unwrap().values();
        kernels
            .map(|kernel| kernel["symbols"].as_array().unwrap().len())
            .sum()
    }
}
