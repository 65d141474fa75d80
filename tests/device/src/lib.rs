//! AMD's real HIP library over a stand-in for the HSA runtime, so that tests can see what a GPU
//! would be sent. `README.md` says what that shows and what it does not.
//!
//! ```no_run
//! use test_device::{Hip, TestDevice};
//!
//! // In a #[test]:
//! TestDevice::new(Hip::V6, &["gfx90a", "gfx1100"]).run(|| {
//!     // Launch through registry-runtime, or through test_device::hip.
//!     let dispatch = test_device::dispatches().pop().unwrap();
//!     assert_eq!((dispatch.kernel.as_str(), dispatch.block), ("saxpy", [256, 1, 1]));
//!     assert_eq!(dispatch.u32_at(0), 1000);
//! });
//! ```

mod child;
pub mod hip;
mod journal;

use std::cell::Cell;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, thread};

use journal::Journal;
pub use journal::{Dispatch, Load};

const HIP_VARIABLE: &str = "KERNEL_REGISTRY_HIP";
const JOURNAL_VARIABLE: &str = "TEST_DEVICE_JOURNAL";
/// Set in a test's child process: which of the test's calls of `run` it is there for.
const RUN_VARIABLE: &str = "TEST_DEVICE_RUN";
/// The child's last words, so that a child which ran no test does not pass.
const FINISHED: &str = "test device: finished";

/// A release of `libamdhip64` that `.ci/install` provides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hip {
    /// 5.2.3, from Debian 12. It loads only version 4 code objects, and knows no gfx11 or gfx94x.
    V5,
    /// 6.3.3, from conda-forge. It knows no generic targets.
    V6,
}

impl Hip {
    /// Both releases.
    pub const ALL: [Self; 2] = [Self::V5, Self::V6];

    /// The library's path. Panics if it is not installed.
    pub fn library(self) -> PathBuf {
        let path = match self {
            Self::V5 => format!("/usr/lib/{}-linux-gnu/libamdhip64.so.5", env::consts::ARCH).into(),
            Self::V6 => test_support::installed("hip-6.3.3").join("lib/libamdhip64.so.6"),
        };
        assert!(
            path.exists(),
            "{} is missing: run .ci/install",
            path.display()
        );
        path
    }
}

/// A machine with made-up GPUs, under one release of HIP.
#[derive(Clone, Debug)]
pub struct TestDevice {
    hip: Hip,
    targets: Vec<String>,
    recording: bool,
}

/// How a program fared on the test device.
#[derive(Debug)]
pub struct Output {
    /// Its exit status.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// The kernels that it launched, in order.
    pub dispatches: Vec<Dispatch>,
    /// The code objects that it loaded, in order.
    pub loads: Vec<Load>,
}

impl TestDevice {
    /// One GPU for each target, named `Test device N`, with 8 GiB, on PCI bus `3 + N`.
    /// A real GPU has each of its features on or off, so a bare `gfx90a` stands for
    /// `gfx90a:sramecc+:xnack-`.
    pub fn new(hip: Hip, targets: &[&str]) -> Self {
        let targets = targets
            .iter()
            .map(|target| with_usual_features(target))
            .collect();
        Self {
            hip,
            targets,
            recording: true,
        }
    }

    /// Records nothing, so that a launch costs only what HIP spends on it.
    pub fn without_recording(self) -> Self {
        Self {
            recording: false,
            ..self
        }
    }

    /// Runs `body` with HIP on this device, and panics if it fails.
    ///
    /// HIP starts once in a process, so this runs the current `#[test]` again in a child process.
    /// There the code before the call runs again, and the bodies of earlier calls are skipped.
    /// A test may call this several times, from its own thread.
    #[track_caller]
    pub fn run(&self, body: impl FnOnce()) {
        thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
        let call = CALLS.replace(CALLS.get() + 1).to_string();
        if let Ok(wanted) = env::var(RUN_VARIABLE) {
            if wanted == call {
                body();
                println!("{FINISHED}");
                std::process::exit(0);
            }
            return;
        }

        let thread = thread::current();
        let test = thread
            .name()
            .expect("`run` is called on the thread of a #[test]");
        let mut command = Command::new(env::current_exe().expect("the test has a path"));
        command
            .args([test, "--exact", "--include-ignored", "--nocapture"])
            .env(RUN_VARIABLE, call);
        let Output {
            status,
            stdout,
            stderr,
            ..
        } = self.output(&mut command);
        let passed = status.success() && stdout.contains(FINISHED);
        assert!(passed, "on {self:?}: {status}\n{stdout}{stderr}");
        eprint!("{stderr}");
    }

    /// Runs another program with HIP on this device. Panics if it hangs.
    pub fn output(&self, command: &mut Command) -> Output {
        let journal = tempfile::NamedTempFile::new().expect("a temporary file");
        self.configure(command);
        if self.recording {
            command.env(JOURNAL_VARIABLE, journal.path());
        }
        let (status, stdout, stderr) = child::output(command);
        let Journal {
            dispatches, loads, ..
        } = Journal::read(journal.path());
        Output {
            status,
            stdout,
            stderr,
            dispatches,
            loads,
        }
    }

    /// Only sets the environment of `command`, for a caller that runs it in its own way.
    /// Nothing is recorded.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let library = self.hip.library();
        // conda's HIP finds the real HSA beside itself before any search path, so ours must be
        // there first. So must conda's libstdc++, in case the program links the system's.
        let mut preload = OsString::from("libhsa-runtime64.so.1");
        if self.hip == Hip::V6 {
            preload.push(":");
            preload.push(library.with_file_name("libstdc++.so.6"));
        }
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let folders = [PathBuf::from(env!("OUT_DIR"))].into_iter();
        let folders = folders.chain(inherited.iter().flat_map(env::split_paths));
        command
            .env("LD_PRELOAD", preload)
            .env(
                "LD_LIBRARY_PATH",
                env::join_paths(folders).expect("no folder has a colon"),
            )
            .env(HIP_VARIABLE, library)
            .env(
                "TEST_DEVICE_HIP",
                if self.hip == Hip::V5 { "5" } else { "6" },
            )
            .env("TEST_DEVICE_TARGETS", self.targets.join(" "))
            .env_remove(JOURNAL_VARIABLE)
            .env_remove("HIP_VISIBLE_DEVICES")
            .env_remove("CUDA_VISIBLE_DEVICES")
    }
}

/// Inside [`TestDevice::run`]: the kernels launched so far, in order, without HIP's own.
pub fn dispatches() -> Vec<Dispatch> {
    current_journal().dispatches
}

/// Inside [`TestDevice::run`]: the code objects loaded so far, in order, without HIP's own.
pub fn loads() -> Vec<Load> {
    current_journal().loads
}

/// Inside [`TestDevice::run`]: the host addresses that are pinned now, in ascending order.
/// HIP also pins the host's side of a large copy, and may keep it so for a while.
pub fn pinned() -> Vec<Range<usize>> {
    current_journal()
        .pinned
        .into_iter()
        .map(|(start, len)| start..start + len)
        .collect()
}

fn current_journal() -> Journal {
    let path = env::var_os(JOURNAL_VARIABLE).expect("called inside `run`, with recording on");
    Journal::read(Path::new(&path))
}

fn with_usual_features(target: &str) -> String {
    let features = match target {
        "gfx906" | "gfx908" | "gfx90a" | "gfx940" | "gfx941" | "gfx942" => ":sramecc+:xnack-",
        "gfx900" | "gfx902" | "gfx90c" | "gfx1010" | "gfx1011" | "gfx1012" => ":xnack-",
        _ => "",
    };
    format!("{target}{features}")
}
