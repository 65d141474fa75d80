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
fn flags_and_targets_are_written_with_the_package_s_paths() {
    let scratch = new_crate("add-flags");
    scratch.write("gpu/include/common.cuh", "using Real = float;\n");
    let source = "#include \"common.cuh\"\n\
        __global__ void first(Real* out) { *out = BLOCK_SIZE; }\n";
    scratch.write("gpu/cuda/deep/first.cu", source);
    let refused = add(&scratch, &["gpu/cuda"], 1).stderr;
    assert!(refused.contains("`-- -Iinclude -DTILE=16`"), "{refused}");
    let refused = add(&scratch, &["gpu/cuda", "--", "-Iinclude"], 2).stderr;
    assert!(refused.contains("`-Iinclude`"), "{refused}");

    let template = "template <class T> __global__ void second(T* out) { *out = 1; }\n";
    scratch.write("gpu/cuda/second.cu", template);
    let args = "add cuda --target gfx90a -- -I include -DBLOCK_SIZE=256";
    let args = Vec::from_iter(args.split(' '));
    let warnings = kernels(&scratch.root().join("gpu"), &args, 0).stderr;
    assert!(warnings.contains("cuda/second.cu gives no kernel"));
    assert!(!warnings.contains("first.cu"), "{warnings}");
    let expected = [
        "[TABLE]",
        r#"targets = ["gfx90a"]"#,
        r#"generate = ["*"]"#,
        "[TABLE.sources.cuda]",
        r#"files = ["gpu/cuda/**/*.cu"]"#,
        r#"flags = ["-Igpu/include", "-DBLOCK_SIZE=256"]"#,
    ];
    assert_eq!(table(&scratch), expected);

    kernels(&scratch.root().join("gpu"), &args, 0);
    for (other, key) in [
        (["--", "-DX"], "flags"),
        (["--target", "gfx942"], "targets"),
    ] {
        let refused = add(&scratch, &[&["gpu/cuda"], &other[..]].concat(), 2).stderr;
        assert!(refused.contains(&format!("other `{key}`")), "{refused}");
    }
    scratch.copy(&fixture("assorted/gfx1100.hsaco"), "assorted.hsaco");
    let refused = add(&scratch, &["assorted.hsaco", "--target", "gfx1100"], 2).stderr;
    assert!(refused.contains("is no source"), "{refused}");
    assert_eq!(table(&scratch), expected);

    scratch.write("more.hip", COPY);
    add(&scratch, &["more.hip", "--target", "gfx1100"], 0);
    assert_eq!(table(&scratch).last().unwrap(), r#"targets = ["gfx1100"]"#);
}

#[test]
#[ignore = "needs clang"]
fn copies_keep_their_places_beside_the_headers_that_they_need() {
    let elsewhere = ScratchCrate::empty("add-tree-elsewhere");
    let source = "#include <real.h>\n#include \"../../one.h\"\n\
        __global__ void k(Real* out) { *out = one + two; }\n";
    elsewhere.write("lib/src/gpu/k.cu", source);
    elsewhere.write("lib/include/real.h", "using Real = float;\n");
    elsewhere.write("lib/include/unused.h", "");
    elsewhere.write("lib/one.h", "constexpr int one = 1;\n");
    elsewhere.write("lib/two.h", "constexpr int two = 2;\n");
    let scratch = new_crate("add-tree");
    let [gpu, include, two] = ["src/gpu", "include", "two.h"].map(|path| {
        elsewhere
            .root()
            .join("lib")
            .join(path)
            .display()
            .to_string()
    });
    add(&scratch, &[&gpu, "--", "-I", &include, "-include", &two], 0);
    assert_eq!(
        table(&scratch)[4..],
        [
            r#"files = ["kernels/lib/src/gpu/*.cu"]"#,
            r#"flags = ["-Ikernels/lib/include", "-include", "kernels/lib/two.h"]"#,
        ]
    );
    assert!(!scratch.root().join("kernels/lib/include/unused.h").exists());
}

const PARTLY_PTX: &str = r#"
extern "C" __global__ void plain(int* x) { *x = 1; }
extern "C" __global__ void lane(int* x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }
"#;

#[test]
#[ignore = "needs clang"]
fn what_builds_is_kept_and_the_rest_is_named_with_its_cause() {
    let scratch = new_crate("add-some");
    scratch.write(
        "k/a.cu",
        "__global__ void a(int* x) { *x = missing_one(); }",
    );
    scratch.write("k/b.cu", "__global__ void b(int* x) { *x = TILE; }");
    let only_cub =
        "#include <cub/cub.cuh>\n__global__ void sum(int* x) { *x = cub::Sum()(*x, 1); }";
    scratch.write("k/c.cu", only_cub);
    let files = [
        "left out k/a.cu",
        "'missing_one'",
        "left out k/b.cu",
        "-DTILE=VALUE",
        "left out k/c.cu",
        "CUB, reached by `sum`",
    ];
    let add_and_read = |args: &[&str], status, phrases: &[&str]| {
        let printed = add(&scratch, args, status).stderr;
        for phrase in phrases {
            assert!(printed.contains(phrase), "no {phrase:?} in:\n{printed}");
        }
    };
    add_and_read(&["k", "--target", "gfx1100"], 1, &files);
    assert_eq!(table(&scratch), [""; 0]);

    scratch.write("k/d.cu", PARTLY_PTX);
    let lane = "PTX assembly at d.cu:3, reached by `lane`";
    add_and_read(
        &["k", "--target", "gfx1100"],
        0,
        &[&files[..], &[lane]].concat(),
    );
    assert_eq!(table(&scratch)[4], r#"files = ["k/d.cu"]"#);

    add_and_read(&["k", "--", "-DTILE=2"], 0, &files[..2]);
    let mended = [r#"files = ["k/b.cu"]"#, r#"flags = ["-DTILE=2"]"#];
    assert_eq!(table(&scratch)[6..], mended);
    let audit = kernels(scratch.root(), &["audit"], 0).stdout;
    assert!(audit.contains("has 2 kernels"), "{audit}");
}

#[test]
#[ignore = "needs clang"]
fn a_kernel_that_is_left_out_is_explained_for_prebuilt_sources_too() {
    let scratch = new_crate("add-left-out-prebuilt");
    let on_one_target = "extern \"C\" __global__ void some(int* x) {\n*x = 1;\n\
        #ifdef __gfx942__\nasm(\"membar.gl;\");\n#endif\n}\n";
    scratch.write("k.cu", format!("{PARTLY_PTX}{on_one_target}"));
    add(&scratch, &["k.cu"], 0);
    let manifest = scratch.read("Cargo.toml");
    let manifest = manifest.replace("files =", "prebuilt = \"built\"\nfiles =");
    scratch.write("Cargo.toml", &manifest);
    kernels(scratch.root(), &["build"], 0);
    let audit = kernels(scratch.root(), &["audit"], 0);
    assert!(audit.stdout.contains("has 1 kernel"), "{audit:?}");
    assert!(
        audit.stderr.contains("k.cu:7, reached by `some`"),
        "{audit:?}"
    );

    let entry = "[package.metadata.kernel-registry.kernels.lane]\nargs = ['x: *mut i32']\n";
    scratch.write("Cargo.toml", format!("{manifest}\n{entry}"));
    let error = kernels(scratch.root(), &["audit"], 1).stderr;
    assert!(
        error.contains("error[missing-symbol]: `lane` of k.cu cannot be"),
        "{error}"
    );
}

const COMMENTED: &str = r#"
// Sets x[i] = <b>one</b>, as [`Missing`] and https://example.com say.
//
//     not_rust(*x)
// ```rust
// # Panics &amp;
template <class T>
__global__ void set(T* x) { *x = 1; }
void run(float* x) { set<<<1, 1>>>(x); }
"#;

#[test]
#[ignore = "needs clang"]
fn a_comment_is_documentation_and_no_part_of_the_signature() {
    let scratch = new_crate("add-comments");
    scratch.write("k.cu", COMMENTED.replace("Sets", "Makes"));
    add(&scratch, &["k.cu", "--target", "gfx1100"], 0);
    assert!(
        scratch
            .read("kernels.lock")
            .contains("comment = \"Makes x[i]")
    );
    scratch.write("k.cu", COMMENTED);
    assert_eq!(kernels(scratch.root(), &["audit"], 0).stderr, "");

    let manifest = scratch.read("Cargo.toml");
    let manifest = manifest.replace("files =", "prebuilt = \"built\"\nfiles =");
    scratch.write("Cargo.toml", manifest);
    kernels(scratch.root(), &["build"], 0);
    kernels(scratch.root(), &["accept"], 0);
    let library = "#![deny(warnings)]\nregistry_runtime::kernel_registry!();\n";
    scratch.write("src/lib.rs", library);
    scratch.copy(&repository().join("Cargo.lock"), "Cargo.lock");
    let mut doc = scratch.cargo("doc");
    stdout_of(doc.args(["--lib", "--no-deps"]).env("DOCS_RS", "1"));
    let page = scratch.read("../.target/doc/add_comments/fn.set_float.html");
    for text in [
        "Sets x[i] = &lt;b&gt;one&lt;/b&gt;, as [`Missing`] and https://example.com say.</p>",
        "<p>not_rust(*x)<br />\n```rust<br />\n# Panics &amp;amp;</p>",
    ] {
        assert!(page.contains(text), "{page}");
    }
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

#[test]
#[ignore = "needs clang"]
fn a_file_from_outside_joins_its_folder_s_entry_wherever_it_is_mended() {
    let elsewhere = ScratchCrate::empty("add-mended-elsewhere");
    let source = |name, value| format!("__global__ void {name}(int* x) {{ *x = {value}; }}");
    elsewhere.write("k/a.cu", source("a", "TILE"));
    for name in ["b", "c", "d"] {
        elsewhere.write(&format!("k/{name}.cu"), source(name, "broken"));
    }
    let scratch = new_crate("add-mended");
    let folder = elsewhere.root().join("k").display().to_string();
    let args = [&folder, "--target", "gfx1100", "--", "-DTILE=2"];
    add(&scratch, &args, 0);
    kernels(scratch.root(), &["accept"], 0);

    elsewhere.write("k/b.cu", source("b", "TILE"));
    scratch.write("kernels/k/c.cu", source("c", "TILE"));
    add(&scratch, &args, 0);
    assert_eq!(scratch.read("kernels/k/c.cu"), source("c", "TILE"));

    elsewhere.write("k/d.cu", source("d", "1"));
    scratch.write("kernels/k/d.cu", source("d", "TILE"));
    let refused = add(&scratch, &args, 2).stderr;
    assert!(refused.contains("k instead"), "{refused}");
    add(&scratch, &["kernels/k"], 0);
    assert_eq!(scratch.read("kernels/k/d.cu"), source("d", "TILE"));
    let expected = [
        "[TABLE.sources.k]",
        r#"files = ["kernels/k/a.cu", "kernels/k/b.cu", "kernels/k/c.cu", "kernels/k/d.cu"]"#,
        r#"flags = ["-DTILE=2"]"#,
    ];
    assert_eq!(table(&scratch)[3..], expected);
}

#[test]
#[ignore = "needs clang"]
fn a_header_that_lies_elsewhere_in_the_folder_is_found_and_advised_once() {
    let scratch = new_crate("add-missing-header");
    scratch.write("gpu/copy.hip", COPY);
    scratch.write("gpu/shared/detail/size.h", "constexpr int SIZE = 4;\n");
    scratch.write("gpu/other/more.h", "");
    for name in ["one", "two"] {
        let kernel = format!("__global__ void {name}(int* out) {{ *out = SIZE; }}");
        let source = format!("#include \"detail/size.h\"\n#include \"more.h\"\n{kernel}\n");
        scratch.write(&format!("gpu/ops/{name}.hip"), source);
    }
    let said = add(&scratch, &["gpu"], 0).stderr;
    assert_eq!(said.matches("fix: ").count(), 1, "{said}");
    assert!(said.contains("again with `-- -Igpu/shared`"), "{said}");

    let said = add(&scratch, &["gpu", "--", "-Igpu/shared"], 1).stderr;
    assert!(said.contains("`-- -Igpu/shared -Igpu/other`"), "{said}");

    let added = add(&scratch, &["gpu", "--", "-Igpu/shared", "-Igpu/other"], 0).stdout;
    assert!(added.contains("declared 2 new kernels"), "{added}");
}
