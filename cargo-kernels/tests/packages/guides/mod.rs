//! The manual's guides work as they are written.

mod reader;

use reader::{Installed, follow};

#[test]
#[ignore = "needs clang"]
fn the_tutorial() {
    follow("tutorial", None);
}

#[test]
#[ignore = "needs clang and the device libraries"]
fn testing_and_debugging_with_no_gpu() {
    follow("testing", Some(Installed::DeviceLibraries));
}

#[test]
#[ignore = "needs clang"]
fn porting_cuda_kernels() {
    follow("cuda", None);
}

#[test]
#[ignore = "needs clang, and downloads a library"]
fn replacing_a_dlls_kernel() {
    follow("replace", None);
}

#[test]
#[ignore = "downloads two libraries"]
fn testing_and_upgrading_a_vendors_kernel() {
    follow("prebuilt", None);
}

#[test]
#[ignore = "needs clang"]
fn checking_kernels_in_ci() {
    follow("ci", None);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Triton"]
fn launching_tritons_kernels() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    // The guide's `python3` is this script, which finds Triton and keeps its cache to itself.
    let folder = tempfile::tempdir().unwrap();
    let python = test_support::python_with_triton(&folder.path().join("cache"));
    let mut script = "#!/bin/sh\n".to_owned();
    for (name, value) in python.get_envs() {
        script += &format!("export {}='{}'\n", name.display(), value.unwrap().display());
    }
    script += &format!(
        "PATH='{}' exec python3 \"$@\"\n",
        std::env::var("PATH").unwrap()
    );
    let path = folder.path().join("python3");
    fs::write(&path, script).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    follow("triton", Some(Installed::Programs(folder.path().into())));
}
