//! The mistakes in `args` that the audit reports, and what it lets pass.

use std::path::Path;

use registry_formats::code_object::CodeObject;
use registry_formats::ptx;
use registry_model::record::Arg;
use registry_model::types::{Evidence, Verdict, choose_types, judge};
use test_operations::{Location, Operation, Report, Severity};

use crate::{evidence, find_kernel, object, plain_args};

fn audit(object: &str, entry: &str) -> Report {
    let manifest = format!(
        "[package.metadata.kernel-registry]\nobjects = [\"objects/{object}.hsaco\"]\nlock = false\n\
         [package.metadata.kernel-registry.kernels]\n{entry}\n"
    );
    audit_with(manifest)
}

/// The audit of this package, if it had that manifest.
fn audit_with(manifest: String) -> Report {
    let [root, work_dir] = [env!("CARGO_MANIFEST_DIR"), env!("CARGO_TARGET_TMPDIR")];
    let mut location = Location::new(Path::new(root), Path::new(work_dir));
    location.manifest_text = Some(manifest);
    Operation::Audit.run(&location).unwrap()
}

macro_rules! mistakes {
    ($($name:ident: $object:literal, $entry:literal;)*) => {$(
        #[test]
        fn $name() {
            let report = audit($object, $entry);
            assert!(!report.passed());
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(report);
            });
        }
    )*};
}

mistakes! {
    u32_for_f32: "catalogue", r#"saxpy.args = ["n: u32", "a: u32", "x: *const f32", "y: *mut f32"]"#;
    signed_for_unsigned: "catalogue", r#"saxpy.args = ["n: i32", "a: f32", "x: *const f32", "y: *mut f32"]"#;
    const_for_a_written_buffer: "catalogue", r#"saxpy.args = ["n: u32", "a: f32", "x: *const f32", "y: *const f32"]"#;
    wrong_pointee_width: "catalogue", r#"saxpy.args = ["n: u32", "a: f32", "x: *const f64", "y: *mut f32"]"#;
    number_for_a_struct_pointee: "catalogue", r#"grow.args = ["root: *const u64"]"#;
    vector_of_the_wrong_length: "opencl", r#"shade.args = ["a: *const [f32; 3]", "b: *const i32", "c: *mut u16", "d: [f32; 4]", "e: f32", "f: u8", "g: i32", "h: *mut u8"]"#;
    wrong_pointee_by_mangled_name: "names", r#"lengths = { symbol = "demo::lengths", args = ["all: *const f64"] }"#;
}

#[test]
fn allow_waives_one_code() {
    let args = r#"["n: u32", "a: u32", "x: *const f32", "y: *const f32"]"#;
    let report = audit(
        "catalogue",
        &format!(r#"saxpy = {{ args = {args}, allow = ["const-pointer"] }}"#),
    );
    let found: Vec<_> = report
        .findings()
        .iter()
        .map(|f| (f.code, f.severity))
        .collect();
    assert_eq!(
        found,
        [
            ("arg-type", Severity::Error),
            ("const-pointer", Severity::Waived)
        ]
    );
}

fn args_of(object_name: &str, kernel: &str) -> Vec<Arg> {
    plain_args(find_kernel(
        &CodeObject::parse(&object(object_name)).unwrap(),
        kernel,
    ))
}

/// The verdict on declaring only the argument at `index`.
fn verdict(object: &str, kernel: &str, index: usize, declared: &str) -> Verdict {
    let mut args = args_of(object, kernel);
    args[index].ty = Some(declared.parse().unwrap());
    judge(&args, &evidence(object, kernel)).remove(index)
}

#[test]
fn what_is_compatible_passes_and_the_rest_does_not() {
    for (object, kernel, index, passes, fails) in [
        (
            "catalogue",
            "saxpy",
            2,
            "*mut f32|*const c_void|*const [f32; 4]",
            "*const u8|*const u32",
        ),
        ("catalogue", "copy", 0, "*const f32", "*const i32"),
        ("catalogue", "render", 1, "i32|u32|[u8; 4]", "f32|[u16; 2]"),
        ("catalogue", "render", 2, "bool", "u8"),
        ("catalogue", "count", 0, "[i32; 4]|[u8; 16]", "[f32; 4]"),
        ("catalogue", "tagged", 0, "u8|[u8; 1]", ""),
        ("catalogue", "tagged", 1, "*mut f32", "*const f32|*mut i32"),
        ("catalogue", "tagged", 2, "[i32; 2]", "i64|[u32; 2]"),
        (
            "catalogue",
            "tagged",
            3,
            "*const f32|*const [f32; 4]",
            "*const [f32; 2]|*const [f32; 6]",
        ),
        ("names", "scalars", 1, "i8|u8", "bool"),
        ("names", "scalars", 6, "u16", "i16"),
        (
            "names",
            "lengths",
            0,
            "*const i32|*const i64",
            "*const u64|*const i16",
        ),
        (
            "names",
            "vectors",
            4,
            "*mut *mut f32|*mut c_void",
            "*mut f64",
        ),
        ("names", "dependent", 0, "*const f64", ""),
        ("opencl", "shade", 7, "*mut f64", "*const f64"),
    ] {
        let is_refused = |declared| {
            !verdict(object, kernel, index, declared)
                .mismatches
                .is_empty()
        };
        for declared in passes.split('|') {
            assert!(!is_refused(declared), "{kernel}: {declared}");
        }
        for declared in fails.split_terminator('|') {
            assert!(is_refused(declared), "{kernel}: {declared}");
        }
    }
}

#[test]
fn a_verdict_says_what_was_checked_and_what_was_not() {
    for (object, kernel, index, declared, against, unchecked) in [
        ("catalogue", "saxpy", 1, "f32", "DWARF", ""),
        ("opencl", "shade", 5, "u8", "DWARF, metadata", ""),
        ("names-debug", "generic", 2, "Span", "DWARF", ""),
        (
            "names",
            "generic",
            2,
            "Span",
            "",
            "its fields: without DWARF, the binary only names the type",
        ),
        (
            "names",
            "dependent",
            0,
            "*mut i32",
            "",
            "its type: the binary has no DWARF or other evidence of it",
        ),
        (
            "catalogue",
            "saxpy",
            3,
            "*mut c_void",
            "DWARF",
            "its pointee: `c_void` matches any",
        ),
        (
            "catalogue",
            "blur",
            0,
            "[u8; 12]",
            "",
            "its contents: a byte array is opaque",
        ),
        (
            "catalogue",
            "flag",
            0,
            "Flags",
            "DWARF",
            "the bit-fields at offset 1 of `Flags`, the union at offset 4 of `Flags`, \
             the union at offset 8 of `Flags`: opaque bytes",
        ),
    ] {
        let verdict = verdict(object, kernel, index, declared);
        let sources: Vec<_> = verdict.sources.iter().map(|it| it.label()).collect();
        assert_eq!(sources.join(", "), against, "{kernel}");
        assert_eq!(verdict.unchecked.unwrap_or_default(), unchecked, "{kernel}");
    }
}

#[test]
fn the_replaced_kernel_refuses_a_float_for_its_integer_but_not_a_sign_or_a_pointer() {
    let text =
        b".version 8.0 .entry k(.param .u32 n, .param .u32 a, .param .u64 x, .param .u64 y) {}";
    let evidence = registry_formats::types::ptx_evidence(&ptx::kernels(text).unwrap()[0]);
    let mut args = args_of("catalogue", "saxpy");
    for (arg, declared) in args
        .iter_mut()
        .zip(["i32", "f32", "*const f32", "*mut Foo"])
    {
        arg.ty = Some(declared.parse().unwrap());
    }
    let counts: Vec<_> = judge(&args, &evidence)
        .iter()
        .map(|v| v.mismatches.len())
        .collect();
    assert_eq!(counts, [0, 1, 0, 0]);
}

fn suggested(args: &[Arg], evidence: &[Evidence]) -> String {
    let mut args = args.to_vec();
    choose_types(&mut args, evidence);
    let types = Vec::from_iter(args.into_iter().filter_map(|arg| arg.ty));
    let mut structs: Vec<_> = types.iter().filter_map(|ty| ty.named_type()).collect();
    structs.sort();
    let types: Vec<_> = types.iter().map(ToString::to_string).collect();
    format!("{} {structs:?}", types.join(", "))
}

#[test]
fn suggestions_use_the_richest_evidence() {
    for (object, kernel, expected) in [
        (
            "catalogue",
            "mix",
            r#"Track, ViewFloat ["Track", "ViewFloat"]"#,
        ),
        (
            "catalogue",
            "tagged",
            r#"Empty, *mut f32, [i32; 2], *const [f32; 4] ["Empty"]"#,
        ),
        (
            "names",
            "generic",
            "*const f32, *const i16, [u8; 16], f32, i16 []",
        ),
        ("names", "variadic", "i32, *const f32, *const c_void []"),
    ] {
        assert_eq!(
            suggested(&args_of(object, kernel), &evidence(object, kernel)),
            expected
        );
    }
}

#[test]
fn a_suggestion_for_a_family_suits_every_member() {
    let members = [evidence("catalogue", "copy"), evidence("names", "guarded")].concat();
    assert_eq!(
        suggested(&args_of("catalogue", "copy"), &members),
        "*mut c_void, *mut c_void []"
    );
}

/// The `safe-launch` errors of a kernel that is declared safe, with every waiver that could apply.
fn errors_if_safe(object: &str, symbol: &str, args: &str) -> Vec<String> {
    let manifest = format!(
        "[package.metadata.kernel-registry]\nobjects = [\"objects/{object}.hsaco\"]\n\
         [package.metadata.kernel-registry.kernels.it]\nsymbol = '{symbol}'\nargs = [{args}]\n\
         allow = ['arg-kind', 'arg-type', 'pointee-type']\nunsafe-assume-safe = true\n\
         launch = {{ threads = [1], block = [1] }}\n"
    );
    let report = audit_with(manifest);
    let errors = report
        .findings()
        .iter()
        .filter(|finding| finding.code == "safe-launch");
    errors.map(ToString::to_string).collect()
}

#[test]
fn no_waiver_lets_a_safe_launch_forge_an_address_or_misalign_one() {
    let saxpy = |x: &str| format!("'n: u32', 'a: f32', 'x: {x}', 'y: &mut [f32; n]'");
    let shade = |a: &str| {
        format!(
            "'a: &[{a}; 1]', 'b: &[i32; 1]', 'c: &mut [u16; 1]', 'd: [f32; 4]', 'e: f32', 'f: u8', \
             'g: i32', 'h: &mut [u8; 1]'"
        )
    };
    for (object, symbol, args, cause) in [
        (
            "catalogue",
            "saxpy",
            saxpy("u64"),
            "any number would become an address",
        ),
        ("catalogue", "saxpy", saxpy("&[u8; n * 4]"), "aligned to 4"),
        ("opencl", "shade", shade("f32"), "aligned to 16"),
        (
            "catalogue",
            "grow",
            "'root: &[[u8; 24]; 1]'".into(),
            "holds a pointer",
        ),
        (
            "catalogue",
            "grow",
            "'root: &[Tree; 1]'".into(),
            "holds a pointer",
        ),
    ] {
        let errors = errors_if_safe(object, symbol, &args);
        assert!(
            matches!(&errors[..], [error] if error.contains(cause)),
            "{args}: {errors:?}"
        );
    }
    let by_value = errors_if_safe("catalogue", "mix", "'track: Track', 'out: [u8; 16]'");
    assert!(
        by_value
            .iter()
            .any(|error| error.contains("cannot take `out: [u8; 16]`"))
    );

    assert_eq!(
        errors_if_safe("catalogue", "saxpy", &saxpy("&[[f32; 3]; n]")),
        [""; 0]
    );
    assert_eq!(
        errors_if_safe("opencl", "shade", &shade("[f32; 4]")),
        [""; 0]
    );
}
