//! A kernel whose name calls a pointer `const`, and whose code writes through it.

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
