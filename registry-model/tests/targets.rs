//! Target IDs and processors, held against LLVM.

use std::process::Command;

use registry_model::target::{Processor, TargetId};

fn id(text: &str) -> TargetId {
    text.parse().unwrap()
}

fn choose(device: &str, images: &[&str]) -> Option<String> {
    let running = images
        .iter()
        .map(|image| id(image))
        .filter(|i| i.runs_on(&id(device)).is_ok());
    running
        .max_by_key(TargetId::rank)
        .map(|best| best.to_string())
}

fn why_not(image: &str, device: &str) -> String {
    id(image).runs_on(&id(device)).unwrap_err().to_string()
}

#[test]
fn a_feature_that_the_code_sets_must_be_the_devices() {
    let device = "gfx90a:sramecc+:xnack-";
    assert_eq!(
        choose(device, &["gfx90a:xnack+", "gfx90a:xnack-"]).unwrap(),
        "gfx90a:xnack-"
    );
    assert_eq!(choose(device, &["gfx90a"]).unwrap(), "gfx90a");
    assert_eq!(
        choose(device, &["gfx90a:xnack-", "gfx90a"]).unwrap(),
        "gfx90a:xnack-"
    );
    assert_eq!(
        why_not("gfx90a:xnack+", device),
        "needs xnack+, but the device has xnack-"
    );
    assert_eq!(
        why_not("gfx90a:sramecc-", device),
        "needs sramecc-, but the device has sramecc+"
    );
    assert_eq!(
        why_not("gfx90a:xnack+", "gfx90a"),
        "needs xnack+, but gfx90a may have xnack-"
    );
}

#[test]
fn a_near_processor_never_matches() {
    assert_eq!(
        why_not("gfx1100", "gfx1103"),
        "built for gfx1100, not gfx1103"
    );
}

#[test]
fn generic_families_are_a_table_and_lose_to_exact_code() {
    assert_eq!(
        choose("gfx1152", &["gfx11-generic"]).unwrap(),
        "gfx11-generic"
    );
    assert_eq!(
        choose("gfx1152", &["gfx1152", "gfx11-generic"]).unwrap(),
        "gfx1152"
    );
    let all_set = "gfx9-4-generic:sramecc+:xnack-";
    assert_eq!(
        choose("gfx942:sramecc+:xnack-", &["gfx942", all_set]).unwrap(),
        "gfx942"
    );
    assert_eq!(
        why_not("gfx12-generic", "gfx1250"),
        "gfx12-generic does not cover gfx1250"
    );
    assert_eq!(choose("gfx90a", &["gfx9-generic", "gfx9-4-generic"]), None);
}

#[test]
fn an_id_stands_for_every_setting_of_what_it_leaves_open() {
    assert_eq!(id("gfx1100").settings(), [id("gfx1100")]);
    let both = [id("gfx90a:sramecc-:xnack+"), id("gfx90a:sramecc+:xnack+")];
    assert_eq!(id("gfx90a:xnack+").settings(), both);
    assert_eq!(id("gfx90a").settings().len(), 4);
    assert_eq!(
        id("gfx12-5-generic").settings(),
        [id("gfx1250"), id("gfx1251")]
    );
    assert!(id("gfx11-generic").settings().contains(&id("gfx1154")));
    assert_eq!(
        id("gfx12-generic").settings(),
        [id("gfx1200"), id("gfx1201")]
    );
}

#[test]
fn elf_flags_give_the_target() {
    for (abi_version, flags, expected) in [
        (2, 0x53f, "gfx90a"),
        (2, 0xe3f, "gfx90a:sramecc+:xnack-"),
        (1, 0x22f, "gfx906:sramecc+:xnack-"),
        (1, 0x12c, "gfx900:xnack+"),
        (1, 0x036, "gfx1030"),
        // xnack is always on here, so it is no part of the name.
        (4, 0x349, "gfx1250"),
        (4, 0x05d, "gfx1170"),
        (4, 0x050, "gfx1310"),
        (4, 0x0100_005b, "gfx12-5-generic"),
        (4, 0x0100_0059, "gfx12-generic"),
        (4, 0x0100_055f, "gfx9-4-generic"),
        (4, 0x27e, "unknown-0x7e:xnack-"),
    ] {
        let target = TargetId::from_elf(abi_version, flags);
        assert_eq!(
            (target.to_string().as_str(), target),
            (expected, id(expected))
        );
    }
}

#[test]
fn features_are_shown_in_canonical_order() {
    assert_eq!(
        id("gfx942:xnack-:sramecc+").to_string(),
        "gfx942:sramecc+:xnack-"
    );
}

#[test]
fn a_wrong_id_is_explained() {
    for (text, words) in [
        ("GFX90A", "did you mean `gfx90a`?"),
        ("gfx11-genric", "did you mean `gfx11-generic`?"),
        ("sm_90", "such as `gfx1100`"),
        ("", "is not a known AMD target"),
        ("gfx90a:xnack", "`xnack+` or `xnack-`"),
        ("gfx90a:xnack+:xnack-", "sets xnack twice"),
        ("gfx1100:xnack-", "gfx1100 has no setting"),
    ] {
        let message = text.parse::<TargetId>().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_device_newer_than_the_table_keeps_its_name() {
    let device = TargetId::from_device_name("gfx1399:future+:xnack-").unwrap();
    assert_eq!(device.to_string(), "gfx1399:xnack-");
    assert!(id("gfx12-generic").runs_on(&device).is_err());
    assert_eq!(
        TargetId::from_device_name("gfx1250:xnack+"),
        Some(id("gfx1250"))
    );
    assert_eq!(TargetId::from_device_name("Radeon"), None);
}

#[test]
#[ignore = "needs llvm-22"]
fn the_processor_table_agrees_with_llvm() {
    // LLVM 22 has dropped the first two, and the others came after it.
    let absent = "gfx940 gfx941 gfx1154 gfx1170 gfx1171 gfx1172 gfx1310 \
                  gfx11-7-generic gfx12-5-generic gfx13-generic";
    let absent: Vec<_> = absent.split(' ').map(|name| id(name).processor()).collect();
    for processor in Processor::all().filter(|processor| !absent.contains(processor)) {
        let mut assemble = Command::new("llvm-mc-22");
        assemble.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-o", "-"]);
        assemble.args([
            "--amdhsa-code-object-version=6",
            &format!("-mcpu={processor}"),
        ]);
        let object = test_support::run(&mut assemble).stdout;
        let flags = u32::from_le_bytes(object[48..52].try_into().unwrap());
        assert_eq!(processor.machine(), Some(flags as u8), "{processor}");
        assert_eq!(processor.is_generic(), flags >> 24 == 1, "{processor}");
        // gfx125x has the flags, but clang refuses the features in its target ID.
        if !processor.to_string().starts_with("gfx125") {
            let open = (flags & 0x300 == 0x100, flags & 0xc00 == 0x400);
            assert_eq!(
                (processor.has_xnack(), processor.has_sramecc()),
                open,
                "{processor}"
            );
        }
    }
}
