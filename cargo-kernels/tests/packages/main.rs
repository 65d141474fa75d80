//! The commands that work on a crate or its lock: `add`, `audit`, `accept` and `diff`.

mod add;
mod add_dependencies;
mod add_for_tests;
mod add_replacements;
mod add_sources;
mod add_trees;
mod add_triton;
mod add_upgrades;
mod audit;
mod checkouts;
mod diff;
mod followed;
mod frozen_locks;
mod grid_barrier;
mod guides;
#[cfg(target_os = "linux")]
mod interruptions;
mod machine_code;
mod real_contracts;
mod real_sources;
mod replacements;
mod reports;
mod selection;
mod split_libraries;
mod users_files;
mod without_pin;

use std::path::Path;
use std::process::Command;

/// What a run of the command came to.
#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    command
        .arg("kernels")
        .args(args)
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR");
    command
}

fn finish(command: &mut Command) -> Run {
    let output = test_support::run(command);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Runs `cargo kernels ARGS` in `folder`, which must end with `status`.
#[track_caller]
fn kernels(folder: &Path, args: &[&str], status: i32) -> Run {
    let run = finish(&mut command(folder, args));
    assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    run
}
