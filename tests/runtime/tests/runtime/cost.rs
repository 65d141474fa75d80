//! What a launch costs beside HIP's own work. The fake HIP neither allocates nor locks.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::process::Command;

use runtime_tests::*;

use crate::fake::{Fake, HIP_VARIABLE, library, state};
use crate::{ONE_BLOCK, gpu};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn only_the_first_launch_allocates() {
    Fake::new().with("FAKE_HIP_GPUS", "2").run(|| {
        let (device, stream) = gpu(1);
        let (x, mut y) = (stream.zeroed(8).unwrap(), stream.zeroed(8).unwrap());
        let mut params = BlurParams::default();
        let mut allocations = || {
            let before = ALLOCATIONS.get();
            safe_saxpy(&stream, 4, 2.0, x.view(4..).unwrap(), &mut y).unwrap();
            unsafe { saxpy(&stream, ONE_BLOCK, 8, 2.0, &x, &mut y) }.unwrap();
            let prep = BLUR.load(&device).unwrap().phase("{}_prep").unwrap();
            unsafe { prep.launch_pointers(&stream, ONE_BLOCK, &(&raw mut params).cast()) }.unwrap();
            ALLOCATIONS.get() - before
        };
        assert!(allocations() > 0);
        assert_eq!(allocations(), 0);
        assert_eq!(state().launches, 6);
    });
}

/// Even a lock that nobody else wants takes an atomic instruction, and callgrind counts those.
#[test]
#[ignore = "needs valgrind"]
fn only_the_first_launch_takes_a_lock() {
    let atomic_instructions = |way: &str, launches: &str| -> u64 {
        let profile = tempfile::NamedTempFile::new().unwrap();
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--tool=callgrind", "--collect-bus=yes"]);
        valgrind.arg(format!("--callgrind-out-file={}", profile.path().display()));
        valgrind.args([env!("CARGO_BIN_EXE_launch-loop"), way, launches]);
        test_support::stdout_of(valgrind.env(HIP_VARIABLE, library("hip-7.so")));
        let profile = std::fs::read_to_string(profile).unwrap();
        assert!(profile.contains("events: Ir Ge"));
        let totals = profile
            .lines()
            .find(|line| line.starts_with("totals:"))
            .unwrap();
        totals.split(' ').nth(2).unwrap().parse().unwrap()
    };
    for way in ["typed", "safe"] {
        // The exit waits for a thread, which takes a few more on a busy machine. A lock would add 1,000.
        let [one, many] = ["1", "1001"].map(|launches| atomic_instructions(way, launches));
        assert!(many < one + 100, "{one} for one launch, {many} for 1,001");
    }
}
