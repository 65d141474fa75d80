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
