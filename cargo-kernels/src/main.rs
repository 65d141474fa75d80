//! `cargo kernels`: inspects, audits and pins GPU binaries.
//!
//! Each command is a module with `Args` and `run`; the other modules are what they share.

mod add;
mod audit;
mod binary;
mod completions;
mod diff;
mod doctor;
mod extract;
mod files;
mod inspect;
mod inventory;
mod kernel_pattern;
mod outcome;
mod output;
mod package;
mod parallel;
mod pin;
mod tensile;
mod transaction;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use outcome::{Failure, Outcome};

/// Inspects, audits and pins GPU binaries
#[derive(Parser)]
#[command(
    name = "cargo-kernels",
    bin_name = "cargo kernels",
    version,
    after_help = "\
Examples:
  cargo kernels inspect librocrand.so        what is in this library?
  cargo kernels inspect --help               more on one command

Exit status: 0 fine, 1 findings, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// A command's help is the documentation of its `Args`.
#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Args),
    Extract(extract::Args),
    Add(add::Args),
    Audit(audit::Args),
    Accept(pin::Accept),
    Build(pin::Build),
    Diff(diff::Args),
    Tensile(tensile::Args),
    Doctor(doctor::Args),
    Inventory(inventory::Args),
    Completions(completions::Args),
}

fn run(command: Command) -> Result<Outcome, Failure> {
    match command {
        Command::Inspect(args) => inspect::run(args),
        Command::Extract(args) => extract::run(args),
        Command::Add(args) => add::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Accept(args) => pin::accept(args),
        Command::Build(args) => pin::build(args),
        Command::Diff(args) => diff::run(args),
        Command::Tensile(args) => tensile::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Inventory(args) => inventory::run(args),
        Command::Completions(args) => completions::run(args),
    }
}

fn main() -> ExitCode {
    // No shell expands wildcards on Windows, so `wild` does there.
    let mut args: Vec<_> = wild::args_os().collect();
    // Cargo runs `cargo kernels audit` as `cargo-kernels kernels audit`.
    if args.get(1).is_some_and(|arg| arg == "kernels") {
        args.remove(1);
    }
    let outcome = match run(Cli::parse_from(args).command) {
        Ok(outcome) => outcome,
        Err(failure) => {
            output::error(&failure);
            Outcome::CouldNotRun
        }
    };
    ExitCode::from(outcome as u8)
}
