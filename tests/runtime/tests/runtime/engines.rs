//! Use beside an engine that calls HIP itself, on the test device.

use std::ptr::null_mut;
use std::sync::Barrier;
use std::thread;

use registry_runtime::{Device, DevicePtr, ErrorKind, Launch, Stream, ViewMut};
use runtime_tests::*;
use test_device::hip::{self, Handle, check};
use test_device::{Hip, dispatches, loads};

use crate::real_hip::{on_each_hip, recorder};
use crate::{ONE_BLOCK, gpu, refused};

fn made_by(call: impl FnOnce(*mut Handle) -> i32) -> Handle {
    let mut handle = null_mut();
    check(call(&mut handle));
    handle
}

/// Ends the capture of `stream`, and returns the graph, ready to launch.
pub fn end_capture(stream: &Stream) -> Handle {
    let graph = made_by(|it| unsafe { hip::hipStreamEndCapture(stream.as_raw(), it) });
    made_by(|it| unsafe { hip::hipGraphInstantiate(it, graph, null_mut(), null_mut(), 0) })
}

#[test]
#[ignore = "needs HIP"]
fn borrowed_streams_and_foreign_pointers_stay_the_engines() {
    on_each_hip(|| unsafe {
        let device = Device::open(0).unwrap();
        let (own, arena) = (
            made_by(|it| hip::hipStreamCreate(it)),
            made_by(|it| hip::hipMalloc(it, 64)),
        );
        let start = DevicePtr::from_raw(arena.cast::<f32>());
        for raw in [own, null_mut()] {
            let stream = Stream::from_raw(&device, raw);
            assert_eq!(stream.as_raw(), raw);
            stream
                .upload_into(&[1.5; 16], ViewMut::from_raw(&stream, start, 16))
                .unwrap();
            saxpy(&stream, ONE_BLOCK, 4, 2.0, start.offset(3), start.offset(3)).unwrap();
            saxpy(&stream, ONE_BLOCK, 0, 2.0, DevicePtr::null(), start).unwrap();
        }
        check(hip::hipStreamSynchronize(own));
        check(hip::hipStreamDestroy(own));
        let mut last = 0f32;
        check(hip::hipMemcpy(
            (&raw mut last).cast(),
            arena.byte_add(60),
            4,
            hip::COPY_DEFAULT,
        ));
        check(hip::hipFree(arena));

        let base = arena.addr() as u64;
        let sent: Vec<_> = dispatches()
            .iter()
            .map(|it| (it.u64_at(8), it.u64_at(16)))
            .collect();
        assert_eq!(
            (last, sent),
            (1.5, [(base + 12, base + 12), (0, base)].repeat(2))
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn an_engines_own_launcher_needs_only_the_code_and_the_arguments() {
    on_each_hip(|| unsafe {
        let code = COPY
            .select()
            .member("copy_columns")
            .code_for("gfx90a:sramecc+:xnack-")
            .unwrap();
        let (image, symbol) = (
            code.bytes().unwrap().to_vec(),
            std::ffi::CString::new(code.symbol()).unwrap(),
        );
        let module = made_by(|it| hip::hipModuleLoadData(it, image.as_ptr().cast()));
        let function = made_by(|it| hip::hipModuleGetFunction(it, module, symbol.as_ptr()));
        let at = DevicePtr::<u8>::null();
        let mut args = copy::args(at.offset(1), at.offset(2), 3)
            .as_bytes()
            .to_vec();
        args.resize(code.segment_size(), 0);
        let mut size = args.len();
        let mut extra = [
            1 as Handle,
            args.as_mut_ptr().cast(),
            2 as Handle,
            (&raw mut size).cast(),
            3 as Handle,
        ];
        check(hip::hipModuleLaunchKernel(
            function,
            1,
            1,
            1,
            64,
            1,
            1,
            0,
            null_mut(),
            null_mut(),
            extra.as_mut_ptr(),
        ));
        check(hip::hipDeviceSynchronize());
        let sent = dispatches().remove(0);
        assert_eq!(
            (
                sent.u64_at(0),
                sent.u64_at(16),
                sent.u64_at(24),
                sent.u32_at(32)
            ),
            (1, 2, 0, 3)
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_cooperative_launch_gets_the_same_arguments() {
    let launch = |stream: &Stream| unsafe {
        saxpy(
            stream,
            ONE_BLOCK.cooperative(),
            5,
            2.0,
            DevicePtr::null().offset(1),
            DevicePtr::null(),
        )
    };
    let check_launch = || {
        let (_, stream) = gpu(0);
        launch(&stream).and_then(|()| stream.synchronize()).unwrap();
        let sent = dispatches().remove(0);
        assert_eq!(
            (
                sent.cooperative,
                sent.u32_at(0),
                sent.f32_at(4),
                sent.u64_at(8)
            ),
            (true, 5, 2.0, 4)
        );
    };
    for &release in Hip::all().iter().filter(|&&it| it != Hip::V5) {
        recorder(release, &["gfx90a"]).late().run(check_launch);
    }
    recorder(Hip::V5, &["gfx90a"]).run(|| {
        refused(
            launch(&gpu(0).1),
            ErrorKind::Unsupported,
            &["needs HIP 5.5", "HIP 5.2"],
        );
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_cooperative_launch_that_the_gpu_cannot_make_says_why() {
    for &release in Hip::all().iter().filter(|&&it| it != Hip::V5) {
        let device = recorder(release, &["gfx90a"]);
        device.run(|| {
            let too_many = registry_runtime::Launch::new([1 << 20], [64]).cooperative();
            let launched = unsafe { no_arguments(&gpu(0).1, too_many) };
            refused(launched, ErrorKind::Device, &["TooLarge", "occupancy"]);
        });
        device.without_cooperative_launch().run(|| {
            let (_, stream) = gpu(0);
            let launched = unsafe { no_arguments(&stream, ONE_BLOCK.cooperative()) };
            refused(
                launched,
                ErrorKind::Unsupported,
                &["no cooperative launch on GPU 0"],
            );
            unsafe { no_arguments(&stream, ONE_BLOCK) }.unwrap();
        });
    }
}

#[test]
#[ignore = "needs HIP"]
fn hip_7_captures_a_cooperative_launch() {
    recorder(Hip::V7, &["gfx90a"]).late().run(|| unsafe {
        let (device, stream) = gpu(0);
        SAXPY.load(&device).unwrap();
        let x = DevicePtr::null().offset(1);
        check(hip::hipStreamBeginCapture(stream.as_raw(), 0));
        saxpy(&stream, ONE_BLOCK.cooperative(), 5, 2.0, x, x).unwrap();
        let graph = end_capture(&stream);
        check(hip::hipDeviceSynchronize());
        assert_eq!(dispatches(), []);

        check(hip::hipGraphLaunch(graph, stream.as_raw()));
        stream.synchronize().unwrap();
        let [sent] = &dispatches()[..] else {
            panic!("one launch")
        };
        assert_eq!(
            (sent.u32_at(0), sent.f32_at(4), sent.u64_at(8)),
            (5, 2.0, 4)
        );
        assert!(sent.cooperative);
    });
}

#[test]
#[ignore = "needs HIP"]
fn a_captured_launch_replays_with_its_original_arguments() {
    for &release in Hip::all().iter().filter(|&&it| it != Hip::V5) {
        check_capture(release);
    }
}

fn check_capture(release: Hip) {
    recorder(release, &["gfx1100"]).late().run(|| unsafe {
        let (_, stream) = gpu(0);
        let (x, mut y) = (stream.upload(&[3.0; 8]).unwrap(), stream.zeroed(8).unwrap());
        let (x_address, pinned) = (x.ptr().address(), stream.pinned::<u8>(1).unwrap());

        check(hip::hipStreamBeginCapture(stream.as_raw(), 0));
        safe_saxpy(&stream, 8, 2.0, &x, &mut y).unwrap();
        safe_saxpy(&stream, 7, 4.0, &x, &mut y).unwrap();
        no_arguments(&stream, ONE_BLOCK).unwrap();
        stream.copy(&x, &mut y).unwrap();
        // None of these may reach HIP, which would void the capture or keep a host address.
        refused(
            stream.download(&y),
            ErrorKind::InvalidArgument,
            &["capturing"],
        );
        refused(
            stream.upload_into(&[0.0; 8], &mut y),
            ErrorKind::InvalidArgument,
            &["capturing"],
        );
        refused(
            stream.zeroed::<u8>(1),
            ErrorKind::InvalidArgument,
            &["capturing"],
        );
        refused(
            pinned.as_slice(),
            ErrorKind::InvalidArgument,
            &["capturing"],
        );
        if release == Hip::V6 {
            let cooperative = no_arguments(&stream, ONE_BLOCK.cooperative());
            refused(
                cooperative,
                ErrorKind::Unsupported,
                &["cannot capture a cooperative launch"],
            );
        }
        drop(x);
        let executable = end_capture(&stream);
        assert_eq!(
            (dispatches(), stream.download(&y).unwrap()),
            (vec![], vec![0.0; 8])
        );

        for _ in 0..2 {
            check(hip::hipGraphLaunch(executable, stream.as_raw()));
        }
        assert_eq!(stream.download(&y).unwrap(), [3.0; 8]);
        let sent: Vec<_> = dispatches()
            .iter()
            .filter(|it| it.kernel == "saxpy")
            .map(|it| (it.u32_at(0), it.f32_at(4), it.u64_at(8)))
            .collect();
        assert_eq!(sent, [(8, 2.0, x_address), (7, 4.0, x_address)].repeat(2));
        assert_eq!(dispatches().len(), 6);
    });
}

#[test]
#[ignore = "needs HIP"]
fn eight_threads_share_two_gpus_and_keep_their_current_device() {
    on_each_hip(|| {
        let start = Barrier::new(8);
        let work = |index: u32| {
            let current = (index / 2 % 2) as i32;
            check(unsafe { hip::hipSetDevice(current) });
            start.wait();
            let (_, stream) = gpu(index as usize % 2);
            let (x, mut y) = (stream.upload(&[1.0; 8]).unwrap(), stream.zeroed(8).unwrap());
            for _ in 0..10 {
                unsafe { saxpy(&stream, Launch::linear(8, 64), index, 2.0, &x, &mut y) }.unwrap();
            }
            stream.synchronize().unwrap();
            drop((x, y, stream));
            let mut now = -1;
            check(unsafe { hip::hipGetDevice(&mut now) });
            assert_eq!(now, current);
        };
        thread::scope(|scope| (0..8).for_each(|index| drop(scope.spawn(move || work(index)))));

        let mut loaded: Vec<_> = loads()
            .iter()
            .map(|it| (it.gpu, it.elf_flags() & 0xff))
            .collect();
        loaded.sort_unstable();
        assert_eq!(loaded, [(0, 0x3f), (1, 0x36)]);
        let sent = dispatches();
        assert_eq!(sent.len(), 80);
        assert!(sent.iter().all(|it| it.u32_at(0) as usize % 2 == it.gpu));
    });
}
