//! Assembly kernels whose metadata is not what their code does.

use std::fs;
use std::process::Command;

use test_support::{ScratchCrate, fixture, stdout_of};

use super::{assert_has, build, edit_manifest, only_finding, quotes_of_the_help};
use crate::kernels;

/// The arguments of the fixture: pointers at 0 and 16, `pad` at 24, and four bytes at 32.
const MANIFEST: &str = r#"[package.metadata.kernel-registry]
objects = ["k.hsaco"]

[package.metadata.kernel-registry.kernels.k]
skip-args = ["pad"]
args = ["source: *const u8", "destination: *mut u8", "count: u32"]
"#;

const COUNT: &str =
    "      - {.name: element count, .offset: 32, .size: 4, .value_kind: by_value}\n";

/// Writes `k.hsaco`: the fixture with this `code`, and `more_args` after its last argument.
fn assemble(scratch: &ScratchCrate, code: &str, more_args: &[(&str, u32)]) {
    let mut args = COUNT.to_owned();
    for (name, offset) in more_args {
        args += &COUNT
            .replace("element count", name)
            .replace("32", &offset.to_string());
    }
    let source = fs::read_to_string(fixture("src/assembly.s")).unwrap();
    let source = source
        .replace("NAME", "k")
        .replace("s_endpgm", &format!("{code}\ns_endpgm"))
        .replace(COUNT, &args);
    scratch.write("k.s", source);
    let flags = "-target amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=4 k.s -o k.hsaco";
    let mut clang = Command::new("clang-19");
    stdout_of(clang.args(flags.split(' ')).current_dir(scratch.root()));
}

/// A crate that was pinned with a kernel that uses no argument, so that no lock is missing.
fn pinned(name: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("machine-code-{name}"), MANIFEST);
    assemble(&scratch, "s_nop 0", &[]);
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

fn multiplying(offset: u32) -> String {
    format!("s_load_dword s2, s[0:1], {offset}\ns_mul_i32 s3, s2, s2")
}

#[track_caller]
fn assert_refused(scratch: &ScratchCrate, words: &[&str]) {
    let run = kernels(scratch.root(), &["accept"], 1);
    assert_has(&(run.stdout + &run.stderr), words);
}

#[test]
#[ignore = "needs clang"]
fn a_pointer_may_reach_over_skipped_padding() {
    let scratch = ScratchCrate::new("machine-code-widening", "");
    let code = "s_load_dwordx2 s[2:3], s[0:1], 32\nglobal_store_dword v0, v1, s[2:3]";
    assemble(&scratch, code, &[("pad", 36)]);
    kernels(scratch.root(), &["add", "k.hsaco"], 0);
    let wide = "element_count: *mut c_void";
    assert_has(&scratch.read("Cargo.toml"), &[wide]);

    // A launch must send all eight bytes.
    scratch.write(
        "src/main.rs",
        r#"use registry_runtime::{Device, DevicePtr, Launch};
        mod kernels { registry_runtime::kernel_registry!(); }
        fn main() -> registry_runtime::Result<()> {
            let device = Device::dry_run("gfx90a")?;
            let stream = device.stream()?;
            let null = DevicePtr::<std::ffi::c_void>::null();
            let wide = null.cast::<u8>().offset(0x0807_0605_0403_0201).cast::<std::ffi::c_void>();
            // SAFETY: a dry run starts no kernel.
            unsafe { kernels::k(&stream, Launch::new([1], [1]), null, null, wide)? };
            print!("{:?}", &device.take_launches()[0].args[32..40]);
            Ok(())
        }"#,
    );
    let sent = stdout_of(&mut Command::new(scratch.build()));
    assert_eq!(sent, "[1, 2, 3, 4, 5, 6, 7, 8]");

    edit_manifest(&scratch, wide, "element_count: u32");
    assert_has(&build(&scratch, false), &["arg-kind", "global_store_dword"]);
    let finding = only_finding(&scratch);
    assert_eq!(quotes_of_the_help(&finding)[0], wide);
}

#[test]
#[ignore = "needs clang"]
fn a_pointer_may_not_reach_over_another_argument() {
    let scratch = ScratchCrate::new("machine-code-no-widening", MANIFEST);
    let code = "s_load_dwordx2 s[2:3], s[0:1], 32\nglobal_store_dword v0, v1, s[2:3]";
    assemble(&scratch, code, &[("high", 36)]);
    edit_manifest(&scratch, "count: u32", "count: *mut u8\", \"high: u32");
    assert_refused(&scratch, &["error[arg-"]);
}

#[test]
#[ignore = "needs clang"]
fn a_skipped_argument_must_not_be_used() {
    let scratch = pinned("skipped");
    assemble(&scratch, &multiplying(24), &[]);
    let help = "take that argument out of `skip-args`, and declare it";
    assert_refused(&scratch, &["error[field-layout]", "s_mul_i32", help]);

    edit_manifest(&scratch, "skip-args = [\"pad\"]\n", "");
    edit_manifest(&scratch, "\"count", "\"pad: u64\", \"count");
    kernels(scratch.root(), &["accept"], 0);
}

#[test]
#[ignore = "needs clang"]
fn bytes_with_no_argument_must_not_be_used() {
    let scratch = pinned("undeclared");
    assemble(&scratch, &multiplying(40), &[]);
    let waiver = "allow = [\"field-layout\"]";
    let help = "add the argument to the kernel's metadata";
    assert_refused(&scratch, &["uses offset 40", "s_mul_i32", help, waiver]);
    let shown = kernels(scratch.root(), &["inspect", "k.hsaco", "--uses"], 0);
    assert_has(&shown.stdout, &["40     4  undeclared"]);

    edit_manifest(&scratch, "skip-args", &format!("{waiver}\nskip-args"));
    kernels(scratch.root(), &["accept"], 0);
    scratch.write_manifest(MANIFEST);
    assert_has(&build(&scratch, false), &["uses offset 40"]);

    assemble(&scratch, &multiplying(40), &[("more", 40)]);
    edit_manifest(&scratch, "count: u32", "count: u32\", \"more: u32");
    kernels(scratch.root(), &["accept"], 0);
}
