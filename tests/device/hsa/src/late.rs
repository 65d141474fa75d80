//! The late mode: packets and copies are held back until the host waits for them.
//!
//! A wait lets through only the work that it depends on, so that a wait for the wrong thing shows
//! as well as a missing one. Work always runs on the thread that waits.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Arc, Mutex, Weak};

use crate::memory::Transfer;
use crate::queue::Queue;
use crate::settings::SETTINGS;
use crate::signal::Signal;
use crate::{os, worker};

static QUEUES: Mutex<Vec<Weak<Queue>>> = Mutex::new(Vec::new());
static TRANSFERS: Mutex<Vec<Transfer>> = Mutex::new(Vec::new());
/// The signals that HIP has given a handler, oldest first.
static HANDLED: Mutex<Vec<Weak<Signal>>> = Mutex::new(Vec::new());
/// Only one thread at a time lets work through.
static RUNNING: Mutex<()> = Mutex::new(());

thread_local!(static IS_YIELDING: Cell<bool> = const { Cell::new(false) });

pub fn add_queue(queue: &Arc<Queue>) {
    QUEUES.lock().unwrap().push(Arc::downgrade(queue));
}

pub fn hold(transfer: Transfer) {
    TRANSFERS.lock().unwrap().push(transfer);
}

pub fn note_handler(signal: &Arc<Signal>) {
    HANDLED.lock().unwrap().push(Arc::downgrade(signal));
}

/// The host waits for `signal`.
pub fn wait_for(signal: &Signal) {
    let _running = RUNNING.lock().unwrap();
    run_work_of(signal);
    // A barrier may wait for a handler, such as a stream's callback, whose own signal is held back.
    if signal.value() > 0 {
        run_for_newest_handler();
    }
}

/// Runs the work that completes `signal`, after all that this work depends on.
pub fn run_work_of(signal: &Signal) {
    if let Some(transfer) = take_transfer(signal) {
        for earlier in &transfer.after {
            run_work_of(earlier);
        }
        if transfer.is_ready() {
            transfer.run();
        } else {
            hold(transfer);
        }
    }
    for queue in queues() {
        queue.run_through(signal);
    }
}

fn take_transfer(signal: &Signal) -> Option<Transfer> {
    let mut transfers = TRANSFERS.lock().unwrap();
    let index = transfers
        .iter()
        .position(|transfer| std::ptr::eq(&*transfer.done, signal))?;
    Some(transfers.remove(index))
}

fn queues() -> Vec<Arc<Queue>> {
    let queues = QUEUES.lock().unwrap();
    queues.iter().filter_map(Weak::upgrade).collect()
}

/// False if no handler is waiting for work that can run.
fn run_for_newest_handler() -> bool {
    let mut handled = HANDLED.lock().unwrap();
    for index in (0..handled.len()).rev() {
        let Some(signal) = handled[index].upgrade().filter(|it| it.value() > 0) else {
            handled.remove(index);
            continue;
        };
        let before = signal.value();
        run_work_of(&signal);
        // HIP gives a signal its handler before it writes the packet, and another thread may come
        // here in between. So a signal stays until its work has run.
        if signal.value() != before {
            handled.remove(index);
            return true;
        }
    }
    false
}

/// HIP has a second way to wait, which HSA never sees: it gives a signal a handler, and spins on
/// this function of the C library until the handler has run. It also spins so on a full queue.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    if SETTINGS.late && !worker::is_this_thread() && !IS_YIELDING.replace(true) {
        // The spin may be for a handler that is already due, and must then let nothing else through.
        if !worker::run_due_tasks() {
            let _running = RUNNING.lock().unwrap();
            if !run_for_newest_handler() {
                for queue in queues() {
                    queue.make_room();
                }
            }
        }
        IS_YIELDING.set(false);
    }
    os::yield_now()
}
