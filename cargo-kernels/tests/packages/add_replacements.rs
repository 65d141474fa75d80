//! `add`, `inspect` and `extract` on a CUDA library, whose kernels are to be replaced.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use test_builders::{Compression, Fatbin, cubin, dll};
use test_support::{ScratchCrate, corpus};

use crate::kernels;

/// `net::scale(Job)`, and two instances of `net::fill`.
const PTX: &str = ".version 8.0
.entry _ZN3net5scaleE3Job(.param .align 8 .b8 p[40]) .maxntid 128 {
    mov.b64 start, p;
    mad.wide.u32 element, %ctaid.z, 8, start;
    ld.param.b64 y, [element];
    ld.param.b64 x, [p+16];
    ld.param.b32 gain, [p+28];
    ld.global.b32 value, [x];
    mul.f32 product, value, gain;
    st.global.b32 [y], product;
}
.entry _ZN3net4fillIfEEvPT_S1_(.param .u64 y, .param .b32 v) { ret; }
.entry _ZN3net4fillIdEEvPT_S1_(.param .u64 y, .param .b64 v) { ret; }
";

const LIBRARY: &str = "vendor/net64_3.dll";

fn with_the_library(name: &str) -> ScratchCrate {
    let scratch = ScratchCrate::new(name, "");
    let fatbin = Fatbin::new().ptx(90, PTX, Compression::Zstd).build();
    scratch.write(LIBRARY, dll(&[&fatbin]));
    scratch
}

/// The source with one space between its words, and no comments.
fn code_of(scratch: &ScratchCrate, path: &str) -> String {
    let source = scratch.read(path);
    let lines = source.lines().filter_map(|line| line.split("//").next());
    Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
}

#[test]
fn the_source_has_the_parameters_and_fields_that_the_ptx_shows() {
    let scratch = with_the_library("add-replacement");
    let args = ["add", LIBRARY, "scale", "fill<double>"];
    kernels(scratch.root(), &args, 0);
    let scale = code_of(&scratch, "kernels/native_scale.hip");
    let fields = "{ void* at_0[2]; void* at_16; unsigned char at_24[4]; float at_28; \
                  unsigned char at_32[8]; };";
    assert!(scale.contains(fields), "{scale}");
    assert!(scale.contains("__launch_bounds__(128)"), "{scale}");
    let fill = code_of(&scratch, "kernels/native_fill.hip");
    assert!(fill.contains("( double* arg0, double arg1 )"), "{fill}");

    let manifest = scratch.read("Cargo.toml");
    for line in [
        "paths = [\"vendor/net64_3.dll\"]\noptional = true",
        "exclude = [\"/vendor/net64_3.dll\"]",
        "replaces = \"net\"\noriginal = \"net::fill<double>\"",
    ] {
        assert!(manifest.contains(line), "{manifest}");
    }
    assert!(!scratch.root().join("kernels.lock").exists());

    scratch.write("kernels/native_scale.hip", "// mine");
    kernels(scratch.root(), &args, 0);
    assert_eq!(scratch.read("Cargo.toml"), manifest);
    assert_eq!(scratch.read("kernels/native_scale.hip"), "// mine");

    kernels(scratch.root(), &["add", LIBRARY, "fill<float>"], 0);
    assert!(code_of(&scratch, "kernels/native_fill_2.hip").contains("float* arg0"));
    assert_eq!(scratch.read("Cargo.toml").matches("files =").count(), 1);
}

#[test]
fn a_kernel_with_only_cubins_gets_what_its_name_shows_and_bytes() {
    let scratch = ScratchCrate::new("add-replacement-cubin", "");
    let params = &[(0, 8), (8, 4), (16, 24)][..];
    let cubin = cubin(90, &[("_ZN3net4blurEPfj3Job", params, b"code")]);
    scratch.write(LIBRARY, dll(&[&Fatbin::new().cubin(90, &cubin).build()]));
    kernels(scratch.root(), &["add", LIBRARY, "blur"], 0);
    let source = code_of(&scratch, "kernels/native_blur.hip");
    for part in [
        "struct alignas(8) NativeBlurArg2 { unsigned char at_0[24]; };",
        "( float* arg0, unsigned arg1, NativeBlurArg2 arg2 )",
    ] {
        assert!(source.contains(part), "{source}");
    }
    let error = kernels(scratch.root(), &["extract", LIBRARY, "--output", "ptx"], 2).stderr;
    assert!(error.contains("it has no PTX"), "{error}");
}

#[test]
fn a_name_must_mean_one_kernel_and_no_file_is_lost() {
    let scratch = with_the_library("add-replacement-refused");
    scratch.write("kernels/native_scale.hip", "// mine");
    let manifest = scratch.read("Cargo.toml");
    for (names, cause) in [
        (&[][..], "name the one that you mean to replace"),
        (&["fill"], "net::fill<float>(float*, float)"),
        (&["fill<float>", "blur"], "no kernel matches `blur`"),
        (&["fill<float>", "scale"], "is another file already"),
    ] {
        let error = kernels(scratch.root(), &[&["add", LIBRARY], names].concat(), 2).stderr;
        assert!(error.contains(cause), "{error}");
        assert_eq!(scratch.read("Cargo.toml"), manifest);
        assert!(!scratch.root().join("kernels/native_fill.hip").exists());
    }
}

#[test]
fn a_library_outside_the_package_is_named_where_it_is() {
    let vendor = with_the_library("add-replacement-vendor");
    let scratch = ScratchCrate::new("add-replacement-outside", "");
    let path = format!(
        "../{}/{LIBRARY}",
        vendor.root().file_name().unwrap().display()
    );
    kernels(scratch.root(), &["add", &path, "scale"], 0);
    let manifest = scratch.read("Cargo.toml");
    assert!(
        manifest.contains(&format!("paths = [\"{path}\"]")),
        "{manifest}"
    );
    assert!(!manifest.contains("exclude"));
}

#[test]
fn inspect_names_the_lines_of_what_extract_writes() {
    let scratch = with_the_library("extract-ptx");
    let extract = ["extract", LIBRARY, "--output", "ptx", "--kernel"];
    let said = kernels(
        scratch.root(),
        &[&extract[..], &["fill<double>"]].concat(),
        0,
    )
    .stdout;
    assert!(said.contains("line 13: net::fill<double>"), "{said}");
    assert_eq!(scratch.read("ptx/sm_90/net64_3.ptx"), PTX);
    let error = kernels(scratch.root(), &[&extract[..], &["blur"]].concat(), 2).stderr;
    assert!(error.contains("no kernel matches `blur`"), "{error}");

    let inspect = ["inspect", LIBRARY, "--kernel", "scale", "--uses"];
    let text = kernels(scratch.root(), &inspect, 0).stdout;
    assert!(text.contains("mul.f32 at line 9"), "{text}");
    let as_json = [&inspect[..], &["--format", "json"]].concat();
    let report: Value = serde_json::from_str(&kernels(scratch.root(), &as_json, 0).stdout).unwrap();
    let kernel = &report["ptx_modules"][0]["kernels"][0];
    let uses = json!([
        {"offset": 0, "size": 8, "as": "pointer", "written": true},
        {"offset": 16, "size": 8, "as": "pointer", "written": false},
        {"offset": 28, "size": 4, "as": "f32"},
    ]);
    assert_eq!(
        (&kernel["uses"], &kernel["max_block_size"]),
        (&uses, &json!(128))
    );
}

fn codes_of_accept(root: &Path) -> Vec<Value> {
    let report = kernels(root, &["accept", "--format", "json"], 1).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let mut codes = Vec::from_iter(findings.map(|finding| finding["code"].clone()));
    codes.retain(|code| code != "empty-kernel");
    codes.dedup();
    codes
}

#[test]
#[ignore = "needs clang and the corpus"]
fn nvjpegs_struct_gets_its_pointers_and_floats_do_not_pass_for_them() {
    let scratch = ScratchCrate::new("add-replacement-nvjpeg", "");
    let library = corpus("N3");
    let name = "dctQuantInvJpegKernelMultiChannel<uchar2, 1, 32, 8>";
    kernels(scratch.root(), &["add", library.to_str().unwrap(), name], 0);
    let path = "kernels/native_dct_quant_inv_jpeg_kernel_multi_channel.hip";
    let source = code_of(&scratch, path);
    for field in ["void* at_32[4];", "void* at_96[4];", "void* at_160;"] {
        assert!(source.contains(field), "{source}");
    }
    assert_eq!(codes_of_accept(scratch.root()), ["ignored-param"]);

    let floats = "struct P { float f[42]; } __attribute__((aligned(8)));\n\
                  extern \"C\" __global__ __launch_bounds__(64) void \
                  native_dct_quant_inv_jpeg_kernel_multi_channel(P p) {\n\
                  __shared__ volatile float kept; kept = p.f[threadIdx.x]; }";
    fs::write(scratch.root().join(path), floats).unwrap();
    assert_eq!(codes_of_accept(scratch.root()), ["ptx-use", "launch-block"]);
}

#[test]
#[cfg(unix)]
fn a_backslash_in_the_library_s_path_is_refused() {
    let scratch = with_the_library("add-replacement-backslash");
    scratch.copy(&scratch.root().join(LIBRARY), "a\\b.dll");
    let error = kernels(scratch.root(), &["add", "a\\b.dll", "scale"], 2).stderr;
    assert!(error.contains("has a backslash"), "{error}");
    assert!(!scratch.read("Cargo.toml").contains("paths"));
}

#[test]
#[ignore = "needs clang"]
fn an_over_aligned_original_in_a_file_with_brackets_can_be_accepted() {
    let scratch = ScratchCrate::new("add-replacement-aligned", "");
    let ptx = ".version 8.0\n.target sm_80\n.entry k(.param .u32 n, .param .align 64 .b8 p[64]) { ret; }\n";
    let fatbin = Fatbin::new().ptx(80, ptx, Compression::Zstd).build();
    let library = "v[1]/net [2].dll";
    scratch.write(library, dll(&[&fatbin]));
    kernels(scratch.root(), &["add", library, "k"], 0);
    let waiver = "allow = [\"ptx-offsets\"]";
    let source = scratch.read("kernels/native_k.hip");
    assert!(source.contains(waiver), "{source}");
    let body = "__shared__ volatile int kept; kept = arg0;";
    let source = source.replace("// Do here what the original does.", body);
    scratch.write("kernels/native_k.hip", source);
    let error = kernels(scratch.root(), &["accept"], 1).stderr;
    assert!(error.contains(waiver), "{error}");

    let manifest = scratch.read("Cargo.toml");
    let waived = manifest.replace("replaces =", &format!("{waiver}\nreplaces ="));
    scratch.write("Cargo.toml", waived);
    kernels(scratch.root(), &["accept"], 0);
}
