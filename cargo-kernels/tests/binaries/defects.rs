//! What `inspect` says of code that cannot work, or contradicts itself.

use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::run_in;

fn folder_with(name: &str, object: CodeObject) -> ScratchCrate {
    let folder = ScratchCrate::empty(name);
    folder.write("k.hsaco", object.build());
    folder
}

#[test]
fn an_object_with_an_undefined_symbol_does_not_run() {
    let object = CodeObject::new("gfx1100").kernel(Kernel::new("k"));
    let folder = folder_with("inspect-undefined", object.needs("__ocml_tanh_f32"));
    run_in(folder.root(), "inspect k.hsaco --target gfx1100").is(1, &["`__ocml_tanh_f32`"]);
}

#[test]
fn a_kernel_that_cannot_run_fails_its_file_but_not_its_neighbour() {
    let kernels = [Kernel::new("sound"), Kernel::new("narrow").wave_size(32)];
    let folder = folder_with("inspect-narrow", CodeObject::new("gfx90a").kernels(kernels));
    let inspect = |flags: &str| run_in(folder.root(), &format!("inspect k.hsaco {flags}"));
    inspect("").is(0, &["not every kernel can run", "`narrow` cannot run"]);
    inspect("--target gfx90a").is(1, &["`narrow` cannot run"]);
    inspect("--target gfx90a --kernel narrow").is(1, &["waves of 32"]);
    inspect("--target gfx90a --kernel sound").is(0, &["runs"]);
}

#[test]
fn both_sizes_of_lds_and_a_dynamic_stack_are_shown() {
    let kernel = Kernel::new("k")
        .descriptor_lds_size(4096)
        .private_size(288)
        .dynamic_stack();
    let folder = folder_with(
        "inspect-resources",
        CodeObject::new("gfx1100").kernel(kernel),
    );
    let words = [
        "4096 (metadata: 0)",
        "288 + dynamic stack",
        "`k` contradicts itself",
    ];
    run_in(folder.root(), "inspect k.hsaco --kernel k").is(0, &words);

    let reports = run_in(folder.root(), "inspect k.hsaco --format json").json();
    let object = &reports[0]["code_objects"][0];
    assert_eq!(object["kernels"][0]["lds_size"], 0);
    assert_eq!(object["kernels"][0]["descriptor_lds_size"], 4096);
    assert_eq!(object["kernels"][0]["dynamic_stack"], true);
    assert_eq!(object["defects"][0]["code"], "descriptor");
    assert_eq!(object["defects"][1]["code"], "dynamic-stack");
}

#[test]
fn evidence_that_was_not_read_is_no_change_of_signature() {
    let typed =
        std::fs::read(test_support::repository().join("tests/types/objects/catalogue.hsaco"));
    let mut bytes = typed.unwrap();
    let folder = ScratchCrate::empty("diff-unread");
    folder.write("old", &bytes);
    // A unit's version follows its length, and no DWARF has the version 9.
    let object = registry_formats::code_object::CodeObject::parse(&bytes).unwrap();
    let unit = object.section(".debug_info").unwrap().as_ptr().addr() - bytes.as_ptr().addr();
    bytes[unit + 4] = 9;
    folder.write("new", &bytes);
    let ran = run_in(folder.root(), "diff old new");
    assert!(!ran.is(0, &[]).stdout.contains("signature"), "{ran:#?}");
}
