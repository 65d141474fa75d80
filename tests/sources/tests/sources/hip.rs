//! The objects whose sources the CPU device runs, sent through AMD's own library.

use registry_runtime::{Device, Launch, Result};
use test_device::{Hip, TestDevice};

use crate::kernels;

/// Returns the addresses of the buffers, in the order in which they are passed.
fn launch_the_algorithms() -> Result<Vec<u64>> {
    let stream = Device::open(0)?.stream()?;
    let (a, b, mut c) = (
        stream.zeroed(1024)?,
        stream.zeroed(1024)?,
        stream.zeroed(1024)?,
    );
    let (bytes, words, mut counts) = (
        stream.zeroed(1000)?,
        stream.zeroed(1000)?,
        stream.zeroed(256)?,
    );
    let tiles = Launch::new([2, 2], [16, 16]);
    // SAFETY: each buffer is long enough for these sizes, and each block is as the kernel expects.
    unsafe {
        kernels::reduce_u32(
            &stream,
            Launch::linear(1000, 256).dynamic_lds(32),
            1000,
            &words,
            &mut counts,
        )?;
        kernels::transpose(&stream, tiles, 30, 31, &a, &mut c)?;
        kernels::matmul(&stream, tiles, 32, &a, &b, &mut c)?;
        kernels::histogram(&stream, Launch::new([3], [64]), 999, &bytes, &mut counts)?;
    }
    stream.synchronize()?;
    let [a, b, c] = [a, b, c].map(|buffer| buffer.ptr().address());
    let (bytes, words, counts) = (
        bytes.ptr().address(),
        words.ptr().address(),
        counts.ptr().address(),
    );
    Ok(vec![words, counts, a, c, a, b, c, bytes, counts])
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn the_algorithms_launch_with_their_geometry_lds_and_arguments() {
    TestDevice::new(Hip::V6, &["gfx1100"]).run(|| {
        let addresses = launch_the_algorithms().unwrap();
        let sent = test_device::dispatches();
        let packets = sent.iter().map(|it| {
            (
                &*it.kernel,
                it.blocks(),
                it.block,
                it.lds_size,
                it.u32_at(0),
            )
        });
        assert_eq!(
            packets.collect::<Vec<_>>(),
            [
                ("_Z6reduceIjEvjPKT_PS0_", [4, 1, 1], [256, 1, 1], 32, 1000),
                ("transpose", [2, 2, 1], [16, 16, 1], 16 * 17 * 4, 30),
                ("matmul", [2, 2, 1], [16, 16, 1], 2 * 16 * 16 * 4, 32),
                ("histogram", [3, 1, 1], [64, 1, 1], 256 * 4, 999),
            ]
        );
        let pointers = sent
            .iter()
            .zip([2, 2, 3, 2])
            .flat_map(|(it, count)| (1..=count).map(|i| it.u64_at(8 * i)));
        assert_eq!(pointers.collect::<Vec<_>>(), addresses);
        assert_eq!(sent[1].u32_at(4), 31);
    });
}
