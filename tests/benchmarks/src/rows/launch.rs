//! A typed launch through real HIP on the test device, beside a bare `hipModuleLaunchKernel`.

use std::ffi::c_void;
use std::hint::black_box;
use std::process::{Command, ExitCode};
use std::{env, fs, ptr};

use registry_runtime::{Device, Launch};
use test_device::hip::{self, Handle};
use test_device::{Dispatch, Hip, TestDevice};

use crate::Size;
use crate::table::{Goal, Line, Unit};

mod kernels {
    registry_runtime::kernel_registry!();
}

pub const LAUNCHER_FLAG: &str = "--launcher";

pub fn run(size: Size) -> Vec<Line> {
    let (program, launches) = (env::current_exe().unwrap(), size.pick(10_000_u32, 10));
    let mut lines = Vec::new();
    for &hip in size.pick(Hip::all(), &[Hip::V5]) {
        let device = TestDevice::new(hip, &["gfx90a"]).without_kernels();
        let output = device.output(Command::new(&program).args([LAUNCHER_FLAG, "0"]));
        assert!(output.status.success(), "{}", output.stderr);
        let [bare, typed, safe] = &output.dispatches[..] else {
            panic!("not one launch each")
        };
        assert!(
            sent(typed) == sent(bare) && sent(safe) == sent(bare),
            "the launches differ"
        );

        let folder = tempfile::tempdir().unwrap();
        let mut valgrind = Command::new("valgrind");
        valgrind
            .args(["--tool=callgrind", "--callgrind-out-file=profile"])
            .current_dir(&folder);
        valgrind.args([
            "--toggle-collect=counted_launches",
            "--dump-after=counted_launches",
        ]);
        device
            .under(&mut valgrind, &program)
            .arg(LAUNCHER_FLAG)
            .arg(launches.to_string());
        test_support::stdout_of(&mut valgrind);
        let [bare, typed, safe] = [1, 2, 3].map(|dump| {
            let profile =
                fs::read_to_string(folder.path().join(format!("profile.{dump}"))).unwrap();
            let total = profile
                .lines()
                .find_map(|line| line.strip_prefix("totals: "))
                .unwrap();
            total.parse::<f64>().unwrap() / f64::from(launches)
        });
        for (way, ours) in [
            ("typed launch", typed),
            ("safe launch with four conditions", safe),
        ] {
            let work = format!("{way}, HIP {}", hip.major());
            lines.push(Line::new(
                work,
                Unit::Instructions,
                [ours, bare],
                Goal::AtMost(1.05),
            ));
        }
    }
    lines
}

fn sent(dispatch: &Dispatch) -> impl PartialEq {
    let arguments = [0, 4, 8, 12, 16, 20].map(|offset| dispatch.u32_at(offset));
    (
        dispatch.kernel.clone(),
        dispatch.blocks(),
        dispatch.block,
        arguments,
    )
}

#[rustfmt::skip]
type LaunchKernel = unsafe extern "C" fn(
    Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle,
) -> i32;

/// On the test device: launches in each way once, and then `count` times for callgrind.
pub fn act_as_launcher(count: u32) -> ExitCode {
    let device = Device::open(0).unwrap();
    let stream = device.stream().unwrap();
    let (x, mut y) = (stream.zeroed(1000).unwrap(), stream.zeroed(1000).unwrap());
    let (function, raw_stream) = (
        kernels::SAXPY.load(&device).unwrap().as_raw(),
        stream.as_raw(),
    );
    let (raw_x, raw_y) = (x.ptr().address(), y.ptr().address());
    // SAFETY: this is its type in `hip_runtime_api.h`.
    let bare = unsafe { hip::function::<LaunchKernel>("hipModuleLaunchKernel") };
    let repeat = |launch: &mut dyn FnMut(u32)| {
        launch(1000);
        counted_launches(count, launch);
    };

    repeat(&mut |n| {
        #[repr(C)]
        struct Packed(u32, f32, u64, u64);
        let (mut packed, mut size) = (Packed(n, 2.0, raw_x, raw_y), size_of::<Packed>());
        let [buffer, length, end] = [1, 2, 3].map(ptr::without_provenance_mut::<c_void>);
        let mut extra = [
            buffer,
            (&raw mut packed).cast(),
            length,
            (&raw mut size).cast(),
            end,
        ];
        let (blocks, none, extra) = (n.div_ceil(256), ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: both buffers hold `n` elements, and `packed` has the kernel's layout.
        hip::check(unsafe {
            bare(
                function, blocks, 1, 1, 256, 1, 1, 0, raw_stream, none, extra,
            )
        });
    });
    repeat(&mut |n| {
        // SAFETY: both buffers hold `n` elements.
        unsafe { kernels::saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y) }.unwrap();
    });
    repeat(&mut |n| kernels::safe_saxpy(&stream, n, 2.0, &x, &mut y).unwrap());
    stream.synchronize().unwrap();
    ExitCode::SUCCESS
}

/// Callgrind counts what this thread executes in here, and finds it by name.
#[unsafe(no_mangle)]
#[inline(never)]
fn counted_launches(count: u32, launch: &mut dyn FnMut(u32)) {
    (0..count).for_each(|_| launch(black_box(1000)));
}
