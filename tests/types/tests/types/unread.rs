//! Evidence that is hard to read: it is read, or said to be there and unread.

use std::fmt::Write;
use std::process::Command;

use registry_formats::code_object::CodeObject;
use registry_formats::types::{TypeReader, ptx_evidence};
use registry_model::types::{Evidence, Source};
use test_support::{ScratchCrate, stdout_of};

use crate::readers::{evidence_from_name, joined};

/// A folder, named after the running test, in which `source` is compiled to `k.hsaco`.
fn compile(source: &str, flags: &[&str]) -> ScratchCrate {
    let thread = std::thread::current();
    let folder = ScratchCrate::empty(&thread.name().unwrap().replace("::", "-"));
    folder.write("k.hip", source);
    let mut clang = Command::new("clang-22");
    clang.args([
        "-xhip",
        "-std=c++20",
        "-nogpuinc",
        "-nogpulib",
        "--offload-arch=gfx1100",
    ]);
    clang.args([
        "--offload-device-only",
        "--no-gpu-bundle-output",
        "-O1",
        "k.hip",
        "-ok.hsaco",
    ]);
    stdout_of(clang.args(flags).current_dir(folder.root()));
    folder
}

fn objcopy(folder: &ScratchCrate, flags: &[&str]) {
    let mut objcopy = Command::new("llvm-objcopy-22");
    stdout_of(
        objcopy
            .args(flags)
            .arg("k.hsaco")
            .current_dir(folder.root()),
    );
}

/// Each kernel's symbol and evidence.
fn kernels(folder: &ScratchCrate) -> Vec<(String, Vec<Evidence>)> {
    let bytes = std::fs::read(folder.root().join("k.hsaco")).unwrap();
    let object = CodeObject::parse(&bytes).unwrap();
    let reader = TypeReader::new(&object);
    let mut kernels = Vec::new();
    for kernel in &object.kernels {
        kernels.push((kernel.name.to_owned(), reader.evidence(kernel).unwrap()));
    }
    kernels
}

fn dwarf(folder: &ScratchCrate) -> Vec<Evidence> {
    let (_, mut evidence) = kernels(folder).remove(0);
    evidence.retain(|evidence| evidence.source == Source::Dwarf);
    evidence
}

#[track_caller]
fn assert_unread(evidence: &Evidence, words: &str) {
    let why = evidence.unread.as_deref().unwrap_or("it was read");
    assert!(why.contains(words), "{why:?} lacks {words:?}");
}

const KERNEL: &str = r#"extern "C" __attribute__((global)) void k"#;

fn simple() -> String {
    format!("struct Pair {{ int a, b; }}; {KERNEL}(float v, Pair p, int* y) {{ *y = p.a + v; }}")
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-cxxfilt-22"]
fn names_with_expressions_are_read_as_the_demangler_reads_them() {
    let kernels = kernels(&compile(include_str!("../../kernels/expressions.hip"), &[]));
    assert_eq!(kernels.len(), 20);
    for (symbol, evidence) in kernels {
        let demangled = stdout_of(Command::new("llvm-cxxfilt-22").arg(&symbol));
        let last = "float, double const*, short*, double const*, short*)";
        assert!(demangled.contains(last), "{demangled}");
        let types = joined(&evidence[0].args);
        let last = "f32, *const f64, *mut i16, *const f64, *mut i16";
        assert!(types.ends_with(last), "{symbol}: {types}");
    }
}

#[test]
fn a_name_is_unread_unless_it_has_no_parameter_list() {
    for name in ["k", "_ZN5aiter6kernelE"] {
        assert_eq!(evidence_from_name(name, &[4, 0]), []);
    }
    assert_eq!(evidence_from_name("_Z1kv", &[]), []);
    for (name, words) in [
        ("_Z1kfS0_", "build with `-g`"),
        ("_Z1kv", "not the arguments"),
        ("_Z1kdPf", "not the arguments"),
        ("_Z1kfd", "not the arguments"),
    ] {
        assert_unread(&evidence_from_name(name, &[4, 0])[0], words);
    }
}

const WITH_TRAIT: &str = "_Z1kIfEN9enable_ifIXsr8is_floatIT_EE5valueEvE4typeEfPS1_";

#[test]
fn ptx_is_read_with_a_name_that_has_an_expression() {
    let text = format!(".version 8.0\n.entry {WITH_TRAIT}(.param .b32 a, .param .u64 b) {{}}");
    let kernels = registry_formats::ptx::kernels(text.as_bytes()).unwrap();
    let evidence = ptx_evidence(&kernels[0]);
    let found = Vec::from_iter(evidence.iter().map(|one| joined(&one.args)));
    assert_eq!(found, ["f32, int64"]);
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-objcopy-22"]
fn compressed_dwarf_says_the_same() {
    let source = format!("{KERNEL}(float v, float* __restrict y) {{ *y = v; }}");
    for method in ["zlib", "zstd"] {
        let folder = compile(&source, &["-g"]);
        let (_, expected) = kernels(&folder).remove(0);
        assert_eq!(joined(&expected[0].args), "v: f32, y: *mut f32");

        objcopy(&folder, &[&format!("--compress-debug-sections={method}")]);
        let (_, found) = kernels(&folder).remove(0);
        assert_eq!(found, expected);
    }
}

/// The linker compresses each MiB on its own.
#[test]
#[ignore = "needs clang-22 and lld-22"]
fn dwarf_that_the_linker_compressed_is_read() {
    let mut source = String::new();
    for number in 0..3000 {
        writeln!(source, "struct {}{number} {{}};", "Long".repeat(100)).unwrap();
    }
    source += &simple();
    for method in ["zlib", "zstd"] {
        let compress = format!("--compress-debug-sections={method}");
        let flags = [
            "-g",
            "-fno-eliminate-unused-debug-types",
            "-Xoffload-linker",
            &compress,
        ];
        let found = dwarf(&compile(&source, &flags));
        assert_eq!(joined(&found[0].args), "v: f32, p: Pair, y: *mut i32");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-objcopy-22"]
fn damage_to_compressed_dwarf_is_no_error() {
    let folder = compile(&simple(), &["-g"]);
    objcopy(&folder, &["--compress-debug-sections=zlib"]);
    let mut bytes = std::fs::read(folder.root().join("k.hsaco")).unwrap();
    let info = CodeObject::parse(&bytes)
        .unwrap()
        .section(".debug_info")
        .unwrap();
    let last = info.as_ptr().addr() - bytes.as_ptr().addr() + info.len() - 1;
    bytes[last] ^= 1;
    folder.write("k.hsaco", bytes);
    assert_unread(&dwarf(&folder)[0], "it is compressed, and");
}

/// A kernel that takes a pointer to a struct of `depth` levels, each with this `body`.
fn nested(depth: usize, body: &str) -> String {
    let mut source = String::from("struct S0 { double x; };");
    for level in 1..=depth {
        let body = body.replace("INNER", &format!("S{}", level - 1));
        writeln!(source, "struct S{level} {{ {body} }};").unwrap();
    }
    source + &format!("{KERNEL}(S{depth}* s) {{}}")
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_struct_that_doubles_at_each_level_is_read() {
    for depth in [12, 16] {
        let found = dwarf(&compile(
            &nested(depth, "INNER a, b;"),
            &["-g", "-fstandalone-debug"],
        ));
        let outer = &found[0].structs[&format!("S{depth}")];
        assert_eq!((outer.size, outer.align), (8 << depth, 8));
        assert_eq!(found.len(), 1, "{depth}");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn dwarf_over_a_limit_is_unread() {
    let flags = ["-g", "-fstandalone-debug"];
    let chain = dwarf(&compile(&nested(300, "INNER* next;"), &flags));
    assert_eq!(chain[0].structs.len(), 256);
    assert_unread(&chain[1], "over 256 structs");

    let fields = Vec::from_iter((0..200).map(|number| format!("int f{number};")));
    let wide = nested(100, &(fields.concat() + "INNER* next;"));
    assert_unread(&dwarf(&compile(&wide, &flags))[0], "100,000 entries");
}

/// Each reason advises the plain `-g` with which this starts.
#[test]
#[ignore = "needs clang-22, lld-22 and llvm-objcopy-22"]
fn dwarf_without_the_types_says_why() {
    let whole = dwarf(&compile(&simple(), &["-g"]));
    assert_eq!((whole.len(), &whole[0].unread), (1, &None));
    assert_eq!(dwarf(&compile(&simple(), &[])), []);
    for (flag, words) in [
        ("-gline-tables-only", "only line tables"),
        ("-gline-directives-only", "only line tables"),
    ] {
        assert_unread(&dwarf(&compile(&simple(), &["-g", flag]))[0], words);
    }
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        let split = [version, "-Xclang=-split-dwarf-file", "-Xclang=k.dwo"];
        assert_unread(&dwarf(&compile(&simple(), &split))[0], "`.dwo` file");

        let found = dwarf(&compile(
            &simple(),
            &[version, "-mllvm=-generate-type-units"],
        ));
        assert_eq!(found[0].args[0].to_string(), "v: f32");
        assert_unread(&found[1], "type units");
    }

    let other = r#"extern "C" __attribute__((global)) void other(int) {}"#;
    let undescribed = format!("{KERNEL}(int) __attribute__((nodebug)); {KERNEL}(int) {{}} {other}");
    assert_unread(
        &dwarf(&compile(&undescribed, &["-g"]))[0],
        "only other code",
    );

    let folder = compile(&simple(), &["-g"]);
    objcopy(&folder, &["--strip-debug", "--add-gnu-debuglink=k.hip"]);
    assert_unread(&dwarf(&folder)[0], "`.gnu_debuglink`");
}
