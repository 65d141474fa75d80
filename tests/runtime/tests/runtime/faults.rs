//! What each HIP does when a kernel faults, or traps as a failed `assert` does.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use test_device::{Hip, Output, TestDevice};

const SIGABRT: i32 = 6;

fn run_kernel_that(hip: Hip, fault: &str) -> Output {
    let device = TestDevice::new(hip, &["gfx90a"]).late().reporting_faults();
    device.output(Command::new(env!("CARGO_BIN_EXE_faulty-kernel")).arg(fault))
}

#[test]
#[ignore = "needs HIP"]
fn before_hip_7_the_process_is_aborted() {
    for hip in [Hip::V5, Hip::V6] {
        for (fault, report) in [("strays", "out of bounds"), ("traps", "trap")] {
            let output = run_kernel_that(hip, fault);
            assert_eq!(
                output.status.signal(),
                Some(SIGABRT),
                "{hip:?}: {}",
                output.stderr
            );
            assert!(output.stderr.contains(report), "{}", output.stderr);
            assert_eq!(output.stdout, "launch: Ok(())\n");
        }
    }
}

/// The numbers are `hipErrorIllegalAddress` and `hipErrorLaunchFailure`.
#[test]
#[ignore = "needs HIP"]
fn hip_7_fails_the_wait_and_every_later_call() {
    std::thread::scope(|scope| {
        for (fault, code) in [("strays", 700), ("traps", 719)] {
            scope.spawn(move || {
                let output = run_kernel_that(Hip::V7, fault);
                assert!(output.status.success(), "{}: {}", output.status, output.stderr);
                let failed = format!("Err((Device, Some({code})))");
                let expected = format!(
                    "launch: Ok(())\ndownload: {failed}\nanother stream: {failed}\nnew stream: {failed}\n"
                );
                // After a trap, HIP adds a report of its own.
                assert!(output.stdout.starts_with(&expected), "{}", output.stdout);
            });
        }
    });
}
