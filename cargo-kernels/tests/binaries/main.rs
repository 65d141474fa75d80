//! `cargo kernels inspect` and `inventory`, and what all commands share.

mod containers;
mod cubins;
mod defects;
mod extract;
mod frame;
mod inspect;
mod inventory;
mod llvm;
mod real;
mod uses;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// How a command ended.
#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

/// The command, to be run in `folder`.
fn command(folder: &Path, args: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
    command
        .current_dir(folder)
        .args(args)
        .env_remove("CLICOLOR_FORCE")
        .env_remove("NO_COLOR");
    command
}

fn finish(command: &mut Command) -> Ran {
    let output = test_support::run(command);
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Ran {
        status: output.status.code().expect("no signal ends it"),
        stdout,
        stderr,
    }
}

/// Runs a command line with no quoting in `folder`.
fn run_in(folder: &Path, line: &str) -> Ran {
    finish(&mut command(
        folder,
        &Vec::from_iter(line.split_whitespace()),
    ))
}

/// Likewise, among the fixtures.
fn run(line: &str) -> Ran {
    run_in(&test_support::fixture(""), line)
}

/// The JSON report of each file at or below `path`.
fn reports(path: &Path) -> Vec<Value> {
    let ran = finish(command(Path::new("."), &["inspect", "--format", "json"]).arg(path));
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    ran.json()
}

impl Ran {
    fn json(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Asserts the exit status, and words that either stream must hold.
    #[track_caller]
    fn is(&self, status: i32, words: &[&str]) -> &Self {
        assert_eq!(self.status, status, "{self:#?}");
        for words in words {
            let found = self.stdout.contains(words) || self.stderr.contains(words);
            assert!(
                found,
                "{words:?} is missing from:\n{}{}",
                self.stdout, self.stderr
            );
        }
        self
    }
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key]
        .as_array()
        .unwrap_or_else(|| panic!("no list `{key}`"))
}

/// `0:8 8:4`: the offset and size of each explicit argument.
fn layout(kernel: &Value) -> String {
    let args = list(kernel, "args")
        .iter()
        .map(|arg| format!("{}:{}", arg["offset"], arg["size"]));
    args.collect::<Vec<_>>().join(" ")
}
