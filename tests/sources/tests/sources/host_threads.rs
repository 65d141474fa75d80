//! Launches on the CPU device from many threads at once.

use std::sync::Barrier;
use std::thread;

use registry_runtime::{Device, Launch};

use crate::kernels;

/// With a stack for each, these blocks would take more mappings than Linux allows a process.
#[test]
fn many_host_threads_may_each_launch_the_largest_block_with_a_barrier() {
    const HOST_THREADS: usize = 48;
    let all_here = Barrier::new(HOST_THREADS);
    let launch = || {
        let stream = Device::cpu().unwrap().stream().unwrap();
        let mut out = stream.zeroed(32).unwrap();
        all_here.wait();
        // SAFETY: there is an element for each thread before the split.
        let outcome = unsafe {
            kernels::barrier_in_each_branch(&stream, Launch::new([1], [1024]), 32, &mut out)
        };
        // No thread ends, and so frees what it has, before all have launched.
        all_here.wait();
        outcome.unwrap();
        assert_eq!(stream.download(&out).unwrap(), [9; 32]);
    };
    thread::scope(|scope| {
        for _ in 0..HOST_THREADS {
            scope.spawn(launch);
        }
    });
}
