//! The type that kernels with equal arguments share, and the waivers that reach the table.

use test_builders::CodeObject;
use test_support::{run, stdout_of};

use crate::package::{OBJECTS, Package, like_saxpy};

const KERNELS: &str = r#"
addition = { args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"] }
subtraction = { args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"] }
__KernelSignature0 = { symbol = "addition" }
"#;

const MISTAKES: &str = "
registry_runtime::kernel_registry!();

fn main() {
    let null = registry_runtime::DevicePtr::<f32>::null();
    let _: () = subtraction::args(1, 2.0, null, null);
    let _: () = &SUBTRACTION;
    subtraction::args(1, 2.0, null.cast::<u8>(), null);
}";

#[test]
fn an_error_about_one_kernel_names_no_other() {
    let package = Package::new(OBJECTS, KERNELS);
    package.object(
        "gfx1100",
        [like_saxpy("addition"), like_saxpy("subtraction")],
    );
    package.write("src/main.rs", MISTAKES);
    package.accept();
    let stderr = String::from_utf8(run(&mut package.cargo("build")).stderr).unwrap();
    assert!(stderr.contains("due to 3 previous errors"), "{stderr}");
    assert!(
        stderr.contains("Args<'_, __KernelSignature_0, 24>"),
        "{stderr}"
    );
    assert!(!stderr.contains("addition"), "{stderr}");
}

const LOADER: &str = r#"
registry_runtime::kernel_registry!();

fn main() {
    let device = registry_runtime::Device::dry_run("gfx1100").unwrap();
    for kernel in REGISTRY.kernels() {
        let newer = unsafe { kernel.select().allow_newer() };
        match newer.load_bytes(&device, include_bytes!("../newer")) {
            Ok(_) => println!("{} loads", kernel.name()),
            Err(error) => println!("{}", error.rejections()[0].reason),
        }
    }
}"#;

#[test]
fn newer_code_with_a_defect_loads_only_where_that_is_waived() {
    let kernels = "strict = {}\nwaived = { allow = [\"descriptor\"] }";
    let package = Package::new(OBJECTS, kernels);
    let kernels = [like_saxpy("strict"), like_saxpy("waived")];
    package.object("gfx1100", kernels);
    let defective = ["strict", "waived"].map(|name| like_saxpy(name).descriptor_kernarg_size(8));
    package.write(
        "newer",
        CodeObject::new("gfx1100").kernels(defective).build(),
    );
    package.write("src/main.rs", LOADER);
    package.accept();
    let stdout = stdout_of(&mut package.cargo("run"));
    assert!(
        stdout.starts_with("`strict` contradicts itself"),
        "{stdout}"
    );
    assert!(stdout.ends_with("\nwaived loads\n"), "{stdout}");
}
