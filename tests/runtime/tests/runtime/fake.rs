//! Runs a test over `fake_hip.c`.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

pub const HIP_VARIABLE: &str = "KERNEL_REGISTRY_HIP";
const RUN_VARIABLE: &str = "FAKE_HIP_RUN";
const FINISHED: &str = "fake HIP: finished";

/// One of the libraries that `build.rs` makes.
pub fn library(name: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(name)
}

/// The environment of a child process. HIP is loaded once, so each case needs its own.
pub struct Fake(Command);

impl Fake {
    /// HIP 7, with one gfx1100.
    pub fn new() -> Self {
        Self::searching().with(HIP_VARIABLE, library("hip-7.so"))
    }

    /// Leaves it to the runtime to find a library.
    pub fn searching() -> Self {
        Self::searching_from(&env::current_exe().unwrap())
    }

    /// As [`Self::searching`], in a copy of this program.
    pub fn searching_from(program: &Path) -> Self {
        let mut command = Command::new(program);
        for name in [
            HIP_VARIABLE,
            "ROCM_PATH",
            "HIP_PATH",
            "VIRTUAL_ENV",
            "CONDA_PREFIX",
            "HSA_OVERRIDE_GFX_VERSION",
        ] {
            command.env_remove(name);
        }
        Self(command)
    }

    pub fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    /// Runs the current test again in the child, where only this call runs its `body`.
    #[track_caller]
    pub fn run(mut self, body: impl FnOnce()) {
        thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });
        let call = CALLS.replace(CALLS.get() + 1).to_string();
        match env::var(RUN_VARIABLE) {
            Ok(wanted) if wanted == call => {
                body();
                println!("{FINISHED}");
            }
            Ok(_) => {}
            Err(_) => {
                self.0.arg(thread::current().name().unwrap()).args([
                    "--exact",
                    "--include-ignored",
                    "--nocapture",
                ]);
                let stdout = test_support::stdout_of(self.0.env(RUN_VARIABLE, call));
                assert!(stdout.contains(FINISHED), "{stdout}");
            }
        }
    }
}

/// `fake_state`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct State {
    failing: *const c_char,
    failure: i32,
    pub last_error: i32,
    pub device_queries: i32,
    pub loads: i32,
    pub launches: i32,
    pub allocations: i32,
    pub registrations: i32,
    pub streams: i32,
    pub pending: i32,
    pub args_size: usize,
    pub args: [u8; 512],
}

fn shared_state() -> *mut State {
    let library = unsafe { libloading::Library::new(env::var_os(HIP_VARIABLE).unwrap()) }.unwrap();
    let library = std::mem::ManuallyDrop::new(library);
    *unsafe { library.get("fake_state") }.unwrap()
}

pub fn state() -> State {
    unsafe { *shared_state() }
}

/// Makes `function`, or all of them for `*`, return `error` from now on.
pub fn fail(function: &'static CStr, error: i32) {
    let state = unsafe { &mut *shared_state() };
    (state.failing, state.failure) = (function.as_ptr(), error);
}

pub fn recover() {
    fail(c"", 0);
}
