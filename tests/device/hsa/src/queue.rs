//! AQL queues. A packet runs inside the store to the doorbell, unless a barrier or the late mode
//! holds it up.

use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::agent::Agent;
use crate::os::{self, Pages};
use crate::report::{QueueCallback, report};
use crate::settings::SETTINGS;
use crate::signal::{Condition, Signal};
use crate::{Answer, Status, executable, fault, late, worker};

const PACKET_SIZE: usize = 64;
const COOPERATIVE_QUEUE: u32 = 2;

// Packet types, in the low byte of the header.
const BARRIER_VALUE: u16 = 0;
const INVALID: u16 = 1;
const KERNEL_DISPATCH: u16 = 2;
const BARRIER_AND: u16 = 3;

/// Starts with `hsa_queue_t`. A handle is a pointer from an `Arc`.
#[repr(C)]
pub struct Queue {
    kind: u32,
    features: u32,
    packets: usize,
    doorbell: Box<Signal>,
    size: u32,
    reserved: u32,
    id: u64,
    /// HIP reads some hidden arguments from the rest of `amd_queue_t`.
    amd_queue: [u64; 27],

    gpu: usize,
    write_index: AtomicU64,
    read_index: AtomicU64,
    running: Mutex<()>,
    on_error: Option<QueueCallback>,
    on_error_data: usize,
    /// After a fault, nothing in the queue ever completes.
    has_faulted: AtomicBool,
    _pages: Pages,
}

#[repr(C)]
pub struct DispatchPacket {
    header: u32,
    pub block: [u16; 3],
    reserved: u16,
    /// In threads.
    pub grid: [u32; 3],
    private_size: u32,
    pub lds_size: u32,
    kernel_object: usize,
    pub kernarg: usize,
}

#[repr(C)]
struct BarrierAndPacket<'a> {
    header: u64,
    signals: [Option<&'a Signal>; 5],
}

#[repr(C)]
struct BarrierValuePacket<'a> {
    header: u64,
    signal: Option<&'a Signal>,
    operand: i64,
    mask: i64,
    condition: Condition,
}

impl Queue {
    pub fn ring(self: Arc<Self>) {
        if !SETTINGS.late && !self.drain() {
            worker::retry(move || self.drain());
        }
    }

    /// Runs every packet that is written. False if one of them has to wait.
    fn drain(&self) -> bool {
        let _running = self.running.lock().unwrap();
        self.run_before(u64::MAX)
    }

    /// For the late mode: runs the packets up to the one that completes `signal`, if there is one.
    pub fn run_through(&self, signal: &Signal) {
        // If the lock is taken, this thread came here from a barrier of this very queue.
        let Ok(_running) = self.running.try_lock() else {
            return;
        };
        for index in self.read_index.load(SeqCst)..self.write_index.load(SeqCst) {
            if self.kind_of(index) == INVALID {
                return;
            }
            if self.completion(index).is_some_and(|it| ptr::eq(it, signal)) {
                self.run_before(index + 1);
                return;
            }
        }
    }

    /// For the late mode: runs what is written if the queue is nearly full.
    pub fn make_room(&self) {
        let held = self.write_index.load(SeqCst) - self.read_index.load(SeqCst);
        if held + 1 >= u64::from(self.size) {
            self.drain();
        }
    }

    /// Runs the packets that are written, up to the index `end`. False if one of them has to wait.
    fn run_before(&self, end: u64) -> bool {
        for index in self.read_index.load(SeqCst)..end {
            let kind = self.kind_of(index);
            if kind == INVALID || self.has_faulted.load(SeqCst) {
                break;
            }
            let done = self.completion(index);
            let start = done.map(|_| os::now());
            // SAFETY: HIP writes the header last, so the packet is whole.
            if !unsafe { self.run(kind, self.packet(index)) } {
                return false;
            }
            self.header(index).store(INVALID, SeqCst);
            self.read_index.store(index + 1, SeqCst);
            if let Some((done, start)) = done.zip(start) {
                done.complete(start);
            }
        }
        true
    }

    fn kind_of(&self, index: u64) -> u16 {
        self.header(index).load(SeqCst) & 0xff
    }

    /// The signal that a written packet completes.
    fn completion(&self, index: u64) -> Option<&Signal> {
        // SAFETY: every type of packet ends with its completion signal, which HIP keeps alive.
        unsafe { *self.packet(index).add(PACKET_SIZE - 8).cast() }
    }

    /// False if the packet is a barrier that is not yet open, or a kernel that faults.
    unsafe fn run(&self, kind: u16, packet: *const u8) -> bool {
        match kind {
            KERNEL_DISPATCH => {
                // SAFETY: the header gives the packet's type, and HIP filled in its addresses.
                unsafe { self.dispatch(&*packet.cast()) };
                !self.has_faulted.load(SeqCst)
            }
            BARRIER_AND => {
                // SAFETY: the header gives the packet's type.
                let barrier = unsafe { &*packet.cast::<BarrierAndPacket>() };
                barrier
                    .signals
                    .iter()
                    .flatten()
                    .all(|signal| reaches(signal, |value| value == 0))
            }
            BARRIER_VALUE => {
                // SAFETY: this is the only vendor packet that HIP sends.
                let BarrierValuePacket {
                    signal,
                    operand,
                    mask,
                    condition,
                    ..
                } = unsafe { packet.cast::<BarrierValuePacket>().read() };
                let is_open = |value| condition.holds(value & mask, operand);
                signal.is_none_or(|signal| reaches(signal, is_open))
            }
            _ => fault(format_args!("packets of type {kind} are not implemented")),
        }
    }

    unsafe fn dispatch(&self, packet: &DispatchPacket) {
        let Some(kernel) = executable::kernel_at(packet.kernel_object) else {
            fault(format_args!("dispatch of a kernel that is not loaded"));
        };
        if kernel.gpu != self.gpu {
            fault(format_args!(
                "{} is loaded on another GPU than {}",
                kernel.name, self.gpu
            ));
        }
        // SAFETY: the packet is HIP's, and names this kernel.
        if let Err(kind) = unsafe { kernel.dispatch(packet, self.kind == COOPERATIVE_QUEUE) } {
            self.has_faulted.store(true, SeqCst);
            report(kind, self);
        }
    }

    /// Calls the queue's callback for errors, and returns whether it has one.
    pub fn report(&self, status: Status) -> bool {
        let Some(callback) = self.on_error else {
            return false;
        };
        callback(status, self, self.on_error_data);
        true
    }

    fn packet(&self, index: u64) -> *mut u8 {
        (self.packets + (index % u64::from(self.size)) as usize * PACKET_SIZE) as *mut u8
    }

    fn header(&self, index: u64) -> &AtomicU16 {
        // SAFETY: the packet lies in our pages, and both sides access its header atomically.
        unsafe { AtomicU16::from_ptr(self.packet(index).cast()) }
    }
}

/// Whether a signal of a barrier has a `wanted` value. The late mode first runs the work behind it.
fn reaches(signal: &Signal, wanted: impl Fn(i64) -> bool) -> bool {
    if SETTINGS.late && !wanted(signal.value()) {
        late::run_work_of(signal);
    }
    wanted(signal.value())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    agent: Agent,
    size: u32,
    kind: u32,
    on_error: Option<QueueCallback>,
    on_error_data: usize,
    _private_size: u32,
    _lds_size: u32,
    answer: Answer,
) -> Status {
    let (Some(gpu), Some(pages)) = (agent.gpu(), Pages::new(size as usize * PACKET_SIZE)) else {
        return Status::OUT_OF_RESOURCES;
    };
    let queue = Arc::new_cyclic(|queue| Queue {
        kind,
        features: 1,
        packets: pages.start,
        doorbell: Box::new(Signal::doorbell(queue.clone())),
        size,
        reserved: 0,
        id: pages.start as u64,
        amd_queue: [0; 27],
        gpu,
        write_index: 0.into(),
        read_index: 0.into(),
        running: Mutex::new(()),
        on_error,
        on_error_data,
        has_faulted: false.into(),
        _pages: pages,
    });
    (0..size).for_each(|index| queue.header(index.into()).store(INVALID, SeqCst));
    late::add_queue(&queue);
    answer.give(Arc::into_raw(queue))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_queue_destroy(queue: *const Queue) -> Status {
    // SAFETY: the handle came from `hsa_queue_create`, and HIP gives it up.
    drop(unsafe { Arc::from_raw(queue) });
    Status::SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(queue: &Queue, count: u64) -> u64 {
    queue.write_index.fetch_add(count, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(queue: &Queue) -> u64 {
    queue.write_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(queue: &Queue) -> u64 {
    queue.read_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Queue) -> u64 {
    queue.read_index.load(SeqCst)
}
