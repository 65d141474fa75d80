//! Which calls wait. In the late mode a launch is recorded only once something has waited for it.

use std::time::Duration;

use registry_runtime::{Device, Stream};
use runtime_tests::*;
use test_device::dispatches;

use crate::real_hip::on_each_hip;
use crate::{ONE_BLOCK, gpu};

/// Whether a launch that is sent to `stream` just before `call` has run just after it.
fn waits<T>(stream: &Stream, call: impl FnOnce() -> T) -> bool {
    stream.synchronize().unwrap();
    let before = dispatches().len();
    unsafe { no_arguments(stream, ONE_BLOCK) }.unwrap();
    let _kept_until_the_count = call();
    dispatches().len() > before
}

#[test]
#[ignore = "needs HIP"]
fn the_calls_that_promise_to_wait_do_and_the_others_do_not() {
    on_each_hip(|| {
        let (device, stream) = gpu(0);
        let mut buffer = stream.zeroed::<u32>(4).unwrap();
        let mut pinned = stream.pinned::<u32>(4).unwrap();
        let mut empty = stream.zeroed::<u32>(0).unwrap();
        let blur = BLUR.load(&device).unwrap();
        let stream = &stream;

        assert!(!waits(stream, || stream.zeroed::<u32>(4).unwrap()));
        assert!(!waits(stream, || stream.pinned::<u32>(4).unwrap()));
        assert!(!waits(stream, || stream.zero(&mut buffer).unwrap()));
        assert!(!waits(stream, || stream
            .copy(&pinned, &mut buffer)
            .unwrap()));
        assert!(!waits(stream, || stream.record().unwrap()));

        assert!(waits(stream, || stream.synchronize().unwrap()));
        assert!(waits(stream, || stream.upload(&[1]).unwrap()));
        assert!(waits(stream, || stream.download(&buffer).unwrap()));
        assert!(waits(stream, || stream
            .upload_into(&[], &mut empty)
            .unwrap()));
        assert!(waits(stream, || stream.download(&empty).unwrap()));
        assert!(waits(stream, || pinned.as_slice().unwrap().len()));
        assert!(waits(stream, || pinned.as_mut_slice().unwrap().len()));
        assert!(waits(stream, || blur
            .read_global::<u32>(stream, "blocks")
            .unwrap()));
        assert!(waits(stream, || drop(buffer)));
        assert!(waits(stream, || drop(pinned)));
    });
}

#[test]
#[ignore = "needs HIP"]
fn an_event_is_done_only_after_a_wait_that_depends_on_it() {
    on_each_hip(|| {
        let (device, stream) = gpu(0);
        let other = device.stream().unwrap();
        let mut theirs = other.zeroed::<u8>(8).unwrap();
        let dry_run = Device::dry_run("gfx90a").unwrap().stream().unwrap();
        let record = || stream.record().unwrap();

        assert!(!waits(&stream, || assert!(!record().is_done().unwrap())));
        assert!(waits(&stream, || record().synchronize().unwrap()));
        assert!(waits(&stream, || dry_run.wait(&record()).unwrap()));
        assert!(!waits(&stream, || other.synchronize().unwrap()));
        assert!(waits(&stream, || {
            other.wait(&record()).unwrap();
            other.zero(&mut theirs).unwrap();
            other.synchronize().unwrap();
        }));

        // With the events on two streams, neither wait stands in for the other.
        assert!(waits(&stream, || {
            let start = record();
            other.zero(&mut theirs).unwrap();
            let end = other.record().unwrap();
            assert!(end.duration_since(&start).unwrap() < Duration::from_secs(3600));
            assert!(start.is_done().unwrap() && end.is_done().unwrap());
        }));
    });
}
