//! A kernel that is in several objects for one target.

use std::process::Command;

use test_builders::Kernel;
use test_operations::Operation;
use test_support::stdout_of;

use crate::package::{Package, like_saxpy, saxpy};

const ACCEPT: Operation = Operation::Accept { prune: false };
const REFUSED: [&str; 1] = ["error[duplicate-symbol]"];

/// What accepting says of two objects, which also differ in a kernel that is not declared.
fn codes(target: &str, entry: &str, one: Vec<Kernel>, other: Vec<Kernel>) -> Vec<String> {
    let package = Package::new("objects = ['*.hsaco']", entry);
    package.object_at("a.hsaco", target, one);
    let first = [Kernel::new("unrelated").code(&[0; 512])];
    package.object_at("b.hsaco", target, first.into_iter().chain(other));
    package.codes(ACCEPT)
}

#[test]
fn equal_copies_count_as_one_and_any_difference_is_a_conflict() {
    let with = |other| codes("gfx90a", "saxpy = {}", vec![saxpy()], vec![other]);
    assert_eq!(with(saxpy()), [""; 0]);
    for other in [
        saxpy().code(&[1; 4]),
        saxpy().lds_size(64),
        saxpy().private_size(16),
        saxpy().max_block_size(64),
        saxpy().value(4),
    ] {
        assert_eq!(with(other), REFUSED);
    }
}

#[test]
fn the_phases_must_be_equal_too() {
    let entry = "saxpy = { optional-phases = ['{}_*'] }";
    let phase = || like_saxpy("saxpy_prep");
    let with = |other| codes("gfx90a", entry, vec![saxpy(), phase()], other);
    assert_eq!(with(vec![saxpy(), phase()]), [""; 0]);
    assert_eq!(with(vec![saxpy(), phase().code(&[1; 4])]), REFUSED);
    assert_eq!(with(vec![saxpy()]), REFUSED);
}

#[test]
fn equal_code_that_takes_its_own_address_is_a_conflict() {
    // llvm-mc's encodings of `s_getpc_b64 s[4:5]`.
    for (target, getpc) in [
        ("gfx942", [0x00, 0x1c, 0x84, 0xbe]),
        ("gfx1030", [0x00, 0x1f, 0x84, 0xbe]),
        ("gfx11-generic", [0x00, 0x47, 0x84, 0xbe]),
        ("gfx1201", [0x00, 0x47, 0x84, 0xbe]),
    ] {
        let copy = || vec![saxpy().code(&getpc)];
        assert_eq!(codes(target, "saxpy = {}", copy(), copy()), REFUSED);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_template_of_two_sources_is_one_kernel_unless_it_uses_their_globals() {
    let keys = "targets = ['gfx942', 'gfx1100']\nsources.k = { files = ['*.hip'] }";
    let package = Package::new(keys, "");
    for (file, start) in [("a", 1), ("b", 2)] {
        let source = format!(
            "#include <hip/hip_runtime.h>\n__device__ int step = {start};\n\
             template <class T> __global__ void fill(T* out) {{ *out = 7; }}\n\
             template <class T> __global__ void advance(T* out) {{ *out += step; }}\n\
             template __global__ void fill<int>(int*);\n\
             template __global__ void advance<int>(int*);\n"
        );
        package.write(&format!("{file}.hip"), source);
    }
    package.declare(keys, "fill = {}");
    assert_eq!(package.codes(ACCEPT), [""; 0]);
    package.declare(keys, "advance = {}");
    assert_eq!(package.codes(ACCEPT), REFUSED);
}

#[test]
#[ignore = "needs clang-19"]
fn equal_code_with_other_types_is_a_conflict() {
    let source =
        |ty| format!("extern \"C\" __attribute__((global)) void k({ty} v, {ty}* y) {{ *y = v; }}");
    let with_dwarf = |package: &Package, name: &str, ty| {
        package.write(&format!("{name}.cpp"), source(ty));
        let mut clang = Command::new("clang-19");
        clang.args(["-xhip", "--offload-arch=gfx1100", "--cuda-device-only"]);
        clang.args([
            "--no-gpu-bundle-output",
            "-nogpulib",
            "-nogpuinc",
            "-O2",
            "-g",
        ]);
        clang.args([&format!("{name}.cpp"), "-o", &format!("{name}.hsaco")]);
        stdout_of(clang.current_dir(package.root()));
    };
    let package = Package::new("objects = ['*.hsaco']", "k = {}");
    with_dwarf(&package, "a", "float");
    with_dwarf(&package, "b", "float");
    assert_eq!(package.codes(ACCEPT), [""; 0]);
    with_dwarf(&package, "b", "int");
    assert_eq!(package.codes(ACCEPT), REFUSED);

    let keys = "targets = ['gfx1100']\nsources.k = { files = ['*.hip'] }";
    let package = Package::new(keys, "k = {}");
    package.write("a.hip", source("float"));
    package.write("b.hip", source("int"));
    assert_eq!(package.codes(ACCEPT), REFUSED);

    package.declare(&format!("{keys}\nlock = false"), "k = {}");
    assert_eq!(package.codes(Operation::Build), REFUSED);
}

/// A source with the kernel `own`, and a `fill` of `ty` as a header would give it.
fn with_shared_kernel(own: &str, ty: &str) -> String {
    format!(
        "extern \"C\" __global__ void fill({ty} v, {ty}* y) {{ *y = v; }}\n\
         extern \"C\" __global__ void {own}(int* y) {{ *y = 1; }}"
    )
}

#[test]
#[ignore = "needs clang"]
fn an_entry_takes_the_copies_of_a_header_s_kernel_as_one_if_their_types_agree() {
    for (prebuilt, pin) in [("", ACCEPT), (", prebuilt = 'out'", Operation::Prebuild)] {
        let keys = format!(
            "targets = ['gfx1100']\ngenerate = ['*']\nsources.k = {{ files = ['*.hip']{prebuilt} }}"
        );
        let package = Package::new(&keys, "");
        package.write("a.hip", with_shared_kernel("a", "float"));
        package.write("b.hip", with_shared_kernel("b", "float"));
        assert_eq!(package.codes(pin), ["warning[not-generated]"]);

        package.declare(&keys, "fill = { symbol = 'fill' }");
        for operation in [pin, Operation::Audit, Operation::Build] {
            assert_eq!(package.codes(operation), [""; 0]);
        }
        package.write("b.hip", with_shared_kernel("b", "int"));
        assert_eq!(package.codes(pin), REFUSED);
    }
}

#[test]
#[ignore = "needs clang"]
fn copies_whose_types_were_never_compared_are_not_taken_as_one() {
    let keys = "targets = ['gfx1100']\nsources.k = { files = ['*.hip'], prebuilt = 'out' }";
    let package = Package::new(keys, "fill = { objects = ['out/gfx1100/a.hsaco'] }");
    package.write("a.hip", with_shared_kernel("a", "float"));
    package.write("b.hip", with_shared_kernel("b", "int"));
    assert_eq!(package.codes(Operation::Prebuild), [""; 0]);
    package.declare(keys, "fill = {}");
    assert_eq!(package.codes(ACCEPT), ["error[stale-prebuilt]"]);
    assert_eq!(package.codes(Operation::Prebuild), REFUSED);

    // The types of `b` could change while `a` stays stripped.
    let keys = format!("{}\nsources.b.files = ['b.hip']", keys.replace('*', "a"));
    package.declare(&keys, "fill = {}");
    package.write("b.hip", with_shared_kernel("b", "float"));
    assert_eq!(package.codes(Operation::Prebuild), REFUSED);
}
