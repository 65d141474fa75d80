//! Signals: counters that the host and the GPU wait on. A handle is a pointer from an `Arc`.

use std::ffi::c_void;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use crate::agent::Agent;
use crate::queue::Queue;
use crate::settings::SETTINGS;
use crate::{Answer, Status, late, os, worker};

/// HIP looks for up to this many nanoseconds whether work happens to end, and goes on if not.
const GLANCE: u64 = 1_000_000;

#[derive(Default)]
pub struct Signal {
    value: AtomicI64,
    /// When the work that last completed it began and ended.
    times: [AtomicU64; 2],
    /// The queue whose doorbell this is.
    doorbell_of: Weak<Queue>,
}

impl Signal {
    pub fn doorbell(queue: Weak<Queue>) -> Self {
        Self {
            doorbell_of: queue,
            ..Self::default()
        }
    }

    /// A reference that outlasts `hsa_signal_destroy`.
    ///
    /// # Safety
    /// The handle came from `hsa_signal_create`, and is live.
    pub unsafe fn share(handle: *const Self) -> Arc<Self> {
        // SAFETY: such a handle is a pointer from an `Arc`.
        unsafe {
            Arc::increment_strong_count(handle);
            Arc::from_raw(handle)
        }
    }

    pub fn value(&self) -> i64 {
        self.value.load(SeqCst)
    }

    pub fn add(&self, amount: i64) {
        self.value.fetch_add(amount, SeqCst);
    }

    /// Reports that work which began at `start` has ended.
    pub fn complete(&self, start: u64) {
        self.times[0].store(start, SeqCst);
        self.times[1].store(os::now(), SeqCst);
        self.value.fetch_sub(1, SeqCst);
    }

    /// The first value that is `wanted`, or the last one after `timeout` nanoseconds.
    pub fn wait(&self, wanted: impl Fn(i64) -> bool, timeout: u64) -> i64 {
        let start = os::now();
        loop {
            if SETTINGS.late && timeout > GLANCE && !wanted(self.value()) {
                late::wait_for(self);
            }
            let value = self.value();
            if wanted(value) || os::now() - start >= timeout {
                return value;
            }
            thread::sleep(Duration::from_micros(20));
        }
    }
}

/// `hsa_signal_condition_t`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Condition(u32);

impl Condition {
    pub fn holds(self, value: i64, operand: i64) -> bool {
        match self.0 {
            0 => value == operand,
            1 => value != operand,
            2 => value < operand,
            _ => value >= operand,
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_create(value: i64, _: u32, _: *const Agent, answer: Answer) -> Status {
    answer.give(Arc::into_raw(Arc::new(Signal {
        value: value.into(),
        ..Signal::default()
    })))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_create(
    value: i64,
    consumer_count: u32,
    consumers: *const Agent,
    _attributes: u64,
    answer: Answer,
) -> Status {
    hsa_signal_create(value, consumer_count, consumers, answer)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_signal_destroy(signal: *const Signal) -> Status {
    if signal.is_null() {
        return Status::INVALID_ARGUMENT;
    }
    // SAFETY: the handle came from `hsa_signal_create`, and HIP gives it up.
    drop(unsafe { Arc::from_raw(signal) });
    Status::SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_relaxed(signal: &Signal) -> i64 {
    signal.value()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_silent_store_relaxed(signal: &Signal, value: i64) {
    signal.value.store(value, SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_screlease(signal: &Signal, value: i64) {
    match signal.doorbell_of.upgrade() {
        Some(queue) => queue.ring(),
        None => signal.value.store(value, SeqCst),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_relaxed(signal: &Signal, value: i64) {
    hsa_signal_store_screlease(signal, value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_add_relaxed(signal: &Signal, value: i64) {
    signal.add(value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_subtract_relaxed(signal: &Signal, value: i64) {
    signal.value.fetch_sub(value, SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(
    signal: &Signal,
    condition: Condition,
    operand: i64,
    timeout: u64,
    _wait_state: u32,
) -> i64 {
    signal.wait(|value| condition.holds(value, operand), timeout)
}

/// The handler is called, on another thread, whenever the condition holds, until it returns false.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_signal_async_handler(
    signal: *const Signal,
    condition: Condition,
    operand: i64,
    handler: extern "C" fn(i64, *mut c_void) -> bool,
    data: usize,
) -> Status {
    // SAFETY: HIP passes a live signal.
    let signal = unsafe { Signal::share(signal) };
    if SETTINGS.late {
        late::note_handler(&signal);
    }
    worker::retry(move || {
        let value = signal.value();
        condition.holds(value, operand) && !handler(value, data as *mut c_void)
    });
    Status::SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_async_copy_time(signal: &Signal, answer: Answer) -> Status {
    answer.give(signal.times.each_ref().map(|time| time.load(SeqCst)))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_dispatch_time(
    _agent: Agent,
    signal: &Signal,
    answer: Answer,
) -> Status {
    hsa_amd_profiling_get_async_copy_time(signal, answer)
}
