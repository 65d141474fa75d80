//! Declared types that are not the kernel's.

use super::case::Step::{self, AddKey, AddToKernel, Do, Replace, ReplaceIn};
use super::case::{Case, case};
use super::manifest::SAFE;
use super::sources::{FROM_SOURCE, PLAIN, SOURCE};
use crate::package::Package;
use crate::struct_limits::nested;

const ARGS: Step = AddToKernel(r#"args = ["v: f32", "y: *mut f32"]"#);
const LAUNCH: Step = AddToKernel("launch = { threads = [1], block = [1] }");

/// `k(float v, float* y)`, declared rightly before `setup`.
fn declared(code: &'static str, setup: &[Step]) -> Case {
    case(code, &[&[FROM_SOURCE, PLAIN, ARGS], setup].concat())
}

/// A case whose help quotes the declaration to write in place of `wrong`.
fn misdeclared(code: &'static str, right: &'static str, wrong: &'static str) -> Case {
    declared(code, &[Replace(right, wrong)]).way("`", &[Replace(wrong, "{0}")])
}

pub fn cases() -> Vec<Case> {
    let tables = [
        types(),
        several_pieces_of_code(),
        safe_launches(),
        broken_promises(),
        large_structs(),
    ];
    tables.into_iter().flatten().collect()
}

fn types() -> Vec<Case> {
    let read_only = [
        Replace("*mut f32", "*const f32"),
        ReplaceIn(
            SOURCE,
            "{ *y = v; }",
            "{ asm volatile(\"\" :: \"s\"(y) : \"memory\"); }",
        ),
    ];
    let with_struct = [
        ReplaceIn(SOURCE, "extern", "struct Pair { float a; int b; };\nextern"),
        ReplaceIn(SOURCE, "float* y) { *y", "Pair* y) { y->a"),
    ];
    vec![
        declared("arg-count", &[Replace("\"v: f32\", ", "")]).way(
            "by the binary",
            &[Replace(r#"args = ["y: *mut f32"]"#, "{0}")],
        ),
        declared("arg-size", &[Replace("v: f32", "v: f64")])
            .way("would fit here", &[Replace("v: f64", "{1}")]),
        declared("arg-kind", &[Replace("*mut f32", "u64")])
            .way("would fit here", &[Replace("y: u64", "{1}")]),
        misdeclared("arg-type", "v: f32", "v: u32"),
        misdeclared("pointee-type", "y: *mut f32", "y: *mut f64"),
        declared(
            "arg-sign",
            &[
                ReplaceIn(SOURCE, "float v", "int v"),
                Replace("v: f32", "v: u32"),
            ],
        )
        .way("write", &[Replace("v: u32", "{0}")]),
        declared("const-pointer", &read_only)
            .way("write", &[Replace("y: *const f32", "{0}")])
            .way("there", &[ReplaceIn(SOURCE, "float* y", "{1} float* y")])
            .way("or add", &[AddToKernel("{2}")]),
        declared("pointee-type", &with_struct).way(
            "have the type generated",
            &[Replace("y: *mut f32", "{0}"), AddKey("{1}")],
        ),
        declared("unknown-struct", &[AddKey("structs = ['Pair']")])
            .way("or write the struct", &[Replace("structs = ['Pair']", "")])
            .way("take it out of", &[Replace("'Pair'", "")]),
        declared(
            "unknown-struct",
            &[
                with_struct[0],
                with_struct[1],
                Replace("*mut f32", "*mut Pair"),
                AddKey("structs = ['Pair']\nsources.one.flags = ['-g0']"),
            ],
        )
        .way(
            "compile with",
            &[Step::With(|package, finding| {
                let flags = super::case::quotes(&finding.help).next().unwrap();
                let flags = format!("{:?}", Vec::from_iter(flags.split(' ')));
                super::case::replace(package, "Cargo.toml", "['-g0']", &flags).unwrap();
            })],
        ),
        declared(
            "arg-order",
            &[
                ReplaceIn(SOURCE, "float v", "float v, float w"),
                Replace(r#""v: f32""#, r#""w: f32", "v: f32""#),
            ],
        )
        .way(
            "the kernel's order",
            &[Replace(r#""w: f32", "v: f32""#, r#""v: f32", "w: f32""#)],
        )
        .way("or add", &[AddToKernel("{0}")]),
    ]
}

/// `v` is an `int` on gfx90a, and the kernel has no `args` that could be wrong as well.
fn several_pieces_of_code() -> Vec<Case> {
    let by_target = "#ifdef __gfx90a__\n#define V int\n#else\n#define V float\n#endif\nextern";
    let setup = [
        FROM_SOURCE,
        PLAIN,
        Replace("['gfx1100']", "['gfx1100', 'gfx90a']"),
        AddKey("sources.one.prebuilt = 'prebuilt'"),
        ReplaceIn(SOURCE, "float v", "V v"),
        ReplaceIn(SOURCE, "extern", by_target),
    ];
    let own_objects = "{0} = ['prebuilt/gfx90a/*']\nk.targets = ['gfx90a']";
    vec![
        case("types-differ", &setup)
            .seen(super::case::Seen::By(test_operations::Operation::Prebuild))
            .way("from one source", &[PLAIN])
            .way("own `objects`", &[AddToKernel(own_objects)])
            .way("or `targets`", &[AddToKernel("{1} = ['gfx90a']")])
            .way("or add", &[AddToKernel("{2}")]),
    ]
}

fn safe_launches() -> Vec<Case> {
    let address = [
        SAFE,
        LAUNCH,
        Replace("v: f32", "n: u32"),
        ReplaceIn(SOURCE, "float v", "unsigned v"),
        Replace("*mut f32", "u64"),
        AddToKernel("allow = ['arg-kind']"),
        ReplaceIn(
            SOURCE,
            "float* y) { *y = v; }",
            "const float* y) { __builtin_amdgcn_s_sleep(1); }",
        ),
    ];
    let vector = [
        SAFE,
        LAUNCH,
        Replace("v: f32", "n: u32"),
        Replace("*mut f32", "&[f32; n]"),
        ReplaceIn(
            SOURCE,
            "float v, float* y) { *y = v; }",
            "unsigned n, const f4* y) { __builtin_amdgcn_s_sleep(1); }",
        ),
        ReplaceIn(
            SOURCE,
            "extern",
            "typedef float f4 __attribute__((ext_vector_type(4)));\nextern",
        ),
    ];
    let nested = [
        SAFE,
        LAUNCH,
        Replace("*mut f32", "[u8; 8]"),
        ReplaceIn(
            SOURCE,
            "float* y) { *y = v; }",
            "Both y) { __builtin_amdgcn_s_sleep(1); }",
        ),
        Replace("[u8; 8]", "[u8; 16]"),
        ReplaceIn(
            SOURCE,
            "extern",
            "struct Both { float* a; float* b; };\nextern",
        ),
    ];
    vec![
        declared("safe-launch", &address).way("declare a slice", &[Replace("y: u64", "y: {0}")]),
        declared("safe-launch", &vector)
            .way("whole elements", &[Replace("&[f32; n]", "{0}")])
            .way("or add", &[AddToKernel("{3} = ['{2}']")]),
        declared("safe-launch", &nested)
            .way(
                "each buffer as an argument",
                &[PLAIN, Replace("[u8; 16]", "&mut [f32; 1]")],
            )
            .way(
                "or remove",
                &[
                    Replace("k.{0} = true", ""),
                    Step::Then("missing-key"),
                    Replace("k.launch =", "# "),
                ],
            ),
    ]
}

fn take_a_deep_struct(package: &Package) {
    let kernel =
        "extern \"C\" __attribute__((global)) void k(Outer* p) { __builtin_amdgcn_s_sleep(1); }\n";
    package.write(SOURCE, nested(33) + kernel);
}

fn large_structs() -> Vec<Case> {
    let own = [
        FROM_SOURCE,
        Do(take_a_deep_struct),
        AddToKernel("args = ['p: *mut Outer']"),
    ];
    let generated = [&own[..], &[AddKey("structs = ['Outer']")]].concat();
    let opaque = Replace("*mut Outer", "*mut c_void");
    vec![
        case("struct-limit", &own)
            .way("as `c_void` behind a pointer", &[opaque])
            .way("add `allow", &[AddToKernel("{1}")]),
        case("struct-limit", &generated)
            .way("take it out", &[Replace("'Outer'", ""), opaque])
            .way("hide a part", &[ReplaceIn(SOURCE, "S9 inner", "{2} inner")]),
    ]
}

fn broken_promises() -> Vec<Case> {
    let overrun = [
        SAFE,
        LAUNCH,
        Replace("v: f32", "n: u32"),
        Replace("*mut f32", "&mut [f32; 4]"),
        ReplaceIn(
            SOURCE,
            "float v, float* y) { *y = v; }",
            "unsigned n, float* y) { y[n] = 1; }",
        ),
    ];
    let race = [
        SAFE,
        AddToKernel("launch = { blocks = [2], block = [1] }"),
        Replace("*mut f32", "&mut [f32; 1]"),
        ReplaceIn(SOURCE, "*y = v", "*y += v"),
    ];
    vec![
        declared("broken-promise", &overrun)
            .way("mend the kernel", &[ReplaceIn(SOURCE, "y[n]", "y[n % 4]")])
            .way("all that it touches", &[Replace("f32; 4]", "f32; n + 1]")])
            .way("rule out", &[AddToKernel("{2} = ['n < 4']")]),
        declared("broken-promise", &race)
            .way(
                "or its `launch`",
                &[Replace("blocks = [2]", "blocks = [1]")],
            )
            .way("if the race is meant", &[AddToKernel("{2}")]),
    ]
}
