//! What a replacement does with its arguments, against what the original's PTX does.

use test_builders::{Compression, Fatbin};
use test_operations::Operation;

use crate::package::Package;

const ACCEPT: Operation = Operation::Accept { prune: false };
const SOURCE: &str = "kernels/k.hip";
const TABLE: &str = "targets = ['gfx90a', 'gfx1100']\nsources.one.files = ['kernels/*.hip']\n\
                     libraries.net = { paths = ['net.fatbin'], optional = true }";

const FIELDS: &str = "const float* x; float* y; float gain; int n;";
const BODY: &str = "if (i < p.n) p.y[i] = p.x[i] * p.gain;";

/// A library whose kernel `k` has [`FIELDS`] and [`BODY`], and these limits on its blocks.
pub fn library(directives: &str) -> Vec<u8> {
    let text = format!(
        ".version 8.0
        .entry k(.param .align 8 .b8 p[24]) {directives} {{
            ld.param.v2.b64 {{x, y}}, [p];
            ld.param.v2.b32 {{gain, n}}, [p+16];
            setp.ge.s32 past, %tid.x, n;
            @past ret;
            mad.wide.u32 from, %tid.x, 4, x;
            mad.wide.u32 to, %tid.x, 4, y;
            ld.global.b32 value, [from];
            mul.f32 product, value, gain;
            st.global.b32 [to], product;
        }}"
    );
    Fatbin::new().ptx(90, &text, Compression::Zstd).build()
}

/// The source of a replacement for the kernel of [`library`].
pub fn source(fields: &str, body: &str) -> String {
    format!(
        "struct P {{ {fields} }};\n\
         extern \"C\" __global__ void k(P p) {{ int i = threadIdx.x; {body} }}\n"
    )
}

pub fn right_source() -> String {
    source(FIELDS, BODY)
}

fn package(source: &str, keys: &str) -> Package {
    let package = Package::new(TABLE, &format!("k = {{ replaces = 'net'{keys} }}"));
    package.write("net.fatbin", library(".maxntid 256"));
    package.write(SOURCE, source);
    package
}

#[track_caller]
fn assert_says(refusal: &str, parts: &[&str]) {
    let refusal = Vec::from_iter(refusal.split_whitespace()).join(" ");
    for part in parts {
        assert!(refusal.contains(part), "{refusal}\nlacks {part}");
    }
}

#[test]
#[ignore = "needs clang"]
fn other_types_pass_if_the_code_uses_the_bytes_alike() {
    let as_bytes = format!("struct {{ {FIELDS} }} q; __builtin_memcpy(&q, &p, 24); ");
    for (fields, body) in [
        (FIELDS, BODY.to_owned()),
        ("float *x, *y; float gain; unsigned n;", BODY.to_owned()),
        (
            "char bytes[24];",
            as_bytes.clone() + &BODY.replace("p.", "q."),
        ),
        ("long long words[3];", as_bytes + &BODY.replace("p.", "q.")),
    ] {
        let codes = package(&source(fields, &body), "").codes(ACCEPT);
        assert!(codes.is_empty(), "{fields}: {codes:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn fields_that_are_used_otherwise_are_refused_with_the_line() {
    let count = "bytes 20..24: an integer, by `setp.ge.s32 at line 5`";
    let gain = "bytes 16..20: an `f32`, by `mul.f32 at line 10`";
    let read = "bytes 0..8: a pointer that is only read, by `ld.global.b32 at line 9`";
    let written = "bytes 8..16: a pointer that it writes through, by `st.global.b32 at line 11`";
    let only_copies = "__shared__ volatile float kept; kept = p.f[i];";
    for (fields, body, parts) in [
        ("float *x, *y; int n; float gain;", BODY, [count, gain]),
        (
            "float *y, *x; float gain; int n;",
            BODY,
            [read, "that it writes through, by `"],
        ),
        (
            "float f[6];",
            only_copies,
            [written, "declared as `f: f32`"],
        ),
    ] {
        let package = package(&source(fields, body), "");
        assert_eq!(package.codes(ACCEPT), ["error[ptx-use]"], "{fields}");
        assert_says(&package.refusal(), &parts);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_field_must_be_used_by_the_kernel_or_a_phase() {
    let careless = source(FIELDS, "p.y[i] = p.x[i] * p.gain;");
    let refusal = package(&careless, "").refusal();
    let used = "bytes 20..24: used by `setp.ge.s32 at line 5`";
    assert_says(
        &refusal,
        &["error[ignored-param]", used, "sm_90 PTX of net.fatbin"],
    );

    let phase = "extern \"C\" __global__ void k_prep(P p) { p.y[p.n] = 0; }";
    package(&(careless + phase), ", phases = ['{}_prep']").accept();

    let on_one_target = format!("\n#ifdef __gfx90a__\np.n = 9;\n#endif\n{BODY}");
    let refusal = package(&source(FIELDS, &on_one_target), "").refusal();
    assert_says(&refusal, &["error[ignored-param]", "(gfx90a)"]);
}

#[test]
#[ignore = "needs clang"]
fn the_replacement_must_take_the_originals_blocks() {
    for (directives, bound, is_refused) in [
        (".maxntid 32, 8", 256, false),
        (".maxntid 32, 8", 255, true),
        (".reqntid 64, 2", 128, false),
        (".reqntid 64, 2", 64, true),
        ("", 64, false),
    ] {
        let bounded = format!("void __launch_bounds__({bound})");
        let package = package(&right_source().replace("void", &bounded), "");
        package.write("net.fatbin", library(directives));
        let expected = Vec::from_iter(is_refused.then_some("error[launch-block]"));
        assert_eq!(package.codes(ACCEPT), expected, "{directives} {bound}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_build_has_the_verdict_with_neither_the_library_nor_the_followers() {
    let careless = source(
        "float *y, *x; float gain; int n;",
        "p.y[i] = p.x[i] * p.gain;",
    );
    let waivers = ", allow = ['ptx-use', 'ignored-param', 'launch-block']";
    let package = package(
        &careless.replace("void", "void __launch_bounds__(64)"),
        waivers,
    );
    let manifest = package.read("Cargo.toml");
    let manifest = manifest.replace("sources.one", "sources.one.prebuilt = 'built'\nsources.one");
    package.write("Cargo.toml", &manifest);
    assert!(package.run(Operation::Prebuild).passed());

    package.remove("net.fatbin");
    package.write("Cargo.toml", manifest.replace(waivers, ""));
    let expected = [
        "error[ptx-use]",
        "error[ignored-param]",
        "error[launch-block]",
    ];
    for operation in [
        Operation::BuildWithoutPin,
        Operation::Build,
        Operation::Audit,
    ] {
        assert_eq!(package.codes(operation), expected, "{operation:?}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_lock_of_format_1_gets_the_uses_from_the_library() {
    let package = package(&right_source(), "");
    package.accept();
    let lock = package.read("kernels.lock");
    let tables = lock
        .split("\n\n")
        .filter(|table| !table.contains(".modules.uses."));
    package.write("kernels.lock", Vec::from_iter(tables).join("\n\n"));
    package.age_the_lock(&[]);
    package.write(SOURCE, source(FIELDS, "p.y[i] = p.x[i] * p.gain;"));
    for operation in [Operation::Build, Operation::Audit] {
        let codes = package.codes(operation);
        assert!(
            codes.contains(&"error[ignored-param]".to_owned()),
            "{codes:?}"
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn ptx_that_cannot_be_followed_is_not_passed_in_silence() {
    let package = package(&right_source(), "");
    let text = ".version 8.0 .entry k(.param .align 8 .b8 p[24]) { ] }";
    let fatbin = Fatbin::new().ptx(90, text, Compression::None);
    package.write("net.fatbin", fatbin.build());
    assert_eq!(package.codes(ACCEPT), ["warning[ptx-use]"]);
}
