use std::fs;

use registry_runtime::{ErrorKind, Launch, Selection};
use runtime_tests::*;
use tempfile::TempDir;
use test_builders::{Arg, CodeObject, Kernel, bundle};
use test_support::fixture;

use crate::{dry_run, read_fixture, refused};

pub fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

/// The fixture with the last instruction of a kernel changed, from `s_endpgm` to `s_nop`.
pub fn patched(name: &str) -> Vec<u8> {
    let mut bytes = read_fixture(name);
    let end = bytes
        .chunks(4)
        .position(|word| word == [0, 0, 0x81, 0xbf])
        .unwrap();
    bytes[end * 4 + 2] = 0x80;
    bytes
}

pub fn blur_object(target: &str, kernels: &[(&str, u32)]) -> Vec<u8> {
    let kernels = kernels
        .iter()
        .map(|&(name, size)| Kernel::new(name).value(size).max_block_size(128));
    CodeObject::new(target).kernels(kernels).build()
}

pub fn newer_blur() -> Selection<'static, blur> {
    unsafe { BLUR.select().allow_newer() }
}

#[test]
fn code_that_is_not_embedded_is_found_from_any_folder_on_its_audited_path() {
    let (device, _) = dry_run("gfx942");
    for folder in [fixture("saxpy"), fixture("")] {
        let found = EXTERNAL.select().load_folder(&device, folder).unwrap();
        assert_eq!(
            (found.path, found.pinned),
            (fixture("saxpy/gfx942.hsaco"), true)
        );
    }
    assert_eq!(EXTERNAL.code()[0].bytes(), None);
    refused(
        EXTERNAL.load(&device),
        ErrorKind::NoCode,
        &["not embedded", "load_folder"],
    );
}

#[test]
fn pinned_code_is_known_by_its_digest_whatever_holds_it() {
    let (device, _) = dry_run("gfx942");
    let bundled = bundle(&[("gfx942", &read_fixture("saxpy/gfx942.hsaco"))]);
    assert_eq!(
        EXTERNAL
            .select()
            .load_bytes(&device, &bundled)
            .unwrap()
            .target(),
        "gfx942"
    );

    let folder = folder_of(&[
        ("renamed.bin", &bundled),
        ("gfx942.hsaco", &patched("saxpy/gfx942.hsaco")),
    ]);
    let found = EXTERNAL.select().load_folder(&device, &folder).unwrap();
    assert_eq!(found.path, folder.path().join("renamed.bin"));
    assert!(
        found.rejections[0]
            .reason
            .contains(EXTERNAL.code()[0].sha256())
    );
}

#[test]
fn every_file_that_is_refused_gets_its_reason() {
    let whole = read_fixture("saxpy/gfx942.hsaco");
    let files: [(&str, &[u8], &str); 6] = [
        ("a", &patched("saxpy/gfx942.hsaco"), "kernels.lock pins"),
        ("b", &whole[..whole.len() - 100], "cut short"),
        ("c", &read_fixture("saxpy/gfx1100.hsaco"), "gfx1100"),
        (
            "d",
            &read_fixture("assorted/gfx1100.hsaco"),
            "does not hold `external`",
        ),
        ("e", b"", "empty"),
        ("f", b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ];
    let folder = folder_of(&files.map(|(name, bytes, _)| (name, bytes)));
    let (device, _) = dry_run("gfx942");
    let error = refused(
        EXTERNAL.select().load_folder(&device, &folder),
        ErrorKind::NoCode,
        &[],
    );
    assert_eq!(error.rejections().len(), files.len());
    for (rejection, (name, _, reason)) in error.rejections().iter().zip(files) {
        assert!(
            rejection
                .candidate
                .starts_with(folder.path().join(name).to_str().unwrap())
        );
        assert!(rejection.reason.contains(reason), "{rejection}");
    }
    let absent = folder.path().join("absent");
    refused(
        EXTERNAL.select().load_folder(&device, absent),
        ErrorKind::InvalidFile,
        &["absent"],
    );
}

#[test]
fn a_large_file_is_read_only_if_it_is_needed_and_may_hold_the_code() {
    let (device, _) = dry_run("gfx942");
    let pinned = read_fixture("saxpy/gfx942.hsaco");
    let bundled = bundle(&[("gfx942", &pinned)]);
    let folder = folder_of(&[
        ("weights", b"GGUF"),
        ("object", &read_fixture("saxpy/gfx1100.hsaco")),
        ("bundle", &bundled),
        ("a larger bundle", &bundled[..100]),
    ]);
    for (name, mib) in [
        ("weights", 2),
        ("object", 3),
        ("bundle", 4),
        ("a larger bundle", 5),
    ] {
        let file = fs::File::options()
            .write(true)
            .open(folder.path().join(name));
        file.unwrap().set_len(mib << 20).unwrap();
    }
    let found = EXTERNAL.select().load_folder(&device, &folder).unwrap();
    assert_eq!(found.path, folder.path().join("bundle"));
    let reasons = Vec::from_iter(found.rejections.iter().map(|it| it.reason.as_str()));
    let expected = [
        "it is no code object, bundle or library",
        "it has 3145728 bytes, as no code object that kernels.lock pins has",
    ];
    assert_eq!(reasons, expected);

    fs::write(folder.path().join("renamed"), &pinned).unwrap();
    let found = EXTERNAL.select().load_folder(&device, &folder).unwrap();
    assert_eq!(found.rejections, []);
}

#[test]
fn newer_code_is_preferred_and_brings_its_own_phases_and_limits() {
    let (device, stream) = dry_run("gfx1100");
    let newer = blur_object(
        "gfx1100",
        &[
            ("blur", 40),
            ("blur_prep", 40),
            ("blur_post2", 40),
            ("blur_post9", 8),
        ],
    );
    let folder = folder_of(&[
        ("gfx1100.hsaco", &read_fixture("assorted/gfx1100.hsaco")),
        ("new", &newer),
    ]);
    assert!(BLUR.select().load_folder(&device, &folder).unwrap().pinned);

    let found = newer_blur().load_folder(&device, &folder).unwrap();
    assert_eq!(
        (found.path, found.pinned),
        (folder.path().join("new"), false)
    );
    assert!(found.function.optional_phase("{}_post9").is_none());
    let (post, args) = (
        found.function.phase("{}_post2").unwrap(),
        blur::args(BlurParams::default()),
    );
    refused(
        unsafe { post.launch(&stream, Launch::new([1], [256]), &args) },
        ErrorKind::InvalidLaunch,
        &["128"],
    );
    assert!(
        BLUR.load(&device)
            .unwrap()
            .optional_phase("{}_post2")
            .is_none()
    );
}

#[test]
fn newer_code_with_another_signature_is_refused() {
    let with_prep = |blur: Kernel| {
        CodeObject::new("gfx1100")
            .kernel(blur)
            .kernel(Kernel::new("blur_prep").value(40))
    };
    let blur = || Kernel::new("blur");
    for (object, reason) in [
        (
            with_prep(blur().value(48)).build(),
            "`params` is 48 bytes at offset 0",
        ),
        (
            with_prep(blur().arg(Arg::value(8, 40))).build(),
            "at offset 8",
        ),
        (
            with_prep(blur().arg(Arg::new(0, 40, "image"))).build(),
            "(image)",
        ),
        (
            with_prep(blur().value(40).pointer()).build(),
            "2 arguments, not 1",
        ),
        (
            with_prep(blur().value(40)).without_symtab().build(),
            ".symtab",
        ),
        (
            with_prep(blur().value(40))
                .kernel(blur().value(400))
                .build(),
            "exactly once",
        ),
        (
            blur_object("gfx1100", &[("blur", 40)]),
            "lacks the phase `blur_prep`",
        ),
        (
            blur_object("gfx1100", &[("blur", 40), ("blur_prep", 8)]),
            "layout of `blur_prep`",
        ),
        (
            blur_object(
                "gfx1100",
                &[("blur", 40), ("blur_prep", 40), ("blur_post1", 8)],
            ),
            "`blur_post1`",
        ),
        (
            blur_object("gfx1101", &[("blur", 40), ("blur_prep", 40)]),
            "gfx1101",
        ),
    ] {
        refused(
            newer_blur().load_bytes(&dry_run("gfx1100").0, &object),
            ErrorKind::NoCode,
            &[reason],
        );
    }
}

#[test]
fn two_newer_objects_for_one_target_are_an_error() {
    let (device, _) = dry_run("gfx1100");
    let one = blur_object("gfx1100", &[("blur", 40), ("blur_prep", 40)]);
    let another = blur_object("gfx1100", &[("blur_prep", 40), ("blur", 40)]);
    newer_blur()
        .load_folder(&device, folder_of(&[("a", &one), ("b", &one)]))
        .unwrap();
    let folder = folder_of(&[("a", &one), ("b", &one), ("c", &another)]);
    refused(
        newer_blur().load_folder(&device, folder),
        ErrorKind::NoCode,
        &["remove one"],
    );
}

#[test]
fn another_variants_pinned_code_does_not_pass_as_newer() {
    let (device, _) = dry_run("gfx1100");
    let (newer, tuned) = (
        unsafe { SAXPY.select().allow_newer() },
        read_fixture("saxpy/gfx1100-v6.hsaco"),
    );
    refused(
        newer.load_bytes(&device, &tuned),
        ErrorKind::NoCode,
        &["belongs to the variant `tuned`"],
    );
    newer.variant("tuned").load_bytes(&device, &tuned).unwrap();
}
