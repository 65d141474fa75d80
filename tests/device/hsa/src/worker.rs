//! One thread for what cannot be done at once: signal handlers, and queues held up by a barrier.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, Once};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::Status;

/// Returns whether it is finished.
type Task = Box<dyn FnMut() -> bool + Send>;

static NEW_TASKS: Mutex<Vec<Task>> = Mutex::new(Vec::new());
static WAKE: Condvar = Condvar::new();

/// How many tasks have been given, how many have finished, and how often all have been tried.
static GIVEN: AtomicU64 = AtomicU64::new(0);
static FINISHED: AtomicU64 = AtomicU64::new(0);
static ROUNDS: AtomicU64 = AtomicU64::new(0);

thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(thread::spawn(work)));
}

pub fn is_this_thread() -> bool {
    IS_WORKER.get()
}

/// Runs `task` on the worker, again and again until it returns true.
pub fn retry(task: impl FnMut() -> bool + Send + 'static) {
    GIVEN.fetch_add(1, SeqCst);
    NEW_TASKS.lock().unwrap().push(Box::new(task));
    WAKE.notify_one();
}

/// Waits until the worker has tried each task once more, and returns whether one finished.
pub fn run_due_tasks() -> bool {
    // A handler may need a lock of HIP's that the calling thread holds.
    const PATIENCE: Duration = Duration::from_millis(500);
    let start = Instant::now();
    let finished = FINISHED.load(SeqCst);
    let first_whole_round = ROUNDS.load(SeqCst) + 2;
    while FINISHED.load(SeqCst) < GIVEN.load(SeqCst)
        && ROUNDS.load(SeqCst) < first_whole_round
        && start.elapsed() < PATIENCE
    {
        thread::sleep(Duration::from_micros(20));
    }
    FINISHED.load(SeqCst) > finished
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_async_function(function: extern "C" fn(usize), data: usize) -> Status {
    retry(move || {
        function(data);
        true
    });
    Status::SUCCESS
}

fn work() {
    IS_WORKER.set(true);
    let mut tasks = Vec::new();
    loop {
        // With nothing to do it sleeps for good, and adds nothing to an instruction count.
        let idle = |new: &mut Vec<Task>| tasks.is_empty() && new.is_empty();
        let new = mem::take(&mut *WAKE.wait_while(NEW_TASKS.lock().unwrap(), idle).unwrap());
        tasks.extend(new);
        let tried = tasks.len();
        tasks.retain_mut(|task| !task());
        FINISHED.fetch_add((tried - tasks.len()) as u64, SeqCst);
        ROUNDS.fetch_add(1, SeqCst);
        if !tasks.is_empty() {
            thread::sleep(Duration::from_micros(100));
        }
    }
}
