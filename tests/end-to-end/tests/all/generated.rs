//! What `kernel_registry!` emits.

use test_builders::{Arg, Kernel};
use test_support::stdout_of;

use crate::package::{OBJECTS, Package, saxpy};

const KERNELS: &str = r#"
type = { symbol = "saxpy", args = ["self: u32", "N: f32", "stream: *const c_void", "fn: *mut [f32; 2]"] }
GEMM = { symbol = "saxpy" }
nothing = {}
same = { symbol = "saxpy" }
gap = { args = ["flag: bool", "table: *const *mut f32", "pair: [*mut u8; 2]"] }
odd = { symbols = ["odd*"] }

[package.metadata.kernel-registry.kernels.safeAdd]
symbol = "saxpy"
args = ["call: i32", "a: f32", "x: &[f32; call * 2]", "y: &mut [f32; call]"]
launch = { threads = ["call", 2], block = [64], dynamic-lds = 16 }
unsafe-assume-safe = true
"#;

const LIBRARY: &str = "//! Under the strictest lints, and with the runtime under another name.
#![forbid(unsafe_code, dead_code, non_camel_case_types, unused_imports)]
#![deny(warnings, missing_docs, unused, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
#![deny(rustdoc::all)]

use registry_runtime as gpu;

/// Would be taken for a pattern, were a parameter named as it is declared.
pub const N: u32 = 0;

gpu::kernel_registry!(crate = gpu);

mod never_used {
    registry_runtime::kernel_registry!();
}
";

const PROGRAM: &str = r#"
use registry_runtime::{Device, DevicePtr, Launch};
use generated_awkward_names_give_documented_code_with_no_lint as kernels;

/// Were any of this used, a safe launch could reach past its buffers.
#[allow(dead_code, non_camel_case_types)]
mod shadowed {
    type f32 = u8;

    trait Hijack: Sized {
        fn slice(self) {}
        fn slice_mut(self) {}
        fn launch(self) {}
        fn value(self) {}
        fn pointer(self) {}
        fn finish(self) {}
    }
    impl<T> Hijack for T {}

    registry_runtime::kernel_registry!();
}

fn main() -> registry_runtime::Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let stream = device.stream()?;
    let (x, mut y) = (stream.zeroed::<f32>(6)?, stream.zeroed::<f32>(3)?);
    let one = Launch::linear(1, 1);
    unsafe {
        kernels::r#type(&stream, one, 1, 2.0, &x, DevicePtr::<[f32; 2]>::null())?;
        kernels::GEMM(&stream, one, [1, 0, 0, 0], [2, 0, 0, 0], &mut y, DevicePtr::<u8>::null())?;
        kernels::nothing(&stream, one)?;
        let shared = kernels::same::args([1, 0, 0, 0], [2, 0, 0, 0], &mut y, DevicePtr::<u8>::null());
        kernels::SAME.load(&device)?.launch(&stream, one, &shared)?;
    }
    kernels::safeAdd(&stream, 3, 2.0, &x, &mut y)?;
    assert!(kernels::safeAdd(&stream, 4, 2.0, &x, &mut y).is_err());
    assert!(shadowed::safeAdd(&stream, 4, 2.0, &x, &mut y).is_err());
    for launch in device.take_launches() {
        println!("{} {:?} {:?} {}", launch.kernel.name(), launch.grid, launch.block, launch.dynamic_lds);
    }

    let null = DevicePtr::<u8>::null();
    let args = kernels::gap::args(true, null.offset(2).cast::<DevicePtr<f32>>(), [null.offset(3), null.offset(4)]);
    println!("{:?}", args.as_bytes().iter().enumerate().filter(|(_, byte)| **byte != 0).collect::<Vec<_>>());
    println!("{:?}", kernels::REGISTRY.kernels().iter().map(|kernel| kernel.name()).collect::<Vec<_>>());
    println!("{:?} {}", kernels::ODD.members(), kernels::GEMM_KERNEL.code()[0].segment_size());
    Ok(())
}"#;

#[test]
fn awkward_names_give_documented_code_with_no_lint() {
    let package = Package::new(OBJECTS, KERNELS);
    let gap = Kernel::new("gap")
        .value(1)
        .arg(Arg::pointer(16))
        .arg(Arg::value(32, 16));
    let odd = Kernel::new("odd`\"\n```\n[x] <y>").arg(Arg::value(0, 4).named("*/ a b"));
    package.object("gfx1100", [saxpy(), Kernel::new("nothing"), gap, odd]);
    package.write("src/lib.rs", LIBRARY);
    package.write("src/main.rs", PROGRAM);
    package.accept();

    let expected = r#"type [1, 1, 1] [1, 1, 1] 0
GEMM [1, 1, 1] [1, 1, 1] 0
nothing [1, 1, 1] [1, 1, 1] 0
same [1, 1, 1] [1, 1, 1] 0
safeAdd [1, 2, 1] [64, 1, 1] 16
[(0, 1), (16, 2), (32, 3), (40, 4)]
["GEMM", "gap", "nothing", "odd", "safeAdd", "same", "type"]
["odd`\"\n```\n[x] <y>"] 280
"#;
    assert_eq!(stdout_of(&mut package.cargo("run")), expected);
    stdout_of(package.cargo("doc").args(["--lib", "--no-deps"]));
}

#[test]
#[ignore = "needs clippy"]
fn clippy_finds_nothing_in_it() {
    let package = Package::new(
        OBJECTS,
        &KERNELS
            .replace("gap = ", "long = {} # ")
            .replace("odd = ", "# "),
    );
    let long = (0..9).fold(Kernel::new("long"), |kernel, _| kernel.pointer());
    package.object("gfx1100", [saxpy(), Kernel::new("nothing"), long]);
    package.write("src/lib.rs", LIBRARY);
    package.accept();
    stdout_of(package.cargo("clippy").args(["--lib", "--no-deps"]));
}
