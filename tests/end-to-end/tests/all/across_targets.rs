//! A kernel that takes other numbers on another target, behind one Rust type.

use test_operations::Operation;

use crate::package::Package;

const ACCEPT: Operation = Operation::Accept { prune: false };
const NONE: [&str; 0] = [];
const REFUSED: [&str; 1] = ["error[types-differ]"];
const SOURCES: &str = r#"targets = ["gfx942", "gfx1100"]
sources.k = { files = ["k.hip"] }"#;

/// A package whose kernel `k` has this `parameter`, in which `T` is one of two types by the target.
fn taking(parameter: &str, [on_gfx942, elsewhere]: [&str; 2], entry: &str) -> Package {
    let package = Package::new(SOURCES, entry);
    let source = format!(
        "#include <hip/hip_runtime.h>\n#include <hip/hip_fp8.h>\n\
         #ifdef __gfx942__\nusing T = {on_gfx942};\n#else\nusing T = {elsewhere};\n#endif\n\
         struct Block {{ float scale; T values[4]; }};\n\
         extern \"C\" __global__ void k({parameter}) {{ __builtin_amdgcn_s_sleep(1); }}\n"
    );
    package.write("k.hip", source);
    package
}

#[test]
#[ignore = "needs clang"]
fn another_format_of_float_is_refused_however_it_is_declared() {
    let fp8 = ["__hip_fp8_e4m3_fnuz", "__hip_fp8_e4m3"];
    for (parameter, types, declared) in [
        ("T* p", fp8, "*mut u8"),
        ("Block* p", fp8, "*mut c_void"),
        ("T p", ["_Float16", "__bf16"], "u16"),
    ] {
        let args = format!("k.args = ['p: {declared}']");
        let package = taking(parameter, types, &args);
        assert_eq!(package.codes(ACCEPT), REFUSED, "{parameter}");
        package.declare(SOURCES, &format!("{args}\nk.allow = ['types-differ']"));
        assert_eq!(package.codes(ACCEPT), ["waived[types-differ]"]);
    }
    let bits_or_half = taking("T* p", ["unsigned short", "_Float16"], "k = {}");
    assert_eq!(bits_or_half.codes(ACCEPT), NONE);
}

#[test]
#[ignore = "needs clang"]
fn another_pointee_is_refused_unless_the_author_wrote_c_void() {
    let package = taking("T* p", ["float", "int"], "k = {}");
    assert_eq!(package.codes(ACCEPT), REFUSED);
    package.declare(&format!("{SOURCES}\ngenerate = ['k']"), "");
    assert_eq!(package.codes(ACCEPT), REFUSED);
    package.declare(SOURCES, "k.args = ['p: *mut c_void']");
    assert_eq!(package.codes(ACCEPT), NONE);
}
