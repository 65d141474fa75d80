//! `saxpy(unsigned n, float a, const float *x, float *y)`, which is `extern "C"` and has no DWARF.

use test_builders::{CodeObject, Kernel};
use test_support::{ScratchCrate, fixture};

use super::{assert_has, audit, build, edit_manifest, only_finding, quotes_of_the_help};
use crate::kernels;

const MANIFEST: &str = r#"[package.metadata.kernel-registry]
objects = ["saxpy.hsaco"]

[package.metadata.kernel-registry.kernels.saxpy]
args = ["n: u32", "a: f32", "x: *const f32", "y: *mut f32"]
"#;

struct Mistake {
    right: &'static str,
    wrong: &'static str,
    code: &'static str,
    /// A part of the mnemonic that proves it, in each family.
    instruction: &'static str,
}

const MISTAKES: [Mistake; 3] = [
    Mistake {
        right: "a: f32",
        wrong: "a: u32",
        code: "arg-type",
        instruction: "v_fmac_f32",
    },
    Mistake {
        right: "n: u32",
        wrong: "n: f32",
        code: "arg-type",
        instruction: "_gt_u32",
    },
    Mistake {
        right: "y: *mut f32",
        wrong: "y: *const f32",
        code: "const-pointer",
        instruction: "global_store_",
    },
];

fn unpinned(name: &str, object: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(&format!("machine-code-{name}"), MANIFEST);
    scratch.copy(&fixture(&format!("saxpy/{object}.hsaco")), "saxpy.hsaco");
    scratch
}

fn pinned(name: &str, object: &str) -> ScratchCrate {
    let scratch = unpinned(name, object);
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

#[test]
fn accept_and_a_build_refuse_each_mistake_until_its_help_is_followed() {
    for object in ["gfx90a", "gfx942", "gfx1030-v4", "gfx1100", "gfx1201"] {
        let scratch = pinned("mistakes", object);
        let lock = scratch.read("kernels.lock");
        for mistake in MISTAKES {
            edit_manifest(&scratch, mistake.right, mistake.wrong);
            let words = [&format!("error[{}]", mistake.code), mistake.instruction];
            let refused = kernels(scratch.root(), &["accept"], 1);
            assert_has(&(refused.stdout + &refused.stderr), &words);
            assert_has(&build(&scratch, false), &words);

            let finding = only_finding(&scratch);
            edit_manifest(&scratch, mistake.wrong, quotes_of_the_help(&finding)[0]);
            assert_has(&scratch.read("Cargo.toml"), &[MANIFEST]);
        }
        kernels(scratch.root(), &["accept"], 0);
        assert_eq!(scratch.read("kernels.lock"), lock);
        assert!(!build(&scratch, true).contains("warning"));
    }
}

#[test]
fn the_waiver_that_the_help_names_is_taken() {
    for mistake in MISTAKES {
        let scratch = pinned("waiver", "gfx1100");
        edit_manifest(&scratch, mistake.right, mistake.wrong);
        let finding = only_finding(&scratch);
        let waiver = quotes_of_the_help(&finding).pop().unwrap();
        edit_manifest(&scratch, "args = ", &format!("{waiver}\nargs = "));
        kernels(scratch.root(), &["accept"], 0);
        build(&scratch, true);
    }
}

#[test]
fn the_audit_calls_only_the_float_checked() {
    let report = audit(&pinned("outcomes", "gfx1100"));
    let args = report["kernels"][0]["args"].as_array().unwrap();
    let outcomes = Vec::from_iter(args.iter().map(|arg| &arg["outcome"]));
    // The code shows neither a sign nor a pointee.
    assert_eq!(
        outcomes,
        ["not-checked", "checked", "not-checked", "not-checked"]
    );
    assert_eq!(args[1]["checked_against"][1], "machine code");
}

#[test]
fn one_targets_code_does_not_vouch_for_anothers() {
    let scratch = unpinned("two-targets", "gfx1100");
    let unreadable = Kernel::new("saxpy").value(4).value(4).pointer().pointer();
    let object = CodeObject::new("gfx90a").kernel(unreadable.code(&[0xff; 8]));
    scratch.write("more.hsaco", object.build());
    edit_manifest(&scratch, "objects = [", "objects = [\"more.hsaco\", ");
    kernels(scratch.root(), &["accept"], 0);
    let float = audit(&scratch)["kernels"][0]["args"][1].to_string();
    assert_has(&float, &["not-checked", "unknown instruction"]);
}

#[test]
fn add_declares_what_the_code_shows_and_marks_the_guess() {
    let scratch = unpinned("add", "gfx942");
    scratch.write_manifest("");
    let added = kernels(scratch.root(), &["add", "saxpy.hsaco"], 0);
    assert!(!added.stdout.contains("may be a float"));
    let words = [
        "# Integers whose sign is a guess: arg0\n",
        "arg0: u32",
        "arg1: f32",
        "arg3: *mut c_void",
    ];
    assert_has(&scratch.read("Cargo.toml"), &words);
    kernels(scratch.root(), &["accept"], 0);
}

#[test]
fn with_no_lock_a_build_reads_the_code_itself() {
    let scratch = unpinned("no-lock", "gfx1100");
    edit_manifest(&scratch, "objects = [", "lock = false\nobjects = [");
    edit_manifest(&scratch, "a: f32", "a: u32");
    assert_has(&build(&scratch, false), &["error[arg-type]", "v_fmac_f32"]);
}
