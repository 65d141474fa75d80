//! Where the machine code must speak though DWARF does, and where it shows less than it seems to.

use std::process::Command;

use test_support::{ScratchCrate, fixture, stdout_of};

use super::{assert_has, audit, edit_manifest, only_finding};
use crate::kernels;

/// A crate with the kernel `k` of `source`, compiled with `flags` and declared with `entry`.
fn compiled(name: &str, source: &str, flags: &[&str], entry: &str) -> ScratchCrate {
    let manifest = format!(
        "[package.metadata.kernel-registry]\nobjects = [\"k.hsaco\"]\nkernels.k = {{ {entry} }}\n"
    );
    let scratch = ScratchCrate::new(&format!("machine-code-{name}"), &manifest);
    scratch.write("k.hip", format!("#include \"device.h\"\n{source}\n"));
    let common = "-x hip -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output -O2 \
                  --offload-arch=gfx1100 k.hip -o k.hsaco -I";
    let mut clang = Command::new("clang-19");
    clang.args(common.split(' ')).arg(fixture("src"));
    stdout_of(clang.args(flags).current_dir(scratch.root()));
    scratch
}

#[test]
#[ignore = "needs clang"]
fn a_skipped_argument_that_is_used_is_found_though_dwarf_describes_it() {
    let scratch = compiled(
        "skipped",
        r#"extern "C" __global__ void k(float v, float* y) { *y = v; }"#,
        &["-g", "-fno-discard-value-names"],
        r#"args = ["v: f32"], skip-args = ["y.coerce"]"#,
    );
    let refusal = kernels(scratch.root(), &["accept"], 1);
    assert_has(&format!("{refusal:?}"), &["field-layout"]);

    edit_manifest(
        &scratch,
        "skip-args",
        "allow = [\"field-layout\"], skip-args",
    );
    kernels(scratch.root(), &["accept"], 0);
    assert_eq!(only_finding(&scratch)["code"], "field-layout");
    let skipped = &audit(&scratch)["kernels"][0]["skipped"];
    assert_eq!(skipped.as_array().unwrap().len(), 1, "{skipped}");
}

#[test]
#[ignore = "needs clang"]
fn two_halves_do_not_show_that_an_argument_is_an_integer() {
    let source = r#"struct Pair { _Float16 a, b; };
        extern "C" __global__ void k(Pair p, _Float16* y) { y[0] *= p.a; y[9] += p.b; }"#;
    let entry = r#"args = ["p: u32", "y: *mut u16"]"#;
    let scratch = compiled("halves", source, &[], entry);
    kernels(scratch.root(), &["accept"], 0);
    let pair = audit(&scratch)["kernels"][0]["args"][0].to_string();
    assert_has(&pair, &["not-checked", "f16 at 0, f16 at 2"]);
}
