//! The checks' memory is in proportion to the bytes that a kernel touches.
//!
//! The allocator counts for the whole process, so this is the only test of its program.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cpu_tests::Program;
use test_support::compile;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

fn count(bytes: usize) {
    PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const SOURCE: &str = r#"
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()

static __attribute__((device)) void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL strided(int* y, int stride) { y[(BLOCK * 256ul + THREAD) * stride] += 1; }

KERNEL rotates(int* y, int steps) {
    __attribute__((shared)) int tile[256];
    for (int step = 0; step < steps; step++) {
        tile[THREAD] = y[255 - THREAD] + 1;
        barrier();
        y[THREAD] = tile[THREAD ^ 64];
        barrier();
    }
}

KERNEL counts(int* y, int steps) {
    for (int step = 0; step < steps; step++) {
        if (THREAD % 64 == 0) __hip_atomic_fetch_add(y, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
    }
}

KERNEL histogram(int* y, int steps) {
    for (int step = 0; step < steps; step++) {
        __hip_atomic_fetch_add(&y[(THREAD + 64 * step) % 256], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
}

KERNEL looks_up(int* y, int wanted) {
    if (y[THREAD] == wanted) y[256 + THREAD] = 1;
}
"#;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;

#[test]
#[ignore = "needs clang 22"]
fn memory_grows_with_the_bytes_touched_and_with_nothing_else() {
    let program = Program::load(&compile("clang-22", "gfx942", &[], SOURCE));
    // The system gives pages only to the parts that are written.
    let buffer: &mut [u8] = vec![0; 1024 * MB].leak();
    let address = buffer.as_ptr() as u64;
    // SAFETY: the bytes are initialised and never freed, and nothing else touches them.
    unsafe { program.memory.insert(address, buffer) };

    let peak_of = |kernel: &str, blocks: u32, number: u32| {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        program
            .run(kernel, blocks, 256, &[&address, &number])
            .unwrap();
        let peak = PEAK.load(Relaxed) - before;
        println!("{kernel}({number}) on {blocks} blocks: {} KB", peak / KB);
        peak
    };
    assert!(peak_of("strided", 1, 1) < MB / 4, "1 KB of a gigabyte");
    assert!(peak_of("strided", 1, 1 << 20) < MB, "1 KB, all over it");
    assert!(peak_of("rotates", 1, 5_000) < MB / 4, "many barriers");
    assert!(peak_of("counts", 4, 5_000) < MB, "many atomics");

    // In a large grid, each core also holds a bounded batch of blocks that ran ahead.
    let cores = std::thread::available_parallelism().unwrap().get();
    let overhead = (10 + 10 * cores) * MB;
    assert!(peak_of("strided", 4096, 1) < overhead + 4 * 4 * MB, "4 MB");
    assert!(
        peak_of("looks_up", 100_000, u32::MAX) < overhead,
        "many blocks"
    );
    assert!(
        peak_of("histogram", 1000, 4) < overhead,
        "many waves' atomics"
    );
}
