//! The defects of what LLVM's compiler, assembler and linker accept without a word.

use std::process::Command;

use test_support::{ScratchCrate, stdout_of};

use crate::defects::{assert_defect, defects_of};

/// Compiles and links `source` for gfx90a, in a folder named after the running test.
fn link(file: &str, source: &str, flags: &[&str]) -> Vec<u8> {
    let thread = std::thread::current();
    let folder = ScratchCrate::empty(&thread.name().unwrap().replace("::", "-"));
    folder.write(file, source);
    let mut clang = Command::new("clang-22");
    clang.args([
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx90a",
        "-nogpulib",
        "-O1",
        "-c",
        file,
    ]);
    stdout_of(clang.args(["-o", "k.o"]).current_dir(folder.root()));
    let mut lld = Command::new("ld.lld-22");
    lld.args(["-shared", "k.o", "-o", "k.hsaco"]).args(flags);
    stdout_of(lld.current_dir(folder.root()));
    std::fs::read(folder.root().join("k.hsaco")).unwrap()
}

/// The fixture of a sound kernel, with `old` replaced by `new`.
fn assemble(old: &str, new: &str, flags: &[&str]) -> Vec<u8> {
    let source = String::from_utf8(crate::fixture("src/assembly.s")).unwrap();
    let source = source.replace("s_endpgm", "s_nop 0\n  s_endpgm");
    assert!(source.contains(old), "{old}");
    link("k.s", &source.replace(old, new), flags)
}

fn with_data(data: &str, flags: &[&str]) -> Vec<u8> {
    assemble(
        ".rodata",
        &format!(".data\n.p2align 3\n{data}\n.rodata"),
        flags,
    )
}

const TANH: &str = "
define amdgpu_kernel void @k(ptr addrspace(1) %y, float %x) {
  %t = call float @__ocml_tanh_f32(float %x)
  store float %t, ptr addrspace(1) %y
  ret void
}
";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_call_of_an_undefined_function_is_refused_by_name() {
    for linkage in ["", "extern_weak"] {
        let source = format!("declare {linkage} float @__ocml_tanh_f32(float){TANH}");
        let defects = defects_of(&link("k.ll", &source, &[]));
        assert_eq!(
            (defects[0].kind.code().as_str(), &defects[0].symbol),
            ("invalid-binary", &None)
        );
        assert!(
            defects[0]
                .fix
                .contains("`__ocml_tanh_f32`, which it does not define")
        );
    }
    let defined = format!("define float @__ocml_tanh_f32(float %x) {{ ret float %x }}{TANH}");
    assert_eq!(defects_of(&link("k.ll", &defined, &["--emit-relocs"])), []);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn only_the_relocations_that_the_loader_can_apply_pass() {
    const LOCAL: &str = "here: .quad here";
    const EXPORTED: &str = ".globl here\n.type here,@object\nhere: .quad here";
    for sound in [".globl unused", LOCAL, EXPORTED] {
        assert_eq!(defects_of(&with_data(sound, &[])), [], "{sound}");
    }
    let refused: [(&str, &[&str], &str); 7] = [
        (".quad a, b, a", &[], "it uses `a`, `b`, which"),
        (".quad a, b, c, d, e, f, g", &[], "`e`, and more, which"),
        (".type a,@object\n.quad a + 8", &[], "it uses `a`, which"),
        (
            ".globl here\nhere: .quad here",
            &[],
            "neither a variable nor a function",
        ),
        (LOCAL, &["-z", "rel"], "passes over"),
        (LOCAL, &["--pack-dyn-relocs=relr"], "passes over"),
        (LOCAL, &["--pack-dyn-relocs=android"], "passes over"),
    ];
    for (data, flags, words) in refused {
        assert_defect(&with_data(data, flags), "invalid-binary", words);
    }

    // No linker leaves `R_AMDGPU_REL64`, which is 5, to the loader.
    let sound = with_data(LOCAL, &[]);
    let object = registry_formats::code_object::CodeObject::parse(&sound).unwrap();
    let table = object.section(".rela.dyn").unwrap();
    let type_at = table.as_ptr().addr() - sound.as_ptr().addr() + 8;
    assert_defect(
        &crate::patched(&sound, type_at, &[5]),
        "invalid-binary",
        "of type 5",
    );
}

/// The fixture is each of these after the edit that its defect advises.
#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_descriptor_and_the_entry_must_lie_where_the_hardware_looks() {
    assert_eq!(defects_of(&assemble("NAME", "k", &[])), []);
    for (old, new, words) in [
        (".p2align 6", ".long 0", "put `.p2align 6` before"),
        (
            ".p2align 8",
            ".p2align 8\ns_nop 0",
            "put `.p2align 8` before",
        ),
        (".text", ".data", "put `.text` before"),
    ] {
        assert_defect(&assemble(old, new, &[]), "invalid-binary", words);
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn assembly_may_not_contradict_its_metadata() {
    const END: &str = ".end_amdhsa_kernel";
    for (directive, words) in [
        (".amdhsa_group_segment_fixed_size 4096", "found 4096"),
        (".amdhsa_private_segment_fixed_size 32", "found 32"),
        (
            ".amdhsa_user_sgpr_kernarg_preload_length 2\n.amdhsa_user_sgpr_kernarg_preload_offset 11",
            "up to byte 52",
        ),
    ] {
        let object = assemble(END, &format!("{directive}\n{END}"), &[]);
        assert_defect(&object, "descriptor", words);
    }
    let more_registers = assemble(".vgpr_count: 4", ".vgpr_count: 9", &[]);
    assert_defect(&more_registers, "descriptor", "9 vector registers");

    let stack = assemble(
        ".vgpr_count: 4",
        ".vgpr_count: 4\n    .uses_dynamic_stack: true",
        &[],
    );
    let codes = Vec::from_iter(
        defects_of(&stack)
            .iter()
            .map(|defect| defect.kind.code().as_str()),
    );
    assert_eq!(codes, ["descriptor", "dynamic-stack"]);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn recursion_needs_a_dynamic_stack() {
    let kernel = "__attribute__((device_kernel)) void k(int* y) { *y = f(*y); }";
    let recursive = format!("int f(int n) {{ return n < 2 ? n : f(n - 1) / f(n - 2); }}{kernel}");
    let object = link("k.c", &recursive, &[]);
    assert_defect(
        &object,
        "dynamic-stack",
        "`k` needs a stack of unknown size",
    );
    assert!(!defects_of(&object)[0].kind.forbids_use());

    let plain = format!("int f(int n) {{ return n + 1; }}{kernel}");
    assert_eq!(defects_of(&link("k.c", &plain, &[])), []);
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_kernel_needs_a_function_symbol() {
    let untyped = assemble(".type NAME,@function", "", &[]);
    assert_defect(&untyped, "invalid-binary", "HIP cannot find `NAME`");
}
