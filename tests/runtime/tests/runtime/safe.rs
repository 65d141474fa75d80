use registry_runtime::ErrorKind::{InvalidArgument, InvalidLaunch};
use runtime_tests::*;

use crate::{dry_run, refused};

#[test]
fn the_geometry_follows_from_the_arguments() {
    let (device, stream) = dry_run("gfx1100");
    let (x, mut y) = (stream.zeroed(400).unwrap(), stream.zeroed(400).unwrap());
    safe_saxpy(&stream, 257, 2.0, x.view(100..).unwrap(), &mut y).unwrap();
    safe_signed(&stream, &mut y, 2.0, 20).unwrap();
    let [linear, square] = &device.take_launches()[..] else {
        panic!("two launches")
    };
    assert_eq!((linear.grid, linear.block), ([2, 1, 1], [256, 1, 1]));
    assert_eq!(linear.arg("x"), Some(x.ptr().address() + 400));
    assert_eq!(
        (square.grid, square.block, square.dynamic_lds),
        ([2, 5, 1], [16, 4, 1], 64)
    );
}

#[test]
fn what_could_reach_past_a_buffer_is_refused_before_anything_is_sent() {
    let (device, stream) = dry_run("gfx1100");
    let (x, mut y) = (stream.zeroed(10).unwrap(), stream.zeroed(9).unwrap());
    let mut out = stream.zeroed(1).unwrap();

    let short = ["argument `y` of `safe_saxpy`", "has 9 elements", "needs 10"];
    refused(
        safe_saxpy(&stream, 10, 2.0, &x, &mut y),
        InvalidArgument,
        &short,
    );
    refused(
        safe_saxpy(&stream, 9, 2.0, x.view(2..).unwrap(), &mut y),
        InvalidArgument,
        &["`x`"],
    );
    // Its square is positive, and small enough.
    refused(
        safe_signed(&stream, &mut y, 2.0, -2),
        InvalidArgument,
        &["`n >= 0`", "n = -2"],
    );
    // These would wrap around to zero.
    refused(
        safe_products(&stream, 1 << 31, 1 << 31, &mut out, 4, 1.0),
        InvalidArgument,
        &["needs 18446744073709551616"],
    );
    refused(
        safe_products(&stream, 1 << 16, 1 << 16, &mut out, 0, 1.0),
        InvalidLaunch,
        &["4294967296"],
    );

    let other = device.stream().unwrap();
    let mut theirs = other.zeroed(10).unwrap();
    refused(
        safe_saxpy(&stream, 1, 2.0, &x, &mut theirs),
        InvalidArgument,
        &["`y`", "another stream"],
    );
    refused(
        safe_saxpy(&other, 1, 2.0, &x, &mut theirs),
        InvalidArgument,
        &["`x`", "another stream"],
    );
    assert_eq!(device.take_launches(), []);
}

#[test]
fn zero_threads_launch_nothing() {
    let (device, stream) = dry_run("gfx1100");
    safe_saxpy(
        &stream,
        0,
        2.0,
        &stream.zeroed(0).unwrap(),
        &mut stream.zeroed(0).unwrap(),
    )
    .unwrap();
    assert_eq!(device.take_launches(), []);
}

#[test]
fn a_view_is_cast_only_to_whole_elements_that_are_aligned() {
    let (_, stream) = dry_run("gfx1100");
    let mut bytes = stream.upload(&Vec::from_iter(0..40u8)).unwrap();
    let words = bytes.view(4..12).unwrap().cast::<u32>().unwrap();
    assert_eq!(stream.download(words).unwrap(), [0x0706_0504, 0x0b0a_0908]);

    let view = |range| bytes.view(range).unwrap();
    refused(
        view(0..6).cast::<u32>(),
        InvalidArgument,
        &["6 bytes", "u32"],
    );
    refused(
        view(2..6).cast::<u32>(),
        InvalidArgument,
        &["multiple of 4"],
    );
    refused(view(0..0).cast::<[u8; 0]>(), InvalidArgument, &["has 0"]);
    // Rust aligns both to 4, but a kernel aligns `float4` to 16.
    refused(
        view(4..20).cast::<[f32; 4]>(),
        InvalidArgument,
        &["multiple of 16"],
    );
    assert_eq!(view(4..28).cast::<[f32; 3]>().unwrap().len(), 2);

    let floats = bytes.view_mut(..4).unwrap().cast().unwrap();
    stream.upload_into(&[1.0f32], floats).unwrap();
    assert_eq!(stream.download(&bytes).unwrap()[..5], [0, 0, 0x80, 0x3f, 4]);
}
