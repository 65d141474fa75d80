//! The memories that an instruction can reach: global memory, LDS and the stack.

pub mod global;
pub mod lds;
pub mod log;
mod port;
pub mod regions;
pub mod request;
pub mod stack;

use std::ops::Range;

use crate::fault::{Fault, FaultKind};
pub use port::{GlobalAccess, Port, Space};
use request::Request;

// Global memory has the host's own addresses. All else lies where a host has none.

/// A flat address with this high word is an offset in LDS.
pub const LDS_APERTURE: u64 = 0x1000 << 48;
/// A flat address with this high word is an offset in the thread's stack.
pub const STACK_APERTURE: u64 = 0x2000 << 48;
/// What a kernel gets for the heap, the queues and the other services that are not modelled.
pub const HOST_SERVICES: u64 = 0x3000 << 48;
/// Each wave finds its own buffer for `printf` here.
pub const HOSTCALL_BUFFER: u64 = 0x4000 << 48;

/// The regions that a launch makes up start here, so that 48 bits can address them.
const MADE_UP: u64 = 1 << 47;
pub const ARGUMENTS_ADDRESS: u64 = MADE_UP;
pub const PACKET_ADDRESS: u64 = MADE_UP + (1 << 32);
pub const GRID_SYNC_ADDRESS: u64 = MADE_UP + (2 << 32);
/// Where the buffers lie in a run that moves them apart.
pub const MOVED_APART: Range<u64> = MADE_UP + (1 << 40)..MADE_UP + (1 << 45);

#[cold]
fn out_of_bounds(request: Request<'_>, offset: i64, place: &str, length: usize) -> Box<Fault> {
    let verb = request.kind.verbs()[0];
    let bytes = |count| {
        if count == 1 {
            "1 byte".to_owned()
        } else {
            format!("{count} bytes")
        }
    };
    let (size, length) = (bytes(request.size), bytes(length));
    let cause = format!("it {verb} {size} at offset {offset} of {place}, which has {length}");
    Fault::new(FaultKind::OutOfBounds, cause)
}

#[cold]
pub fn call_of_the_host() -> Box<Fault> {
    let cause = "the kernel calls the host, as `malloc` and OpenCL's `printf` do";
    Fault::new(FaultKind::Unsupported, cause)
}
