//! A kernel whose name calls a pointer `const`, and whose code writes through it.

use test_support::ScratchCrate;

use super::structs::compiled;
use super::{assert_has, edit_manifest, only_finding};
use crate::kernels;

const SOURCE: &str = r#"#include "device.h"
__global__ void fill(const float *x, const float *y) { *(float *)y = *x; }
"#;

const MANIFEST: &str = r#"[package.metadata.kernel-registry]
objects = ["fill.hsaco"]
kernels.fill.args = ["x: *const f32", "y: *const f32"]
"#;

#[test]
#[ignore = "needs clang"]
fn a_write_through_a_const_pointer_is_found() {
    let scratch = compiled("const-cast", MANIFEST, SOURCE);
    edit_manifest(&scratch, "objects = ", "lock = false\nobjects = ");
    let finding = only_finding(&scratch).to_string();
    assert_has(
        &finding,
        &["const-pointer", "`y: *mut f32`", "global_store"],
    );

    edit_manifest(&scratch, "y: *const", "y: *mut");
    kernels(scratch.root(), &["audit"], 0);
}

#[test]
#[ignore = "needs clang"]
fn a_write_of_the_next_kernel_is_not() {
    let manifest = r#"[package.metadata.kernel-registry]
targets = ["gfx942", "gfx1100"]
sources.all.files = ["copy.hip"]
kernels.copy.args = ["x: *const f32", "y: *mut f32", "n: i32"]
"#;
    let scratch = ScratchCrate::new("machine-code-next-kernel", manifest);
    for never_returns in [
        "__builtin_trap()",
        r#"asm volatile("s_sleep 1"); __builtin_unreachable()"#,
    ] {
        let source = format!(
            r#"extern "C" __global__ void copy(const float *x, float *y, int n) {{
                if (__builtin_expect(n <= 0, 0)) {{ {never_returns}; }}
                y[threadIdx.x] = x[threadIdx.x];
            }}
            extern "C" __global__ void next(int *y) {{ *y = 1; }}"#
        );
        scratch.write("copy.hip", source);
        kernels(scratch.root(), &["accept"], 0);
    }
}
