//! One thread for what cannot be done at once: signal handlers, and queues held up by a barrier.

use std::sync::{Condvar, Mutex, Once};
use std::time::Duration;
use std::{mem, thread};

/// Returns whether it is finished.
type Task = Box<dyn FnMut() -> bool + Send>;

static NEW_TASKS: Mutex<Vec<Task>> = Mutex::new(Vec::new());
static WAKE: Condvar = Condvar::new();

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(thread::spawn(work)));
}

/// Runs `task` on the worker, again and again until it returns true.
pub fn retry(task: impl FnMut() -> bool + Send + 'static) {
    NEW_TASKS.lock().unwrap().push(Box::new(task));
    WAKE.notify_one();
}

fn work() {
    let mut tasks = Vec::new();
    loop {
        // With nothing to do it sleeps for good, and adds nothing to an instruction count.
        let idle = |new: &mut Vec<Task>| tasks.is_empty() && new.is_empty();
        let new = mem::take(&mut *WAKE.wait_while(NEW_TASKS.lock().unwrap(), idle).unwrap());
        tasks.extend(new);
        tasks.retain_mut(|task| !task());
        if !tasks.is_empty() {
            thread::sleep(Duration::from_micros(100));
        }
    }
}
