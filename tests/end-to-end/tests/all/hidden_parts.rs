//! What a C type leaves out is not called checked, and cannot smuggle an address into a safe launch.

use registry_model::types::Outcome;
use test_operations::Operation;

use crate::package::Package;

const ACCEPT: Operation = Operation::Accept { prune: false };
const NONE: [&str; 0] = [];
const SOURCES: &str = r#"targets = ["gfx1100"]
sources.k = { files = ["k.hip"] }"#;
const SAFE: &str = r#"unsafe-assume-safe = true, launch = { threads = ["1"], block = [1] }"#;

/// A package whose kernel `k` takes the one `parameter`, named `p`, after these `definitions`.
fn taking(definitions: &str, parameter: &str, entry: &str) -> Package {
    let package = Package::new(SOURCES, &format!("k = {{ {entry} }}"));
    let kernel =
        format!("extern \"C\" __global__ void k({parameter}) {{ __builtin_amdgcn_s_sleep(1); }}");
    let source = format!("#include <hip/hip_runtime.h>\n{definitions}\n{kernel}\n");
    package.write("k.hip", source);
    package
}

#[test]
#[ignore = "needs clang"]
fn a_part_that_the_types_leave_out_is_not_called_checked() {
    let flexible = "struct F { int n; float rest[]; };";
    let in_lds = "typedef __attribute__((address_space(3))) float InLds;";
    let private = "typedef __attribute__((address_space(5))) float Private;";
    for (definitions, parameter, declared, gap) in [
        (flexible, "F* p", "*mut i32", "an array with no length"),
        (in_lds, "InLds** p", "*mut *mut f32", "32-bit pointer"),
        (private, "Private** p", "*mut *mut f32", "32-bit pointer"),
        ("", "unsigned _BitInt(5) p", "u8", "`_BitInt`"),
        ("", "float* const* p", "*const *const f32", "inner `*const`"),
    ] {
        let package = taking(
            definitions,
            parameter,
            &format!(r#"args = ["p: {declared}"]"#),
        );
        package.accept();
        assert_eq!(package.outcomes(), [Outcome::NotChecked], "{parameter}");
        assert!(package.unchecked(0).contains(gap), "{parameter}");
    }
    let plain = taking("", "float* const* p", r#"args = ["p: *const *mut f32"]"#);
    plain.accept();
    assert_eq!(plain.outcomes(), [Outcome::Checked]);
}

#[test]
#[ignore = "needs clang"]
fn a_safe_launch_cannot_supply_a_hidden_pointer() {
    let union = "union U { float* address; unsigned long long n; };";
    let flexible = "struct F { long long n; float* rest[]; };";
    for (definitions, parameter, declared) in [
        (union, "const U* p", "&[u64; 1]"),
        ("union U { float* address; };", "U p", "&[f32; 1]"),
        (
            "union U { unsigned long long n; struct { float* a; } s; };",
            "U p",
            "u64",
        ),
        (flexible, "const F* p", "&[i64; 4]"),
    ] {
        let entry = format!(r#"args = ["p: {declared}"], {SAFE}"#);
        let codes = taking(definitions, parameter, &entry).codes(ACCEPT);
        assert!(
            codes.contains(&"error[safe-launch]".to_owned()),
            "{definitions} {codes:?}"
        );
    }
    let entry = format!(r#"args = ["p: &[u32; 1]"], {SAFE}"#);
    let numbers = taking("union U { float f; unsigned n; };", "const U* p", &entry);
    assert_eq!(numbers.codes(ACCEPT), NONE);
}

#[test]
#[ignore = "needs clang"]
fn a_safe_launch_cannot_ask_for_more_lds_than_the_gpu_has() {
    let launching = |bytes: u32| {
        let launch = SAFE.replace(
            "block = [1]",
            &format!("block = [1], dynamic-lds = {bytes}"),
        );
        taking("", "int p", &format!(r#"args = ["p: i32"], {launch}"#)).codes(ACCEPT)
    };
    assert_eq!(launching(65536), NONE);
    assert_eq!(launching(65537), ["error[dynamic-lds]"]);
}

#[test]
#[ignore = "needs clang"]
fn machine_code_that_is_not_followed_is_called_unread() {
    let sources = SOURCES
        .replace("k.hip", "k.ll")
        .replace("gfx1100", "gfx803");
    let package = Package::new(&sources, r#"k = { args = ["v: u32"] }"#);
    package.write(
        "k.ll",
        r#"define amdgpu_kernel void @k(float %v) { call void asm sideeffect "s_nop 0", ""() ret void }"#,
    );
    package.accept();
    assert_eq!(package.outcomes(), [Outcome::NotChecked]);
    assert!(
        package
            .unchecked(0)
            .contains("machine code is there, but was not read")
    );
}
