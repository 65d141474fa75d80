//! What a kernel prints reaches the program's standard output, once.

use std::process::Command;
use std::{env, fs};

use registry_runtime::{Device, Launch};
use tempfile::TempDir;
use test_device::{Hip, TestDevice};
use test_support::{installed, stdout_of};

use crate::{kernels, this_program};

/// It stands in for the table's kernel of that name, since no committed object has the device libraries.
const SOURCE: &str = r#"extern "C" __global__ void coordinates(unsigned* out) {
    printf("<block %u, thread %u: %.2f>", blockIdx.x, threadIdx.x, out[threadIdx.x] / 4.0);
}"#;

const TEXT: &str = "<block 0, thread 0: 0.25><block 0, thread 1: 1.50>\
                    <block 1, thread 0: 0.25><block 1, thread 1: 1.50>";

/// Set in the child: the object's path, and whether to use the CPU device.
const OBJECT_VARIABLE: &str = "PRINTING_OBJECT";
const CPU_VARIABLE: &str = "PRINTING_ON_THE_CPU";

fn launch(object: &[u8]) -> registry_runtime::Result<()> {
    let device = match env::var_os(CPU_VARIABLE) {
        Some(_) => Device::cpu_as("gfx90a")?,
        None => Device::open(0)?,
    };
    let stream = device.stream()?;
    let mut out = stream.upload(&[1, 6])?;
    let args = kernels::coordinates::args(&mut out);
    // SAFETY: the object is `SOURCE`, which reads one element for each thread of a block.
    unsafe {
        let choice = kernels::COORDINATES.select().allow_newer();
        let function = choice.load_bytes(&device, object)?;
        function.launch(&stream, Launch::new([2], [2]), &args)?;
    }
    stream.synchronize()
}

#[test]
#[ignore = "needs clang-22, the device libraries and HIP 5, 6 and 7"]
fn printf_prints_on_the_cpu_device_and_through_each_hip() {
    if let Some(object) = env::var_os(OBJECT_VARIABLE) {
        return launch(&fs::read(object).unwrap()).unwrap();
    }
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("k.hip"), SOURCE).unwrap();
    let headers = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../registry-pin/src/compile/include"
    );
    let libraries = installed("device-libs/lib/amdgcn/bitcode");
    // HIP 5.2 loads only version 4.
    let flags = "k.hip -o k.hsaco -O2 --offload-device-only --no-gpu-bundle-output --offload-arch=gfx90a \
                 -mcode-object-version=4 -nogpuinc -include hip/hip_runtime.h -DKERNEL_REGISTRY_WAVE_SIZE=64";
    let mut clang = Command::new("clang-22");
    clang
        .args(flags.split_whitespace())
        .args(["-isystem", headers]);
    clang.arg(format!("--rocm-device-lib-path={}", libraries.display()));
    stdout_of(clang.current_dir(&folder));

    let child = || {
        let mut child = this_program();
        child.args(["printing::", "--include-ignored", "--nocapture"]);
        child.env(OBJECT_VARIABLE, folder.path().join("k.hsaco"));
        child
    };
    let check = |stdout: &str| {
        assert!(stdout.contains(TEXT), "{stdout}");
        assert_eq!(stdout.matches("<block").count(), 4, "{stdout}");
    };
    check(&stdout_of(child().env(CPU_VARIABLE, "1")));
    for &hip in Hip::all() {
        let output = TestDevice::new(hip, &["gfx90a"]).output(&mut child());
        assert!(output.status.success(), "{hip:?}: {output:?}");
        check(&output.stdout);
    }
}
