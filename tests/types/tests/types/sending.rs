//! The bytes that derived and generated types become.

use half::{bf16, f16};
use registry_runtime::{Device, DevicePtr, KernelArg};
use test_types::kernels::{self, Phase, SampleT, Spark, Track};
use test_types::twins::*;

fn bytes<T: KernelArg>(value: &T) -> Vec<u8> {
    let mut out = vec![0; size_of::<T>()];
    value.write(&mut out);
    out
}

#[test]
fn padding_is_sent_as_zeros_whatever_it_holds() {
    let mut slot = std::mem::MaybeUninit::<Counter>::uninit();
    // SAFETY: every byte of the slot is written, and any bytes are a valid `i32`.
    let counter = unsafe {
        slot.as_mut_ptr().write_bytes(0xaa, 1);
        slot.assume_init_ref()
    };
    assert_eq!(bytes(counter), [[0xaa; 4], [0; 4], [0; 4], [0; 4]].concat());
}

#[test]
fn packed_fields_are_sent_unaligned() {
    assert_eq!(
        bytes(&Header {
            kind: 7,
            length: 0x0403_0201
        }),
        [7, 1, 2, 3, 4]
    );
}

#[test]
fn nested_structs_enums_and_halves_land_at_their_c_offsets() {
    let light = Light {
        colour: [0.0; 4],
        position: Vector {
            x: 0.0,
            y: 1.0,
            z: 0.0,
        },
        on: true,
    };
    let sent = bytes(&Scene {
        lights: [light; 2],
        weights: DevicePtr::null(),
        filter: Sampling::Off,
        gain: f16::ONE,
        bias: bf16::ONE,
    });
    assert_eq!(sent[52..64], [0, 0, 0x80, 0x3f, 0, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(sent[72..], [0xff, 0xff, 0xff, 0xff, 0x00, 0x3c, 0x80, 0x3f]);
}

#[test]
fn the_derive_works_under_another_crate_name() {
    use registry_runtime as gpu;

    #[derive(gpu::KernelArg)]
    #[kernel_arg(crate = gpu)]
    #[repr(u8)]
    enum Level {
        High = 200,
    }
    assert_eq!(bytes(&Level::High), [200]);
}

#[test]
fn an_empty_struct_takes_one_zero_byte() {
    let handle = Handle {
        data: DevicePtr::null(),
        tag: std::marker::PhantomData,
    };
    let args = kernels::tagged::args(Empty, handle, Point(1, -1), DevicePtr::null());
    assert_eq!(
        args.as_bytes()[..24],
        [[0; 8], [0; 8], [1, 0, 0, 0, 0xff, 0xff, 0xff, 0xff]].concat()
    );
}

#[test]
fn generated_structs_have_rust_names_and_c_layouts() {
    assert_eq!(
        (size_of::<Track>(), align_of::<Spark>(), size_of::<Spark>()),
        (32, 16, 48)
    );
    let sample = SampleT {
        type_: 1,
        self_id: 2,
        ..SampleT::default()
    };
    assert_eq!(
        bytes(&sample),
        [1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]
    );

    let mut track = Track {
        filter: kernels::Filter::FILTER_NONE,
        ..Track::default()
    };
    (track.size.width, track.length.seconds) = (3, 2.0);
    assert_eq!(
        bytes(&track)[16..28],
        [3, 0, 0, 0, 0, 0, 0, 0x40, 0xff, 0xff, 0xff, 0xff]
    );
}

#[test]
fn a_generated_struct_serves_in_a_buffer_and_a_safe_launch() {
    let device = Device::dry_run("gfx1100").unwrap();
    let stream = device.stream().unwrap();
    let spark = Spark {
        age: 9,
        phase: Phase::PHASE_FADING,
        ..Spark::default()
    };
    let mut sparks = stream.upload(&[spark; 3]).unwrap();
    kernels::emit(&stream, &mut sparks, 3, spark).unwrap();
    assert_eq!(stream.download(&sparks).unwrap(), [spark; 3]);

    let launches = device.take_launches();
    assert_eq!((launches[0].args[16], launches[0].args[48]), (9, 1));
}
