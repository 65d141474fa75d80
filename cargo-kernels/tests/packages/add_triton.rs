//! `add` of what Triton wrote. What is expected comes from Triton's JSON and the Python source.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_device::{Hip, TestDevice};
use test_support::{ScratchCrate, python_with_triton, repository, stdout_of};
use toml_edit::DocumentMut;

use crate::add::new_crate;
use crate::{Run, kernels};

const TARGETS: [&str; 2] = ["gfx942", "gfx1100"];
const MATMUL_ARGS: &str =
    r#"args = ["a: *mut f32", "b: *mut f32", "c: *mut f32", "m: i32", "n: i32", "k: i32"]"#;

/// A copy of the folder that Triton wrote for the example.
fn example_output() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for target in TARGETS {
        let folder = copy.path().join(target);
        fs::create_dir(&folder).unwrap();
        let original = repository().join("examples/triton/kernels").join(target);
        for file in ["matmul.hsaco", "matmul.json", "matmul.ttir"] {
            fs::copy(original.join(file), folder.join(file)).unwrap();
        }
    }
    copy
}

fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

/// Adds `folder` to a new crate, which must then pass its audit without the folder.
fn added(name: &str, folder: &Path) -> (ScratchCrate, Run) {
    let scratch = new_crate(name);
    let run = kernels(scratch.root(), &["add", folder.to_str().unwrap()], 0);
    fs::remove_dir_all(folder).unwrap();
    kernels(scratch.root(), &["audit"], 0);
    (scratch, run)
}

#[test]
fn the_key_the_names_and_the_types_are_written() {
    let output = example_output();
    let (scratch, run) = added("add-triton", output.path());
    let manifest = scratch.read("Cargo.toml");
    let expected = format!(
        "kernels.matmul]\ntriton = true\n# Must be multiples of 16: a, b, c\n\
         # Integers whose sign is a guess: m, n, k\n{MATMUL_ARGS}\n"
    );
    assert!(manifest.contains(&expected), "{manifest}");
    assert!(run.stdout.contains("with_required_block("), "{run:?}");
}

#[test]
fn a_ttir_that_is_missing_or_anothers_gives_no_types() {
    let output = example_output();
    fs::remove_file(output.path().join("gfx942/matmul.ttir")).unwrap();
    let other = output.path().join("gfx1100/matmul.ttir");
    edit(&other, "%k: i32", "%k: i64");
    let (scratch, run) = added("add-triton-untyped", output.path());
    assert!(run.stderr.contains("matmul.ttir does not describe"));
    let manifest = scratch.read("Cargo.toml");
    assert!(manifest.contains("triton = true"), "{manifest}");
    assert!(manifest.contains("arg5: ") && !manifest.contains("arg6"));
}

#[test]
fn a_scratch_pointer_that_is_used_is_declared() {
    let output = example_output();
    let json = output.path().join("gfx942/matmul.json");
    edit(
        &json,
        "global_scratch_size\": 0",
        "global_scratch_size\": 8",
    );
    let (scratch, _) = added("add-triton-scratch", output.path());
    let manifest = scratch.read("Cargo.toml");
    assert!(manifest.contains("\"global_scratch: *mut c_void\""));
    assert!(!manifest.contains("profile_scratch"), "{manifest}");
}

#[test]
fn targets_whose_types_differ_get_an_entry_each() {
    let output = example_output();
    edit(
        &output.path().join("gfx942/matmul.ttir"),
        "%a: !tt.ptr<f32>",
        "%a: !tt.ptr<f64>",
    );
    let (scratch, _) = added("add-triton-two-types", output.path());
    let manifest = scratch.read("Cargo.toml");
    assert!(manifest.contains(MATMUL_ARGS), "{manifest}");
    assert!(manifest.contains("\"a: *mut f64\""), "{manifest}");
}

#[test]
fn the_json_follows_its_object_through_an_upgrade() {
    let output = example_output();
    let scratch = new_crate("add-triton-upgrade");
    let add = ["add", output.path().to_str().unwrap()];
    kernels(scratch.root(), &add, 0);
    fs::remove_dir_all(output.path().join("gfx1100")).unwrap();
    edit(&output.path().join("gfx942/matmul.json"), "8192", "9000");
    kernels(scratch.root(), &[add[0], add[1], "--allow-removals"], 0);

    assert!(scratch.read("kernels.lock").contains("dynamic-lds = 9000"));
    let copies = fs::read_dir(scratch.root().join("kernels")).unwrap();
    let copy = copies.flatten().next().unwrap().path();
    assert!(copy.join("gfx942/matmul.json").exists());
    assert!(copy.join("gfx942/matmul.ttir").exists());
    assert!(!copy.join("gfx1100").exists());
}

/// Stands for compiling the kernel again with `old` changed to `new` in its signature.
fn recompile(folder: &Path, old: &str, new: &str) {
    for target in TARGETS {
        edit(&folder.join(target).join("matmul.ttir"), old, new);
        let object = folder.join(target).join("matmul.hsaco");
        fs::write(&object, [fs::read(&object).unwrap(), vec![0]].concat()).unwrap();
    }
}

#[test]
fn a_type_that_changed_in_the_ttir_is_refused_until_args_have_it() {
    let scratch = new_crate("add-triton-new-type");
    scratch.copy_folder(example_output().path(), "kernels");
    kernels(scratch.root(), &["add", "kernels"], 0);
    let folder = scratch.root().join("kernels");
    recompile(&folder, "%a: !tt.ptr<f32>", "%a: !tt.ptr<f64>");
    let error = kernels(scratch.root(), &["accept"], 1).stderr;
    assert!(error.contains("write `a: *mut f64`"), "{error}");

    let upgraded = kernels(scratch.root(), &["add", "kernels"], 0).stdout;
    assert!(upgraded.contains("signature changed"), "{upgraded}");
    let expected = MATMUL_ARGS.replacen("f32", "f64", 1);
    assert!(scratch.read("Cargo.toml").contains(&expected));
}

#[test]
fn a_new_name_with_the_same_code_is_written_unless_a_comment_was_edited() {
    for note in ["", " (all are sizes)"] {
        let output = example_output();
        let scratch = new_crate("add-triton-new-name");
        let add = ["add", output.path().to_str().unwrap()];
        kernels(scratch.root(), &add, 0);
        let comment = format!("guess: m, n, k{note}");
        edit(
            &scratch.root().join("Cargo.toml"),
            "guess: m, n, k",
            &comment,
        );
        for target in TARGETS {
            edit(
                &output.path().join(target).join("matmul.ttir"),
                "%a:",
                "%x:",
            );
        }
        let printed = kernels(scratch.root(), &add, 0).stdout;
        let manifest = scratch.read("Cargo.toml");
        assert!(manifest.contains(&comment), "{manifest}");
        assert_eq!(manifest.contains("x: *mut f32"), note.is_empty());
        assert_eq!(printed.contains("wrote new `args`"), note.is_empty());
    }
}

#[test]
fn a_ttir_confirms_no_type_and_leaves_sign_and_const_to_the_user() {
    let output = example_output();
    let (scratch, _) = added("add-triton-unconfirmed", output.path());
    let manifest = scratch.root().join("Cargo.toml");
    edit(&manifest, "a: *mut f32", "a: *const f32");
    edit(&manifest, "m: i32", "m: u32");
    let audit = kernels(scratch.root(), &["audit"], 0);
    assert!(audit.stdout.contains("only Triton's .ttir"), "{audit:?}");
    assert!(audit.stdout.contains("of 6 arguments, 6 not checked"));

    edit(&manifest, r#""m: u32", "n: i32""#, r#""n: i32", "m: u32""#);
    let error = kernels(scratch.root(), &["audit"], 1).stderr;
    assert!(error.contains("error[arg-order]"), "{error}");

    edit(&manifest, ", \"k: i32\"", "");
    let error = kernels(scratch.root(), &["audit"], 1).stderr;
    assert!(error.contains(r#""c: *mut f32", "m: i32""#), "{error}");
}

#[test]
fn an_upgrade_with_no_ttir_keeps_the_names_and_types() {
    let output = example_output();
    let scratch = new_crate("add-triton-bare-upgrade");
    let add = ["add", output.path().to_str().unwrap()];
    kernels(scratch.root(), &add, 0);
    recompile(output.path(), "%a", "%a");
    for target in TARGETS {
        fs::remove_file(output.path().join(target).join("matmul.ttir")).unwrap();
    }
    let changes = kernels(scratch.root(), &add, 0).stdout;
    assert!(changes.contains("the new code has no .ttir"), "{changes}");
    assert!(scratch.read("Cargo.toml").contains(MATMUL_ARGS));
    assert!(!scratch.read("kernels.lock").contains("ttir"));
}

#[test]
fn an_object_that_no_launch_could_suit_is_left_out() {
    let output = example_output();
    edit(&output.path().join("gfx942/matmul.json"), "8192", "65537");
    let (scratch, run) = added("add-triton-too-large", output.path());
    assert!(run.stderr.contains("65537 bytes of LDS"), "{run:?}");
    let lock = scratch.read("kernels.lock");
    assert!(lock.contains("gfx1100") && !lock.contains("gfx942"));
}

#[test]
#[ignore = "needs Triton and HIP 6.3.3"]
fn what_real_triton_wrote_is_launched_through_real_hip() {
    let cache = tempfile::tempdir().unwrap();
    let output = tempfile::tempdir().unwrap();
    let script = repository().join("examples/triton/matmul.py");
    let mut python = python_with_triton(cache.path());
    stdout_of(python.arg(script).arg(output.path()));
    let expected = TARGETS.map(|target| threads_and_lds(&output.path().join(target)));
    assert_eq!(expected, [(256, 8192), (128, 16384)]);

    let (scratch, run) = added("add-real-triton", output.path());
    let (_, starter) = run.stdout.split_once("`cargo run`:\n").unwrap();
    let dry_run = starter.lines().find(|line| line.contains("dry_run("));
    let on_gpu = "let device = registry_runtime::Device::open(0)?;";
    let right = starter.replace(dry_run.unwrap(), on_gpu);
    let right = right.replace("Ok(())", "stream.synchronize()");
    let wrong = right.replace("with_required_block([1, 1, 1])", "new([1], [64])");
    scratch.write("src/main.rs", right);
    scratch.write("src/bin/triton-wrong-block.rs", wrong);
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    let programs = build(&scratch);

    for (target, (threads, lds)) in TARGETS.into_iter().zip(expected) {
        let device = TestDevice::new(Hip::V6, &[target]).without_kernels();
        let launched = device.output(&mut Command::new(programs.join("add-real-triton")));
        let [dispatch] = &launched.dispatches[..] else {
            panic!("{launched:?}")
        };
        assert!(launched.status.success(), "{launched:?}");
        assert_eq!((dispatch.block, dispatch.lds_size), ([threads, 1, 1], lds));

        let refused = device.output(&mut Command::new(programs.join("triton-wrong-block")));
        let reason = format!("Triton compiled this code for [{threads}, 1, 1]");
        assert!(refused.stderr.contains(&reason), "{refused:?}");
        assert!(!refused.status.success() && refused.dispatches.is_empty());
    }
}

fn threads_and_lds(folder: &Path) -> (u32, u32) {
    let json = fs::read(folder.join("matmul.json")).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let number = |key: &str| json[key].as_u64().unwrap() as u32;
    (number("num_warps") * number("warp_size"), number("shared"))
}

/// Builds the crate, and returns the folder of its programs.
fn build(scratch: &ScratchCrate) -> PathBuf {
    let messages = stdout_of(scratch.cargo("build").arg("--message-format=json"));
    for line in messages.lines() {
        let message: serde_json::Value = serde_json::from_str(line).unwrap();
        if let Some(program) = message["executable"].as_str() {
            return Path::new(program).parent().unwrap().to_owned();
        }
    }
    panic!("no program was built: {messages}")
}

#[test]
#[ignore = "needs Triton"]
fn tritons_cache_gives_an_entry_for_each_specialisation() {
    let cache = tempfile::tempdir().unwrap();
    let script = repository().join("cargo-kernels/tests/packages/specialisations.py");
    stdout_of(python_with_triton(cache.path()).arg(script));
    let (scratch, _) = added("add-triton-cache", cache.path());
    let manifest: DocumentMut = scratch.read("Cargo.toml").parse().unwrap();
    let entries = &manifest["package"]["metadata"]["kernel-registry"]["kernels"];
    let mut signatures = Vec::new();
    for (key, entry) in entries.as_table().unwrap() {
        assert_eq!(entry["triton"].as_bool(), Some(true), "{key}");
        if key.starts_with("scale") {
            // It has one object for each target.
            assert_eq!(entry["objects"].as_array().unwrap().len(), 2, "{manifest}");
        }
        let args = entry["args"].as_array().unwrap().iter();
        signatures.push(Vec::from_iter(args.map(|arg| arg.as_str().unwrap())).join(", "));
    }
    signatures.sort();
    let expected = [
        "type: *mut f32, table: *const u16, mask: *mut u8, flag: bool, half: u16, pair_0: i64, \
         pair_1: *mut i64",
        "values: *mut f32, factor: f32",
        "values: *mut f32, n: i32, factor: f32",
        "values: *mut u16, n: i32, factor: f32",
    ];
    assert_eq!(signatures, expected);
    for comment in [
        "# Must point to under 2 GiB: values\n",
        "# Triton's type is f16: values\n",
    ] {
        assert_eq!(
            manifest.to_string().matches(comment).count(),
            1,
            "{manifest}"
        );
    }
}
