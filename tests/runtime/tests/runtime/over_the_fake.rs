//! What only the fake HIP shows.

use std::time::Duration;

use registry_runtime::{Device, ErrorKind};
use runtime_tests::*;

use crate::fake::{Fake, fail, recover, state};
use crate::{ONE_BLOCK, gpu, refused};

#[test]
fn hip_gets_the_whole_segment_with_no_stale_byte() {
    Fake::new().run(|| {
        let (device, stream) = gpu(0);
        let mut y = stream.zeroed(1).unwrap();
        let x = y.ptr();
        unsafe { big_struct(&stream, ONE_BLOCK, x.cast(), [u32::MAX; 50], 0) }.unwrap();
        unsafe { saxpy(&stream, ONE_BLOCK, 1, 2.0, x, &mut y) }.unwrap();
        // 24 explicit bytes and version 5's 256 hidden ones, rounded up to 16.
        assert_eq!(
            SAXPY
                .select()
                .code_for(device.target())
                .unwrap()
                .segment_size(),
            280
        );
        assert_eq!(state().args_size, 288);
        assert_eq!(state().args[..24], *saxpy::args(1, 2.0, x, x).as_bytes());
        assert_eq!(state().args[24..288], [0; 264]);
    });
}

#[test]
fn a_launch_makes_its_gpu_current_but_with_one_gpu_never_asks() {
    Fake::new().with("FAKE_HIP_GPUS", "2").run(|| {
        unsafe { no_arguments(&gpu(1).1, ONE_BLOCK) }.unwrap();
        assert!(state().device_queries > 0);
    });
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        safe_saxpy(
            &stream,
            1,
            2.0,
            &stream.upload(&[1.0]).unwrap(),
            &mut stream.zeroed(1).unwrap(),
        )
        .unwrap();
        assert_eq!(state().device_queries, 0);
    });
}

#[test]
fn a_buffer_keeps_its_stream_and_waits_before_it_is_freed() {
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        let (x, mut y) = (stream.pinned(8).unwrap(), stream.zeroed(8).unwrap());
        safe_saxpy(&stream, 8, 2.0, &x, &mut y).unwrap();
        drop(stream);
        assert_eq!(
            (state().streams, state().allocations, state().pending),
            (1, 2, 1)
        );
        // The fake aborts if memory is freed while work is pending.
        std::thread::spawn(|| drop((x, y))).join().unwrap();
        assert_eq!((state().streams, state().allocations), (0, 0));
    });
}

#[test]
fn the_milliseconds_that_hip_reports_become_a_duration() {
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        let start = stream.record().unwrap();
        unsafe { no_arguments(&stream, ONE_BLOCK) }.unwrap();
        let end = stream.record().unwrap();
        assert_eq!(
            end.duration_since(&start).unwrap(),
            Duration::from_micros(1500)
        );
    });
}

#[test]
fn after_a_gpu_fault_every_call_is_an_error_and_drops_are_quiet() {
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        let (x, mut y) = (stream.pinned(8).unwrap(), stream.zeroed(8).unwrap());
        let event = stream.record().unwrap();
        safe_saxpy(&stream, 8, 2.0, &x, &mut y).unwrap();
        fail(c"*", 700);
        assert_eq!(
            refused(stream.download(&y), ErrorKind::Device, &["(700)"]).hip_code(),
            Some(700)
        );
        refused(x.as_slice(), ErrorKind::Device, &["(700)"]);
        refused(
            safe_saxpy(&stream, 8, 2.0, &x, &mut y),
            ErrorKind::Device,
            &["cannot launch `saxpy`"],
        );
        drop((x, y, event, stream));
    });
}

#[test]
fn a_failed_upload_leaks_nothing() {
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        fail(c"hipMemcpyWithStream", 1);
        refused(
            stream.upload(&[1u8]),
            ErrorKind::Device,
            &["hipMemcpyWithStream"],
        );
        fail(c"hipMalloc", 2);
        refused(
            stream.zeroed::<u32>(10),
            ErrorKind::OutOfMemory,
            &["cannot allocate 40 bytes"],
        );
        assert_eq!(state().allocations, 0);
    });
}

#[test]
fn no_copy_is_left_running_on_host_memory_when_a_wait_fails() {
    Fake::new().run(|| {
        let (_, stream) = gpu(0);
        let buffer = stream.zeroed::<u8>(8).unwrap();
        fail(c"hipStreamSynchronize", 900);
        refused(stream.download(&buffer), ErrorKind::Device, &["(900)"]);
        assert_eq!(state().pending, 0);
    });
}

#[test]
fn our_failures_are_not_left_for_other_users_of_hip() {
    Fake::new().run(|| {
        let function = SAXPY.load(&gpu(0).0).unwrap();
        refused(
            function.global::<u32>("absent"),
            ErrorKind::NotFound,
            &["no global `absent`"],
        );
        assert_eq!(state().last_error, 0);
    });
}

#[test]
fn a_refused_module_is_named_with_its_target_device_and_runtime() {
    Fake::new().with("FAKE_HIP_TARGET", "gfx1152").run(|| {
        let (device, _) = gpu(0);
        fail(c"hipModuleLoadData", 209);
        let phrases = [
            "gfx11-generic-v6.hsaco (gfx11-generic)",
            "gfx1152",
            "NoBinaryForGpu (209)",
            "HIP 7.14",
        ];
        refused(SAXPY.load(&device), ErrorKind::Device, &phrases);
        recover();
        assert_eq!(SAXPY.load(&device).unwrap().target(), "gfx11-generic");
    });
}

#[test]
fn version_6_code_is_called_too_new_for_an_older_runtime() {
    Fake::new().with("FAKE_HIP_VERSION", "60241134").run(|| {
        fail(c"hipModuleLoadData", 200);
        let loaded = SAXPY.select().variant("tuned").load(&gpu(0).0);
        refused(
            loaded,
            ErrorKind::Device,
            &["code object v6 is too new for HIP 6.2"],
        );
    });
}

#[test]
fn a_gpu_without_code_is_an_error_that_mentions_the_override() {
    Fake::new()
        .with("FAKE_HIP_TARGET", "gfx1031")
        .with("HSA_OVERRIDE_GFX_VERSION", "10.3.1")
        .run(|| {
            refused(
                SAXPY.load(&gpu(0).0),
                ErrorKind::NoCode,
                &["gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.1"],
            );
            assert_eq!(state().loads, 0);
        });
}

#[test]
fn a_gpu_of_the_future_opens_and_has_no_code() {
    Fake::new()
        .with("FAKE_HIP_TARGET", "gfx9999:warp+")
        .run(|| {
            let device = Device::open(0).unwrap();
            assert_eq!(device.target(), "gfx9999:warp+");
            refused(SAXPY.load(&device), ErrorKind::NoCode, &["gfx9999"]);
        });
}

#[test]
fn pages_that_hip_would_not_release_are_never_registered_twice() {
    Fake::new().run(|| {
        let (device, _) = gpu(0);
        let mut values = [0u8; 64];
        let memory = &raw mut values[..];
        let first = unsafe { device.register(memory) }.unwrap();
        fail(c"hipHostUnregister", 900);
        drop(first);
        refused(
            unsafe { device.register(memory) },
            ErrorKind::Device,
            &["hipHostUnregister"],
        );
        recover();
        drop(unsafe { device.register(memory) }.unwrap());
        assert_eq!(state().registrations, 0);
    });
}
