use std::fs;

use serde_json::json;
use tempfile::TempDir;
use test_builders::{
    Arg, CodeObject, Compression, Fatbin, Kernel, bundle, bundle_with_ids, dll, ptx,
};
use test_support::fixture;

use crate::{layout, list, reports, run, run_in};

pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn object(target: &str) -> CodeObject {
    CodeObject::new(target).kernel(Kernel::new("k").pointer())
}

fn nvidia_dll() -> Vec<u8> {
    let text = ptx(&[
        ("_Z4blur6Params", &[".align 8 .b8 [40]"]),
        ("fill", &[".u16", ".u64"]),
    ]);
    let fatbin = Fatbin::new()
        .ptx(90, &text, Compression::Lz4)
        .ptx(120, &text, Compression::Zstd);
    dll(&[&fatbin.cubin(90, b"code").build()])
}

#[test]
fn the_summary_gives_containers_targets_versions_counts_and_sizes() {
    insta::assert_snapshot!(
        "amd_summary",
        run("inspect containers/host.dll").is(0, &[]).stdout
    );
    let folder = folder(&[("nv.dll", &nvidia_dll())]);
    insta::assert_snapshot!(
        "nvidia_summary",
        run_in(folder.path(), "inspect nv.dll").is(0, &[]).stdout
    );
}

#[test]
fn json_has_the_promised_fields() {
    let [report] = &run("inspect saxpy/gfx90a-xnack-off.hsaco --format json").json()[..] else {
        panic!("one line");
    };
    assert_eq!(
        [&report["version"], &report["path"]],
        [&json!(1), &json!("saxpy/gfx90a-xnack-off.hsaco")]
    );
    assert_eq!(report["ptx_modules"], json!([]));
    assert_eq!(report["code_objects"][0]["target"], "gfx90a:xnack-");
    let kernel = &report["code_objects"][0]["kernels"][0];
    assert_eq!(
        [&kernel["name"], &kernel["kernarg_size"]],
        [&json!("saxpy"), &json!(280)]
    );
    assert_eq!(layout(kernel), "0:4 4:4 8:8 16:8");
    assert_eq!(
        kernel["args"][2],
        json!({"offset": 8, "size": 8, "kind": "global_buffer"})
    );

    let report = &reports(folder(&[("nv.dll", &nvidia_dll())]).path())[0];
    assert_eq!(report["code_objects"], json!([]));
    let module = &report["ptx_modules"][1];
    assert_eq!(
        [&module["target"], &module["kernels"][1]["name"]],
        ["sm_120", "fill"]
    );
    assert_eq!(layout(&module["kernels"][1]), "0:2 8:8");
}

#[test]
fn one_library_can_hold_code_for_both_vendors() {
    let amd = object("gfx942").build();
    let nvidia = Fatbin::new().cubin(90, b"code").build();
    let folder = folder(&[("both.dll", &dll(&[&nvidia, &amd, &nvidia, &amd, &nvidia]))]);
    run_in(folder.path(), "inspect both.dll").is(0, &["2 bare code objects", "3 fatbins"]);
}

#[test]
fn the_format_is_told_by_magic_and_not_by_extension() {
    let read = |name| fs::read(fixture(name)).unwrap();
    let folder = folder(&[
        ("a.hsaco", &read("saxpy/gfx1100.hsaco")),
        ("b.hsaco", &read("containers/plain.hipfb")),
        (
            "é and space/c.hsaco",
            &read("containers/compressed-v3.hipfb"),
        ),
        ("notes.hsaco", b"only text"),
    ]);
    let reports = reports(folder.path());
    let layouts = reports
        .iter()
        .map(|report| layout(&report["code_objects"][0]["kernels"][0]));
    assert_eq!(layouts.collect::<Vec<_>>(), ["0:4 4:4 8:8 16:8"; 3]);
    assert!(reports[2]["path"].as_str().unwrap().contains("é and space"));
    run_in(folder.path(), "inspect .").is(0, &["4 files", "no GPU code in 1 file: it is text"]);
}

#[test]
fn a_kernel_is_shown_with_its_resources_and_a_picture_of_its_bytes() {
    let kernel = Kernel::new("_ZN4demo4fillIhEEvPT_S1_d").arg(Arg::pointer(0).named("out"));
    let kernel = kernel
        .value(1)
        .value(8)
        .hidden_block()
        .lds_size(512)
        .required_block([64, 2, 1]);
    let [a, b] =
        ["gfx90a", "gfx1100"].map(|target| CodeObject::new(target).kernel(kernel.clone()).build());
    let folder = folder(&[
        ("fill.co", &bundle(&[("gfx90a", &a), ("gfx1100", &b)])),
        ("nv.dll", &nvidia_dll()),
    ]);
    insta::assert_snapshot!(
        "kernel",
        run_in(folder.path(), "inspect fill.co nv.dll --kernel fill")
            .is(0, &[])
            .stdout
    );
}

#[test]
fn a_pattern_matches_the_symbol_the_signature_or_the_name() {
    let names = |pattern: &str| {
        let ran = run(&format!(
            "inspect assorted/gfx1100.hsaco --format json --kernel {pattern}"
        ));
        let report = &ran.json()[0];
        let kernels = list(&report["code_objects"][0], "kernels").iter();
        (
            ran.status,
            kernels
                .map(|k| k["name"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    assert_eq!(names("blur"), (0, "blur".to_owned()));
    assert_eq!(names("blur*"), (0, "blur blur_prep".to_owned()));
    for pattern in [
        "_ZN4demo*",
        "scale",
        "demo::scale",
        "demo::scale<float>",
        "*int)",
    ] {
        assert_eq!(
            names(pattern),
            (0, "_ZN4demo5scaleIfEEvPT_S1_i".to_owned()),
            "{pattern}"
        );
    }
    run("inspect assorted --kernel blu").is(1, &["no kernel matches `blu`"]);
}

#[test]
fn target_says_whether_the_code_runs_and_why_not() {
    for (args, status, words) in [
        (
            "containers/plain.hipfb --target gfx90a:xnack-",
            0,
            "with the code for gfx90a",
        ),
        (
            "saxpy/gfx11-generic-v6.hsaco --target gfx1152",
            0,
            "with the code for gfx11-generic",
        ),
        (
            "saxpy/gfx1100.hsaco --target gfx1103",
            1,
            "no code for gfx1103, only for gfx1100",
        ),
        (
            "saxpy/gfx1100.hsaco --target gfx11-generic",
            1,
            "no code for gfx1101",
        ),
        (
            "saxpy/gfx90a-xnack-on.hsaco --target gfx90a:xnack-",
            1,
            "the device has xnack-",
        ),
        (
            "saxpy/gfx90a-xnack-on.hsaco --target gfx90a",
            1,
            "gfx90a may have xnack-",
        ),
        (
            "containers/host.so --target gfx90a",
            1,
            "bundle at offset 0x1000: there is no code",
        ),
        ("saxpy --target gfx942", 0, "(1 of 10 files)"),
        (
            "saxpy --target gfx908",
            1,
            "2 files: there is no code for gfx908, only for gfx1100",
        ),
        (
            "containers --target gfx90a",
            1,
            "host.so: bundle at offset 0x1000",
        ),
        ("saxpy --target gfx110O", 2, "did you mean `gfx1100`?"),
    ] {
        run(&format!("inspect {args}")).is(status, &[words]);
    }
    let ran = run("inspect saxpy/gfx942.hsaco --target gfx950 --format json");
    let verdict = &ran.is(1, &[]).json()[0]["verdict"];
    assert_eq!(
        (&verdict["runs"], list(verdict, "reasons").len()),
        (&json!(false), 1)
    );
}

#[test]
fn target_with_kernel_asks_about_each_of_those_kernels() {
    // The bundle has `saxpy` for both targets; a bare object has it for a third.
    run("inspect containers/host.so --kernel saxpy --target gfx90a").is(0, &["runs on gfx90a"]);
    run("inspect containers/host.so --kernel saxpy --target gfx1201").is(0, &["runs on gfx1201"]);
    run("inspect containers/host.so --kernel [bs]* --target gfx90a")
        .is(1, &["`blur`: there is no"]);
    let both = object("gfx90a").kernel(Kernel::new("k2")).build();
    let folder = folder(&[(
        "k.co",
        &bundle(&[("gfx90a", &both), ("gfx942", &object("gfx942").build())]),
    )]);
    run_in(folder.path(), "inspect k.co --kernel k* --target gfx942").is(1, &["`k2`: there is no"]);
}

#[test]
fn target_needs_code_that_hip_can_load_for_every_setting() {
    let [on, off] = ["gfx90a:xnack+", "gfx90a:xnack-"].map(|target| object(target).build());
    let folder = folder(&[
        (
            "both",
            &bundle(&[("gfx90a:xnack+", &on), ("gfx90a:xnack-", &off)]),
        ),
        ("split/on", &on),
        ("split/off", &off),
        ("stripped", &object("gfx90a").without_symtab().build()),
        (
            "spirv",
            &bundle_with_ids(&[("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07")]),
        ),
        ("nv.dll", &nvidia_dll()),
    ]);
    let check = |name| run_in(folder.path(), &format!("inspect {name} --target gfx90a"));
    check("both").is(0, &["gfx90a:xnack-", "gfx90a:xnack+"]);
    check("split").is(0, &["(2 of 2 files)"]);
    check("stripped").is(1, &["HIP cannot load 1 code object", "no `.symtab`"]);
    check("spirv").is(1, &["amdgcnspirv", "no entry is a linked code object"]);
    check("nv.dll").is(1, &["no code for an AMD GPU"]);
}

#[test]
fn a_bad_file_is_named_with_the_cause_and_the_others_are_still_read() {
    let good = object("gfx942").build();
    let undecodable = Fatbin::new()
        .entry(1, 90, 0x8000, b"secret", Some(50))
        .build();
    let folder = folder(&[
        ("good", &good),
        ("empty", b""),
        ("pointer", b"version https://git-lfs.github.com/spec/v1\n"),
        ("cut", &good[..500]),
        ("old", &object("gfx900").version(2).build()),
        ("ptx", &undecodable),
        ("host.dll", &dll(&[])),
    ]);
    for (name, words) in [
        ("absent", "cannot be read"),
        ("empty", "the file is empty"),
        ("pointer", "git lfs pull"),
        ("cut", "cut short"),
        ("old", "version 2"),
        ("ptx", "PTX for sm_90"),
    ] {
        let ran = run_in(folder.path(), &format!("inspect {name} good --format json"));
        ran.is(2, &[&format!("error: {name}: "), words]);
        assert_eq!(
            Vec::from_iter(ran.json().iter().map(|report| &report["path"])),
            ["good"]
        );
    }
    run_in(folder.path(), "inspect host.dll").is(0, &["no GPU code"]);
}

#[test]
fn a_name_from_a_binary_cannot_act_on_the_terminal() {
    const NAME: &str = "a\x1b[2J\u{9b}\u{202e}\n😀";
    let kernel = Kernel::new(NAME)
        .arg(Arg::new(0, 4, NAME).named(NAME))
        .without_descriptor();
    let folder = folder(&[("k", &CodeObject::new("gfx942").kernel(kernel).build())]);
    for flags in ["--target gfx942", "--kernel *", "--format json"] {
        let line = format!("inspect k {flags}");
        let args = Vec::from_iter(line.split(' '));
        // With colour, so that nothing is filtered on the way out.
        let ran = crate::finish(crate::command(folder.path(), &args).env("CLICOLOR_FORCE", "1"));
        ran.is(ran.status.min(1), &["[2J"]);
        for raw in ["\x1b[2J", "\u{9b}", "\u{202e}", "\n😀"] {
            assert!(!ran.stdout.contains(raw), "{ran:?}");
        }
    }
    assert_eq!(
        reports(folder.path())[0]["code_objects"][0]["kernels"][0]["name"],
        NAME
    );
}

#[test]
fn arguments_that_overlap_or_overrun_are_still_drawn() {
    let kernel = Kernel::new("k")
        .pointer()
        .arg(Arg::value(4, 8))
        .arg(Arg::value(99, 4))
        .kernarg_size(10);
    let folder = folder(&[("k", &CodeObject::new("gfx942").kernel(kernel).build())]);
    run_in(folder.path(), "inspect k --kernel k").is(0, &["aaaaaaaa bb\n"]);
}

#[test]
#[cfg(unix)]
fn a_folder_that_links_to_itself_is_read_once() {
    let folder = folder(&[("k", &object("gfx942").build())]);
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    assert_eq!(reports(folder.path()).len(), 1);
}
