//! The GPUs' address space, and the copy engines.
//!
//! As on a discrete GPU, the host cannot touch device memory, and pinned host memory has a device
//! address of its own. Both are inaccessible pages that [`host_address`] translates.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, RwLock};
use std::{ptr, slice};

use registry_cpu::Memory;

use crate::agent::{Agent, POOL_SIZE, Pool};
use crate::os::{self, PAGE, Pages};
use crate::settings::SETTINGS;
use crate::signal::Signal;
use crate::{Answer, Status, fault, journal, late};

/// New device memory starts with this byte, so that code which forgets to clear it is caught.
const GARBAGE: u8 = 0xa5;
/// Filling more would make a large allocation slow.
const GARBAGE_LIMIT: usize = 16 << 20;

/// What kernels can reach: every region, and the variables of loaded code.
pub static MEMORY: LazyLock<Arc<Memory>> = LazyLock::new(Arc::default);
/// By device address.
static REGIONS: RwLock<BTreeMap<usize, Region>> = RwLock::new(BTreeMap::new());

struct Region {
    host: usize,
    len: usize,
    pool: Pool,
    /// How often the caller's memory is pinned here; `None` for an allocation.
    pins: Option<usize>,
    _pages: Vec<Pages>,
}

/// Adds a region, of which kernels can reach the first `reachable` bytes.
///
/// # Safety
/// Those bytes are initialised, and stay allocated until [`remove`].
unsafe fn insert(address: usize, region: Region, reachable: usize) {
    let bytes = ptr::slice_from_raw_parts_mut(region.host as *mut u8, reachable);
    // SAFETY: the caller vouches for the bytes. As on a GPU, it is up to HIP and its caller that the
    // host leaves alone what a running kernel uses, under whichever address that is pinned.
    unsafe { MEMORY.insert(address as u64, bytes) };
    REGIONS.write().unwrap().insert(address, region);
}

fn remove(address: usize) -> Option<Region> {
    MEMORY.remove(address as u64);
    REGIONS.write().unwrap().remove(&address)
}

fn containing(regions: &BTreeMap<usize, Region>, address: usize) -> Option<(usize, &Region)> {
    let (&start, region) = regions.range(..=address).next_back()?;
    (address - start < region.len).then_some((start, region))
}

/// Where the host finds `len` bytes at a device address. A module's variables are in no region,
/// and lie at the same address for both.
pub fn host_address(address: usize, len: usize) -> *mut u8 {
    let regions = REGIONS.read().unwrap();
    let Some((start, region)) = containing(&regions, address) else {
        return address as *mut u8;
    };
    let offset = address - start;
    if len > region.len - offset {
        fault(format_args!(
            "{len} bytes at {address:#x} end past their allocation"
        ));
    }
    (region.host + offset) as *mut u8
}

/// Up to `len` bytes at a device address, fewer if its region ends first.
///
/// # Safety
/// The address is one that HIP gave to the GPU.
pub unsafe fn read(address: usize, len: usize) -> Vec<u8> {
    let room = containing(&REGIONS.read().unwrap(), address)
        .map_or(len, |(start, region)| start + region.len - address);
    let len = len.min(room);
    // A replayed kernel with no arguments gets a null address for them.
    if len == 0 || address == 0 {
        return Vec::new();
    }
    // SAFETY: the caller vouches for the address, and the length stays within its region.
    unsafe { slice::from_raw_parts(host_address(address, len), len) }.to_vec()
}

/// Copies between device addresses.
///
/// # Safety
/// Both ranges are ones that HIP gave to the GPU.
unsafe fn copy(from: usize, to: usize, len: usize) {
    let (source, target) = (host_address(from, len), host_address(to, len));
    // SAFETY: the caller vouches for both ranges.
    let copy = || unsafe { ptr::copy(source, target, len) };
    MEMORY.between_launches(&[from as u64, to as u64], copy);
}

/// The bytes of `agent`'s memory that are not allocated.
pub fn available(agent: Agent) -> usize {
    let regions = REGIONS.read().unwrap();
    let owned = regions
        .values()
        .filter(|it| it.pins.is_none() && it.pool.owner() == agent);
    POOL_SIZE.saturating_sub(owned.map(|region| region.len).sum())
}

fn allocate(pool: Pool, wanted: usize) -> Option<usize> {
    if wanted > available(pool.owner()) {
        return None;
    }
    let len = wanted.next_multiple_of(PAGE);
    let mut pages = vec![Pages::new(len)?];
    let host = pages[0].start;
    if pool.owner() != Agent::CPU {
        // SAFETY: the pages were just mapped, and are at least this long.
        unsafe { (host as *mut u8).write_bytes(GARBAGE, len.min(GARBAGE_LIMIT)) };
        pages.push(Pages::inaccessible(len)?);
    }
    let address = pages.last()?.start;
    let region = Region {
        host,
        len,
        pool,
        pins: None,
        _pages: pages,
    };
    // SAFETY: new pages are zeroed, and the region owns them.
    unsafe { insert(address, region, wanted) };
    Some(address)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(
    pool: Pool,
    len: usize,
    _flags: u32,
    answer: Answer,
) -> Status {
    allocate(pool, len).map_or(Status::OUT_OF_RESOURCES, |address| answer.give(address))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(address: usize) -> Status {
    remove(address).map_or(Status::INVALID_ARGUMENT, |_| Status::SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_lock_to_pool(
    host: usize,
    len: usize,
    _agents: *const Agent,
    _agent_count: i32,
    pool: Pool,
    _flags: u32,
    answer: Answer,
) -> Status {
    let Some(pages) = Pages::inaccessible(host % PAGE + len) else {
        return Status::OUT_OF_RESOURCES;
    };
    let address = pages.start + host % PAGE;
    let region = Region {
        host,
        len,
        pool,
        pins: Some(1),
        _pages: vec![pages],
    };
    // SAFETY: HIP's caller keeps the memory while it is pinned.
    unsafe { insert(address, region, len) };
    journal::pin(host, len);
    answer.give(address)
}

/// One address can be pinned several times at once, and the call does not say which pin ends.
/// So all of its device addresses stay valid until the last one does.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_unlock(host: usize) -> Status {
    let mut regions = REGIONS.write().unwrap();
    let mut held = regions
        .values_mut()
        .filter(|it| it.host == host && it.pins == Some(1));
    let Some(region) = held.next() else {
        return Status::INVALID_ARGUMENT;
    };
    region.pins = Some(0);
    if held.next().is_none() {
        regions.retain(|&address, region| {
            let is_unpinned = region.host == host && region.pins.is_some();
            if is_unpinned {
                MEMORY.remove(address as u64);
            }
            !is_unpinned
        });
        journal::unpin(host);
    }
    Status::SUCCESS
}

/// `hsa_amd_pointer_info_t`, as far as HIP 5 knows it.
#[repr(C)]
struct PointerInfo {
    size: u32,
    kind: u32,
    device_base: usize,
    host_base: usize,
    len: usize,
    user_data: usize,
    owner: Agent,
    flags: u32,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(address: usize, info: &mut PointerInfo) -> Status {
    const UNKNOWN: u32 = 0;
    const ALLOCATED: u32 = 1;
    const LOCKED: u32 = 2;
    let regions = REGIONS.read().unwrap();
    let Some((start, region)) = containing(&regions, address) else {
        info.kind = UNKNOWN;
        return Status::SUCCESS;
    };
    let owner = region.pool.owner();
    *info = PointerInfo {
        size: info.size,
        kind: if region.pins.is_some() {
            LOCKED
        } else {
            ALLOCATED
        },
        device_base: start,
        host_base: if owner == Agent::CPU { region.host } else { 0 },
        len: region.len,
        user_data: 0,
        owner,
        flags: region.pool.flags(),
    };
    Status::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_memory_copy(to: usize, from: usize, len: usize) -> Status {
    // SAFETY: the ranges are HIP's.
    unsafe { copy(from, to, len) };
    Status::SUCCESS
}

/// One job of a copy engine.
pub struct Transfer {
    /// The signals that must reach zero first.
    pub after: Vec<Arc<Signal>>,
    pub done: Arc<Signal>,
    work: Box<dyn FnOnce() + Send>,
}

impl Transfer {
    pub fn is_ready(&self) -> bool {
        self.after.iter().all(|signal| signal.value() == 0)
    }

    pub fn run(self) {
        let start = os::now();
        (self.work)();
        self.done.complete(start);
    }
}

/// Does `work` after the `count` signals at `after`: at once, unless this is the late mode.
unsafe fn transfer(
    count: u32,
    after: *const *const Signal,
    done: *const Signal,
    work: impl FnOnce() + Send + 'static,
) -> Status {
    let mut transfer = Transfer {
        after: Vec::new(),
        // SAFETY: HIP passes a live signal.
        done: unsafe { Signal::share(done) },
        work: Box::new(work),
    };
    for index in 0..count as usize {
        // SAFETY: HIP passes that many live signals.
        let earlier = unsafe { Signal::share(*after.add(index)) };
        // HIP may use a signal again once it has reached zero.
        if earlier.value() != 0 {
            transfer.after.push(earlier);
        }
    }
    if SETTINGS.late {
        late::hold(transfer);
    } else {
        for signal in &transfer.after {
            signal.wait(|value| value == 0, u64::MAX);
        }
        transfer.run();
    }
    Status::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy(
    to: usize,
    _to_agent: Agent,
    from: usize,
    _from_agent: Agent,
    len: usize,
    count: u32,
    after: *const *const Signal,
    done: *const Signal,
) -> Status {
    // SAFETY: the ranges and signals are HIP's.
    unsafe { transfer(count, after, done, move || copy(from, to, len)) }
}

/// No engine is free, so HIP leaves the choice to `hsa_amd_memory_async_copy`.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_copy_engine_status(_to: Agent, _from: Agent, mask: Answer) -> Status {
    mask.give(0_u32)
}

/// `hsa_pitched_ptr_t`.
#[repr(C)]
struct Pitched {
    base: usize,
    row: usize,
    slice: usize,
}

/// Copies a box of `width` bytes, by `height` rows, by `depth` slices.
///
/// # Safety
/// As for [`copy`].
unsafe fn copy_box(from: &Pitched, to: &Pitched, [width, height, depth]: [usize; 3]) {
    for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))) {
        let row = |side: &Pitched| side.base + y * side.row + z * side.slice;
        // SAFETY: each row lies in the boxes that the caller vouches for.
        unsafe { copy(row(from), row(to), width) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy_rect(
    to: &Pitched,
    to_corner: &[u32; 3],
    from: &Pitched,
    from_corner: &[u32; 3],
    size: &[u32; 3],
    _agent: Agent,
    _direction: u32,
    count: u32,
    after: *const *const Signal,
    done: *const Signal,
) -> Status {
    let widen = |numbers: &[u32; 3]| numbers.map(|number| number as usize);
    let moved = |side: &Pitched, [x, y, z]: [usize; 3]| Pitched {
        base: side.base + x + y * side.row + z * side.slice,
        ..*side
    };
    let (from, to) = (moved(from, widen(from_corner)), moved(to, widen(to_corner)));
    let size = widen(size);
    // SAFETY: the boxes and signals are HIP's.
    unsafe { transfer(count, after, done, move || copy_box(&from, &to, size)) }
}
