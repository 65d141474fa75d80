//! Reports as a person reads them: one entry for each cause, in lines that fit a terminal.

use insta::assert_snapshot;
use serde_json::{Value, json};
use test_builders::{Arg, CodeObject, Compression, Fatbin, Kernel, bundle, dll, ptx};
use test_support::{ScratchCrate, corpus};

use crate::kernels;

fn package(name: &str, keys: &str) -> ScratchCrate {
    ScratchCrate::new(
        name,
        &format!("[package.metadata.kernel-registry]\n{keys}\n"),
    )
}

fn kernel(name: &str) -> Kernel {
    Kernel::new(name).value(4).pointer()
}

fn object(target: &str, kernels: impl IntoIterator<Item = Kernel>) -> Vec<u8> {
    CodeObject::new(target).kernels(kernels).build()
}

/// What the command prints on both streams, in which no line may pass 100 columns.
#[track_caller]
fn shown(scratch: &ScratchCrate, args: &[&str], status: i32) -> String {
    let run = kernels(scratch.root(), args, status);
    let text = run.stdout + &run.stderr;
    for line in text.lines() {
        assert!(line.chars().count() <= 100, "too long: {line}\nin:\n{text}");
    }
    text
}

/// Only the findings of an audit that fails.
#[track_caller]
fn findings(scratch: &ScratchCrate) -> String {
    let text = shown(scratch, &["audit"], 1);
    text[text.find("error[").unwrap()..].to_owned()
}

#[track_caller]
fn json_of(scratch: &ScratchCrate, args: &[&str], status: i32) -> Value {
    let args = [args, &["--format", "json"]].concat();
    serde_json::from_str(&kernels(scratch.root(), &args, status).stdout).unwrap()
}

#[test]
fn other_limits_are_never_only_code() {
    let scratch = package("reports-limits", "objects = ['k']\nkernels.k = {}");
    let old = kernel("k").wave_size(32).max_block_size(1024);
    let new = kernel("k").wave_size(64).lds_size(4096).max_block_size(256);
    scratch.write("old", object("gfx1100", [old]));
    scratch.copy(&scratch.root().join("old"), "k");
    shown(&scratch, &["accept"], 0);
    scratch.write("k", object("gfx1100", [new]));

    let was = "wave size 32, LDS 0 bytes, block limit 1024 threads";
    let now = "wave size 64, LDS 4096 bytes, block limit 256 threads";
    let entry = format!("! limits changed     k  (gfx1100)\n    was  {was}\n    now  {now}\n");
    assert!(shown(&scratch, &["diff", "old", "k"], 1).starts_with(&entry));
    let change = &json_of(&scratch, &["diff", "old", "k"], 1)["changes"][0];
    assert_eq!(
        json!([
            change["kind"],
            change["target"],
            change["old"],
            change["new"]
        ]),
        json!(["limits-changed", "gfx1100", was, now])
    );
    let finding = &json_of(&scratch, &["audit"], 1)["findings"][0];
    assert_eq!(
        json!([finding["code"], finding["expected"], finding["found"]]),
        json!(["code-changed", was, now])
    );
    assert!(shown(&scratch, &["accept"], 0).starts_with(&entry));
}

#[test]
fn the_limits_of_a_phase_count_and_so_does_a_new_phase() {
    let keys = "objects = ['k']\nkernels.k.optional-phases = ['{}_*']";
    let scratch = package("reports-phase-limits", keys);
    scratch.write("k", object("gfx90a", [kernel("k"), kernel("k_prep")]));
    shown(&scratch, &["accept"], 0);
    let prep = kernel("k_prep").required_block([64, 1, 1]);
    scratch.write("k", object("gfx90a", [kernel("k"), prep, kernel("k_post")]));
    let text = shown(&scratch, &["accept"], 0);
    let now = "now  required block of `k_prep` [64, 1, 1], phases `k_post` and `k_prep`";
    assert!(text.contains(now), "{text}");
}

#[test]
fn a_lock_without_wave_sizes_is_up_to_date_and_cannot_vouch_for_them() {
    let scratch = package("reports-old-lock", "objects = ['k']\nkernels.k = {}");
    scratch.write("k", object("gfx1100", [kernel("k").wave_size(32)]));
    shown(&scratch, &["accept"], 0);
    let lock = scratch.read("kernels.lock");
    assert!(lock.contains(", wave-size = 32"), "{lock}");
    scratch.write("kernels.lock", lock.replace(", wave-size = 32", ""));
    shown(&scratch, &["audit"], 0);

    scratch.write("k", object("gfx1100", [kernel("k").wave_size(64)]));
    let text = shown(&scratch, &["accept"], 0);
    assert!(
        text.contains("the wave size was not compared") && !text.contains("only code"),
        "{text}"
    );
}

const FAMILY: &str = "\
objects = ['native/plain/*']
variants.fp8 = ['native/fp8/*']
variants.fast = ['native/fast/*']
kernels.encoder = { symbols = ['encoder_layer_*'], optional-phases = ['{}_prep'] }";

/// Members with a phase, for two targets, as plain code and in two variants.
fn family(name: &str, members: usize) -> ScratchCrate {
    let scratch = package(name, FAMILY);
    for (code, folder) in [(1, "plain"), (2, "fp8"), (3, "fast")] {
        for target in ["gfx1100", "gfx1201"] {
            let mut all = Vec::new();
            for member in 0..members {
                all.push(kernel(&format!("encoder_layer_{member}")).code(&[code; 4]));
                all.push(kernel(&format!("encoder_layer_{member}_prep")));
            }
            scratch.write(&format!("native/{folder}/{target}"), object(target, all));
        }
    }
    scratch
}

#[test]
fn a_large_family_with_variants_fits_the_terminal() {
    let scratch = family("reports-family", 40);
    assert_snapshot!(shown(&scratch, &["accept"], 0));
    shown(&scratch, &["audit"], 0);
    scratch.remove("native/fp8/gfx1201");
    assert_snapshot!(findings(&scratch));
    assert_snapshot!(shown(&scratch, &["accept"], 0));
}

#[test]
fn the_audit_shows_variants_members_phases_and_releases() {
    let scratch = family("reports-audit", 2);
    let keys = FAMILY.replace(
        " }",
        ", replaces = 'net' }\nlibraries.net.paths = ['vendor/*']",
    );
    scratch.write_manifest(&format!("[package.metadata.kernel-registry]\n{keys}\n"));
    let params: &[&str] = &[".u32", ".u64"];
    let text = ptx(&[("encoder_layer_0", params), ("encoder_layer_1", params)]);
    for (file, sm) in [("vendor/net-1.dll", 80), ("vendor/net-2.dll", 90)] {
        let fatbin = Fatbin::new().ptx(sm, &text, Compression::Lz4).build();
        scratch.write(file, dll(&[&fatbin]));
    }
    scratch.remove("native/fp8/gfx1100");
    scratch.write(
        "native/fast/gfx1201",
        object("gfx1201", [kernel("encoder_layer_1")]),
    );
    shown(&scratch, &["accept"], 0);
    assert_snapshot!(shown(&scratch, &["audit"], 0));

    let audited = &json_of(&scratch, &["audit"], 0)["kernels"][0];
    let code = json!({
        "symbol": "encoder_layer_0", "target": "gfx1201", "variant": "fp8",
        "file": "native/fp8/gfx1201", "phases": ["encoder_layer_0_prep"],
    });
    assert!(
        audited["code"].as_array().unwrap().contains(&code),
        "{audited}"
    );
    assert_eq!(audited["releases"][1]["file"], "vendor/net-2.dll");
    assert_eq!(audited["targets"], json!(["gfx1100", "gfx1201"]));
}

#[test]
fn a_file_that_is_copied_over_another_names_the_overwritten_one() {
    for (from, to) in [("fp8", "fast"), ("fast", "fp8")] {
        let scratch = family("reports-overwritten", 1);
        shown(&scratch, &["accept"], 0);
        let [from, to] = [from, to].map(|variant| format!("native/{variant}/gfx1201"));
        scratch.copy(&scratch.root().join(&from), &to);
        let text = findings(&scratch);
        assert!(
            text.contains(&format!("changed in {to} (gfx1201)")),
            "{text}"
        );
        assert!(!text.contains(&from), "{text}");
    }
}

fn library(targets: &[&str], code: u8) -> Vec<u8> {
    let mut objects = Vec::new();
    for target in targets {
        let all = ["a", "b", "c", "d"].map(|name| kernel(name).code(&[code; 4]));
        objects.push((*target, object(target, all)));
    }
    bundle(&Vec::from_iter(
        objects.iter().map(|(target, bytes)| (*target, &bytes[..])),
    ))
}

#[test]
fn a_new_release_gives_one_finding_for_each_cause() {
    let scratch = package(
        "reports-release",
        "objects = ['lib']\nkernels = { a = {}, b = {}, c = {}, d = {} }",
    );
    let old = [
        "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1101",
    ];
    scratch.write("lib", library(&old, 0));
    scratch.write("old", library(&old, 0));
    shown(&scratch, &["accept"], 0);
    scratch.write(
        "lib",
        library(&["gfx908:xnack-", "gfx942", "gfx950", "gfx11-generic"], 1),
    );
    assert_snapshot!(findings(&scratch));
    assert_snapshot!(shown(&scratch, &["accept"], 0));

    let report = json_of(&scratch, &["diff", "old", "lib"], 1);
    let changes = report["changes"].as_array().unwrap();
    for (target, served_by) in [("gfx1100", json!(["gfx11-generic"])), ("gfx90a", json!([]))] {
        let change = changes.iter().find(|it| it["target"] == target).unwrap();
        assert_eq!(
            json!([change["kind"], change["served_by"]]),
            json!(["target-removed", served_by])
        );
    }
}

#[test]
fn long_layouts_are_shown_around_their_first_difference() {
    let scratch = package(
        "reports-layouts",
        "objects = ['k']\nkernels.pa.symbols = ['pa_*']",
    );
    let member = |name, pointer_at| {
        let mut kernel = Kernel::new(name);
        for index in 0..60 {
            let arg = if index == pointer_at {
                Arg::pointer(index * 16)
            } else {
                Arg::value(index * 16, 4)
            };
            kernel = kernel.arg(arg.named(&format!("stride_of_the_dimension_{index}")));
        }
        kernel
    };
    scratch.write(
        "k",
        object("gfx942", [member("pa_a", 40), member("pa_b", 42)]),
    );
    assert_snapshot!(shown(&scratch, &["accept"], 1));
}

#[test]
fn a_fault_of_a_whole_object_is_one_finding() {
    let scratch = package(
        "reports-object",
        "objects = ['k']\nkernels = { a = {}, b = {} }",
    );
    let code = CodeObject::new("gfx942").kernels([kernel("a"), kernel("b")]);
    scratch.write("k", code.needs("helper").build());
    let report = json_of(&scratch, &["accept"], 1);
    assert_eq!(report["findings"].as_array().unwrap().len(), 1, "{report}");
}

#[test]
fn folders_are_compared_by_their_kernels() {
    let scratch = ScratchCrate::empty("reports-folders");
    let with_code = |target, name, code| object(target, [kernel(name).code(&[code; 4])]);
    for side in ["old", "new"] {
        scratch.write(&format!("{side}/README"), side);
        scratch.write(
            &format!("{side}/gfx942/same.co"),
            with_code("gfx942", "same", 0),
        );
        scratch.write(
            &format!("{side}/gfx942/{side}-name.co"),
            with_code("gfx942", "moved", 0),
        );
    }
    scratch.write("old/gfx950/same.co", with_code("gfx950", "same", 0));
    scratch.write("old/gfx950/moved.co", with_code("gfx950", "moved", 0));
    scratch.write("new/gfx950/fresh.co", with_code("gfx950", "fresh", 0));
    for (side, fast, exact) in [("old", 1, 2), ("new", 2, 1)] {
        scratch.write(
            &format!("{side}/fast.co"),
            with_code("gfx942", "swapped", fast),
        );
        scratch.write(
            &format!("{side}/exact.co"),
            with_code("gfx942", "swapped", exact),
        );
    }
    assert_snapshot!(shown(&scratch, &["diff", "old", "new"], 1));
    assert_eq!(
        shown(&scratch, &["diff", "old", "old"], 0),
        "3 kernels the same\n"
    );
    let report = json_of(&scratch, &["diff", "old", "new"], 1);
    assert_eq!(report["changes"][0]["files"], json!(["gfx950/fresh.co"]));

    scratch.write("texts/README", "hello");
    let run = kernels(scratch.root(), &["diff", "old", "texts"], 2);
    assert!(
        run.stderr.contains("texts: has no file with a kernel"),
        "{run:?}"
    );
    scratch.write("new/cut.co", &with_code("gfx942", "cut", 0)[..200]);
    let run = kernels(scratch.root(), &["diff", "old", "new"], 2);
    assert!(
        run.stderr.contains("cut.co") && run.stdout.is_empty(),
        "{run:?}"
    );
}

#[test]
fn code_in_a_folder_that_is_not_read_is_named() {
    let scratch = ScratchCrate::empty("reports-unread");
    for side in ["old", "new"] {
        scratch.write(&format!("{side}/k.co"), object("gfx942", [kernel("k")]));
    }
    scratch.write("new/k.bc", b"BC\xc0\xde");
    let text = shown(&scratch, &["diff", "old", "new"], 1);
    assert!(text.contains("differs\n    in new/k.bc\n"), "{text}");
    let run = kernels(scratch.root(), &["diff", "old", "new/k.bc"], 2);
    assert!(
        run.stderr
            .contains("cannot be compared: it is LLVM bitcode"),
        "{run:?}"
    );
}

#[test]
fn the_lds_in_tritons_json_is_a_limit() {
    let scratch = ScratchCrate::empty("reports-triton");
    for (side, lds) in [("old", 8192), ("new", 4096)] {
        let code = kernel("k").wave_size(64).max_block_size(256);
        scratch.write(&format!("{side}/k.hsaco"), object("gfx942", [code]));
        let json = json!({
            "name": "k", "arch": "gfx942", "num_warps": 4, "warp_size": 64, "shared": lds,
        });
        scratch.write(&format!("{side}/k.json"), json.to_string());
    }
    assert_snapshot!(shown(&scratch, &["diff", "old", "new"], 1));
}

#[test]
#[ignore = "needs the corpus"]
fn two_releases_of_the_jax_plugin() {
    let scratch = package("reports-jax", "objects = ['linalg.so']\ngenerate = ['*']");
    scratch.copy(&corpus("A2"), "linalg.so");
    shown(&scratch, &["accept"], 0);
    scratch.copy(&corpus("A3"), "linalg.so");
    let text = findings(&scratch);
    // Targets came, went and were replaced, and the code of gfx1030 changed.
    assert!(text.matches("error[").count() == 4, "{text}");
    let about = |target: &str| {
        let mut each = text
            .split("error[")
            .filter(|it| it.starts_with("outdated-lock"));
        each.find(|it| it.contains(target)).unwrap()
    };
    assert!(
        about("gfx90a").contains("no code is left for those GPUs"),
        "{text}"
    );
    assert!(about("gfx1100").contains("gfx11-generic"), "{text}");
    shown(&scratch, &["accept"], 0);
}

#[test]
#[ignore = "needs the corpus"]
fn the_paged_attention_kernels_of_aiter() {
    let scratch = package(
        "reports-aiter",
        "objects = ['pa/*.co']\nkernels.pa.symbols = ['*pa_*']",
    );
    scratch.copy_folder(&corpus("A8").join("gfx942/pa"), "pa");
    let text = shown(&scratch, &["accept"], 1);
    assert!(text.contains("error[layout-differs]"), "{text}");
    let marked = text.lines().find(|line| line.trim_start().starts_with('>'));
    assert!(marked.is_some_and(|line| line.contains(": ")), "{text}");
}
