//! Everyday use, through AMD's HIP on the test device.

use registry_runtime::{Device, DevicePtr, ErrorKind, Launch};
use runtime_tests::*;
use test_device::{Hip, TestDevice, dispatches, loads};

use crate::loading::{blur_object, folder_of, newer_blur, patched};
use crate::{ONE_BLOCK, gpu, read_fixture, refused};

/// A test device that only records launches, as many here have made-up arguments.
pub fn recorder(hip: Hip, targets: &[&str]) -> TestDevice {
    TestDevice::new(hip, targets).without_kernels()
}

/// Runs `body` under each release of HIP, with a gfx90a and a gfx1030 that hold their work back.
pub fn on_each_hip(body: impl Fn()) {
    for &hip in Hip::all() {
        recorder(hip, &["gfx90a", "gfx1030"]).late().run(&body);
    }
}

#[test]
#[ignore = "needs HIP"]
fn devices_are_listed_with_name_target_and_memory() {
    on_each_hip(|| {
        let devices = Device::all().unwrap();
        let listed: Vec<_> = devices
            .iter()
            .map(|it| (it.ordinal(), it.name(), it.target(), it.memory_size()))
            .collect();
        let expected = [
            (Some(0), "Test device 0", "gfx90a:sramecc+:xnack-", 8 << 30),
            (Some(1), "Test device 1", "gfx1030", 8 << 30),
        ];
        assert_eq!(listed, expected);
        assert_eq!(
            (devices[1].pci_address(), devices[1].lds_size()),
            (Some("0000:04:00.0"), 65536)
        );
        refused(Device::open(2), ErrorKind::NoDevice, &["finds 2"]);
        refused(
            gpu(0).1.zeroed::<u8>(1 << 40),
            ErrorKind::OutOfMemory,
            &["hipMalloc"],
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn the_packet_has_the_geometry_and_arguments_that_were_sent() {
    on_each_hip(|| {
        let (_, stream) = gpu(0);
        let (x, mut y) = (stream.zeroed(1000).unwrap(), stream.pinned(1000).unwrap());
        let big = std::array::from_fn(|index| index as u32);
        safe_saxpy(&stream, 1000, 2.0, &x, &mut y).unwrap();
        unsafe {
            reverse(
                &stream,
                Launch::new([2, 65536, 4], [8, 4, 2]).dynamic_lds(512),
                &mut y,
            )
            .unwrap();
            padded(&stream, ONE_BLOCK, 1, 2, DevicePtr::null(), 3, 0.5).unwrap();
            big_struct(&stream, ONE_BLOCK, DevicePtr::null(), big, 50).unwrap();
            no_arguments(&stream, ONE_BLOCK).unwrap();
            reverse(&stream, Launch::new([1], [32, 32, 32]), &mut y).unwrap_err();
            reverse(&stream, ONE_BLOCK.dynamic_lds(65536), &mut y).unwrap_err();
        }
        stream.synchronize().unwrap();

        let [saxpy, reverse, padded, big, none] = &dispatches()[..] else {
            panic!("five launches")
        };
        assert_eq!((saxpy.grid, saxpy.block), ([1024, 1, 1], [256, 1, 1]));
        assert_eq!((saxpy.u32_at(0), saxpy.f32_at(4)), (1000, 2.0));
        assert_eq!(
            (saxpy.u64_at(8), saxpy.u64_at(16)),
            (x.ptr().address(), y.ptr().address())
        );
        assert_eq!(
            (reverse.blocks(), reverse.block, reverse.lds_size),
            ([2, 65536, 4], [8, 4, 2], 1536)
        );
        assert_eq!(
            (padded.u32_at(4), padded.kernarg[16], padded.u64_at(24)),
            (2, 3, 0.5f64.to_bits())
        );
        assert!((0..=50).all(|index| big.u32_at(8 + 4 * index) == index as u32));
        assert_eq!(none.kernel, "no_arguments");
        assert_eq!(loads().len(), 2);
    });
}

#[test]
#[ignore = "needs HIP"]
fn phases_and_globals_come_from_the_kernels_own_module() {
    on_each_hip(|| {
        let (device, stream) = gpu(0);
        crate::launches::check_globals(&device);
        let (main, args) = (
            BLUR.load(&device).unwrap(),
            blur::args(BlurParams::default()),
        );
        let blocks: u32 = main.read_global(&stream, "blocks").unwrap();
        unsafe {
            main.phase("{}_prep")
                .unwrap()
                .launch(&stream, Launch::new([blocks], [64]), &args)
                .unwrap();
            main.launch(&stream, ONE_BLOCK, &args).unwrap();
        }
        stream.synchronize().unwrap();
        let sent: Vec<_> = dispatches()
            .into_iter()
            .map(|it| (it.blocks()[0], it.kernel))
            .collect();
        assert_eq!(sent, [(7, "blur_prep".into()), (1, "blur".into())]);
        assert_eq!(loads().len(), 1);
    });
}

#[test]
#[ignore = "needs HIP"]
fn hip_only_sees_files_that_passed_and_each_once() {
    on_each_hip(|| {
        let (device, stream) = gpu(0);
        let (pinned, newer) = (
            read_fixture("assorted/gfx90a-v4.hsaco"),
            patched("assorted/gfx90a-v4.hsaco"),
        );
        let changed = blur_object("gfx90a", &[("blur", 48), ("blur_prep", 48)]);
        let folder = folder_of(&[
            ("changed", &changed),
            ("cut", &pinned[..2000]),
            ("newer", &newer),
        ]);
        refused(
            BLUR.select().load_folder(&device, &folder),
            ErrorKind::NoCode,
            &["kernels.lock pins"],
        );
        refused(BLUR.load(&gpu(1).0), ErrorKind::NoCode, &["gfx1030"]);
        assert_eq!(loads(), []);

        let found = newer_blur().load_folder(&device, &folder).unwrap();
        assert_eq!(found.rejections.len(), 2);
        assert_eq!(
            newer_blur().load_bytes(&device, &newer).unwrap().as_raw(),
            found.function.as_raw()
        );
        unsafe {
            found
                .function
                .launch(&stream, ONE_BLOCK, &blur::args(BlurParams::default()))
        }
        .unwrap();
        stream.synchronize().unwrap();
        assert_eq!(*dispatches()[0].object.code, newer);
        assert_eq!(loads().len(), 1);
    });
}

#[test]
#[ignore = "needs HIP"]
fn code_that_the_runtime_is_too_old_for_says_so() {
    recorder(Hip::V5, &["gfx90a"]).run(|| {
        refused(
            BY_XNACK.load(&gpu(0).0),
            ErrorKind::Device,
            &["code object v5 is too new for HIP 5.2"],
        );
    });
    recorder(Hip::V6, &["gfx1101"]).run(|| {
        refused(
            SAXPY.load(&gpu(0).0),
            ErrorKind::Device,
            &["generic target is too new for HIP 6.3"],
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_gpu_without_code_names_one_that_has_some() {
    recorder(Hip::V6, &["gfx1036", "gfx1100"]).run(|| {
        let integrated = Device::open(0).unwrap();
        let advice = ["GPU 1 (Test device 1, gfx1100)", "`Device::open(1)`"];
        refused(SAXPY.load(&integrated), ErrorKind::NoCode, &advice);
        let error = refused(ONLY_XNACK_ON.load(&integrated), ErrorKind::NoCode, &[]);
        assert!(!error.to_string().contains("GPU 1"), "{error}");
    });
}

#[test]
#[ignore = "needs HIP"]
fn hip_7_launches_a_generic_target() {
    recorder(Hip::V7, &["gfx1101"]).late().run(|| {
        let (_, stream) = gpu(0);
        let x = stream.zeroed(8).unwrap();
        let mut y = stream.zeroed(8).unwrap();
        safe_saxpy(&stream, 8, 2.0, &x, &mut y).unwrap();
        stream.synchronize().unwrap();
        let sent = dispatches().remove(0);
        assert_eq!(
            *sent.object.code,
            read_fixture("saxpy/gfx11-generic-v6.hsaco")
        );
        assert_eq!((sent.f32_at(4), sent.u64_at(16)), (2.0, y.ptr().address()));
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_gpu_says_what_a_launch_needs_to_know() {
    on_each_hip(|| {
        // Each GPU of the test device has 64 compute units, which HIP counts in pairs on RDNA.
        let [cdna, rdna] = [0, 1].map(|ordinal| Device::open(ordinal).unwrap());
        assert_eq!(
            (cdna.wave_size(), cdna.compute_units()),
            (Some(64), Some(64))
        );
        assert_eq!(
            (rdna.wave_size(), rdna.compute_units()),
            (Some(32), Some(32))
        );

        let stream = rdna.stream().unwrap();
        let _first_use = stream.upload(&[0]).unwrap();
        let free = || [&cdna, &rdna].map(|device| device.free_memory().unwrap());
        let before = free();
        let _buffer = stream.zeroed::<u8>(8 << 20).unwrap();
        assert_eq!(free(), [before[0], before[1] - (8 << 20)]);

        // A compute unit has 64 KiB of LDS, and this kernel takes 1 KiB of its own.
        let reverse = REVERSE.load(&cdna).unwrap();
        let with_lds = |kib: u32| reverse.occupancy(ONE_BLOCK.dynamic_lds(kib << 10));
        assert_eq!([15, 31, 63].map(|kib| with_lds(kib).unwrap()), [4, 2, 1]);
        refused(with_lds(64), ErrorKind::InvalidLaunch, &["LDS"]);
        let no_threads = Launch::new([1], [0]);
        refused(
            reverse.occupancy(no_threads),
            ErrorKind::InvalidLaunch,
            &["block"],
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn kernels_get_the_mapped_address_of_registered_memory() {
    on_each_hip(|| {
        let (device, stream) = gpu(0);
        let mut values = vec![0.0f32; 64];
        let host = values.as_mut_ptr();
        let registration = unsafe { device.register(&raw mut values[..]) }.unwrap();
        unsafe { reverse(&stream, ONE_BLOCK, registration.ptr()) }.unwrap();
        stream.synchronize().unwrap();
        let mut mapped = std::ptr::null_mut();
        test_device::hip::check(unsafe {
            test_device::hip::hipHostGetDevicePointer(&mut mapped, host.cast(), 0)
        });
        assert_ne!(mapped, host.cast());
        assert_eq!(dispatches()[0].u64_at(0), mapped.addr() as u64);
    });
}
