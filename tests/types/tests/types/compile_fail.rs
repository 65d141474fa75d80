//! The mistakes that the Rust compiler reports, one in each file of `tests/ui`.
//!
//! The files become the binaries of one copy of this package. Only each error's message and line
//! are compared, since the rest changes with the compiler's version.

use std::collections::BTreeMap;

use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;
use test_support::{ScratchCrate, run};

static ERRORS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manifest = include_str!("../../Cargo.toml");
    let metadata = &manifest[manifest.find("[package.metadata").unwrap()..];
    let scratch = ScratchCrate::new("test-types", metadata);
    for file in [
        "kernels.lock",
        "objects/catalogue.hsaco",
        "src/lib.rs",
        "src/twins.rs",
    ] {
        scratch.copy(&package.join(file), file);
    }
    scratch.write("src/main.rs", "fn main() {}");
    for name in MISTAKES {
        scratch.copy(
            &package.join(format!("tests/ui/{name}.rs")),
            &format!("src/bin/{name}.rs"),
        );
    }

    let output = run(scratch
        .cargo("check")
        .args(["--keep-going", "--message-format=json"]));
    let mut errors = BTreeMap::<String, String>::new();
    for line in str::from_utf8(&output.stdout).unwrap().lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let (error, place) = (&event["message"], &event["message"]["spans"][0]);
        if error["level"] == "error" && !place.is_null() {
            let text = errors
                .entry(event["target"]["name"].as_str().unwrap().into())
                .or_default();
            let source = place["text"][0]["text"].as_str().unwrap_or_default().trim();
            let error = format!(
                "error: {}\n--> {source}\n\n",
                error["message"].as_str().unwrap()
            );
            // Cargo too shows a repeated error once.
            if !text.contains(&error) {
                *text += &error;
            }
        }
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        errors.len() > 1,
        "the package itself does not build: {errors:?}\n{stderr}"
    );
    errors
});

macro_rules! mistakes {
    ($($name:ident,)*) => {
        const MISTAKES: &[&str] = &[$(stringify!($name)),*];

        $(#[test]
        fn $name() {
            let errors = ERRORS.get(stringify!($name)).expect("the mistake was not refused");
            insta::with_settings!({
                snapshot_path => "../ui", omit_expression => true, prepend_module_to_snapshot => false
            }, {
                insta::assert_snapshot!(errors);
            });
        })*
    };
}

mistakes! {
    derive_on_a_union_or_an_enum_with_fields,
    derive_with_a_field_that_cannot_be_sent,
    derive_without_repr_c,
    empty_element_of_a_safe_slice,
    enum_variants_that_the_kernel_lacks,
    extra_field_in_the_padding,
    f16_for_bf16,
    forgotten_packing,
    host_slice_for_a_device_pointer,
    integer_for_a_pointer,
    lost_tail_padding,
    misnamed_field,
    missing_field,
    misspelt_derive_attribute,
    pointee_of_a_field_without_the_derive,
    pointee_without_the_derive,
    pointer_for_a_value,
    pointer_in_a_value_of_a_safe_launch,
    safe_launch_of_a_value_that_is_not_pod,
    shared_buffer_for_a_written_one,
    signed_field_for_unsigned,
    swapped_enum_variants,
    swapped_fields_of_one_size,
    u32_field_for_f32,
    value_named_like_padding,
    value_without_the_derive,
    waiver_of_names_still_checks_types,
    wrong_field_behind_two_pointers,
    wrong_pointee_of_a_field,
    wrong_type_in_a_nested_array,
}

#[test]
fn every_file_is_listed() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui")).unwrap();
    let cases = files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "rs");
    assert_eq!(cases.count(), MISTAKES.len());
}
