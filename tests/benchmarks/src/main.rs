//! Measures each speed promise beside its peer. `docs/performance.md` has the method and figures.
//!
//! A row panics if its two sides did not find the same thing.

mod measure;
mod rows;
mod table;
mod user_crate;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use serde_json::Value;
use table::Line;
use test_support::{repository, stdout_of};

type Row = fn(Size) -> Vec<Line>;

const ROWS: &[(&str, Row)] = &[
    ("launch", rows::launch::run),
    ("lookup", rows::lookup::run),
    ("loading", rows::loading::run),
    ("cpu-device", rows::cpu_device::run),
    ("cold-build", rows::cold_build::run),
    ("pinned-library", rows::pinned_library::run),
    ("large-registry", rows::large_registry::with_four_signatures),
    (
        "distinct-signatures",
        rows::large_registry::with_distinct_signatures,
    ),
    ("many-names", rows::many_names::run),
    ("many-builds", rows::many_builds::run),
    ("whole-library", rows::whole_library::run),
    ("trials", rows::trials::run),
    ("wide-struct", rows::wide_struct::run),
    ("inspect-amd", rows::inspect::amd),
    ("inspect-nvidia", rows::inspect::nvidia),
    ("inspect-uses", rows::uses::run),
    ("diff", rows::diff::run),
    ("extract", rows::extract::run),
    ("inventory", rows::inventory::run),
    ("tensile", rows::tensile::run),
];

/// How much work a row does.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    Full,
    /// Once, on small input: it shows that the row works, and its figures mean nothing.
    Smoke,
}

impl Size {
    fn pick<T>(self, full: T, smoke: T) -> T {
        if self == Self::Full { full } else { smoke }
    }

    fn rounds(self, full: usize) -> usize {
        self.pick(full, 1)
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args[..] {
        [flag, command @ ..] if flag == measure::STOPWATCH_FLAG => {
            return measure::act_as_stopwatch(command);
        }
        [flag, count] if flag == rows::launch::LAUNCHER_FLAG => {
            return rows::launch::act_as_launcher(count.parse().unwrap());
        }
        _ => {}
    }

    let (smoke, chosen): (Vec<_>, Vec<_>) = args.iter().partition(|arg| *arg == "--smoke");
    let size = if smoke.is_empty() {
        Size::Full
    } else {
        Size::Smoke
    };
    let names: Vec<&str> = ROWS.iter().map(|(name, _)| *name).collect();
    let is_known = |name: &&String| names.contains(&name.as_str());
    if !chosen.iter().all(is_known) || size == Size::Full && cfg!(debug_assertions) {
        eprintln!("usage: cargo run --release -p benchmarks [ROW...]");
        eprintln!("       cargo run -p benchmarks -- --smoke [ROW...]");
        eprintln!("rows: {}", names.join(" "));
        return ExitCode::from(2);
    }

    let mut lines = Vec::new();
    for (name, row) in ROWS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            eprintln!("measuring {name}");
            lines.extend(row(size));
        }
    }
    print!("{}", table::render(&lines, size));
    let holds = size == Size::Smoke || lines.iter().all(Line::holds);
    if holds {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Builds the command, in the profile of this program.
fn cargo_kernels() -> PathBuf {
    let profile = if cfg!(debug_assertions) {
        "dev"
    } else {
        "release"
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--profile", profile, "-p", "cargo-kernels"])
        .current_dir(repository());
    artifact(&mut cargo, |message| message["executable"].as_str())
}

/// Runs a Cargo build, and returns the path that `find` sees in one of its messages.
fn artifact(cargo: &mut Command, find: impl Fn(&Value) -> Option<&str>) -> PathBuf {
    let messages = stdout_of(cargo.arg("--message-format=json-render-diagnostics"));
    let mut messages = messages
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    messages
        .find_map(|message| find(&message).map(PathBuf::from))
        .expect("Cargo built it")
}
