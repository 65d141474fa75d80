//! Nothing is called checked that was not, and no argument falls between the audit and rustc.

use registry_model::types::Outcome;
use test_builders::Kernel;
use test_operations::Operation;
use test_support::run;

use crate::evidence::taking;
use crate::package::{OBJECTS, Package};

const ACCEPT: Operation = Operation::Accept { prune: false };
const NONE: [&str; 0] = [];

const SOURCES: &str = r#"targets = ["gfx90a", "gfx1100"]
sources.k = { files = ["k.hip"] }"#;

fn compiled(keys: &str, kernels: &str, source: &str) -> Package {
    let package = Package::new(&format!("{SOURCES}\n{keys}"), kernels);
    package.write("k.hip", format!("#include <hip/hip_runtime.h>\n{source}\n"));
    package
}

/// Whether `cargo check` passes, and what it prints.
fn cargo_check(package: &Package) -> (bool, String) {
    let output = run(&mut package.cargo("check"));
    (
        output.status.success(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

/// A package with one C++ kernel `k`, which takes one pointer.
fn with_symbol(symbol: &str, declared: &str) -> Package {
    let package = Package::new(OBJECTS, &format!(r#"k = {{ args = ["p: {declared}"] }}"#));
    package.object("gfx1100", [Kernel::new(symbol).pointer()]);
    package.accept();
    package
}

#[test]
fn the_audit_does_not_vouch_for_a_type_that_only_rustc_knows() {
    for declared in ["*mut NoSuchType", "*mut std::ffi::c_ulonglong", "float"] {
        assert_eq!(
            with_symbol("_Z1kPf", declared).outcomes(),
            [Outcome::LeftToRustc],
            "{declared}"
        );
    }
    // With no evidence, rustc has nothing to compare the pointee with either.
    assert_eq!(
        with_symbol("k", "*mut NoSuchType").outcomes(),
        [Outcome::NotChecked]
    );
    assert_eq!(
        with_symbol("_Z1kP6Params", "Wrapper").outcomes(),
        [Outcome::NotChecked]
    );
}

#[test]
fn the_width_of_a_long_behind_a_pointer_is_not_called_checked() {
    let package = with_symbol("_Z1kPl", "*mut i32");
    assert_eq!(package.outcomes(), [Outcome::NotChecked]);
    assert!(package.unchecked(0).contains("`long` has 64 bits"));
}

#[test]
fn rustc_refuses_what_the_audit_would() {
    for symbol in ["_Z1kPl", "_Z1kPPv"] {
        let package = with_symbol(symbol, "*mut std::ffi::c_float");
        let (passed, printed) = cargo_check(&package);
        assert!(!passed && printed.contains("[pointee-type]"), "{printed}");
    }
    let package = with_symbol("_Z1kPl", "*mut std::ffi::c_longlong");
    let (passed, printed) = cargo_check(&package);
    assert!(passed && !printed.contains("deprecated"), "{printed}");
}

#[test]
fn a_pointee_that_rustc_cannot_look_into_is_refused() {
    let package = with_symbol("_Z1kPf", "*mut std::num::NonZeroU32");
    let (passed, printed) = cargo_check(&package);
    assert!(
        !passed && printed.contains("[unchecked-pointee]"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs clang"]
fn the_kernels_names_in_another_order_are_refused() {
    let source = r#"extern "C" __global__ void gemm(int k, int n, int rowCount) { __builtin_amdgcn_s_sleep(1); }"#;
    let declare = |names: [&str; 3], more: &str| {
        format!(
            "gemm = {{ args = {:?}{more} }}",
            names.map(|name| format!("{name}: i32"))
        )
    };
    let package = compiled("", &declare(["row_count", "n", "k"], ""), source);
    assert_eq!(package.codes(ACCEPT), ["error[arg-order]"]);
    assert_eq!(
        package.outcomes(),
        [Outcome::Wrong, Outcome::Checked, Outcome::Wrong]
    );

    package.declare(
        SOURCES,
        &declare(["row_count", "n", "k"], r#", allow = ["arg-order"]"#),
    );
    assert_eq!(package.codes(ACCEPT), ["waived[arg-order]"]);
    for names in [
        ["k", "n", "row_count"],
        ["a", "b", "c"],
        ["n", "cols", "rows"],
    ] {
        package.declare(SOURCES, &declare(names, ""));
        assert_eq!(package.codes(ACCEPT), NONE, "{names:?}");
    }
}

#[test]
fn with_no_args_the_targets_must_still_agree() {
    let package = Package::new(OBJECTS, r#"k = { allow = ["types-differ"] }"#);
    package.object("gfx1100", [taking(Some("float"))]);
    package.object("gfx90a", [taking(Some("int"))]);
    package.accept();

    package.declare(OBJECTS, "k = {}");
    let refusal = package.refusal();
    for part in [
        "error[types-differ]",
        "`f32`",
        "(gfx1100)",
        "`i32`",
        "(gfx90a)",
    ] {
        assert!(refusal.contains(part), "{refusal}");
    }
    assert_eq!(package.codes(Operation::Build), ["error[types-differ]"]);

    package.declare(OBJECTS, r#"k = { targets = ["gfx90a"] }"#);
    assert_eq!(package.codes(ACCEPT), NONE);
}

#[test]
#[ignore = "needs clang"]
fn a_generated_struct_must_be_the_same_on_every_target() {
    let source = r#"
#ifdef __gfx90a__
struct Inner { int v; };
#else
struct Inner { float v; };
#endif
struct Params { Inner inner; int n; };
extern "C" __global__ void k(Params* p) { p->n = p->inner.v; }"#;
    let structs = r#"structs = ["Params"]"#;
    let package = compiled(structs, r#"k = { args = ["p: *mut Params"] }"#, source);
    let refusal = package.refusal();
    for part in [
        "error[types-differ]",
        "at 0 v: f32",
        "(gfx1100)",
        "at 0 v: i32",
        "(gfx90a)",
    ] {
        assert!(refusal.contains(part), "{refusal}");
    }
}

#[test]
#[ignore = "needs clang"]
fn each_variant_needs_the_name_of_an_enumerator() {
    let source = r#"enum Mode { MODE_FAST, MODE_SLOW }; extern "C" __global__ void k(Mode mode) { __builtin_amdgcn_s_sleep(1); }"#;
    let package = compiled("", r#"k = { args = ["mode: Mode"] }"#, source);
    package.accept();
    for (variants, is_refused) in [
        ("Quick, Careful", true),
        ("Fast, Careful", true),
        ("Fast", false),
        (r#"#[kernel_arg(rename = "MODE_FAST")] Quick, Slow"#, false),
    ] {
        package.write(
            "src/main.rs",
            format!(
                "registry_runtime::kernel_registry!();\nfn main() {{}}\n\
                 #[derive(registry_runtime::KernelArg)] #[repr(C)] pub enum Mode {{ {variants} }}"
            ),
        );
        let (passed, printed) = cargo_check(&package);
        assert_eq!(!passed, is_refused, "{printed}");
        assert_eq!(printed.contains("[enum-value]"), is_refused, "{printed}");
    }
}

#[test]
fn a_pointee_with_no_size_is_refused() {
    let package = with_symbol("_Z1kPf", "*mut std::marker::PhantomData<f32>");
    let (passed, printed) = cargo_check(&package);
    assert!(
        !passed && printed.contains("[unchecked-pointee]"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs clang"]
fn right_types_that_only_look_unlike_the_kernels_pass() {
    let source = r#"enum Filter { FILTER_NON_LINEAR, FILTER_LINEAR, NUM_FILTERS };
        struct Empty {};
        struct Pair { float* first; float* second; };
        extern "C" __global__ void k(Filter filter, Empty* empty, Pair pair) { __builtin_amdgcn_s_sleep(1); }"#;
    let entry = r#"k.args = ["filter: Filter", "empty: *mut Empty", "pair: Pair<DevicePtr<f32>>"]"#;
    let package = compiled("", entry, source);
    package.accept();
    let program = "use registry_runtime::{DevicePtr, KernelArg};
        #[derive(KernelArg)] #[repr(C)] pub enum Filter { NonLinear, Linear }
        #[derive(KernelArg)] #[repr(C)] pub struct Pair<T> { first: T, second: T }
        pub struct Empty;
        registry_runtime::kernel_registry!();
        fn main() {}";
    package.write("src/main.rs", program);
    let (passed, printed) = cargo_check(&package);
    assert!(passed, "{printed}");
}
