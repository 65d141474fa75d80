use registry_runtime::{Device, ErrorKind, Kernel};
use runtime_tests::*;

use crate::{dry_run, read_fixture, refused};

fn target_for<K>(kernel: &'static Kernel<K>, gpu: &str) -> &'static str {
    let target = kernel.select().code_for(gpu).unwrap().target();
    assert_eq!(kernel.load(&dry_run(gpu).0).unwrap().target(), target);
    target
}

#[test]
fn the_very_processor_beats_its_generic_family() {
    assert_eq!(target_for(&SAXPY, "gfx1100"), "gfx1100");
    assert_eq!(target_for(&SAXPY, "gfx1152"), "gfx11-generic");
    assert_eq!(target_for(&SAXPY, "gfx90a:sramecc+:xnack-"), "gfx90a");
}

#[test]
fn a_feature_that_the_code_sets_must_agree_and_is_preferred() {
    assert_eq!(
        target_for(&BY_XNACK, "gfx90a:sramecc+:xnack+"),
        "gfx90a:xnack+"
    );
    assert_eq!(target_for(&BY_XNACK, "gfx90a:sramecc+:xnack-"), "gfx90a");
    let error = ONLY_XNACK_ON
        .select()
        .code_for("gfx90a:sramecc+:xnack-")
        .unwrap_err();
    assert!(error.rejections()[0].reason.contains("xnack"), "{error}");
}

#[test]
fn a_near_target_is_never_used_and_each_object_gets_a_reason() {
    let (device, _) = dry_run("gfx1103");
    assert!(!BLUR.supports(&device) && SAXPY.supports(&device));
    let error = refused(
        BLUR.load(&device),
        ErrorKind::NoCode,
        &["`blur` has no code", "gfx1103"],
    );
    let mut tried: Vec<_> = error
        .rejections()
        .iter()
        .map(|it| &it.candidate[..])
        .collect();
    tried.sort_unstable();
    let folder = "../fixtures/assorted";
    assert_eq!(
        tried,
        [
            format!("{folder}/gfx1100.hsaco (gfx1100)"),
            format!("{folder}/gfx90a-v4.hsaco (gfx90a)")
        ]
    );
}

#[test]
fn variants_never_stand_in_for_each_other() {
    let (plain, tuned) = (SAXPY.select(), SAXPY.select().variant("tuned"));
    assert_eq!(
        tuned.code_for("gfx1100").unwrap().bytes().unwrap(),
        read_fixture("saxpy/gfx1100-v6.hsaco")
    );
    assert_eq!(
        plain.code_for("gfx1100").unwrap().bytes().unwrap(),
        read_fixture("saxpy/gfx1100.hsaco")
    );
    refused(
        tuned.code_for("gfx90a"),
        ErrorKind::NoCode,
        &["the variant `tuned` of `saxpy`", "no variant"],
    );
    refused(
        plain.code_for("gfx1201"),
        ErrorKind::NoCode,
        &["belongs to the variant `tuned`"],
    );
    refused(
        plain.variant("tuner").code_for("gfx1100"),
        ErrorKind::NotFound,
        &["did you mean `tuned`?"],
    );

    let (device, _) = dry_run("gfx1201");
    assert!(tuned.supports(&device) && !plain.supports(&device) && !SAXPY.supports(&device));
}

#[test]
fn a_familys_member_is_chosen_by_name() {
    let (device, _) = dry_run("gfx90a");
    assert_eq!(COPY.members(), ["copy_columns", "copy_rows"]);
    for member in COPY.members() {
        assert_eq!(
            COPY.select().member(member).load(&device).unwrap().symbol(),
            member
        );
    }
    refused(
        COPY.load(&device),
        ErrorKind::InvalidArgument,
        &["is a family", ".member("],
    );
    refused(
        COPY.select().member("copy_row").load(&device),
        ErrorKind::NotFound,
        &["did you mean `copy_rows`?"],
    );
}

#[test]
fn a_dry_run_needs_a_real_processors_name() {
    refused(
        Device::dry_run("gfx110"),
        ErrorKind::InvalidArgument,
        &["gfx110"],
    );
    refused(
        Device::dry_run("gfx11-generic"),
        ErrorKind::InvalidArgument,
        &["generic target"],
    );
}

#[test]
fn rows_describe_what_was_audited() {
    assert!(REGISTRY.kernels().is_sorted_by_key(|kernel| kernel.name()));
    assert!(REGISTRY.get("saxpi").is_none());
    let row = REGISTRY.get("saxpy").unwrap();
    let layout: Vec<_> = row
        .args()
        .iter()
        .map(|it| (it.name(), it.offset(), it.size(), it.is_pointer()))
        .collect();
    assert_eq!(
        layout,
        [
            ("n", 0, 4, false),
            ("a", 4, 4, false),
            ("x", 8, 8, true),
            ("y", 16, 8, true)
        ]
    );
    assert_eq!(
        row.targets(),
        ["gfx1030", "gfx11-generic", "gfx1100", "gfx1201", "gfx90a"]
    );
    assert_eq!(row.variants(), ["tuned"]);

    let code = row.select().code_for("gfx1100").unwrap();
    // Version 5 adds 256 hidden bytes.
    assert_eq!((row.args_size(), code.segment_size()), (24, 280));
    #[cfg(target_os = "linux")]
    {
        let mut sha256sum = std::process::Command::new("sha256sum");
        assert_eq!(
            code.sha256(),
            &test_support::stdout_of(sha256sum.arg(code.path()))[..64]
        );
    }
}
