//! Runs a child process, and turns a hang into a failure.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(300);

/// The exit status, standard output and standard error.
pub fn output(command: &mut Command) -> (ExitStatus, String, String) {
    // Files, unlike pipes, need no reader while we wait.
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
    let share = |file: &File| file.try_clone().expect("a free file descriptor");
    command.stdout(share(&stdout)).stderr(share(&stderr));
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));

    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait().expect("the child is ours") {
            return (status, text_of(stdout), text_of(stderr));
        }
        thread::sleep(Duration::from_millis(10));
    }
    child
        .kill()
        .and_then(|()| child.wait())
        .expect("the child is ours");
    panic!(
        "{command:?} still ran after {PATIENCE:?}\n{}{}",
        text_of(stdout),
        text_of(stderr)
    );
}

fn text_of(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .expect("the file is readable");
    String::from_utf8_lossy(&bytes).into_owned()
}
