//! What the audit makes of code that cannot work.

use test_builders::{CodeObject, Kernel};
use test_operations::Operation;

use crate::package::{OBJECTS, Package};

const ACCEPT: Operation = Operation::Accept { prune: false };

fn kernel() -> Kernel {
    Kernel::new("k").pointer()
}

#[test]
fn an_undefined_symbol_fails_a_build_with_no_lock() {
    let package = Package::new(&format!("{OBJECTS}\nlock = false"), "k = {}");
    let object = CodeObject::new("gfx1100").kernel(kernel());
    package.write("kernels/k.hsaco", object.needs("__ocml_tanh_f32").build());
    assert_eq!(package.codes(Operation::Build), ["error[invalid-binary]"]);
    let report = package.run(Operation::Audit);
    assert!(!report.passed());
    assert!(report.to_string().contains("`__ocml_tanh_f32`"), "{report}");
}

#[test]
fn a_contradiction_is_an_error_that_can_be_waived() {
    let package = Package::new(&format!("{OBJECTS}\nlock = false"), "k = {}");
    package.object("gfx1100", [kernel().descriptor_lds_size(4096)]);
    assert_eq!(package.codes(Operation::Build), ["error[descriptor]"]);
    package.declare(OBJECTS, "k = {}");
    assert_eq!(package.codes(ACCEPT), ["error[descriptor]"]);
    package.declare(OBJECTS, r#"k = { allow = ["descriptor"] }"#);
    assert_eq!(package.codes(ACCEPT), ["waived[descriptor]"]);
    package.declare(OBJECTS, "k = {}");
    assert_eq!(package.codes(Operation::Build), ["error[descriptor]"]);
}

#[test]
fn a_dynamic_stack_is_a_warning_that_can_be_waived() {
    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx1100", [kernel().dynamic_stack()]);
    assert_eq!(package.codes(ACCEPT), ["warning[dynamic-stack]"]);
    package.declare(OBJECTS, r#"k = { allow = ["dynamic-stack"] }"#);
    assert_eq!(package.codes(ACCEPT), ["waived[dynamic-stack]"]);
}

#[test]
fn a_dynamic_stack_is_an_error_in_a_safe_launch() {
    let safe = "args = ['y: &mut [u8; 1]'], launch = { threads = ['1'], block = [1] }, \
                unsafe-assume-safe = true";
    let package = Package::new(OBJECTS, &format!("k = {{ {safe} }}"));
    package.object("gfx1100", [kernel().dynamic_stack()]);
    assert_eq!(package.codes(ACCEPT), ["error[dynamic-stack]"]);
    package.declare(
        OBJECTS,
        &format!("k = {{ {safe}, allow = ['dynamic-stack'] }}"),
    );
    assert_eq!(package.codes(ACCEPT), ["waived[dynamic-stack]"]);
}

#[test]
fn a_stub_serves_no_target() {
    const S_ENDPGM_OF_GFX11: [u8; 4] = [0, 0, 0xb0, 0xbf];

    let package = Package::new(OBJECTS, "k = {}");
    package.object("gfx942", [kernel()]);
    package.object("gfx1100", [kernel().code(&S_ENDPGM_OF_GFX11)]);
    assert_eq!(package.codes(ACCEPT), ["error[empty-kernel]"]);
    package.declare(OBJECTS, "k = { targets = ['gfx942'] }");
    package.accept();
    package.declare(OBJECTS, "k = { allow = ['empty-kernel'] }");
    assert_eq!(package.codes(ACCEPT), ["waived[empty-kernel]"]);
    package.declare(OBJECTS, "k = {}");
    assert_eq!(package.codes(Operation::Build), ["error[empty-kernel]"]);
}
