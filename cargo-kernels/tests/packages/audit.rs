use insta::assert_snapshot;
use serde_json::{Value, json};
use test_builders::{CodeObject, Kernel};
use test_support::ScratchCrate;

use crate::kernels;

// llvm-cxxfilt: scale(unsigned int, float*, Params)
const SCALE: &str = r#"[package.metadata.kernel-registry]
objects = ["kernels/*"]
targets = ["gfx1100"]
kernels.scale = { args = ["n: u32", "x: *mut f32", "params: [u8; 16]"] }
"#;

fn object(target: &str, code: u8) -> Vec<u8> {
    CodeObject::new(target)
        .kernel(
            Kernel::new("_Z5scalejPf6Params")
                .value(4)
                .pointer()
                .value(16)
                .code(&[code; 4]),
        )
        .build()
}

fn pinned(name: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(name, SCALE);
    scratch.write("kernels/a", object("gfx1100", 0));
    kernels(scratch.root(), &["accept"], 0);
    scratch
}

#[test]
fn it_shows_what_each_argument_was_checked_against() {
    let scratch = pinned("audit-text");
    assert_snapshot!(kernels(scratch.root(), &["audit"], 0).stdout);
}

#[test]
fn findings_come_as_json_and_csv() {
    let scratch = pinned("audit-formats");
    scratch.write_manifest(&SCALE.replace("n: u32", "n: f32"));

    let report: Value =
        serde_json::from_str(&kernels(scratch.root(), &["audit", "--format", "json"], 1).stdout)
            .unwrap();
    let finding = &report["findings"][0];
    assert_eq!(
        json!([report["passed"], finding["code"], finding["line"]]),
        json!([false, "arg-type", 4])
    );
    assert_eq!(
        report["kernels"][0]["args"][1]["checked_against"],
        json!(["metadata", "mangled name"])
    );
    assert_snapshot!(kernels(scratch.root(), &["audit", "--format", "csv"], 1).stdout);
}

#[test]
fn a_package_that_would_lack_its_lock_or_an_object_fails() {
    let scratch = pinned("audit-packaging");
    let manifest = scratch.read("Cargo.toml");
    let with = |key: &str| {
        scratch.write(
            "Cargo.toml",
            manifest.replace("[package]\n", &format!("[package]\n{key}\n")),
        )
    };
    with(r#"exclude = ["*.lock", "kernels/"]"#);
    let run = kernels(scratch.root(), &["audit"], 1);
    assert!(
        run.stderr.contains("error[not-packaged]")
            && run.stderr.contains("kernels.lock, kernels/a"),
        "{}",
        run.stderr
    );

    with("exclude = [\"*.lock\"]\npublish = false");
    assert!(
        kernels(scratch.root(), &["audit"], 0)
            .stderr
            .contains("warning[not-packaged]")
    );
}

#[test]
fn accept_shows_what_it_pins_as_diff_does() {
    let scratch = pinned("accept-shows");
    scratch.copy(&scratch.root().join("kernels.lock"), "old.lock");
    scratch.write("kernels/a", object("gfx1100", 1));
    scratch.write("kernels/b", object("gfx90a", 0));

    let changes = "+ target added       scale  (gfx90a)\n~ only code changed  scale  (gfx1100)\n";
    assert_eq!(
        kernels(scratch.root(), &["accept"], 0).stdout,
        format!("{changes}wrote kernels.lock of accept-shows\n")
    );
    assert!(
        kernels(scratch.root(), &["diff", "old.lock", "kernels.lock"], 1)
            .stdout
            .starts_with(changes)
    );
    assert_eq!(
        kernels(scratch.root(), &["accept"], 0).stdout,
        "accept-shows has nothing new to pin\n"
    );
}

#[test]
fn packages_are_chosen_as_cargo_chooses_them() {
    let workspace = ScratchCrate::empty("audit-workspace");
    workspace.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"a\", \"b\", \"plain\"]",
    );
    for (name, metadata) in [("a", SCALE), ("b", SCALE), ("plain", "")] {
        workspace.write(
            &format!("{name}/Cargo.toml"),
            format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{metadata}"),
        );
        workspace.write(&format!("{name}/src/lib.rs"), "");
        workspace.write(&format!("{name}/kernels/a"), object("gfx1100", 0));
    }
    let root = workspace.root();
    kernels(root, &["accept", "-p", "a"], 0);
    kernels(&root.join("a/src"), &["audit"], 0);
    kernels(&root.join("a"), &["audit", "--workspace"], 1);
    kernels(root, &["accept", "--manifest-path", "b/Cargo.toml"], 0);
    assert_eq!(
        kernels(root, &["audit", "--format", "json"], 0)
            .stdout
            .lines()
            .count(),
        2
    );

    assert!(
        kernels(root, &["audit", "-p", "plain"], 2)
            .stderr
            .contains("has no `[package.metadata.kernel-registry]`")
    );
    assert!(
        kernels(root, &["audit", "-p", "c"], 2)
            .stderr
            .contains("a, b, plain")
    );
}

#[test]
fn every_format_gives_each_argument_one_of_four_outcomes() {
    let scratch = pinned("audit-outcomes");
    scratch.write_manifest(&SCALE.replace("n: u32", "n: std::ffi::c_ulonglong"));
    let audit = |format| kernels(scratch.root(), &["audit", "--format", format], 0).stdout;

    let report: Value = serde_json::from_str(&audit("json")).unwrap();
    let args = report["kernels"][0]["args"].as_array().unwrap();
    let outcomes: Vec<_> = args.iter().map(|arg| &arg["outcome"]).collect();
    assert_eq!(outcomes, ["left-to-rustc", "checked", "not-checked"]);
    assert_eq!(args[0]["checked_against"], json!([]));

    for format in ["text", "csv"] {
        let report = audit(format);
        let line = report
            .lines()
            .find(|line| line.contains("c_ulonglong"))
            .unwrap();
        assert!(line.contains("left to rustc"), "{line}");
        assert!(!line.contains("checked") && !line.ends_with(",1"), "{line}");
    }
}

#[test]
fn it_says_how_a_promise_was_tried() {
    let manifest = |length: &str| {
        format!(
            "[package.metadata.kernel-registry]\nobjects = ['kernels/*']\n\
             kernels.saxpy = {{ args = ['n: u32', 'a: f32', 'x: &[f32; n]', 'y: &mut [f32; {length}]'], \
             launch = {{ threads = ['n'], block = [256] }}, unsafe-assume-safe = true }}\n"
        )
    };
    let scratch = ScratchCrate::new("audit-promise", &manifest("n"));
    scratch.copy(&test_support::fixture("saxpy/gfx1100.hsaco"), "kernels/a");
    let run = |args: &[&str], status| kernels(scratch.root(), args, status);
    let json = |command| run(&[command, "--format", "json"], 0).stdout;

    let accepted = run(&["accept"], 0).stdout;
    let tally = &json("audit").parse::<Value>().unwrap()["kernels"][0]["trials"][0];
    let passed = tally["passed"].as_u64().unwrap();
    let expected = json!({
        "target": "gfx1100", "passed": passed, "trapped": 0, "out_of_steps": 0,
        "refuted": false, "could_not_run": null,
    });
    assert!(passed >= 50 && *tally == expected, "{tally}");
    let pinned: Value = json("accept").parse().unwrap();
    assert_eq!(pinned["trials"], json!({ "saxpy": [expected] }));
    let words = format!("held in {passed} small calls, which does not prove it");
    assert!(accepted.contains(&format!("tried 1 promise in {passed} small calls")));
    assert!(run(&["audit"], 0).stdout.contains(&words));
    let csv = run(&["audit", "--format", "csv"], 0).stdout;
    assert!(
        csv.contains(&format!("promise,saxpy,no fault,\"{words}\",\n")),
        "{csv}"
    );

    scratch.write_manifest(&manifest("n / 2"));
    let refusal = run(&["audit"], 1).stderr;
    let smallest = "saxpy(n = 1, a = 1.0, x = [zeros; 1], y = [zeros; 0])";
    assert!(refusal.contains(smallest), "{refusal}");
}
