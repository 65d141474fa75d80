//! `add` of a source, or of a folder of them.

use test_support::{ScratchCrate, fixture, repository, stdout_of};

use crate::add::new_crate;
use crate::{Run, command, finish, kernels};

const FILL: &str = "#include <hip/hip_runtime.h>\n#include \"detail/range.h\"\n\
    template <class T> __global__ void fill(Range range, T* out) { *out = range.start; }\n\
    template __global__ void fill<float>(Range, float*);\n\
    template __global__ void fill<int>(Range, int*);\n";
const RANGE: &str = "\u{feff}/* Index */ #include \\\n\"../index.h\"\n// #include \"../notes.txt\"\n\
    struct Range { Index start, step; };\n";
const COPY: &str = "#include <hip/hip_runtime.h>\n\
    extern \"C\" __global__ void copy(const int* from, int* to) { *to = *from; }\n";

/// Writes two sources and their headers into `folder`.
fn write_sources(scratch: &ScratchCrate, folder: &str) {
    scratch.write(&format!("{folder}/fill.hip"), FILL);
    scratch.write(&format!("{folder}/copy.hip"), COPY);
    scratch.write(&format!("{folder}/detail/range.h"), RANGE);
    scratch.write(&format!("{folder}/index.h"), "using Index = int;\n");
    scratch.write(&format!("{folder}/notes.txt"), "no source");
}

/// Runs `add` as on a machine with no GPU.
#[track_caller]
fn add(scratch: &ScratchCrate, args: &[&str], status: i32) -> Run {
    let mut add = command(scratch.root(), &[&["add"], args].concat());
    let run = finish(add.env("KERNEL_REGISTRY_HIP", "/nonexistent"));
    assert_eq!(run.status, status, "{}{}", run.stdout, run.stderr);
    run
}

/// The lines of our table and of those below it.
fn table(scratch: &ScratchCrate) -> Vec<String> {
    let manifest = scratch.read("Cargo.toml");
    let mut is_ours = false;
    let mut lines = Vec::new();
    for line in manifest.lines().filter(|line| !line.is_empty()) {
        if line.starts_with('[') {
            is_ours = line.starts_with("[package.metadata");
        }
        if is_ours {
            lines.push(line.replace("package.metadata.kernel-registry", "TABLE"));
        }
    }
    lines
}

#[test]
#[ignore = "needs clang"]
fn one_add_of_a_folder_and_its_steps_launch_a_kernel() {
    let elsewhere = ScratchCrate::empty("add-folder-elsewhere");
    write_sources(&elsewhere, "math");
    let scratch = new_crate("add-folder");
    let folder = elsewhere.root().join("math");
    let added = add(&scratch, &[folder.to_str().unwrap()], 0);
    let expected = [
        "[TABLE]",
        r#"targets = ["gfx942", "gfx1100"]"#,
        r#"generate = ["*"]"#,
        "[TABLE.sources.math]",
        r#"files = ["kernels/math/*.hip"]"#,
    ];
    assert_eq!(table(&scratch), expected);
    for note in ["copied 4 files", "no GPU was found", "3 new kernels"] {
        assert!(added.stdout.contains(note), "{}", added.stdout);
    }

    let (_, program) = added.stdout.split_once("`cargo run`:\n").unwrap();
    scratch.write("src/main.rs", program);
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    kernels(scratch.root(), &["audit"], 0);
    assert!(stdout_of(&mut scratch.cargo("run")).starts_with("launched "));

    add(&scratch, &["kernels/math/copy.hip"], 0);
    assert_eq!(table(&scratch), expected);
}

#[test]
#[ignore = "needs clang"]
fn a_source_brings_only_its_own_kernels_and_targets() {
    let scratch = new_crate("add-source-beside-objects");
    write_sources(&scratch, "gpu");
    scratch.copy(&fixture("assorted/gfx1100.hsaco"), "assorted.hsaco");
    scratch.write(
        "Cargo.toml",
        scratch.read("Cargo.toml")
            + "[package.metadata.kernel-registry]\nobjects = [\"assorted.hsaco\"]\n",
    );
    add(&scratch, &["gpu/fill.hip"], 0);
    add(&scratch, &["gpu", "co*"], 0);
    let targets = r#"targets = ["gfx942", "gfx1100"]"#;
    assert_eq!(
        table(&scratch)[2..],
        [
            r#"generate = ["fill", "co*"]"#,
            "[TABLE.sources.fill]",
            r#"files = ["gpu/fill.hip"]"#,
            targets,
            "[TABLE.sources.gpu]",
            r#"files = ["gpu/copy.hip"]"#,
            targets,
        ]
    );
    let audit = kernels(scratch.root(), &["audit"], 0).stdout;
    assert!(audit.contains("has 3 kernels"), "{audit}");
}

#[test]
#[ignore = "needs clang"]
fn a_prebuilt_source_is_built_again_for_the_types_of_its_new_kernels() {
    let scratch = new_crate("add-prebuilt-source");
    write_sources(&scratch, "gpu");
    add(&scratch, &["gpu", "copy"], 0);
    let manifest = scratch.read("Cargo.toml");
    let manifest = manifest.replace("files =", "prebuilt = \"built\"\nfiles =");
    scratch.write("Cargo.toml", manifest);
    kernels(scratch.root(), &["build"], 0);

    add(&scratch, &["gpu/fill.hip"], 0);
    assert_eq!(table(&scratch)[2], r#"generate = ["copy", "fill"]"#);
    assert!(scratch.read("kernels.lock").contains("\"range: Range\""));
    kernels(scratch.root(), &["audit"], 0);
}

#[test]
#[ignore = "needs clang"]
fn a_source_that_cannot_be_added_leaves_everything_as_it_was() {
    let elsewhere = ScratchCrate::empty("add-broken-elsewhere");
    elsewhere.write("broken.hip", "this is not HIP");
    let scratch = new_crate("add-broken-source");
    let before = scratch.read("Cargo.toml");
    let broken = elsewhere.root().join("broken.hip");
    let failed = add(&scratch, &[broken.to_str().unwrap()], 1);
    assert!(failed.stderr.contains("compile-failed"), "{failed:?}");
    assert!(
        add(&scratch, &["src"], 2)
            .stderr
            .contains("no kernel source")
    );
    assert!(
        add(&scratch, &["absent.hip"], 2)
            .stderr
            .contains("absent.hip")
    );

    assert_eq!(scratch.read("Cargo.toml"), before);
    for path in ["kernels/broken.hip", "build.rs", "kernels.lock"] {
        assert!(!scratch.root().join(path).exists(), "{path}");
    }
}

#[test]
#[ignore = "needs clang"]
fn sources_that_need_flags_are_added_by_following_the_advice() {
    let scratch = new_crate("add-flags");
    scratch.write("include/common.cuh", "using Real = float;\n");
    let source = "#include \"common.cuh\"\n\
        __global__ void first(Real* out) { *out = BLOCK_SIZE; }\n";
    scratch.write("cuda/first.cu", source);
    let template = "template <class T> __global__ void second(T* out) { *out = 1; }\n";
    scratch.write("cuda/second.cu", template);
    let refused = add(&scratch, &["cuda"], 1).stderr;
    assert!(refused.contains("add `-IFOLDER` to `flags`"), "{refused}");

    let (_, table_with_flags) = refused.split_once("add them again:\n").unwrap();
    let manifest = scratch.read("Cargo.toml") + table_with_flags + "cpu = true\n";
    let without_the_macro = manifest.replace("-DBLOCK_SIZE=256", "-O2");
    scratch.write("Cargo.toml", without_the_macro);
    let refused = add(&scratch, &["cuda"], 1).stderr;
    assert!(refused.contains("`-DBLOCK_SIZE=VALUE`"), "{refused}");

    scratch.write("Cargo.toml", manifest);
    let warnings = add(&scratch, &["cuda"], 0).stderr;
    assert!(warnings.contains("cuda/second.cu gives no kernel"));
    assert!(!warnings.contains("first.cu"), "{warnings}");
    let expected = [r#"targets = ["gfx942", "gfx1100"]"#, r#"generate = ["*"]"#];
    assert_eq!(table(&scratch)[1..3], expected);
    let manifest = scratch.read("Cargo.toml");
    assert_eq!(manifest.matches(r#"features = ["cpu"]"#).count(), 2);
}

#[test]
#[ignore = "needs clang"]
fn a_generated_name_leads_to_its_symbol_and_a_new_member_is_a_change() {
    let scratch = new_crate("add-then-declare");
    write_sources(&scratch, "gpu");
    add(&scratch, &["gpu"], 0);
    let manifest = scratch.read("Cargo.toml");
    let declare = |entry: &str| {
        let table = "[package.metadata.kernel-registry.kernels]";
        scratch.write("Cargo.toml", format!("{manifest}\n{table}\n{entry}\n"));
    };
    declare("fill_float = {}");
    let error = kernels(scratch.root(), &["accept"], 1).stderr;
    assert!(error.contains(r#"`symbol = "fill<float>"`"#), "{error}");

    scratch.write(
        "gpu/fill.hip",
        FILL.replace("T* out", "int* out").replace("float*", "int*"),
    );
    declare("all.symbols = ['fill<*']");
    kernels(scratch.root(), &["accept"], 0);
    let more = "template __global__ void fill<long>(Range, int*);\n";
    scratch.write("gpu/fill.hip", scratch.read("gpu/fill.hip") + more);
    let changes = kernels(scratch.root(), &["accept"], 0).stdout;
    assert!(changes.contains("gained  void fill<long>("), "{changes}");
}
