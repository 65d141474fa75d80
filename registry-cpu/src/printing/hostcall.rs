//! The buffer through which a wave calls the host.
//!
//! The wave takes a packet from a stack of free ones, fills a slot for each lane, pushes it on a stack
//! of ready ones, rings a doorbell, and waits for the packet's flag to clear. Here each wave has a
//! buffer of its own, with one packet, and the ring is answered at once. So printing orders no wave
//! after another, and hides no race.

use super::{Printed, add, format};
use crate::fault::{Fault, FaultKind, Result};
use crate::spaces::request::{Atomic, Column, Request};
use crate::spaces::{HOSTCALL_BUFFER, call_of_the_host};
use crate::wave::lanes;

// The offsets of the buffer's fields, which are those of HIP's runtime.
const ADDRESS_OF_HEADERS: usize = 0;
const ADDRESS_OF_PAYLOADS: usize = 8;
const ADDRESS_OF_DOORBELL: usize = 16;
const FREE_STACK: usize = 24;
const READY_STACK: usize = 32;

// What those addresses lead to.
const HEADER: usize = 64;
const ACTIVE_LANES: usize = HEADER + 8;
/// The number of the service in the low half, and the flag that the wave waits on in the high one.
const SERVICE_AND_FLAG: usize = HEADER + 16;
const DOORBELL: usize = 128;
const DOORBELL_VALUE: usize = DOORBELL + 8;
const PAYLOAD: usize = 192;
const SLOT_SIZE: usize = 64;
const END: usize = PAYLOAD + 64 * SLOT_SIZE;

const PRINTF_SERVICE: u32 = 2;

// A slot has a descriptor, and then up to seven words of a message.
const BEGINS_MESSAGE: u64 = 1;
const ENDS_MESSAGE: u64 = 2;
const WORD_COUNT_SHIFT: u32 = 5;

/// The most bytes of one call's format and arguments.
const LONGEST_MESSAGE: usize = 1 << 16;

pub struct Hostcall {
    bytes: [u8; END],
    /// What each lane has sent of its current message.
    messages: [Vec<u8>; 64],
}

impl Hostcall {
    pub fn new() -> Box<Self> {
        let mut buffer = Box::new(Self {
            bytes: [0; END],
            messages: [const { Vec::new() }; 64],
        });
        buffer.set(ADDRESS_OF_HEADERS, HOSTCALL_BUFFER + HEADER as u64);
        buffer.set(ADDRESS_OF_PAYLOADS, HOSTCALL_BUFFER + PAYLOAD as u64);
        buffer.set(ADDRESS_OF_DOORBELL, HOSTCALL_BUFFER + DOORBELL as u64);
        // The mask for a packet's index is zero, so any other number than zero names our one packet.
        buffer.set(FREE_STACK, 1);
        buffer
    }

    /// Whether a request to global memory is meant for a buffer of this kind.
    #[inline]
    pub fn is_meant_by(request: Request<'_>) -> bool {
        request.addresses[request.first_lane()] >> 32 == HOSTCALL_BUFFER >> 32
    }

    pub fn load(&self, request: Request<'_>, columns: &mut [Column]) -> Result<()> {
        check_bounds(request)?;
        request.gather(&self.bytes, HOSTCALL_BUFFER, columns);
        Ok(())
    }

    pub fn load_scalar(&self, request: Request<'_>, bytes: &mut [u8]) -> Result<()> {
        check_bounds(request)?;
        bytes.copy_from_slice(&self.bytes[request.offset(0, HOSTCALL_BUFFER)..][..request.size]);
        Ok(())
    }

    pub fn store(&mut self, request: Request<'_>, columns: &[Column]) -> Result<()> {
        check_bounds(request)?;
        for span in request.spans(HOSTCALL_BUFFER) {
            let bytes = &mut self.bytes[span.range.clone()];
            request.scatter(&span, HOSTCALL_BUFFER, columns, bytes);
        }
        Ok(())
    }

    pub fn update(
        &mut self,
        request: Request<'_>,
        mut atomic: Atomic<'_>,
        printed: &mut Printed,
    ) -> Result<()> {
        check_bounds(request)?;
        for lane in lanes(request.lanes) {
            let offset = request.offset(lane, HOSTCALL_BUFFER);
            let bytes = &mut self.bytes[offset..][..request.size];
            if let Some(new) = atomic.apply(lane, bytes) {
                bytes.copy_from_slice(&new[..request.size]);
            }
            if offset == DOORBELL_VALUE && self.get(READY_STACK) != 0 {
                self.answer(printed)?;
            }
        }
        Ok(())
    }

    fn answer(&mut self, printed: &mut Printed) -> Result<()> {
        if self.get(SERVICE_AND_FLAG) as u32 != PRINTF_SERVICE {
            return Err(call_of_the_host());
        }
        for lane in lanes(self.get(ACTIVE_LANES)) {
            let slot = PAYLOAD + lane * SLOT_SIZE;
            let reply = self
                .receive(lane, slot, printed)
                .map_err(|fault| fault.in_lane(lane))?;
            self.set(slot, reply);
        }
        self.set(READY_STACK, 0);
        self.set(SERVICE_AND_FLAG, PRINTF_SERVICE.into());
        Ok(())
    }

    /// Takes one lane's part of a message. The reply is the descriptor for its next part, or after
    /// the last the count of bytes printed.
    fn receive(&mut self, lane: usize, slot: usize, printed: &mut Printed) -> Result<u64> {
        let descriptor = self.get(slot);
        let message = &mut self.messages[lane];
        if descriptor & BEGINS_MESSAGE != 0 && !message.is_empty() {
            return Err(unsupported("a thread begins a `printf` within another"));
        }
        let words = (descriptor >> WORD_COUNT_SHIFT & 7) as usize;
        message.extend_from_slice(&self.bytes[slot + 8..][..8 * words]);
        if message.len() > LONGEST_MESSAGE {
            return Err(unsupported(format_args!(
                "a `printf` whose format and arguments have more than {LONGEST_MESSAGE} bytes"
            )));
        }
        if descriptor & ENDS_MESSAGE == 0 {
            return Ok(descriptor & !BEGINS_MESSAGE);
        }

        let message = std::mem::take(message);
        let (stream, call) = match message.split_first_chunk() {
            Some((&word, call)) if u64::from_le_bytes(word) == 0 => (&mut printed.stdout, call),
            Some((&word, call)) if u64::from_le_bytes(word) == 1 => (&mut printed.stderr, call),
            _ => return Err(unsupported("a `printf` to an unknown stream")),
        };
        let text = format::format(call).map_err(unsupported)?;
        add(stream, &text);
        Ok(text.len() as u64)
    }

    fn get(&self, offset: usize) -> u64 {
        let word = self.bytes[offset..].first_chunk();
        u64::from_le_bytes(*word.expect("the field lies in the buffer"))
    }

    fn set(&mut self, offset: usize, value: u64) {
        self.bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
    }
}

fn check_bounds(request: Request<'_>) -> Result<()> {
    match request.lanes_outside(HOSTCALL_BUFFER, END) {
        0 => Ok(()),
        _ => Err(call_of_the_host()),
    }
}

fn unsupported(cause: impl std::fmt::Display) -> Box<Fault> {
    Fault::new(FaultKind::Unsupported, cause)
}
