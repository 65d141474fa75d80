//! 8,000 objects that each have another build of one symbol, as a tuning cache has, beside 800.

use std::fs;
use std::process::Command;

use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};
use crate::{Size, user_crate};

/// A package whose folder `cache` has the builds.
struct Cache {
    package: ScratchCrate,
    builds: usize,
    /// The manifest before `add`.
    manifest: String,
}

pub fn run(size: Size) -> Vec<Line> {
    let [many, few] = size.pick([8000, 800], [40, 4]);
    let [large, small] = [many, few].map(Cache::new);
    let mut lines = Vec::new();
    // `audit` finds the package as `add` left it.
    for (name, run) in [
        ("add", Cache::add as fn(&Cache) -> _),
        ("audit", Cache::audit),
    ] {
        let costs = measure::by_turns(size.rounds(5), || (run(&large), ()), || (run(&small), ()));
        lines.push(Line::new(
            format!("{name}, {many} builds of one symbol / {few}"),
            Unit::CpuSeconds,
            costs.map(|cost| cost.cpu),
            Goal::AtMost(12.0),
        ));
    }
    lines
}

impl Cache {
    fn new(builds: usize) -> Self {
        let package = user_crate::new(&format!("benchmark-builds-{builds}"), "");
        for build in 0..builds {
            // `s_movk_i32 s0, BUILD` and `s_endpgm`.
            let code = [0xb000_0000 | build as u32, 0xbfb0_0000].map(u32::to_le_bytes);
            let kernel = Kernel::new("k").pointer().code(code.as_flattened());
            let object = CodeObject::new("gfx1100").kernel(kernel).build();
            package.write(&format!("cache/{build}.hsaco"), object);
        }
        Self {
            manifest: package.read("Cargo.toml"),
            package,
            builds,
        }
    }

    fn add(&self) -> Cost {
        self.package.write("Cargo.toml", &self.manifest);
        _ = fs::remove_file(self.package.root().join("kernels.lock"));
        self.measure(
            &["add", "cache"],
            &format!("declared {} new kernels", self.builds),
        )
    }

    fn audit(&self) -> Cost {
        self.measure(&["audit"], &format!("has {} kernels", self.builds))
    }

    fn measure(&self, args: &[&str], expected: &str) -> Cost {
        let mut command = Command::new(crate::cargo_kernels());
        let (cost, printed) = measure::command(command.args(args).current_dir(self.package.root()));
        assert!(printed.replace(',', "").contains(expected), "{printed}");
        cost
    }
}
