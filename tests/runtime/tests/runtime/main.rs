//! The runtime, through the table and the functions that the audit and the macro give.
//!
//! The kernels never run: every device here only records launches. That is the safety argument for
//! each `unsafe` launch, and raw HIP calls follow `hip_runtime_api.h`.

#![cfg(any(target_os = "linux", windows))]
#![allow(clippy::undocumented_unsafe_blocks)]

mod api;
#[cfg(target_os = "linux")]
mod cost;
#[cfg(target_os = "linux")]
mod engines;
#[cfg(target_os = "linux")]
mod exiting;
mod fake;
#[cfg(target_os = "linux")]
mod faults;
mod finding_hip;
mod inspect;
mod launches;
mod loading;
mod memory;
mod over_the_fake;
mod pooled;
#[cfg(target_os = "linux")]
mod real_hip;
mod registration;
mod replacement;
mod safe;
mod selection;
mod sources;
#[cfg(target_os = "linux")]
mod waits;
#[cfg(windows)]
mod windows;

use std::fmt::Debug;

use registry_runtime::{Device, Error, ErrorKind, Launch, Result, Stream};

const ONE_BLOCK: Launch = Launch::new([1], [64]);

fn dry_run(target: &str) -> (Device, Stream) {
    let device = Device::dry_run(target).unwrap();
    let stream = device.stream().unwrap();
    (device, stream)
}

fn gpu(ordinal: usize) -> (Device, Stream) {
    let device = Device::open(ordinal).unwrap();
    let stream = device.stream().unwrap();
    (device, stream)
}

/// Asserts an error of this kind, whose message has each of `phrases`.
#[track_caller]
fn refused(result: Result<impl Debug>, kind: ErrorKind, phrases: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(
            error.to_string().contains(phrase),
            "no `{phrase}` in: {error}"
        );
    }
    error
}

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(test_support::fixture(name)).unwrap()
}

/// Makes two tests of each function: on a dry run, and through real HIP, or on Windows the fake.
macro_rules! on_every_device {
    ($(fn $name:ident($stream:ident) $body:block)*) => {$(
        fn $name($stream: registry_runtime::Stream) -> registry_runtime::Result<()> $body

        mod $name {
            use super::$name as check;

            #[test]
            fn in_a_dry_run() {
                check(crate::dry_run("gfx90a").1).unwrap();
            }

            #[test]
            #[cfg(windows)]
            fn over_the_fake() {
                crate::fake::Fake::new().run(|| check(crate::gpu(0).1).unwrap());
            }

            #[test]
            #[cfg(target_os = "linux")]
            #[ignore = "needs HIP"]
            fn through_hip() {
                crate::real_hip::on_each_hip(|| check(crate::gpu(0).1).unwrap());
            }
        }
    )*};
}
use on_every_device;
