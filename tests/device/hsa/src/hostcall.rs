//! Hands printed text to HIP's own thread, through the buffer that HIP gave the kernel.
//!
//! The interpreter has answered the kernel's calls by itself. Their text is sent on as one call of
//! `printf`, in the packets that a wave with one lane would fill.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use crate::memory::host_address;
use crate::signal::Signal;

// The words of the buffer.
const HEADERS: u64 = 0;
const PAYLOADS: u64 = 1;
const DOORBELL: u64 = 2;
const FREE_STACK: u64 = 3;
const READY_STACK: u64 = 4;
const INDEX_MASK: u64 = 5;

// The words of a packet's header.
const NEXT: u64 = 0;
const ACTIVE_LANES: u64 = 1;
const SERVICE_AND_FLAG: u64 = 2;
const HEADER_SIZE: u64 = 24;
const PAYLOAD_SIZE: u64 = 4096;

const PRINTF_SERVICE: u64 = 2;
const AWAITS_ANSWER: u64 = 1 << 32;

// The fields of a message's descriptor.
const BEGINS: u64 = 1;
const ENDS: u64 = 2;
const WORD_COUNT: u64 = 7 << 5;

/// # Safety
/// `buffer` is a kernel's `hidden_hostcall_buffer`, which no other kernel is using.
pub unsafe fn print(buffer: u64, text: &[u8]) {
    let word = |start: u64, index: u64| {
        // SAFETY: each address lies in the buffer, and HIP's thread waits for the doorbell.
        unsafe { AtomicU64::from_ptr(host_address((start + 8 * index) as usize, 8).cast()) }
    };
    let field = |index| word(buffer, index).load(SeqCst);
    // With nobody else about, the first free packet can be used where it lies.
    let packet = field(FREE_STACK);
    let header = field(HEADERS) + (packet & field(INDEX_MASK)) * HEADER_SIZE;
    let slot = field(PAYLOADS) + (packet & field(INDEX_MASK)) * PAYLOAD_SIZE;
    let next_free = word(header, NEXT).swap(0, SeqCst);
    word(header, ACTIVE_LANES).store(1, SeqCst);

    let standard_output = [0; 8];
    let mut message = [&standard_output, b"%s\0\0\0\0\0\0", text].concat();
    message.resize((message.len() + 1).next_multiple_of(8), 0);
    let mut parts = message.as_chunks::<8>().0.chunks(7).peekable();
    let mut descriptor = BEGINS;
    while let Some(part) = parts.next() {
        descriptor = descriptor & !WORD_COUNT | (part.len() as u64) << 5;
        if parts.peek().is_none() {
            descriptor |= ENDS;
        }
        word(slot, 0).store(descriptor, SeqCst);
        for (index, bytes) in (1..).zip(part) {
            word(slot, index).store(u64::from_le_bytes(*bytes), SeqCst);
        }
        word(header, SERVICE_AND_FLAG).store(AWAITS_ANSWER | PRINTF_SERVICE, SeqCst);
        word(buffer, READY_STACK).store(packet, SeqCst);
        // SAFETY: the doorbell is a signal that lives as long as the buffer.
        unsafe { Signal::share(field(DOORBELL) as *const Signal) }.add(1);
        while word(header, SERVICE_AND_FLAG).load(SeqCst) & AWAITS_ANSWER != 0 {
            thread::yield_now();
        }
        descriptor = word(slot, 0).load(SeqCst);
    }
    word(header, NEXT).store(next_free, SeqCst);
}
