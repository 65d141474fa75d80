//! `cargo kernels completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Failure, Outcome, output};

/// Print a shell's completion script for `cargo-kernels`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo kernels completions bash > ~/.local/share/bash-completion/completions/cargo-kernels
  cargo kernels completions zsh > ~/.zfunc/_cargo-kernels
  cargo kernels completions fish > ~/.config/fish/completions/cargo-kernels.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> Result<Outcome, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut Cli::command(),
        "cargo-kernels",
        &mut script,
    );
    output::print_plain(&script)?;
    Ok(Outcome::Fine)
}
