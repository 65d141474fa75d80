//! Tells HIP of a kernel's fault, in the two ways that HSA does.

use std::sync::Mutex;

use registry_cpu::FaultKind;

use crate::Status;
use crate::queue::Queue;
use crate::settings::SETTINGS;

/// What `hsa_queue_create` is given, to be called if a wave of that queue traps.
pub type QueueCallback = extern "C" fn(Status, *const Queue, usize);
type SystemCallback = extern "C" fn(&MemoryFaultEvent, usize) -> Status;

static SYSTEM_CALLBACKS: Mutex<Vec<(SystemCallback, usize)>> = Mutex::new(Vec::new());

/// `hsa_amd_event_t`, of the type that is zero. The rest is the agent, the address and the reason.
#[derive(Default)]
#[repr(C)]
struct MemoryFaultEvent {
    kind: u32,
    details: [u64; 4],
}

/// Returns if HIP has taken the fault on itself. Otherwise the process ends.
pub fn report(kind: FaultKind, queue: &Queue) {
    let is_handled = SETTINGS.reports_faults
        && match kind {
            FaultKind::OutOfBounds => report_memory_fault(),
            FaultKind::Trap => queue.report(Status::EXCEPTION),
            _ => false,
        };
    if !is_handled {
        std::process::abort();
    }
}

fn report_memory_fault() -> bool {
    let callbacks = SYSTEM_CALLBACKS.lock().unwrap().clone();
    let event = MemoryFaultEvent::default();
    let mut is_handled = false;
    for (callback, data) in callbacks {
        is_handled |= callback(&event, data) == Status::SUCCESS;
    }
    is_handled
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_register_system_event_handler(
    callback: SystemCallback,
    data: usize,
) -> Status {
    SYSTEM_CALLBACKS.lock().unwrap().push((callback, data));
    Status::SUCCESS
}
