//! A typed launch, AMD's own HIP and the machine code together, on the test device.

use std::process::Command;

use test_device::{Hip, TestDevice};
use test_support::{fixture, stdout_of};

use crate::package::{OBJECTS, Package};

/// Each thread gives its number, by way of dynamic LDS, to the one at its block's other end.
const SOURCE: &str = r#"
#include "device.h"

__device__ unsigned factor = 7;
__device__ unsigned threads_seen;

extern "C" __global__ void mirror(unsigned char bias, unsigned *out, unsigned long long step) {
  __shared__ unsigned first_of_block;
  extern __shared__ unsigned numbers[];
  unsigned width = __builtin_amdgcn_workgroup_size_x();
  unsigned threads = width * __builtin_amdgcn_workgroup_size_y();
  unsigned thread = __builtin_amdgcn_workitem_id_y() * width + thread_in_block();
#if VERSION == 4
  unsigned blocks_across = __builtin_amdgcn_grid_size_x() / width;
#else
  // This is where `gridDim.x` reads.
  unsigned blocks_across = *(const unsigned *)__builtin_amdgcn_implicitarg_ptr();
#endif
  unsigned block = __builtin_amdgcn_workgroup_id_y() * blocks_across + __builtin_amdgcn_workgroup_id_x();

  if (thread == 0) first_of_block = block * threads;
  numbers[thread] = (block * threads + thread) * factor;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[first_of_block + thread] = numbers[threads - 1 - thread] + bias + (step >> 32);
  __atomic_fetch_add(&threads_seen, 1, __ATOMIC_RELAXED);
}
"#;

const MIRROR: &str = r#"mirror = { args = ["bias: u8", "out: *mut u32", "step: u64"] }"#;

/// Its argument is the dynamic LDS, of which the kernel needs 480 bytes.
const PROGRAM: &str = r#"
use registry_runtime::{Device, Launch};
registry_runtime::kernel_registry!();

fn main() -> registry_runtime::Result<()> {
    let device = Device::open(0)?;
    let stream = device.stream()?;
    let lds = std::env::args().nth(1).unwrap().parse().unwrap();
    let launch = Launch::new([3, 2], [40, 3]).dynamic_lds(lds);
    let function = MIRROR.load(&device)?;
    let mut out = stream.zeroed::<u32>(720)?;
    for _ in 0..2 {
        unsafe { mirror(&stream, launch, 5, &mut out, 100 << 32)? };
        println!("{:?}", stream.download(&out)?);
        unsafe { function.write_global(&stream, "factor", &11_u32)? };
    }
    println!("{}", function.read_global::<u32>(&stream, "threads_seen")?);
    Ok(())
}"#;

/// Each target with its code object version. HIP 5.2 loads only version 4, which has the sizes of
/// the grid in the packet. Version 5 has them in hidden arguments.
const TARGETS: [(&str, u8); 3] = [("gfx90a", 4), ("gfx942", 5), ("gfx1100", 5)];

fn compile(package: &Package, target: &str, version: u8) {
    let object = format!("kernels/{target}.hsaco");
    package.write(&object, "");
    stdout_of(
        Command::new("clang-19")
            .current_dir(package.root())
            .args(["-O2", "-nogpuinc", "-nogpulib", "-I"])
            .arg(fixture("src"))
            .args(["--offload-device-only", "--no-gpu-bundle-output"])
            .arg(format!("--offload-arch={target}"))
            .arg(format!("-mcode-object-version={version}"))
            .arg(format!("-DVERSION={version}"))
            .args(["mirror.hip", "-o", &object]),
    );
}

fn mirrored(factor: u32) -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..720).map(|thread| thread * factor + 105).collect();
    numbers.chunks_mut(120).for_each(<[u32]>::reverse);
    numbers
}

#[test]
#[ignore = "needs HIP and clang"]
fn a_kernel_gets_its_arguments_sizes_lds_and_globals_from_each_hip() {
    let package = Package::new(OBJECTS, MIRROR);
    package.write("mirror.hip", SOURCE);
    package.write("src/main.rs", PROGRAM);
    for (target, version) in TARGETS {
        compile(&package, target, version);
    }
    package.accept();
    let program = package.build();

    let expected = format!("{:?}\n{:?}\n1440\n", mirrored(7), mirrored(11));
    for &hip in Hip::all() {
        let targets = if hip == Hip::V5 {
            &TARGETS[..1]
        } else {
            &TARGETS
        };
        for (target, _) in targets {
            let device = TestDevice::new(hip, &[target]).late();
            let output = device.output(Command::new(&program).arg("480"));
            assert!(output.status.success(), "{device:?}: {}", output.stderr);
            assert_eq!(output.stdout, expected, "{device:?}");
        }

        let device = TestDevice::new(hip, &["gfx90a"]).late();
        let output = device.output(Command::new(&program).arg("240"));
        let is_reported = output.stderr.contains("`mirror`: out of bounds");
        assert!(
            is_reported && !output.status.success(),
            "{hip:?}: {}",
            output.stderr
        );
    }
}
