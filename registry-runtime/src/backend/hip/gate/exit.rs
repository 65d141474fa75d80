//! Brings HIP to rest when the process ends, before its destructors run.
//!
//! The C library's `exit` first destroys the thread-locals of the thread that calls it, and then
//! runs the exit handlers, newest first. HIP and its compiler add handlers as they go, even within
//! a call. So the main thread closes the gate from a thread-local, which comes before them all. Any
//! other thread has only a handler, which is added again after each call that is known to add some.

use std::ffi::{c_int, c_long, c_void};
use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

use super::{CALLER, Caller, SEATS, libc};
use crate::backend::hip::api::Version;
use crate::backend::hip::{Gpu, Hip};
use crate::base::lock;

/// How long an exit waits for HIP's calls and the GPUs' work. A kernel may be endless.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_micros(500);

/// Under HIP 6, the thread that loaded it. If any other has called HIP 6 and then ends the process,
/// HIP frees that thread's state twice.
static LOADER_OF_HIP_6: OnceLock<c_long> = OnceLock::new();

/// The GPUs on which we have made a stream.
static IN_USE: Mutex<Vec<Gpu>> = Mutex::new(Vec::new());

/// The main thread need never call this crate, so its thread-local is made as the program starts.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = watch_main_thread;

extern "C" fn watch_main_thread() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            prepare_for_destructors();
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    // Any thread can load a shared library that holds this crate.
    if this_thread() == main_thread() {
        WATCH.with(|_| ());
    }
}

/// Records that this thread has found HIP. A copy that was `preloaded` is taken to be the program's.
pub(in crate::backend::hip) fn note_loaded(version: Version, preloaded: bool) {
    if version.0 == 6 {
        let loader = match preloaded {
            true => main_thread(),
            false => this_thread(),
        };
        LOADER_OF_HIP_6.get_or_init(|| loader);
    }
}

/// Records that `gpu` has a stream of ours. For the first one, HIP has just run its compiler.
pub(in crate::backend::hip) fn note_in_use(gpu: Gpu) {
    let mut in_use = lock(&IN_USE);
    if in_use.iter().all(|known| known.ordinal != gpu.ordinal) {
        in_use.push(gpu);
        close_before_newest_destructors();
    }
}

/// Puts the closing of the gate ahead of every exit handler so far. Each call keeps a few bytes.
pub(in crate::backend::hip) fn close_before_newest_destructors() {
    // SAFETY: the handler may run at any time, and more than once.
    unsafe { libc::atexit(prepare_for_destructors) };
}

extern "C" fn prepare_for_destructors() {
    let Some(caller) = super::close() else {
        return;
    };
    let has_called_hip = !matches!(caller, Caller::New);
    let would_free_twice =
        has_called_hip && LOADER_OF_HIP_6.get().is_some_and(|&it| it != this_thread());
    let deadline = Instant::now() + PATIENCE;
    if would_free_twice || !wait_for_calls(deadline) || !wait_for_gpus(deadline) {
        // SAFETY: the handler ignores its data. As the newest one, it is the next to run.
        unsafe { libc::on_exit(end_without_destructors, null_mut()) };
    }
}

/// Whether every thread had left HIP by the `deadline`.
fn wait_for_calls(deadline: Instant) -> bool {
    if SEATS.find(|seat| seat.is_taken.load(Acquire)).is_some() {
        fence_all_threads();
    }
    holds_by(deadline, || {
        SEATS.find(|seat| seat.is_inside.load(Acquire)).is_none()
    })
}

/// Whether the GPUs had done their work by the `deadline`, and HIP had taken note of it.
fn wait_for_gpus(deadline: Instant) -> bool {
    let gpus = lock(&IN_USE).clone();
    let Some(hip) = gpus.first().map(|gpu| gpu.hip) else {
        return true;
    };
    // HIP's waits have no time limit, and its state for this thread is gone.
    let helper = thread::Builder::new().spawn(move || {
        CALLER.set(Caller::Exiting);
        for gpu in gpus {
            if let Some(synchronize) = hip.api.hipDeviceSynchronize {
                // SAFETY: it has no arguments. If it fails, the GPU has, and does no more work.
                _ = gpu.call("hipDeviceSynchronize", || unsafe { synchronize() });
            }
        }
        wait_for_handlers(hip);
    });
    helper.is_ok_and(|helper| holds_by(deadline, || helper.is_finished()) && helper.join().is_ok())
}

/// HIP tidies up after finished work in handlers, which run on one thread of HSA's, and for which
/// neither its waits nor its destructors wait. So that thread is given a function to run after them.
fn wait_for_handlers(hip: &Hip) {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_run(_: *mut c_void) {
        HAS_RUN.store(true, Release);
    }
    let Some(run_on_handler_thread) = hip.api.hsa_amd_async_function else {
        return;
    };
    // The thread works in rounds, and within one a function may overtake a handler.
    for _round in 0..2 {
        // SAFETY: the function ignores its data.
        if unsafe { run_on_handler_thread(note_run, null_mut()) } != 0 {
            return;
        }
        while !HAS_RUN.swap(false, Acquire) {
            thread::sleep(POLL);
        }
    }
}

fn holds_by(deadline: Instant, condition: impl Fn() -> bool) -> bool {
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(POLL);
    }
    true
}

/// Makes each thread of the process do a full fence, wherever it is.
fn fence_all_threads() {
    // SAFETY: these commands take no memory.
    let membarrier = |command: c_int| unsafe { libc::syscall(libc::SYS_MEMBARRIER, command, 0) };
    membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    if membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0 {
        // A sandbox may forbid the call. A store leaves its core within microseconds all the same.
        thread::sleep(Duration::from_millis(10));
    }
}

extern "C" fn end_without_destructors(status: c_int, _: *mut c_void) {
    // SAFETY: null means all of C's streams. Rust has flushed its own.
    unsafe {
        libc::fflush(null_mut());
        libc::_exit(status)
    }
}

fn this_thread() -> c_long {
    // SAFETY: it has no arguments. The C library has a function for it only since 2.30.
    unsafe { libc::syscall(libc::SYS_GETTID) }
}

fn main_thread() -> c_long {
    process::id() as c_long
}
