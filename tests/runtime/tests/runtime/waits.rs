//! Which calls wait. In the late mode a launch is recorded only once something has waited for it.

use std::time::Duration;

use registry_runtime::{Device, DevicePtr, Stream};
use runtime_tests::*;
use test_device::{Hip, dispatches};

use crate::real_hip::{on_each_hip, recorder};
use crate::{ONE_BLOCK, gpu};

/// Whether a launch that is sent to `stream` just before `call` has run just after it.
fn waits<T>(stream: &Stream, call: impl FnOnce() -> T) -> bool {
    stream.synchronize().unwrap();
    let before = dispatches().len();
    unsafe { no_arguments(stream, ONE_BLOCK) }.unwrap();
    let _kept_until_the_count = call();
    dispatches().len() > before
}

/// The work that a call waits for.
#[derive(Debug, PartialEq)]
enum Awaits {
    Nothing,
    ItsStream,
    EveryStream,
}

#[test]
#[ignore = "needs HIP"]
fn each_call_waits_for_what_the_manual_says() {
    for &hip in Hip::all() {
        recorder(hip, &["gfx90a"]).late().run(|| check_waits(hip));
    }
}

fn check_waits(hip: Hip) {
    use Awaits::*;
    let (device, stream) = gpu(0);
    let other = device.stream().unwrap();
    let mut buffer = stream.zeroed::<u8>(32).unwrap();
    let mut second = stream.zeroed::<u8>(32).unwrap();
    let mut empty = stream.zeroed::<u8>(0).unwrap();
    let pooled = stream.pooled::<u8>(32).unwrap();
    let [mut pinned, mut also_pinned] = [(); 2].map(|()| stream.pinned::<u8>(32).unwrap());
    let event = stream.record().unwrap();
    let blur = BLUR.load(&device).unwrap();
    let mut host = [0u8; 64];
    let mut registration = None;

    let mut wrong = Vec::new();
    macro_rules! check {
        ($expected:expr => $($call:expr),+ $(,)?) => {$(
            let awaited = awaited_by(&stream, &other, || $call);
            if awaited != $expected {
                wrong.push((stringify!($call), awaited));
            }
        )+};
    }
    check!(Nothing =>
        stream.zeroed::<u8>(4).unwrap(),
        stream.pinned::<u8>(4).unwrap(),
        stream.pooled::<u8>(4).unwrap(),
        stream.copy(&buffer, &mut second).unwrap(),
        stream.copy(&pinned, &mut buffer).unwrap(),
        stream.copy(&buffer, &mut pinned).unwrap(),
        stream.zero(&mut buffer).unwrap(),
        stream.zero(buffer.view_mut(3..20).unwrap()).unwrap(),
        stream.record().unwrap(),
        stream.wait(&event).unwrap(),
        drop(event),
        drop(device.stream().unwrap()),
        drop(pooled),
        SAXPY.load(&device).unwrap(),
        device.free_memory().unwrap(),
        registration = Some(unsafe { device.register(&raw mut host[..]) }.unwrap()),
    );
    check!(if hip == Hip::V5 { ItsStream } else { Nothing } =>
        stream.zero(buffer.view_mut(1..3).unwrap()).unwrap(),
    );
    check!(if hip == Hip::V7 { Nothing } else { ItsStream } => stream.zero(&mut pinned).unwrap());
    check!(if hip == Hip::V5 { Nothing } else { EveryStream } => drop(registration));
    check!(ItsStream =>
        stream.synchronize().unwrap(),
        stream.upload(&[1]).unwrap(),
        stream.download(&buffer).unwrap(),
        stream.upload_into(&[], &mut empty).unwrap(),
        stream.download(&empty).unwrap(),
        stream.copy(&pinned, &mut also_pinned).unwrap(),
        pinned.as_slice().unwrap().len(),
        pinned.as_mut_slice().unwrap().len(),
        blur.read_global::<u32>(&stream, "blocks").unwrap(),
    );
    check!(EveryStream => drop(buffer), drop(pinned));
    assert_eq!(wrong, []);
}

fn awaited_by<T>(stream: &Stream, other: &Stream, call: impl FnOnce() -> T) -> Awaits {
    stream.synchronize().unwrap();
    other.synchronize().unwrap();
    let before = dispatches().len();
    unsafe {
        no_arguments(stream, ONE_BLOCK).unwrap();
        reverse(other, ONE_BLOCK, DevicePtr::null()).unwrap();
    }
    let _kept_until_the_count = call();
    match &dispatches()[before..] {
        [] => Awaits::Nothing,
        [own] if own.kernel == "no_arguments" => Awaits::ItsStream,
        [_, _] => Awaits::EveryStream,
        _ => panic!("it waits only for the other stream"),
    }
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
