use std::ffi::c_void;
use std::ptr::{null, null_mut};

use registry_runtime::{Device, DevicePtr, ErrorKind, Launch};
use runtime_tests::*;

use crate::{ONE_BLOCK, dry_run, refused};

#[test]
fn a_dry_run_records_what_a_launch_function_sends() {
    let (device, stream) = dry_run("gfx1100");
    let (n, xs) = (1000, vec![1.0; 1000]);
    let (x, mut y) = (stream.upload(&xs).unwrap(), stream.upload(&xs).unwrap());
    unsafe { saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y) }.unwrap();

    assert!(
        Device::dry_run("gfx1100")
            .unwrap()
            .take_launches()
            .is_empty()
    );
    let [launch] = &device.take_launches()[..] else {
        panic!("one launch")
    };
    assert!(launch.kernel == &SAXPY);
    assert_eq!((launch.symbol, launch.target), ("saxpy", "gfx1100"));
    assert_eq!((launch.grid, launch.block), ([4, 1, 1], [256, 1, 1]));
    assert_eq!((launch.arg("n"), launch.arg("a")), (Some(n), Some(2.0f32)));
    assert_eq!(
        (launch.arg("x"), launch.arg("y")),
        (Some(x.ptr()), Some(y.ptr()))
    );
    assert_eq!(
        (launch.arg::<u64>("n"), launch.arg::<u32>("m")),
        (None, None)
    );
    assert!(device.take_launches().is_empty());
}

#[test]
fn arguments_are_packed_at_the_binarys_offsets_with_zeros_between() {
    let at = DevicePtr::<u8>::null().offset(0x1234);
    let expected = [
        [1, 0, 0, 0, 2, 0, 0, 0],
        0x1234u64.to_le_bytes(),
        [3, 0, 0, 0, 0, 0, 0, 0],
        0.5f64.to_le_bytes(),
    ];
    assert_eq!(
        padded::args(1, 2, at.cast(), 3, 0.5).as_bytes(),
        expected.as_flattened()
    );

    // A gap after the first pointer, and a skipped filler after the second.
    let words = [0x1234u64, 0, 0x1235, 0, 7].map(u64::to_le_bytes);
    assert_eq!(
        copy::args(at, at.offset(1), 7).as_bytes(),
        &words.as_flattened()[..36]
    );

    let big = big_struct::args(at.cast(), [0x0101_0101; 50], 0x0202_0202);
    assert_eq!(big.as_bytes()[8..], [&[1; 200][..], &[2; 4]].concat());
}

#[test]
fn a_launch_beyond_a_limit_is_refused_with_the_limit() {
    let (device, stream) = dry_run("gfx1100");
    let launch = |launch| unsafe { reverse(&stream, launch, DevicePtr::null()) };
    for (geometry, phrase) in [
        (
            Launch::new([1], [32, 32, 32]),
            "32768 threads, but the kernel allows 256",
        ),
        (Launch::linear(257, 257), "the kernel allows 256"),
        (Launch::linear(5, 0), "from 1 to"),
        (Launch::new([1], [1, 1, 0]), "from 1 to"),
        // As a 32-bit product, this block has 256 threads.
        (Launch::new([1], [(1 << 24) + 1, 256]), "from 1 to"),
        (Launch::new([1, 65537], [1]), "65536"),
        (Launch::new([1, 1, 65537], [1]), "65536"),
        (Launch::new([1 << 31], [1]), "2147483647"),
        (Launch::new([1 << 24], [256]), "4294967295 threads"),
        (Launch::linear(u32::MAX, 256), "4294967295 threads"),
        (
            ONE_BLOCK.dynamic_lds(65536 - 1023),
            "1024 bytes of static and 64513 of dynamic",
        ),
        (ONE_BLOCK.dynamic_lds(u32::MAX), "65536"),
        (Launch::with_required_block([1]), "no required block"),
    ] {
        refused(
            launch(geometry),
            ErrorKind::InvalidLaunch,
            &["cannot launch `reverse`", phrase],
        );
    }
    launch(Launch::linear(0, 256)).unwrap();
    launch(Launch::new([4, 0], [256])).unwrap();
    assert_eq!(device.take_launches(), []);

    launch(Launch::new([(1 << 24) - 1, 65536, 65536], [256]).dynamic_lds(65536 - 1024)).unwrap();
    assert_eq!(device.take_launches().len(), 1);
}

#[test]
fn a_required_block_is_enforced_or_supplied() {
    let (device, stream) = dry_run("gfx1100");
    let launch =
        |launch| unsafe { fixed_block(&stream, launch, DevicePtr::null(), DevicePtr::null(), 0) };
    refused(
        launch(Launch::new([1], [128])),
        ErrorKind::InvalidLaunch,
        &["requires [64, 2, 1]"],
    );
    launch(Launch::new([3], [64, 2])).unwrap();
    launch(Launch::with_required_block([3])).unwrap();
    let launches = device.take_launches();
    assert_eq!(launches[0], launches[1]);
}

#[test]
fn bytes_must_have_the_audited_length() {
    let (device, stream) = dry_run("gfx1100");
    let function = REGISTRY.get("saxpy").unwrap().load(&device).unwrap();
    let launch = |bytes| unsafe { function.launch_bytes(&stream, ONE_BLOCK, bytes) };
    refused(
        launch(&[7; 23]),
        ErrorKind::InvalidArgument,
        &["takes 24 bytes", "got 23"],
    );
    refused(launch(&[7; 25]), ErrorKind::InvalidArgument, &["got 25"]);
    launch(&[7; 24]).unwrap();
    assert_eq!(device.take_launches()[0].args, [7; 24]);
}

#[test]
fn pointers_to_arguments_are_packed_and_checked_for_null() {
    let (device, stream) = dry_run("gfx90a");
    let function = COPY.select().member("copy_rows").load(&device).unwrap();
    let launch = |params| unsafe { function.launch_pointers(&stream, ONE_BLOCK, params) };
    let (mut at, mut count) = (DevicePtr::<u8>::null().offset(0x1234), 7u32);
    let mut params: [*mut c_void; 4] = [
        (&raw mut at).cast(),
        (&raw mut at).cast(),
        null_mut(),
        (&raw mut count).cast(),
    ];
    launch(params.as_ptr()).unwrap();
    assert_eq!(
        device.take_launches()[0].args,
        copy::args(at, at, 7).as_bytes()
    );

    params[3] = null_mut();
    refused(
        launch(params.as_ptr()),
        ErrorKind::InvalidArgument,
        &["`count` is null"],
    );
    refused(
        launch(null()),
        ErrorKind::InvalidArgument,
        &["`source` is null"],
    );
    unsafe {
        NO_ARGUMENTS
            .load(&device)
            .unwrap()
            .launch_pointers(&stream, ONE_BLOCK, null())
    }
    .unwrap();
}

#[test]
fn a_function_refuses_another_devices_stream() {
    let function = READ_GLOBALS.load(&dry_run("gfx1100").0).unwrap();
    let (_, stream) = dry_run("gfx90a");
    let launched = unsafe { function.launch_bytes(&stream, ONE_BLOCK, &[0; 8]) };
    refused(launched, ErrorKind::InvalidArgument, &["gfx1100", "gfx90a"]);
    refused(
        function.read_global::<u32>(&stream, "blocks"),
        ErrorKind::InvalidArgument,
        &["gfx90a"],
    );
}

#[test]
fn phases_are_found_by_template_or_symbol() {
    let function = BLUR.load(&dry_run("gfx1100").0).unwrap();
    assert_eq!(function.phase("{}_prep").unwrap().symbol(), "blur_prep");
    assert_eq!(function.phase("blur_prep").unwrap().symbol(), "blur_prep");
    assert!(function.optional_phase("{}_post1").is_none());
    // It is in the module, but has another layout.
    refused(
        function.phase("reverse"),
        ErrorKind::NotFound,
        &["no phase `reverse`", "blur_prep"],
    );
}

pub fn check_globals(device: &Device) {
    let (stream, function) = (device.stream().unwrap(), READ_GLOBALS.load(device).unwrap());
    assert_eq!(function.read_global::<u32>(&stream, "blocks").unwrap(), 7);
    assert_eq!(
        function.read_global::<[f32; 16]>(&stream, "table").unwrap(),
        [0.0; 16]
    );
    unsafe { function.write_global(&stream, "table", &[1.5f32; 16]) }.unwrap();
    let neighbour = BLUR.load(device).unwrap().phase("{}_prep").unwrap();
    assert_eq!(
        neighbour
            .read_global::<[f32; 16]>(&stream, "table")
            .unwrap(),
        [1.5; 16]
    );

    let wrong_size = ["`blocks` has 4 bytes", "`u64` has 8"];
    refused(
        function.read_global::<u64>(&stream, "blocks"),
        ErrorKind::InvalidArgument,
        &wrong_size,
    );
    refused(
        unsafe { function.write_global(&stream, "blocks", &0u64) },
        ErrorKind::InvalidArgument,
        &wrong_size,
    );
    for name in ["absent", "blocks\0", "", "reverse", "reverse.kd"] {
        refused(function.global::<u32>(name), ErrorKind::NotFound, &[]);
    }
}

#[test]
fn a_dry_run_has_the_modules_globals() {
    check_globals(&dry_run("gfx1100").0);
}

#[test]
fn a_dry_run_knows_its_wave_size_and_nothing_of_the_hardware() {
    assert_eq!(dry_run("gfx1100").0.wave_size(), Some(32));
    let (device, _) = dry_run("gfx90a");
    assert_eq!(
        (device.wave_size(), device.compute_units()),
        (Some(64), None)
    );
    assert_eq!(device.free_memory().unwrap(), 0);
    let occupancy = SAXPY.load(&device).unwrap().occupancy(ONE_BLOCK);
    refused(
        occupancy,
        registry_runtime::ErrorKind::Unsupported,
        &["no compute units"],
    );
}
