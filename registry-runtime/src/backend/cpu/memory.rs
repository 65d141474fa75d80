//! The CPU device's memory: host memory that the interpreter has been told of.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{null_mut, slice_from_raw_parts_mut, with_exposed_provenance_mut};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use registry_cpu::Memory;

use crate::backend::host::HostMemory;

/// All that kernels can reach, whichever GPU the device runs them as.
pub(super) static MEMORY: LazyLock<Arc<Memory>> = LazyLock::new(Arc::default);

/// The bytes of each live registration. [`MEMORY`] has their [`unions`].
static REGISTERED: RwLock<Vec<Range<usize>>> = RwLock::new(Vec::new());

/// The unused bytes on each side of an allocation. With them, a pointer to just outside one buffer
/// is never a valid pointer into another.
const GAP: usize = 256;

/// What new memory holds. It is a NaN in every float type.
const POISON: u8 = 0xff;

pub(super) struct CpuMemory;

impl HostMemory for CpuMemory {
    unsafe fn take(&self, layout: Layout) -> *mut u8 {
        let Some((whole, offset)) = with_gaps(layout) else {
            return null_mut();
        };
        // SAFETY: the gaps make the size more than zero.
        let block = unsafe { alloc::alloc(whole) };
        if block.is_null() {
            return block;
        }
        // SAFETY: `layout` lies at that offset of the new block. It is initialised before it is
        // inserted, `give_back` removes it, and the driver touches it only within `access`.
        unsafe {
            let start = block.add(offset);
            start.write_bytes(POISON, layout.size());
            let bytes = slice_from_raw_parts_mut(start, layout.size());
            MEMORY.insert(start.expose_provenance() as u64, bytes);
            start
        }
    }

    unsafe fn give_back(&self, start: *mut u8, layout: Layout) {
        let (whole, offset) = with_gaps(layout).expect("`take` gave it these gaps");
        MEMORY.remove(start.addr() as u64);
        // SAFETY: this is the block that `take` allocated, and no launch can reach it any more.
        unsafe { alloc::dealloc(start.sub(offset), whole) };
    }

    fn access(&self, addresses: &[u64], work: impl FnOnce()) {
        MEMORY.between_launches(addresses, work);
    }

    unsafe fn lend(&self, bytes: Range<usize>) {
        // SAFETY: passed on to the caller.
        unsafe { change_registrations(|registered| registered.push(bytes)) };
    }

    fn end_loan(&self, bytes: &Range<usize>) {
        let remove_one = |registered: &mut Vec<Range<usize>>| {
            if let Some(index) = registered.iter().position(|other| other == bytes) {
                registered.swap_remove(index);
            }
        };
        // SAFETY: it adds no range.
        unsafe { change_registrations(remove_one) };
    }
}

/// The layout of a block with `layout` between two gaps, and the offset of `layout` in it.
fn with_gaps(layout: Layout) -> Option<(Layout, usize)> {
    let gap = Layout::new::<[u8; GAP]>();
    let (front, offset) = gap.extend(layout).ok()?;
    let (whole, _) = front.extend(gap).ok()?;
    Some((whole, offset))
}

/// Does a launch. A registration that grows is removed and inserted again, and no launch may start
/// between the two.
pub(super) fn with_registrations_fixed<T>(launch: impl FnOnce() -> T) -> T {
    let _fixed = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    launch()
}

/// Kernels get only the registered bytes, and not their whole pages: the rest of a page belongs to
/// other values of the program.
///
/// # Safety
///
/// A range that `change` adds must be as [`HostMemory::lend`] asks.
unsafe fn change_registrations(change: impl FnOnce(&mut Vec<Range<usize>>)) {
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    let before = unions(&registered);
    change(&mut registered);
    let after = unions(&registered);
    for range in before.iter().filter(|range| !after.contains(range)) {
        MEMORY.remove(range.start as u64);
    }
    for range in after.iter().filter(|range| !before.contains(range)) {
        let bytes = slice_from_raw_parts_mut(with_exposed_provenance_mut(range.start), range.len());
        // SAFETY: each of these bytes is lent, and whatever overlapped them has just been removed.
        unsafe { MEMORY.insert(range.start as u64, bytes) };
    }
}

/// `ranges` in order, with those that overlap joined into one.
fn unions(ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut sorted = ranges.to_vec();
    sorted.sort_by_key(|range| range.start);
    let mut unions: Vec<Range<usize>> = Vec::new();
    for range in sorted {
        match unions.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => unions.push(range),
        }
    }
    unions
}
