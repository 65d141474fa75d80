//! `launch-loop typed|safe|bare COUNT` launches `saxpy` that often on GPU 0.
//!
//! Two runs under callgrind with different counts give the cost of one launch.

use std::ffi::c_void;
use std::hint::black_box;
use std::ptr::{null_mut, without_provenance_mut};

use registry_runtime::{Device, Launch, Result};
use runtime_tests::{SAXPY, safe_saxpy, saxpy};
use test_device::hip::{self, Handle};

type LaunchKernel = unsafe extern "C" fn(
    Handle,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    Handle,
    *mut Handle,
    *mut Handle,
) -> i32;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let (Some(way), Some(Ok(count))) = (args.next(), args.next().map(|it| it.parse::<u32>()))
    else {
        panic!("usage: launch-loop typed|safe|bare COUNT");
    };
    let device = Device::open(0)?;
    let stream = device.stream()?;
    let (x, mut y) = (stream.zeroed(1000)?, stream.zeroed(1000)?);
    let function = SAXPY.load(&device)?.as_raw();
    // SAFETY: this is its type in `hip_runtime_api.h`.
    let bare = unsafe { hip::function::<LaunchKernel>("hipModuleLaunchKernel") };
    let mut sizes = (0..count).map(|_| black_box(1000u32));

    match way.as_str() {
        "typed" => sizes.try_for_each(|n| {
            // SAFETY: both buffers hold `n` elements.
            unsafe { saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y) }
        })?,
        "safe" => sizes.try_for_each(|n| safe_saxpy(&stream, n, 2.0, &x, &mut y))?,
        "bare" => sizes.for_each(|n| {
            #[repr(C)]
            struct Packed(u32, f32, u64, u64);
            let mut packed = Packed(n, 2.0, x.ptr().address(), y.ptr().address());
            let mut size = size_of::<Packed>();
            let [pointer, length, end] = [1, 2, 3].map(without_provenance_mut::<c_void>);
            let mut extra =
                [pointer, (&raw mut packed).cast(), length, (&raw mut size).cast(), end];
            let (blocks, raw, extra) = (n.div_ceil(256), stream.as_raw(), extra.as_mut_ptr());
            // SAFETY: as above, and `packed` has the kernel's layout.
            let status =
                unsafe { bare(function, blocks, 1, 1, 256, 1, 1, 0, raw, null_mut(), extra) };
            assert!(status == 0);
        }),
        _ => panic!("`{way}` is not typed, safe or bare"),
    }
    stream.synchronize()
}
