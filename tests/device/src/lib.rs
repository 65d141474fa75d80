//! AMD's real HIP library over a stand-in for the HSA runtime, so that tests can see what a GPU
//! would be sent, and what the kernels make of it. `README.md` says what that shows and what it does not.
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
use std::process::{self, Command, ExitStatus};
use std::{env, thread};

use journal::Journal;
pub use journal::{Dispatch, Load};

const HIP_VARIABLE: &str = "KERNEL_REGISTRY_HIP";
const SKIP_VARIABLE: &str = "TEST_DEVICE_SKIP_KERNELS";
const LATE_VARIABLE: &str = "TEST_DEVICE_LATE";
const REPORT_VARIABLE: &str = "TEST_DEVICE_REPORT_FAULTS";
const NOT_COOPERATIVE_VARIABLE: &str = "TEST_DEVICE_NOT_COOPERATIVE";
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
    /// Whichever HIP 7 Debian has in experimental or sid. A test that needs it is named `hip_7_*`,
    /// so that `.ci/run` can leave it out if the package is gone.
    V7,
}

impl Hip {
    /// Every release, but for HIP 7 if `.ci/run` has announced that Debian no longer has it.
    pub fn all() -> &'static [Self] {
        match env::var_os("TEST_DEVICE_WITHOUT_HIP_7") {
            Some(_) => &[Self::V5, Self::V6],
            None => &[Self::V5, Self::V6, Self::V7],
        }
    }

    /// The major version.
    pub fn major(self) -> u32 {
        match self {
            Self::V5 => 5,
            Self::V6 => 6,
            Self::V7 => 7,
        }
    }

    /// The library's path. Panics if it is not installed.
    pub fn library(self) -> PathBuf {
        let system_folder = format!("usr/lib/{}-linux-gnu", env::consts::ARCH);
        let folder = match self {
            Self::V5 => Path::new("/").join(system_folder),
            Self::V6 => test_support::installed("hip-6.3.3").join("lib"),
            Self::V7 => test_support::installed("hip-7").join(system_folder),
        };
        let path = folder.join(format!("libamdhip64.so.{}", self.major()));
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
    runs_kernels: bool,
    late: bool,
    reports_faults: bool,
    cooperative: bool,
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
            runs_kernels: true,
            late: false,
            reports_faults: false,
            cooperative: true,
        }
    }

    /// Holds each copy, fill and launch back until the host waits for it, or for work that depends
    /// on it. A launch is recorded only when it is let through.
    pub fn late(self) -> Self {
        Self { late: true, ..self }
    }

    /// Only records the program's launches, which may then have made-up arguments or code.
    /// Copies and fills still happen.
    pub fn without_kernels(self) -> Self {
        Self {
            runs_kernels: false,
            ..self
        }
    }

    /// Tells HIP of an access out of bounds or a trap, as HSA does, and lets it decide what follows.
    /// By default every fault aborts the process, so that no test can overlook one.
    pub fn reporting_faults(self) -> Self {
        Self {
            reports_faults: true,
            ..self
        }
    }

    /// The GPUs have no cooperative launch.
    pub fn without_cooperative_launch(self) -> Self {
        Self {
            cooperative: false,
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
                // Under HIP 6 this thread must not be the one to call it, unless it loaded it.
                thread::spawn(hip::come_to_rest).join().unwrap();
                println!("{FINISHED}");
                process::exit(0);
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
        let mut with_loader;
        let command = if self.hip == Hip::V7 {
            with_loader = self.through_loader(command);
            &mut with_loader
        } else {
            self.configure(command)
        };
        command.env(JOURNAL_VARIABLE, journal.path());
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

    /// Sets the environment of `command`, which is all that HIP 5 and 6 need.
    fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let library = self.hip.library();
        // conda's HIP finds the real HSA beside itself before any search path, so ours must be
        // there first. So must conda's libstdc++, in case the program links the system's.
        let mut preload = OsString::from(stand_in());
        if self.hip == Hip::V6 {
            preload.push(":");
            preload.push(library.with_file_name("libstdc++.so.6"));
        }
        command.env("LD_PRELOAD", preload);
        self.describe(command)
    }

    /// Has `tool`, such as valgrind, start `program` with HIP on this device. Nothing is recorded.
    pub fn under<'a>(&self, tool: &'a mut Command, program: &Path) -> &'a mut Command {
        if self.hip != Hip::V7 {
            return self.configure(tool.arg(program));
        }
        let loader = self.through_loader(&Command::new(program));
        copy_variables(&loader, tool);
        tool.arg(loader.get_program()).args(loader.get_args())
    }

    /// HIP 7 needs the C library that it came with, and so that library's loader. Its folder is
    /// given as an argument, since the program's own children would inherit a variable.
    fn through_loader(&self, command: &Command) -> Command {
        let library = self.hip.library();
        let folder = library.parent().expect("the library is in a folder");
        let mut loader = Command::new(folder.join("ld-linux-x86-64.so.2"));
        loader
            .arg("--library-path")
            .arg(folder)
            .arg("--preload")
            .arg(stand_in())
            .arg(command.get_program())
            .args(command.get_args())
            // HIP 7 keeps its compiled kernels, by default in the home folder.
            .env("AMD_COMGR_CACHE_DIR", profile_folder().join("comgr"));
        copy_variables(command, &mut loader);
        if let Some(folder) = command.get_current_dir() {
            loader.current_dir(folder);
        }
        self.describe(&mut loader);
        loader
    }

    /// Tells the stand-in what to pose as, and the runtime which HIP to load.
    fn describe<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (variable, is_set) in [
            (LATE_VARIABLE, self.late),
            (SKIP_VARIABLE, !self.runs_kernels),
            (REPORT_VARIABLE, self.reports_faults),
            (NOT_COOPERATIVE_VARIABLE, !self.cooperative),
        ] {
            if is_set {
                command.env(variable, "1");
            } else {
                command.env_remove(variable);
            }
        }
        command
            .env(HIP_VARIABLE, self.hip.library())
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

/// The folder, such as `target/debug`, in which Cargo built this crate.
fn profile_folder() -> &'static Path {
    let out = Path::new(env!("OUT_DIR"));
    out.ancestors().nth(3).expect("it is build/PACKAGE/out")
}

fn stand_in() -> PathBuf {
    let path = profile_folder().join("deps/libtest_hsa.so");
    assert!(path.exists(), "Cargo has not built {}", path.display());
    path
}

fn copy_variables(from: &Command, to: &mut Command) {
    for (name, value) in from.get_envs() {
        match value {
            Some(value) => to.env(name, value),
            None => to.env_remove(name),
        };
    }
}

fn current_journal() -> Journal {
    let path = env::var_os(JOURNAL_VARIABLE).expect("called inside `run`");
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
