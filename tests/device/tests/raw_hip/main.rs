//! The test device itself, driven through raw HIP calls on each release.

// Every block is a call of HIP with arguments that the line shows to be valid.
#![allow(clippy::undocumented_unsafe_blocks)]

mod defects;
mod late;
mod launches;
mod memory;
mod rocrand;
mod streams;

use std::ptr;

use test_device::hip::{self, COPY_DEFAULT, Handle, check};
use test_device::{Hip, TestDevice};

fn on_each_hip(targets: &[&str], body: impl Fn(Hip)) {
    for &hip in Hip::all() {
        TestDevice::new(hip, targets).run(|| body(hip));
    }
}

/// The handle that `create` writes.
#[track_caller]
fn created(create: impl FnOnce(*mut Handle) -> i32) -> Handle {
    let mut handle = ptr::null_mut();
    check(create(&mut handle));
    handle
}

fn allocate(len: usize) -> Handle {
    created(|address| unsafe { hip::hipMalloc(address, len) })
}

fn upload(bytes: &[u8]) -> Handle {
    let buffer = allocate(bytes.len());
    check(unsafe { hip::hipMemcpy(buffer, bytes.as_ptr().cast(), bytes.len(), COPY_DEFAULT) });
    buffer
}

fn download(buffer: Handle, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    check(unsafe { hip::hipMemcpy(bytes.as_mut_ptr().cast(), buffer, len, COPY_DEFAULT) });
    bytes
}

fn new_stream() -> Handle {
    created(|stream| unsafe { hip::hipStreamCreate(stream) })
}

#[test]
#[ignore = "needs HIP"]
fn poses_as_the_chosen_gpus() {
    on_each_hip(&["gfx90a", "gfx1030", "gfx906:sramecc-:xnack-"], |_| {
        let mut count = 0;
        check(unsafe { hip::hipGetDeviceCount(&mut count) });
        let target_of = |device| {
            let mut properties = [0_u64; 99];
            check(unsafe { hip::hipGetDeviceProperties(properties.as_mut_ptr().cast(), device) });
            let target =
                unsafe { std::ffi::CStr::from_ptr(properties.as_ptr().byte_add(396).cast()) };
            target.to_str().unwrap().to_owned()
        };
        let targets: Vec<_> = (0..count).map(target_of).collect();
        assert_eq!(
            targets,
            [
                "gfx90a:sramecc+:xnack-",
                "gfx1030",
                "gfx906:sramecc-:xnack-"
            ]
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn poses_as_a_machine_without_a_gpu() {
    on_each_hip(&[], |_| {
        assert_eq!(unsafe { hip::hipGetDeviceCount(&mut 0) }, 100)
    });
}

#[test]
#[ignore = "needs HIP"]
#[should_panic = "the body's own message"]
fn a_failure_in_a_later_run_fails_the_test() {
    let device = TestDevice::new(Hip::V6, &["gfx90a"]);
    device.run(|| ());
    device.run(|| panic!("the body's own message"));
}
