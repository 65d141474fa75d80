//! rustc copes with a struct at each limit of `docs/formats.md`, and the audit refuses one past it.

use std::fmt::Write;

use registry_model::lock::Lock;
use test_operations::Operation;
use test_support::run;

use crate::package::Package;

const ACCEPT: Operation = Operation::Accept { prune: false };
const SOURCES: &str = "targets = ['gfx1100']\nsources.k.files = ['k.hip']";
const ENTRY: &str = "k.args = ['p: *mut Outer']";

/// A package whose kernel takes a pointer to the `Outer` of these `definitions`.
fn taking(definitions: &str, keys: &str, entry: &str) -> Package {
    let package = Package::new(&format!("{SOURCES}\n{keys}"), entry);
    let kernel =
        "extern \"C\" __attribute__((global)) void k(Outer* p) { __builtin_amdgcn_s_sleep(1); }";
    package.write("k.hip", format!("{definitions}\n{kernel}\n"));
    package
}

fn generated(definitions: &str) -> Package {
    taking(definitions, "structs = ['Outer']", ENTRY)
}

/// The text of each number below `count`, one after the other.
fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// `levels` structs, each of which holds the next.
pub fn nested(levels: usize) -> String {
    let mut source = String::from("struct S1 { float inner; int last; };\n");
    for level in 2..=levels {
        let inner = level - 1;
        writeln!(source, "struct S{level} {{ S{inner} inner; int last; }};").unwrap();
    }
    source.replace(&format!("S{levels} "), "Outer ")
}

/// The same in Rust, as tuple structs, which take the comparison the most calls.
fn program_with_tuples(levels: usize, innermost: &str) -> String {
    let mut program = format!("type S0 = {innermost};\ntype Outer = S{levels};\n");
    for level in 1..=levels {
        program += "#[derive(registry_runtime::KernelArg)] #[repr(C)]\n";
        writeln!(program, "pub struct S{level}(S{}, i32);", level - 1).unwrap();
    }
    program + "registry_runtime::kernel_registry!();\nfn main() {}\n"
}

fn checked_by_rustc(package: &Package) -> (bool, String) {
    let output = run(&mut package.cargo("check"));
    let stderr = String::from_utf8(output.stderr).unwrap();
    (output.status.success(), stderr)
}

#[track_caller]
fn assert_compiles(package: &Package) {
    package.accept();
    let (compiles, stderr) = checked_by_rustc(package);
    assert!(compiles && !stderr.contains("warning"), "{stderr}");
}

#[track_caller]
fn assert_refused(package: &Package, why: &str) {
    assert_eq!(package.codes(ACCEPT), ["error[struct-limit]"]);
    let refusal = package.refusal();
    assert!(refusal.contains(why), "{refusal}");
}

#[test]
#[ignore = "needs clang"]
fn levels_of_a_generated_struct() {
    assert_compiles(&generated(&nested(32)));
    assert_refused(&generated(&nested(33)), "over 32 levels");

    let with_a_pointer = |levels| nested(levels).replace("float inner", "float* inner[2]");
    assert_compiles(&generated(&with_a_pointer(30)));
    assert_refused(&generated(&with_a_pointer(31)), "over 32 levels");
}

#[test]
#[ignore = "needs clang"]
fn levels_of_a_type_of_the_users() {
    let package = taking(&nested(32), "", ENTRY);
    package.write("src/main.rs", program_with_tuples(32, "f32"));
    assert_compiles(&package);

    package.write("src/main.rs", program_with_tuples(32, "u32"));
    let (compiles, stderr) = checked_by_rustc(&package);
    let fault = format!("[field-type] `p[i]{}` is `u32`", ".inner".repeat(32));
    assert!(!compiles && stderr.contains(&fault), "{stderr}");

    assert_refused(&taking(&nested(33), "", ENTRY), "over 32 levels");
}

#[test]
#[ignore = "needs clang"]
fn fields_of_one_generated_struct() {
    let wide = |fields| {
        let fields = each(fields, |n| format!("{} f{n};", ["char", "int"][n % 2]));
        generated(&format!("struct Outer {{ {fields} }};"))
    };
    assert_compiles(&wide(2048));
    assert_refused(&wide(2049), "over 2048 fields");
}

#[test]
#[ignore = "needs clang"]
fn fields_in_all() {
    // Each of 64 fields has 63 of its own.
    let inner = each(63, |n| format!("float f{n};"));
    let outer = each(64, |n| format!("Inner f{n};"));
    let with = |more| format!("struct Inner {{ {inner} }}; struct Outer {{ {outer} {more} }};");
    assert_compiles(&generated(&with("")));
    assert_refused(&generated(&with("int last;")), "over 4096 fields");
}

#[test]
#[ignore = "needs clang"]
fn pointers_back_to_a_struct_are_not_counted_again() {
    let fields = each(100, |n| format!("Outer* f{n};"));
    assert_compiles(&generated(&format!("struct Outer {{ {fields} }};")));
}

#[test]
#[ignore = "needs clang"]
fn distinct_structs_of_a_generated_struct() {
    let with_members = |count, star| {
        let structs = each(count, |n| format!("struct M{n} {{ int x; }};"));
        let fields = each(count, |n| format!("M{n}{star} f{n};"));
        generated(&format!("{structs} struct Outer {{ {fields} }};"))
    };
    assert_compiles(&with_members(255, ""));
    assert_refused(&with_members(256, ""), "`M255`");
    assert_compiles(&with_members(256, "*"));
}

#[test]
#[ignore = "needs clang"]
fn generate_does_without_a_struct_that_is_too_large() {
    let package = taking(&nested(33), "generate = ['k']", "");
    assert_eq!(package.codes(ACCEPT), ["warning[not-generated]"]);
    let lock = Lock::parse(&package.read("kernels.lock")).unwrap();
    let args = lock.kernels["k"].generated.as_deref().unwrap();
    assert_eq!(args, ["p: *mut c_void"]);
}
