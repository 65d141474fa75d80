use std::path::Path;

use registry_runtime::{Device, ErrorKind};
use tempfile::TempDir;

use crate::fake::{Fake, HIP_VARIABLE, library};
use crate::refused;

const NAMES: [&str; 4] = [
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
    "libamdhip64.so",
];

/// A folder with HIP under `working` names. The others are taken, to hide any installed HIP.
fn folder_with(working: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    for name in NAMES {
        let source = library(if working.contains(&name) {
            "hip-7.so"
        } else {
            "not-hip.so"
        });
        std::fs::copy(source, folder.path().join("lib").join(name)).unwrap();
    }
    folder
}

fn searching(folder: &TempDir) -> Fake {
    Fake::searching().with("LD_LIBRARY_PATH", folder.path().join("lib"))
}

/// The fake names its GPU after its own file.
fn chosen_file() -> String {
    Device::open(0).unwrap().name().into()
}

#[test]
fn the_newest_major_version_that_works_wins() {
    searching(&folder_with(&NAMES)).run(|| assert_eq!(chosen_file(), NAMES[0]));
    searching(&folder_with(&NAMES[1..])).run(|| assert_eq!(chosen_file(), NAMES[1]));
    searching(&folder_with(&NAMES[3..])).run(|| assert_eq!(chosen_file(), NAMES[3]));
}

#[test]
fn rocm_path_and_hip_path_are_searched() {
    for variable in ["ROCM_PATH", "HIP_PATH"] {
        let (empty, rocm) = (folder_with(&[]), folder_with(&NAMES[2..]));
        searching(&empty)
            .with(variable, rocm.path())
            .run(|| assert_eq!(chosen_file(), NAMES[2]));
    }
}

#[test]
fn a_copy_that_is_already_loaded_beats_a_newer_one() {
    searching(&folder_with(&NAMES)).run(|| {
        let _engines =
            unsafe { libloading::Library::new(library("hip-with-soname-6.so")) }.unwrap();
        assert_eq!(chosen_file(), "hip-with-soname-6.so");
    });
}

#[test]
fn without_a_library_the_error_lists_all_that_was_tried() {
    searching(&folder_with(&[]))
        .with("ROCM_PATH", "/no/rocm")
        .run(|| {
            // The last place to be searched cannot be hidden.
            if NAMES
                .iter()
                .any(|name| Path::new("/opt/rocm/lib").join(name).exists())
            {
                let (path, _) = registry_runtime::__private::hip_library().unwrap();
                return assert!(path.starts_with("/opt/rocm/lib"));
            }
            let phrases = [
                HIP_VARIABLE,
                "does not export hipRuntimeGetVersion",
                "No such file",
            ];
            let error = refused(Device::open(0), ErrorKind::NoLibrary, &phrases);
            let tried: Vec<_> = error
                .rejections()
                .iter()
                .map(|it| it.candidate.clone())
                .collect();
            let folders = ["", "/no/rocm/lib/", "/opt/rocm/lib/"];
            assert_eq!(
                tried,
                folders
                    .map(|folder| NAMES.map(|name| format!("{folder}{name}")))
                    .concat()
            );
        });
}

#[test]
fn an_explicit_path_wins_and_never_falls_back() {
    let folder = folder_with(&NAMES);
    let with = |path: &Path| searching(&folder).with(HIP_VARIABLE, path);
    with(&library("hip-5.so")).run(|| assert_eq!(chosen_file(), "hip-5.so"));
    with("".as_ref()).run(|| assert_eq!(chosen_file(), NAMES[0]));
    with("/no/hip.so".as_ref()).run(|| {
        let error = refused(
            Device::open(0),
            ErrorKind::NoLibrary,
            &[HIP_VARIABLE, "/no/hip.so"],
        );
        assert_eq!(error.rejections().len(), 1);
    });
}

#[test]
fn an_unknown_major_version_is_only_used_when_named() {
    Fake::new()
        .with("FAKE_HIP_VERSION", "80000000")
        .run(|| assert_eq!(chosen_file(), "hip-7.so"));
    Fake::new().with("FAKE_HIP_VERSION", "40500000").run(|| {
        refused(
            Device::open(0),
            ErrorKind::NoLibrary,
            &["HIP 4.5 is older than HIP 5"],
        );
    });
    searching(&folder_with(&NAMES))
        .with("FAKE_HIP_VERSION", "80000000")
        .run(|| match registry_runtime::__private::hip_library() {
            Ok((path, _)) => assert!(path.starts_with("/opt/rocm/lib")),
            Err(error) => assert!(error.to_string().contains("HIP 8.0 is newer"), "{error}"),
        });
}

#[test]
fn the_target_is_read_with_the_layout_of_the_symbol_that_exists() {
    Fake::new().run(|| assert_eq!(Device::open(0).unwrap().target(), "gfx1100"));
    Fake::new().with(HIP_VARIABLE, library("hip-5.so")).run(|| {
        assert_eq!(Device::open(0).unwrap().target(), "gfx90a:sramecc+:xnack-");
    });
}

#[test]
fn a_missing_gpu_is_an_error_that_names_the_version() {
    Fake::new().with("FAKE_HIP_GPUS", "0").run(|| {
        let error = refused(
            Device::all(),
            ErrorKind::NoDevice,
            &["HIP 7.14 finds no GPU", "/dev/kfd"],
        );
        assert_eq!(error.hip_code(), Some(100));
    });
    Fake::new().run(|| {
        drop(refused(
            Device::open(1),
            ErrorKind::NoDevice,
            &["no GPU 1", "finds 1"],
        ))
    });
}

#[test]
#[ignore = "needs HIP"]
fn real_hip_without_a_gpu_is_an_error() {
    for hip in test_device::Hip::ALL {
        Fake::searching()
            .with(HIP_VARIABLE, hip.library())
            .with("HIP_VISIBLE_DEVICES", "-1")
            .run(|| {
                refused(Device::open(0), ErrorKind::NoDevice, &["finds no GPU"]);
            });
    }
}
