use std::process::Command;
use std::thread;

use super::*;

/// A device for launches whose pointer is made up.
fn recorder(hip: Hip, targets: &[&str]) -> TestDevice {
    TestDevice::new(hip, targets).without_kernels()
}

fn record_on_each_hip(targets: &[&str], body: impl Fn()) {
    for &hip in Hip::all() {
        recorder(hip, targets).run(&body);
    }
}

/// `scale.hip` as a version 4 code object, which every release loads.
fn compile(target: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    test_support::stdout_of(
        Command::new("clang-19")
            .args(["-O1", "-nogpuinc", "-nogpulib", "-mcode-object-version=4"])
            .args(["--offload-device-only", "--no-gpu-bundle-output"])
            .arg(format!("--offload-arch={target}"))
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/raw_hip/scale.hip"
            ))
            .arg("-o")
            .arg(&file)
            .env_remove("LD_PRELOAD"),
    );
    std::fs::read(file).unwrap()
}

/// The module and its kernel, on the current device.
fn load(code: &[u8]) -> (Handle, Handle) {
    let module = created(|module| unsafe { hip::hipModuleLoadData(module, code.as_ptr().cast()) });
    (
        module,
        created(|it| unsafe { hip::hipModuleGetFunction(it, module, c"scale".as_ptr()) }),
    )
}

/// Calls `launch` with the arguments `n`, 2.5 and the address 0x1000.
fn with_params(mut n: u32, launch: impl FnOnce(*mut Handle) -> i32) {
    let (mut factor, mut data) = (2.5_f32, 0x1000_u64);
    let mut params: [Handle; 3] = [
        (&raw mut n).cast(),
        (&raw mut factor).cast(),
        (&raw mut data).cast(),
    ];
    check(launch(params.as_mut_ptr()));
}

fn launch(kernel: Handle, stream: Handle, n: u32) {
    with_params(n, |params| unsafe {
        hip::hipModuleLaunchKernel(
            kernel,
            5,
            6,
            7,
            8,
            4,
            2,
            512,
            stream,
            params,
            ptr::null_mut(),
        )
    });
}

#[test]
#[ignore = "needs HIP and clang"]
fn records_the_packet_the_arguments_and_the_code() {
    record_on_each_hip(&["gfx90a"], || {
        let code = compile("gfx90a");
        let (module, kernel) = load(&code);
        launch(kernel, new_stream(), 1000);

        let [dispatch] = &test_device::dispatches()[..] else {
            panic!("not one dispatch")
        };
        assert_eq!((dispatch.gpu, dispatch.kernel.as_str()), (0, "scale"));
        assert_eq!((dispatch.grid, dispatch.block), ([40, 24, 14], [8, 4, 2]));
        assert_eq!((dispatch.blocks(), dispatch.lds_size), ([5, 6, 7], 512));
        assert_eq!(
            (dispatch.u32_at(0), dispatch.f32_at(4), dispatch.u64_at(8)),
            (1000, 2.5, 0x1000)
        );
        assert!(*dispatch.object.code == *code && !dispatch.cooperative);

        let mut len = 0;
        let name = c"answer".as_ptr();
        let global = created(|it| unsafe { hip::hipModuleGetGlobal(it, &mut len, module, name) });
        assert_eq!(download(global, len), [42, 0, 0, 0]);
        check(unsafe { hip::hipMemset(global, 1, len) });
        assert_eq!(download(global, len), [1; 4]);

        check(unsafe { hip::hipModuleUnload(load(&code).0) });
        let unloaded: Vec<_> = test_device::loads()
            .iter()
            .map(|load| load.unloaded)
            .collect();
        assert_eq!(unloaded, [false, true]);
    });
}

#[test]
#[ignore = "needs HIP and clang"]
#[should_panic = "test device: `scale`: out of bounds"]
fn a_fault_ends_the_process_with_its_report() {
    TestDevice::new(Hip::V6, &["gfx90a"]).run(|| {
        let (_, kernel) = load(&compile("gfx90a"));
        launch(kernel, new_stream(), 1000);
    });
}

#[test]
#[ignore = "needs HIP and clang"]
fn a_captured_launch_runs_only_when_replayed() {
    // HIP 5.2.3 does not capture hipModuleLaunchKernel: it launches at once.
    recorder(Hip::V6, &["gfx90a"]).run(|| {
        let (code, stream) = (compile("gfx90a"), new_stream());
        let (module, kernel) = load(&code);
        let idle = created(|it| unsafe { hip::hipModuleGetFunction(it, module, c"idle".as_ptr()) });
        check(unsafe { hip::hipStreamBeginCapture(stream, 0) });
        launch(kernel, stream, 77);
        let none = ptr::null_mut();
        check(unsafe { hip::hipModuleLaunchKernel(idle, 1, 1, 1, 1, 1, 1, 0, stream, none, none) });
        let graph = created(|graph| unsafe { hip::hipStreamEndCapture(stream, graph) });
        let graph = created(|executable| unsafe {
            hip::hipGraphInstantiate(executable, graph, ptr::null_mut(), ptr::null_mut(), 0)
        });
        assert_eq!(test_device::dispatches(), []);

        for _ in 0..2 {
            check(unsafe { hip::hipGraphLaunch(graph, stream) });
            check(unsafe { hip::hipStreamSynchronize(stream) });
        }
        let replayed = test_device::dispatches();
        let kernels: Vec<_> = replayed.iter().map(|it| it.kernel.as_str()).collect();
        assert_eq!(kernels, ["scale", "idle", "scale", "idle"]);
        assert_eq!((replayed[0].u32_at(0), replayed[2].u32_at(0)), (77, 77));
    });
}

#[test]
#[ignore = "needs HIP and clang"]
fn a_cooperative_launch_is_marked() {
    recorder(Hip::V6, &["gfx90a"]).run(|| {
        let (code, stream) = (compile("gfx90a"), new_stream());
        let (_, kernel) = load(&code);
        with_params(5, |params| unsafe {
            hip::hipModuleLaunchCooperativeKernel(kernel, 4, 1, 1, 64, 1, 1, 0, stream, params)
        });
        check(unsafe { hip::hipStreamSynchronize(stream) });
        let [dispatch] = &test_device::dispatches()[..] else {
            panic!("not one dispatch")
        };
        assert_eq!((dispatch.cooperative, dispatch.grid), (true, [256, 1, 1]));
    });
}

#[test]
#[ignore = "needs HIP and clang"]
fn eight_threads_launch_on_two_gpus_in_order() {
    const LAUNCHES: u32 = 3000;
    record_on_each_hip(&["gfx90a", "gfx1030"], || {
        let codes = ["gfx90a", "gfx1030"].map(compile);
        let kernels = [0, 1].map(|gpu| {
            check(unsafe { hip::hipSetDevice(gpu as i32) });
            load(&codes[gpu]).1 as usize
        });
        thread::scope(|scope| {
            for thread in 0..8 {
                scope.spawn(move || {
                    check(unsafe { hip::hipSetDevice(thread as i32 % 2) });
                    let (kernel, stream) = (kernels[thread as usize % 2] as Handle, new_stream());
                    (0..LAUNCHES).for_each(|n| launch(kernel, stream, thread * LAUNCHES + n));
                    check(unsafe { hip::hipStreamSynchronize(stream) });
                    check(unsafe { hip::hipStreamDestroy(stream) });
                });
            }
        });

        let loads = test_device::loads();
        let loads: Vec<_> = loads
            .iter()
            .map(|it| (it.gpu, it.elf_flags() & 0xff))
            .collect();
        assert_eq!(loads, [(0, 0x3f), (1, 0x36)]);
        let mut launched = [0; 8];
        for dispatch in test_device::dispatches() {
            let thread = (dispatch.u32_at(0) / LAUNCHES) as usize;
            assert_eq!(
                (dispatch.gpu, dispatch.u32_at(0) % LAUNCHES),
                (thread % 2, launched[thread])
            );
            launched[thread] += 1;
        }
        assert_eq!(launched, [LAUNCHES; 8]);
    });
}
