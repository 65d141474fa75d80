//! The errors of others that ours keep as their `source()`.

use std::error::Error as _;
use std::io;

use registry_runtime::{Device, inspect};
use runtime_tests::EXTERNAL;

use crate::{dry_run, read_fixture};

#[test]
fn a_missing_folder_keeps_the_systems_error_also_in_a_clone() {
    let (device, _) = dry_run("gfx942");
    let folder = tempfile::tempdir().unwrap();
    let absent = folder.path().join("absent");
    let error = EXTERNAL.select().load_folder(&device, absent).unwrap_err();
    for error in [error.clone(), error] {
        let source: &io::Error = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::NotFound);
    }
}

#[test]
fn damaged_bytes_keep_the_readers_error() {
    let (device, _) = dry_run("gfx942");
    let cut = &read_fixture("saxpy/gfx942.hsaco")[..100];
    let inspected = inspect::kernels(cut).unwrap_err();
    let loaded = EXTERNAL.select().load_bytes(&device, cut).unwrap_err();
    for error in [inspected, loaded] {
        assert!(error.source().unwrap().to_string().contains("cut short"));
    }
}

#[test]
fn a_library_that_does_not_open_keeps_the_loaders_error() {
    let fake = crate::fake::Fake::new();
    fake.with("KERNEL_REGISTRY_HIP", "/absent/libamdhip64.so")
        .run(|| {
            let error = Device::open(0).unwrap_err();
            assert!(error.source().unwrap().is::<libloading::Error>());
        });
}

#[test]
fn a_refusal_of_our_own_has_no_source() {
    assert!(
        Device::dry_run("gfx11-generic")
            .unwrap_err()
            .source()
            .is_none()
    );
}
