//! A cold debug build of what `add` makes of one object, beside the crates that any such tool would need.

use std::fs;
use std::path::Path;
use std::process::Command;

use test_support::{ScratchCrate, fixture, stdout_of};

use crate::table::{Goal, Line, Unit};
use crate::{Size, measure, user_crate};

/// For the build script, as ours are: Cargo builds those with no debug information.
const PEER: &str = r#"
[build-dependencies]
cc = "1"
fnv = "1"
lz4_flex = "0.14"
object = { version = "0.41", default-features = false, features = ["read_core", "elf", "pe"] }
proc-macro2 = "1"
quote = "1"
serde = { version = "1", features = ["derive"] }
sha2 = "0.11"
syn = "3"
toml = "1"
"#;

pub fn run(size: Size) -> Vec<Line> {
    let ours = user_crate::with_manifest("benchmark-smallest", "");
    user_crate::write_sources(&ours, "benchmark-smallest");
    let mut add = Command::new(crate::cargo_kernels());
    add.arg("add").arg(fixture("saxpy/gfx1100.hsaco"));
    stdout_of(add.current_dir(ours.root()));

    let peer = user_crate::with_manifest("benchmark-peer", PEER);
    peer.write("build.rs", "fn main() {}");
    peer.write("src/main.rs", r#"fn main() { print!("1"); }"#);

    // A smoke run leaves what it built to the rows that follow.
    let our_target = size.pick(ours.root().join("target"), user_crate::target_folder());
    let peer_target = peer.root().join("target");
    let costs = measure::by_turns(
        size.rounds(3),
        || build_cold(&ours, &our_target),
        || build_cold(&peer, &peer_target),
    );
    let times = costs.map(|cost| cost.cpu);
    vec![Line::new(
        "cold debug build",
        Unit::CpuSeconds,
        times,
        Goal::AtMost(1.5),
    )]
}

/// Also returns what the program prints.
fn build_cold(scratch: &ScratchCrate, target: &Path) -> (measure::Cost, String) {
    // Cargo builds a path dependency incrementally, but not one that is published.
    let cargo = |subcommand| {
        user_crate::cargo(
            scratch,
            target,
            &[subcommand, "--config", "build.incremental=false"],
        )
    };
    // Downloads and unpacks what the build needs.
    stdout_of(&mut cargo("tree"));
    if target.exists() {
        fs::remove_dir_all(target).unwrap();
    }
    (
        measure::command(&cargo("build")).0,
        stdout_of(&mut cargo("run")),
    )
}
