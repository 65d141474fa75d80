use std::fs;
use std::path::{Path, PathBuf};

use registry_runtime::{Device, ErrorKind};
use tempfile::TempDir;

use crate::fake::{Fake, HIP_VARIABLE, library};
use crate::refused;

/// The library's names, newest first.
const NAMES: &[&str] = if cfg!(windows) {
    &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"]
} else {
    &[
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "libamdhip64.so.5",
        "libamdhip64.so",
    ]
};

/// The folder of an installation that has the library.
const FOLDER: &str = if cfg!(windows) { "bin" } else { "lib" };

/// Puts HIP in `folder` under the `working` names. The others are taken, to hide any installed HIP.
fn fill(folder: &Path, working: &[&str]) {
    fs::create_dir_all(folder).unwrap();
    for name in NAMES {
        let source = if working.contains(name) {
            "hip-7.so"
        } else {
            "not-hip.so"
        };
        fs::copy(library(source), folder.join(name)).unwrap();
    }
}

fn folder_with(working: &[&str]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    fill(&root.path().join(FOLDER), working);
    root
}

/// Makes `root` the installation that the system offers.
fn searching(root: &TempDir) -> Fake {
    let variable = if cfg!(windows) {
        "PATH"
    } else {
        "LD_LIBRARY_PATH"
    };
    Fake::searching().with(variable, root.path().join(FOLDER))
}

/// The fake names its GPU after its own path.
fn chosen_file() -> String {
    let path = PathBuf::from(Device::open(0).unwrap().name());
    path.file_name().unwrap().to_str().unwrap().into()
}

#[test]
fn the_newest_major_version_that_works_wins() {
    for newest in 0..NAMES.len() {
        searching(&folder_with(&NAMES[newest..])).run(|| assert_eq!(chosen_file(), NAMES[newest]));
    }
}

#[test]
fn rocm_path_and_then_hip_path_beat_a_newer_copy_of_the_systems() {
    let [newest, middle, oldest] = [0, 1, 2].map(|index| folder_with(&NAMES[index..]));
    searching(&newest)
        .with("HIP_PATH", middle.path())
        .run(|| assert_eq!(chosen_file(), NAMES[1]));
    searching(&newest)
        .with("HIP_PATH", middle.path())
        .with("ROCM_PATH", oldest.path())
        .run(|| assert_eq!(chosen_file(), NAMES[2]));
}

#[test]
fn rocm_from_pip_is_found_in_the_active_environment() {
    let python = if cfg!(windows) {
        "Lib"
    } else {
        "lib/python3.12"
    };
    let environment = tempfile::tempdir().unwrap();
    let rocm = environment
        .path()
        .join(python)
        .join("site-packages/_rocm_sdk_core");
    fill(&rocm.join(FOLDER), NAMES);
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        searching(&folder_with(&NAMES[1..]))
            .with(variable, environment.path())
            .run(|| assert!(Device::open(0).unwrap().name().contains("_rocm_sdk_core")));
    }
}

#[test]
#[cfg(windows)]
fn a_dll_beside_the_program_is_found() {
    let folder = tempfile::tempdir().unwrap();
    fill(folder.path(), &NAMES[1..]);
    let program = folder.path().join("program.exe");
    fs::copy(std::env::current_exe().unwrap(), &program).unwrap();
    Fake::searching_from(&program).run(|| assert_eq!(chosen_file(), NAMES[1]));
}

#[test]
#[cfg(windows)]
fn a_dll_in_the_current_folder_is_never_loaded() {
    let root = folder_with(NAMES);
    let planted = root.path().join(FOLDER);
    Fake::searching()
        .with("PATH", ".")
        .with("PLANTED", planted)
        .run(|| {
            std::env::set_current_dir(std::env::var("PLANTED").unwrap()).unwrap();
            refused(Device::open(0), ErrorKind::NoLibrary, &["display driver"]);
        });
}

#[test]
fn a_copy_that_is_already_loaded_beats_a_newer_one_that_is_named() {
    let rocm = folder_with(NAMES);
    Fake::searching().with("ROCM_PATH", rocm.path()).run(|| {
        let _engines = unsafe { libloading::Library::new(library(NAMES[1])) }.unwrap();
        assert_eq!(chosen_file(), NAMES[1]);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_library_the_error_lists_all_that_was_tried() {
    searching(&folder_with(&[]))
        .with("ROCM_PATH", "/no/rocm")
        .run(|| {
            // This place cannot be hidden.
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
            let mut expected = Vec::new();
            for name in NAMES {
                expected.push(format!("/no/rocm/lib/{name}"));
            }
            for name in NAMES {
                expected.extend([name.to_string(), format!("/opt/rocm/lib/{name}")]);
            }
            assert_eq!(tried, expected);
        });
}

#[test]
fn an_explicit_path_wins_and_never_falls_back() {
    let folder = folder_with(NAMES);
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
    searching(&folder_with(NAMES))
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
            &["HIP 7.14 finds no GPU", "driver"],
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
#[cfg(target_os = "linux")]
#[ignore = "needs HIP"]
fn real_hip_without_a_gpu_is_an_error() {
    // HIP 7 is installed without the real HSA runtime.
    for hip in [test_device::Hip::V5, test_device::Hip::V6] {
        Fake::searching()
            .with(HIP_VARIABLE, hip.library())
            .with("HIP_VISIBLE_DEVICES", "-1")
            .run(|| {
                refused(Device::open(0), ErrorKind::NoDevice, &["finds no GPU"]);
            });
    }
}
