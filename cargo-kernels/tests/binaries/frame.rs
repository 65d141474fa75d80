use test_support::fixture;

use crate::{command, finish, run};

#[test]
fn it_runs_alone_and_as_a_cargo_subcommand() {
    let alone = run("inspect saxpy/gfx90a.hsaco");
    assert_eq!(
        alone.is(0, &["gfx90a"]).stdout,
        run("kernels inspect saxpy/gfx90a.hsaco").stdout
    );
    run("kernels").is(2, &["Usage: cargo kernels <COMMAND>"]);
    run("inspect").is(2, &["<FILE>"]);
}

#[test]
fn every_commands_help_has_examples() {
    let help = run("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .collect();
    assert!(names.contains(&"inspect"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        run(&format!("{name} --help")).is(0, &["Example", &format!("  cargo kernels {name}")]);
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        run(&format!("completions {shell}")).is(0, &["cargo-kernels", "inventory", "target"]);
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let is_coloured = |variables: &[&str]| {
        let mut inspect = command(&fixture(""), &["inspect", "saxpy/gfx90a.hsaco"]);
        finish(inspect.envs(variables.iter().map(|name| (name, "1"))))
            .stdout
            .contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    for (args, status) in [
        (&["inspect", "saxpy", "--format", "json"][..], 0),
        (&["inspect", "saxpy", "containers", "--target", "gfx942"], 1),
        (&["completions", "bash"], 0),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let ran = finish(command(&fixture(""), args).stdout(writer));
        assert_eq!((ran.status, &*ran.stderr), (status, ""));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    finish(command(&fixture(""), &["inspect", "saxpy"]).stdout(full)).is(2, &["cannot write"]);
}
