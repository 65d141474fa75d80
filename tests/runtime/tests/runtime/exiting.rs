//! A program of safe code ends with its own status, and says nothing, whatever its threads are doing.
//!
//! Such a crash is a matter of chance, so `EXIT_ROUNDS` repeats each case.

use std::io::Read;
use std::process::{Command, Stdio};

use test_device::{Hip, TestDevice};

use crate::real_hip::recorder;

const STATUS: Option<i32> = Some(7);

/// Returns how many launches ran in the last round.
fn check_exit(device: &TestDevice, work: &[&str]) -> usize {
    let rounds = std::env::var("EXIT_ROUNDS").map_or(1, |it| it.parse().unwrap());
    let mut launches = 0;
    for _ in 0..rounds {
        let output = device.output(Command::new(env!("CARGO_BIN_EXE_exit-while")).args(work));
        let ending = (output.status.code(), output.stderr.as_str());
        assert_eq!(
            ending,
            (STATUS, ""),
            "{work:?} on {device:?}: {}",
            output.status
        );
        launches = output.dispatches.len();
    }
    launches
}

fn check_each_hip(work: &[&str]) {
    for &hip in Hip::all() {
        check_exit(&recorder(hip, &["gfx1030"]), work);
    }
}

#[test]
#[ignore = "needs HIP"]
fn main_returns_while_other_threads_work() {
    check_each_hip(&["copying"]);
    check_each_hip(&["launching"]);
}

#[test]
#[ignore = "needs HIP"]
fn main_returns_while_another_thread_starts_hip() {
    for milliseconds in ["20", "150"] {
        check_each_hip(&["starting", milliseconds]);
    }
}

#[test]
#[ignore = "needs HIP"]
fn another_thread_exits_while_main_works() {
    check_each_hip(&["copying-and-another-thread-exits"]);
}

#[test]
#[ignore = "needs HIP"]
fn main_returns_before_its_work_is_done() {
    for &hip in Hip::all() {
        let launches = check_exit(&recorder(hip, &["gfx1030"]).late(), &["work-is-pending"]);
        assert_eq!(launches, 10, "the exit did not wait for them");
    }
}

/// This also has one thread load HIP, and another use it and end the process.
#[test]
#[ignore = "needs HIP"]
fn a_buffer_outlives_the_thread_locals_of_hip() {
    check_each_hip(&["a-thread-local-has-a-buffer"]);
}

#[test]
fn a_buffer_of_a_thread_local_is_freed_when_its_thread_ends() {
    use std::cell::OnceCell;

    use crate::fake::{Fake, state};

    thread_local!(static KEPT: OnceCell<registry_runtime::Buffer<u8>> = const { OnceCell::new() });
    Fake::new().run(|| {
        let new_buffer = || crate::gpu(0).1.zeroed(8).unwrap();
        let keep = move || KEPT.with(|kept| _ = kept.get_or_init(new_buffer));
        std::thread::spawn(keep).join().unwrap();
        assert_eq!((state().allocations, state().streams), (0, 0));
    });
}

/// The fake reports whether its destructor ran, and aborts in a call that comes after.
#[test]
fn the_destructors_of_hip_run_unless_a_call_never_returns() {
    use crate::fake::{HIP_VARIABLE, library};

    for (hangs, farewell) in [("0", "fake HIP: destroyed\n"), ("1", "")] {
        let mut child = Command::new(env!("CARGO_BIN_EXE_exit-while"))
            .arg("waiting-until-input-ends")
            .env(HIP_VARIABLE, library("hip-7.so"))
            .envs([("FAKE_HIP_REPORTS_EXIT", "1"), ("FAKE_HIP_HANGS", hangs)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A byte shows that the waits have begun, and so does the end of the output.
        let _: usize = child.stdout.as_mut().unwrap().read(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &*said), (STATUS, farewell));
    }
}
