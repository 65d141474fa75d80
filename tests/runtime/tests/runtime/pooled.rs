//! Buffers that are allocated and dropped in stream order.

use registry_runtime::{ErrorKind, Result, Stream};

use crate::{on_every_device, refused};

/// Passes each number through two pooled buffers of its own, to an element of `seen`. The element
/// after it gets what a new buffer held, which may be the memory of the round before.
fn relay(stream: &Stream, numbers: &[u32], mut each_round: impl FnMut(u64)) -> Result<Vec<u32>> {
    let source = stream.upload(numbers)?;
    let mut seen = stream.upload(&vec![u32::MAX; 2 * numbers.len()])?;
    for index in 0..numbers.len() {
        let mut x = stream.pooled::<u32>(1)?;
        let mut y = stream.pooled::<u32>(1)?;
        stream.copy(&y, seen.view_mut(2 * index + 1..)?.view_mut(..1)?)?;
        stream.copy(source.view(index..=index)?, &mut x)?;
        stream.copy(&x, &mut y)?;
        stream.copy(&y, seen.view_mut(2 * index..)?.view_mut(..1)?)?;
        each_round(x.ptr().address());
    }
    stream.download(&seen)
}

on_every_device! {
    fn pooled_buffers_start_as_zeros_and_keep_their_data(stream) {
        assert_eq!(relay(&stream, &[7, 8, 9], drop)?, [7, 0, 8, 0, 9, 0]);
        assert!(stream.pooled::<f32>(0)?.ptr().is_null());

        let buffer = stream.pooled::<u8>(3)?;
        assert_eq!(buffer.ptr().address() % 256, 0);
        let other = stream.device().stream()?;
        refused(other.download(&buffer), ErrorKind::InvalidArgument, &["another stream"]);
        Ok(())
    }
}

#[test]
fn the_stream_keeps_the_memory_and_waits_before_it_frees_it() {
    use crate::fake::{Fake, state};

    Fake::new().run(|| {
        let (_, stream) = crate::gpu(0);
        let buffer = stream.pooled::<u8>(8).unwrap();
        assert_eq!((state().allocations, state().pending), (1, 1));
        let address = buffer.ptr();
        drop(buffer);
        assert_eq!(stream.pooled::<u8>(100).unwrap().ptr(), address);
        assert_eq!((state().allocations, state().pending), (1, 2));
        drop(stream);
        assert_eq!((state().allocations, state().pending), (0, 0));
    });
}

#[test]
fn a_pool_keeps_at_most_twice_its_peak_and_64_mib() {
    use crate::fake::{Fake, state};

    const MIB: usize = 1 << 20;
    Fake::new().run(|| {
        let (_, stream) = crate::gpu(0);
        // Each phase has 32 MiB at once, in buffers too large for the blocks of those before.
        let phase = |count: usize| {
            let new = |_| {
                let buffer = stream.pooled::<u8>(32 * MIB / count).unwrap();
                stream.synchronize().unwrap();
                buffer
            };
            Vec::from_iter((0..count).map(new)).len()
        };
        let blocks = [32, 16, 8, 4].map(phase);
        assert_eq!(state().allocations as usize, blocks.iter().sum::<usize>());
        // The oldest go first.
        phase(2);
        assert_eq!(state().allocations, 16 + 8 + 4 + 2);
        phase(1);
        assert_eq!(state().allocations, 8 + 4 + 2 + 1);
    });
}

#[test]
fn the_pools_give_way_to_a_module_and_to_a_stream() {
    use crate::fake::{Fake, fail, state};

    Fake::new().run(|| {
        let (device, stream) = crate::gpu(0);
        let keep_a_block = || {
            drop(stream.pooled::<u8>(8).unwrap());
            stream.synchronize().unwrap();
            assert_eq!(state().allocations, 1);
        };
        keep_a_block();
        fail(c"hipModuleLoadData", 303);
        runtime_tests::SAXPY.load(&device).unwrap_err();
        assert_eq!(state().allocations, 0);

        keep_a_block();
        fail(c"hipStreamCreateWithFlags", 2);
        device.stream().unwrap_err();
        assert_eq!(state().allocations, 0);
    });
}

#[test]
fn sizes_that_are_near_share_memory_and_impossible_ones_are_errors() {
    let (_, stream) = crate::dry_run("gfx1100");
    let address = |len| stream.pooled::<u8>(len).unwrap().ptr();
    assert_eq!(address(4097), address(5120));
    assert_eq!(address(2560), address(5120));
    assert_ne!(address(2559), address(5120));
    assert_ne!(address(5120), address(5121));
    for len in [1 << 62, isize::MAX as usize - 255, usize::MAX] {
        refused(stream.pooled::<u8>(len), ErrorKind::OutOfMemory, &[]);
    }
}

#[cfg(target_os = "linux")]
mod through_hip {
    use std::collections::BTreeSet;
    use std::ptr::null_mut;

    use runtime_tests::*;
    use test_device::hip::{self, check};
    use test_device::{Hip, dispatches};

    use crate::real_hip::recorder;

    use super::*;
    use crate::real_hip::on_each_hip;
    use crate::{ONE_BLOCK, gpu};

    /// Any wait for the stream would let the launches before it through, and they would be recorded.
    #[test]
    #[ignore = "needs HIP"]
    fn a_loop_of_allocate_launch_and_drop_never_waits() {
        for &release in Hip::all() {
            // HIP 5.2 itself waits in every 32nd fill.
            let rounds = if release == Hip::V5 { 7 } else { 100 };
            recorder(release, &["gfx90a"])
                .late()
                .run(|| check_loop(rounds));
        }
    }

    fn check_loop(rounds: u32) {
        let (_, stream) = gpu(0);
        let numbers: Vec<u32> = (1..=rounds).collect();
        let mut addresses = Vec::new();
        let seen = relay(&stream, &numbers, |address| {
            let x = stream.pooled(1000).unwrap();
            let mut y = stream.pooled(1000).unwrap();
            safe_saxpy(&stream, 1000, 2.0, &x, &mut y).unwrap();
            drop(x);
            std::thread::spawn(|| drop(y)).join().unwrap();
            assert_eq!(dispatches().len(), 0, "round {}", addresses.len());
            addresses.push(address);
        });
        let expected: Vec<u32> = numbers.iter().flat_map(|&number| [number, 0]).collect();
        assert_eq!(seen.unwrap(), expected);
        assert_eq!(dispatches().len(), numbers.len());
        assert!(
            BTreeSet::from_iter(addresses).len() <= 4,
            "too little is reused"
        );
    }

    #[test]
    #[ignore = "needs HIP"]
    fn memory_goes_to_no_other_stream_and_back_to_the_gpu_with_its_own() {
        const LEN: usize = 1 << 20;
        on_each_hip(|| {
            let (device, stream) = gpu(0);
            let other = device.stream().unwrap();
            let dropped = stream.pooled::<u8>(LEN).unwrap().ptr();
            stream.synchronize().unwrap();
            let theirs = other.pooled::<u8>(LEN).unwrap();
            assert_ne!(theirs.ptr(), dropped);

            let mut last = stream.pooled::<f32>(LEN / 4).unwrap();
            assert_eq!(last.ptr().cast(), dropped);
            unsafe { reverse(&stream, ONE_BLOCK, &mut last) }.unwrap();
            let free = device.free_memory().unwrap();
            drop(stream);
            drop(last);
            assert_eq!(dispatches().len(), 1);
            assert!(device.free_memory().unwrap() >= free + LEN as u64);
        });
    }

    const MIB: usize = 1 << 20;

    #[test]
    #[ignore = "needs HIP"]
    fn a_full_gpu_gets_back_what_no_pool_uses() {
        on_each_hip(|| {
            let (device, stream) = gpu(0);
            let other = device.stream().unwrap();
            drop(other.zeroed::<u8>(8).unwrap());
            drop(stream.zeroed::<u8>(8).unwrap());
            let all_but_25_mib = device.free_memory().unwrap() as usize - 25 * MIB;
            check(unsafe { hip::hipMalloc(&mut null_mut(), all_but_25_mib) });

            // The sizes are too far apart for the pool to use one for the other.
            drop(stream.pooled::<u8>(12 * MIB).unwrap());
            drop(stream.pooled::<u8>(16 * MIB).unwrap());

            // The launch must have run before its buffer goes to another stream.
            let mut last = stream.pooled::<f32>(4 * MIB).unwrap();
            unsafe { reverse(&stream, ONE_BLOCK, &mut last) }.unwrap();
            drop(last);
            assert_eq!(dispatches().len(), 0);
            let _plain = other.zeroed::<u8>(12 * MIB).unwrap();
            assert_eq!(dispatches().len(), 1);
            refused(
                stream.pooled::<u8>(16 * MIB),
                ErrorKind::OutOfMemory,
                &["cannot allocate"],
            );
        });
    }

    #[test]
    #[ignore = "needs HIP"]
    fn a_graph_keeps_a_buffer_that_is_dropped_during_its_capture() {
        for &release in Hip::all().iter().filter(|&&it| it != Hip::V5) {
            recorder(release, &["gfx90a"]).late().run(|| {
                let (_, stream) = gpu(0);
                let mut x = stream.pooled::<u8>(8).unwrap();
                let mut y = stream.zeroed::<u8>(8).unwrap();
                stream.upload_into(&[5; 8], &mut x).unwrap();
                let captured = x.ptr();

                check(unsafe { hip::hipStreamBeginCapture(stream.as_raw(), 0) });
                stream.copy(&x, &mut y).unwrap();
                refused(
                    stream.pooled::<u8>(8),
                    ErrorKind::InvalidArgument,
                    &["capturing"],
                );
                drop(x);
                let graph = crate::engines::end_capture(&stream);

                assert_ne!(stream.pooled::<u8>(8).unwrap().ptr(), captured);
                check(unsafe { hip::hipGraphLaunch(graph, stream.as_raw()) });
                assert_eq!(stream.download(&y).unwrap(), [5; 8]);
            });
        }
    }
}
