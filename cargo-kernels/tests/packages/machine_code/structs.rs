//! A struct that a stripped kernel takes by value. Only rustc can compare a user's type with it.

use std::process::Command;

use test_support::{ScratchCrate, fixture, stdout_of};
use toml_edit::{DocumentMut, value};

use super::{assert_has, build, edit_manifest};
use crate::kernels;

const SOURCE: &str = r#"#include "device.h"
struct Job { float *out; unsigned long stride; float scale; unsigned count; };
extern "C" __global__ void fill(Job job) {
  unsigned i = thread_in_grid();
  if (i < job.count) job.out[i * job.stride] = job.scale * i;
}
"#;

const MANIFEST: &str = r#"[package.metadata.kernel-registry]
objects = ["fill.hsaco"]

[package.metadata.kernel-registry.kernels.fill]
args = ["job: Job"]
"#;

const RIGHT: &str = "out: DevicePtr<f32>, stride: u64, scale: f32, count: u32";
const POINTER_SWAPPED: &str = "stride: u64, out: DevicePtr<f32>, scale: f32, count: u32";
const FLOAT_SWAPPED: &str = "out: DevicePtr<f32>, stride: u64, count: u32, scale: f32";

fn with_the_object(name: &str, manifest: &str) -> ScratchCrate {
    compiled(name, manifest, SOURCE)
}

/// A package in which `source` is compiled to `fill.hsaco`.
pub fn compiled(name: &str, manifest: &str, source: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("machine-code-{name}"), manifest);
    scratch.write("fill.hip", source);
    let flags = "-x hip -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output -O2 \
                 --offload-arch=gfx1100 fill.hip -o fill.hsaco -I";
    let mut clang = Command::new("clang-19");
    clang.args(flags.split(' ')).arg(fixture("src"));
    stdout_of(clang.current_dir(scratch.root()));
    scratch
}

fn define_job(scratch: &ScratchCrate, fields: &str) {
    let program = format!(
        "use registry_runtime::{{DevicePtr, KernelArg}};
        #[derive(KernelArg)]
        #[repr(C)]
        pub struct Job {{ {fields} }}
        registry_runtime::kernel_registry!();
        fn main() {{}}"
    );
    scratch.write("src/main.rs", program);
}

#[test]
#[ignore = "needs clang"]
fn a_build_refuses_swapped_fields() {
    let scratch = with_the_object("struct", MANIFEST);
    kernels(scratch.root(), &["accept"], 0);
    define_job(&scratch, RIGHT);
    build(&scratch, true);

    define_job(&scratch, FLOAT_SWAPPED);
    let words = ["offset 16 as an `f32`", "v_mul_f32", "count"];
    assert_has(&build(&scratch, false), &words);

    define_job(&scratch, POINTER_SWAPPED);
    let words = ["offset 0 as a pointer", "global_store_b32", "stride"];
    assert_has(&build(&scratch, false), &words);

    edit_manifest(&scratch, "args = ", "allow = [\"field-type\"]\nargs = ");
    build(&scratch, true);
}

#[test]
#[ignore = "needs clang"]
fn a_build_gives_rustc_the_claims_that_no_lock_has() {
    let scratch = with_the_object("struct-old-lock", MANIFEST);
    kernels(scratch.root(), &["accept"], 0);
    let mut lock: DocumentMut = scratch.read("kernels.lock").parse().unwrap();
    lock["version"] = value(1);
    lock["checks"] = value(2);
    lock.remove("selection");
    let kernel = lock["kernels"]["fill"].as_table_mut().unwrap();
    assert!(kernel.remove("selection").is_some() && kernel.remove("evidence").is_some());
    scratch.write("kernels.lock", lock.to_string());
    define_job(&scratch, POINTER_SWAPPED);
    assert_has(&build(&scratch, false), &["offset 0 as a pointer"]);

    scratch.remove("kernels.lock");
    edit_manifest(&scratch, "objects = ", "lock = false\nobjects = ");
    assert_has(&build(&scratch, false), &["offset 0 as a pointer"]);
}

#[test]
#[ignore = "needs clang"]
fn add_shows_the_known_fields_in_a_comment() {
    let scratch = with_the_object("struct-add", "");
    kernels(scratch.root(), &["add", "fill.hsaco"], 0);
    let words = [
        "arg0: [u8; 24]",
        "# The code uses these parts of `arg0`: written pointer at 0, integer at 8",
        "f32 at 16",
        "integer at 20",
    ];
    assert_has(&scratch.read("Cargo.toml"), &words);
    kernels(scratch.root(), &["accept"], 0);
}
