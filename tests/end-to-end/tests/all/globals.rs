//! A program reaches a global by its C++ name, and only as its own type.

use test_operations::Operation;
use test_support::stdout_of;

use crate::package::Package;

const SOURCE: &str = r#"
struct Range { int start; float step; };
struct Limits { static __device__ unsigned most; };
__device__ unsigned Limits::most = 9;
namespace tuning { __constant__ int steps = 1; __device__ bool is_on = true; }
namespace other { __device__ int steps; }
__constant__ float gain = 3;
__device__ Range range = {4, 5};
__device__ float* target;
extern __device__ const int version = 6;
static __device__ int hidden;
extern "C" __global__ void run(float* y) { *y = gain * tuning::steps + hidden++; }
"#;

const PROGRAM: &str = r#"
use bytemuck::{Pod, Zeroable};
use registry_runtime::{Device, DevicePtr, KernelArg, Result};
mod kernels { registry_runtime::kernel_registry!(); }

#[derive(KernelArg, Clone, Copy, Debug)]
#[repr(C)]
struct Range { start: i32, step: f32 }
unsafe impl Zeroable for Range {}
unsafe impl Pod for Range {}

#[derive(KernelArg)]
#[repr(C)]
struct Swapped { step: f32, start: i32 }

fn refused<T>(result: Result<T>, words: &str) {
    let error = result.err().expect(words).to_string();
    assert!(error.contains(words), "{error}");
}

fn main() -> Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let (stream, run) = (&device.stream()?, kernels::RUN.load(&device)?);

    unsafe { run.write_global(stream, "tuning::steps", &7) }?;
    assert_eq!(run.read_global::<i32>(stream, "_ZN6tuning5stepsE")?, 7);
    assert_eq!(run.read_global::<u32>(stream, "Limits::most")?, 9);
    assert_eq!(run.read_global::<u8>(stream, "is_on")?, 1);
    refused(run.global::<i32>("steps"), "`other::steps` and `tuning::steps`");
    refused(run.global::<i32>("hidden"), "`static`");

    assert_eq!(run.read_global::<f32>(stream, "gain")?, 3.0);
    assert_eq!(run.read_global::<[u8; 4]>(stream, "gain")?, 3f32.to_le_bytes());
    refused(unsafe { run.write_global(stream, "gain", &2) }, "`i32` in Rust, but `f32`");
    refused(run.global::<f32>("Limits::most"), "arg-type");
    refused(run.global::<u32>("tuning::steps"), "arg-sign");
    assert_eq!(run.read_global::<Range>(stream, "range")?.step, 5.0);
    refused(run.global::<Swapped>("range"), "`range.start` is at offset 4");
    run.global::<DevicePtr<f32>>("target")?;
    refused(run.global::<DevicePtr<f64>>("target"), "pointee-type");

    assert_eq!(run.read_global::<i32>(stream, "version")?, 6);
    refused(unsafe { run.write_global(stream, "version", &1) }, "`const`");
    println!("all checked");
    Ok(())
}
"#;

/// The objects are stripped, so all that the program knows comes from the lock.
#[test]
#[ignore = "needs clang"]
fn a_global_of_a_prebuilt_object_has_its_name_and_its_type() {
    let keys = "targets = ['gfx1100']\nsources.k = { files = ['k.hip'], prebuilt = 'prebuilt' }";
    let package = Package::new(keys, "run = { args = ['y: *mut f32'] }");
    package.write("k.hip", SOURCE);
    assert!(package.run(Operation::Prebuild).passed());
    let lock = package.read("kernels.lock");
    package.accept();
    assert_eq!(package.read("kernels.lock"), lock);

    package.write("src/main.rs", PROGRAM);
    assert!(stdout_of(&mut package.cargo("run")).contains("all checked"));
}
