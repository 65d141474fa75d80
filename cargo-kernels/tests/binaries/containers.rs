//! Split libraries and their archives, the files that are named but not read, and whole folders.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;
use test_builders::{Compression, SplitLibrary, bundle, dll, host_elf, kpack};
use test_support::{corpus, stdout_of};

use crate::inspect::{folder, object};
use crate::{Ran, list, reports, run_in};

const SEARCH_PATH: &str = "../.kpack/fft_@GFXARCH@.kpack";

fn split_library() -> SplitLibrary {
    SplitLibrary::new("lib/fft", &[SEARCH_PATH])
}

/// An archive with code for `target` in each of these bundles.
fn archive(target: &str, bundles: &[&str]) -> Vec<u8> {
    let code = object(target).build();
    let entries = Vec::from_iter(bundles.iter().map(|&bundle| (bundle, target, &code[..])));
    kpack(&entries, Compression::Zstd)
}

/// A library with two bundles, of which the archive for gfx90a lacks one. The archives also hold
/// the code of another library.
fn installation(library: &[u8]) -> TempDir {
    let all = ["lib/fft#0", "lib/fft#1", "lib/other#0"];
    folder(&[
        ("lib/fft", library),
        (".kpack/fft_gfx1100.kpack", &archive("gfx1100", &all)),
        (
            ".kpack/fft_gfx90a.kpack",
            &archive("gfx90a", &["lib/fft#0"]),
        ),
        (".kpack/fft_test_gfx1201.kpack", &archive("gfx1201", &all)),
    ])
}

#[track_caller]
fn assert_does_not_deny_code(ran: &Ran) {
    let text = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!text.contains("no GPU code"), "{text}");
}

#[test]
fn a_split_library_is_followed_to_its_own_entries_in_its_archives() {
    let library = split_library().bundles(2);
    for library in [library.elf(), library.dll()] {
        let root = installation(&library);
        let ran = run_in(root.path(), "inspect lib/fft --format json");
        let report = &ran.is(0, &[]).json()[0];
        let mut found = Vec::new();
        for object in list(report, "code_objects") {
            let container = &report["containers"][object["container"].as_u64().unwrap() as usize];
            found.push(json!([
                container["bundle"],
                object["target"],
                object["kernels"][0]["name"]
            ]));
        }
        let expected = [
            json!(["lib/fft#0", "gfx1100", "k"]),
            json!(["lib/fft#1", "gfx1100", "k"]),
            json!(["lib/fft#0", "gfx90a", "k"]),
        ];
        assert_eq!(found, expected);

        let check = |target| run_in(root.path(), &format!("inspect lib/fft --target {target}"));
        check("gfx1100").is(
            0,
            &[
                "3 kpack objects (zstd)",
                "from the archive lib/../.kpack/fft_gfx1100.kpack",
            ],
        );
        check("gfx90a").is(1, &["bundle `lib/fft#1`: there is no code for gfx90a"]);
        check("gfx1201").is(
            1,
            &["the archive lib/../.kpack/fft_gfx1201.kpack is missing"],
        );
        // The archives are in the folder too, and their seven objects count once.
        run_in(root.path(), "inspect .").is(0, &["7 kpack objects"]);
    }
}

#[test]
fn a_missing_archive_is_named_and_dead_bytes_do_not_count() {
    let dead = bundle(&[("gfx1100", &object("gfx1100").build())]);
    let library = split_library().dead_bytes(&dead);
    for library in [library.elf(), library.dll()] {
        let root = folder(&[("lib/fft", &library)]);
        let missing = "its archive is missing: lib/../.kpack/fft_@GFXARCH@.kpack";
        for (arguments, status) in [
            ("lib/fft", 0),
            ("lib", 0),
            ("lib/fft --kernel k", 1),
            ("lib/fft --target gfx1100", 1),
            ("lib --target gfx1100 --kernel k", 1),
        ] {
            let ran = run_in(root.path(), &format!("inspect {arguments}"));
            assert_does_not_deny_code(ran.is(status, &[missing]));
            assert!(!ran.stdout.contains("runs on"), "{ran:?}");
        }
        let report = &reports(root.path())[0];
        assert_eq!(report["split"]["archives"], json!([]));
        assert_eq!(report["code_objects"], json!([]));
    }
}

#[test]
fn an_archive_that_is_damaged_or_of_another_library_is_named() {
    let library = SplitLibrary::new("fft", &["fft.kpack"]).elf();
    let whole = archive("gfx1100", &["fft#0"]);
    for (archive, status, words) in [
        (&whole[..], 0, "1 kpack object"),
        (
            &whole[..100],
            2,
            "fft: fft.kpack: kpack archive: the data ends",
        ),
        (b"text", 2, "fft.kpack: it is not a kpack archive"),
        (
            &archive("gfx1100", &["fft.old#0"]),
            0,
            "its code is not in fft.kpack",
        ),
    ] {
        let root = folder(&[("fft", &library), ("fft.kpack", archive)]);
        run_in(root.path(), "inspect fft").is(status, &[words]);
    }
}

#[test]
fn the_target_may_name_a_folder_and_an_archive_serves_only_that_target() {
    let [gfx1100, gfx942] = ["gfx1100", "gfx942"].map(|target| object(target).build());
    let entries = [
        ("fft#0", "gfx1100", &gfx1100[..]),
        ("fft#0", "gfx942", &gfx942),
    ];
    let root = folder(&[
        (
            "fft",
            &SplitLibrary::new("fft", &["@GFXARCH@/fft.kpack"]).elf(),
        ),
        ("gfx1100/fft.kpack", &kpack(&entries, Compression::None)),
    ]);
    run_in(root.path(), "inspect fft --target gfx1100").is(0, &[]);
    run_in(root.path(), "inspect fft --target gfx942").is(1, &["gfx942/fft.kpack is missing"]);
    run_in(root.path(), "inspect gfx1100/fft.kpack --target gfx942").is(0, &[]);
}

#[test]
fn code_that_is_not_read_is_told_for_what_it_is() {
    let bitcode = b"BC\xc0\xde\x35\x14\0\0";
    let old_driver = host_elf(&[(
        "__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a",
        bitcode,
    )]);
    let new_driver = host_elf(&[(".llvm.offloading", b"\x10\xff\x10\xad")]);
    for (bytes, words) in [
        (
            &b"AKS2\x10\0\0\0\x01\0\0\0\x08\0\0\0\xfd7zXZ\0"[..],
            "AOTriton archive",
        ),
        (
            b"!<arch>\nk.o/            0           0     0     644     0         `\n",
            "static archive",
        ),
        (bitcode, "LLVM bitcode"),
        (&old_driver, "device bitcode"),
        (&new_driver, "device bitcode"),
        (
            &host_elf(&[(".hip_fatbin", b"NEXT")]),
            "a form that is not known",
        ),
    ] {
        let root = folder(&[("file", bytes)]);
        for path in ["file", "."] {
            assert_does_not_deny_code(
                run_in(root.path(), &format!("inspect {path}")).is(0, &[words]),
            );
            run_in(root.path(), &format!("inspect {path} --target gfx90a"))
                .is(1, &["is not known to run"]);
        }
        assert_eq!(reports(root.path())[0]["unread"], true);
    }
    let root = folder(&[
        ("wheel", b"PK\x03\x04"),
        ("k", &object("gfx90a").build()),
        ("bitcode", bitcode),
    ]);
    assert_does_not_deny_code(run_in(root.path(), "inspect wheel").is(2, &["unpack it first"]));
    let ran = run_in(root.path(), "inspect . --target gfx90a");
    assert_does_not_deny_code(ran.is(0, &["1 file: it is a zip", "says nothing of 1 file"]));
}

#[test]
fn no_library_in_a_folder_stands_in_for_another_file() {
    let [gfx1100, gfx942] = ["gfx1100", "gfx942"].map(|target| object(target).build());
    let runtime = dll(&[&gfx1100, &gfx942]);
    let plugin = host_elf(&[(".hip_fatbin", &bundle(&[("gfx1100", &gfx1100)]))]);
    for (code, words) in [
        (&plugin, "plugin: there is no code for gfx942"),
        (&gfx1100, "1 file: there is no code for gfx942"),
    ] {
        let root = folder(&[("runtime", &runtime), ("plugin", code), ("host", &dll(&[]))]);
        run_in(root.path(), "inspect . --target gfx1100").is(0, &["(2 of 2 files)"]);
        run_in(root.path(), "inspect . --target gfx942").is(1, &[words]);
    }
}

#[test]
#[cfg(unix)]
fn a_linked_library_counts_once_and_its_archives_are_beside_the_real_file() {
    use std::os::unix::fs::symlink;

    let root = installation(&split_library().elf());
    symlink("fft", root.path().join("lib/alias")).unwrap();
    let paths = Vec::from_iter(
        reports(&root.path().join("lib"))
            .iter()
            .map(|report| report["path"].clone()),
    );
    assert_eq!(paths, [json!(root.path().join("lib/fft"))]);

    let elsewhere = TempDir::new().unwrap();
    for name in ["one", "two"] {
        symlink(root.path().join("lib/fft"), elsewhere.path().join(name)).unwrap();
    }
    run_in(elsewhere.path(), "inspect . --target gfx1100").is(0, &["(1 of 1 file)"]);
}

#[test]
#[ignore = "needs clang"]
fn relocatable_device_code_from_clang_is_told_for_what_it_is() {
    let root = folder(&[(
        "k.hip",
        b"__attribute__((device)) int twice(int x) { return 2 * x; }",
    )]);
    for driver in ["--offload-new-driver", "--no-offload-new-driver"] {
        let flags = "-nogpuinc -nogpulib --offload-arch=gfx90a -fgpu-rdc -c k.hip -o k.o";
        stdout_of(
            Command::new("clang-22")
                .args(flags.split(' '))
                .arg(driver)
                .current_dir(&root),
        );
        stdout_of(
            Command::new("ar")
                .args(["rc", "k.a", "k.o"])
                .current_dir(&root),
        );
        assert_does_not_deny_code(
            run_in(root.path(), "inspect k.o k.a").is(0, &["device bitcode", "static archive"]),
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_missing_archive_of_a_real_split_library_is_named() {
    let root = folder(&[("lib/fft", &fs::read(corpus("K1")).unwrap())]);
    // `readelf -p .rocm_kpack_ref` shows the path and the name.
    let ran = run_in(root.path(), "inspect lib/fft");
    assert_does_not_deny_code(ran.is(0, &["is missing: lib/../.kpack/fft_lib_@GFXARCH@.kpack"]));

    let bundle = "math-libs/rocFFT/stage/lib/librocfft.so.0.1#0";
    fs::create_dir(root.path().join(".kpack")).unwrap();
    fs::write(
        root.path().join(".kpack/fft_lib_gfx1100.kpack"),
        archive("gfx1100", &[bundle]),
    )
    .unwrap();
    run_in(root.path(), "inspect lib/fft --target gfx1100").is(0, &[]);
}

#[test]
#[ignore = "needs the corpus"]
fn real_aotriton_archives_are_told_for_what_they_are() {
    let ran = run_in(&corpus("K2"), "inspect .");
    assert_does_not_deny_code(ran.is(0, &["12 files: it is an AOTriton archive"]));
}

#[test]
#[ignore = "needs the large corpus"]
fn large_a_bundled_runtime_does_not_hide_the_plugin_that_lacks_a_target() {
    let check = |target| run_in(&corpus("K3"), &format!("inspect . --target {target}"));
    check("gfx942").is(1, &["libbm3dhip.so: there is no code for gfx942"]);
    check("gfx1100").is(0, &["(2 of 2 files)"]);
}
