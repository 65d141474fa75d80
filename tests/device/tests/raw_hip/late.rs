//! The late mode, seen through pinned memory, which the host can read with no call of HIP.

use super::*;

const NOT_READY: i32 = 600;

/// A copy of ones to pinned zeros that has been sent to a stream of its own.
struct SentCopy {
    stream: Handle,
    pinned: Handle,
}

impl SentCopy {
    fn of(ones: Handle, len: usize, stream: Handle) -> Self {
        let pinned = created(|address| unsafe { hip::hipHostMalloc(address, len, 0) });
        check(unsafe { hip::hipMemcpyAsync(pinned, ones, len, COPY_DEFAULT, stream) });
        Self { stream, pinned }
    }

    fn has_arrived(&self) -> bool {
        unsafe { self.pinned.cast::<u8>().read_volatile() == 1 }
    }
}

#[test]
#[ignore = "needs HIP"]
fn a_wait_lets_through_only_the_work_that_it_depends_on() {
    for &release in Hip::all() {
        TestDevice::new(release, &["gfx90a"]).late().run(|| {
            let streams = [new_stream(), new_stream(), new_stream()];
            // HIP gives a small copy to a kernel, and a large one to a copy engine.
            for len in [64, 4 << 20] {
                let ones = upload(&vec![1; len]);
                let [first, second, third] = streams.map(|it| SentCopy::of(ones, len, it));
                let arrived = || [&first, &second, &third].map(SentCopy::has_arrived);
                let event = created(|event| unsafe { hip::hipEventCreate(event) });
                check(unsafe { hip::hipEventRecord(event, first.stream) });
                assert_eq!(unsafe { hip::hipEventQuery(event) }, NOT_READY);
                assert_eq!(arrived(), [false; 3], "{len} bytes");

                check(unsafe { hip::hipStreamWaitEvent(second.stream, event, 0) });
                check(unsafe { hip::hipStreamSynchronize(second.stream) });
                assert_eq!(arrived(), [true, true, false], "{len} bytes");

                check(unsafe { hip::hipDeviceSynchronize() });
                assert_eq!(arrived(), [true; 3], "{len} bytes");
            }
        });
    }
}
