//! All that can change a `prebuilt` object is pinned or refused.

use std::process::Command;
use std::{env, fs, thread};

use test_operations::Operation;
use test_support::{run, stdout_of};

use crate::package::Package;

const KERNEL: &str = r#"fill = { args = ["out: *mut f32"] }"#;
const FILL: &str = "extern \"C\" __attribute__((global)) void fill(float* out) { *out = 1; }\n";
const CONFIGURED: &str = "#include \"config.h\"\n\
    extern \"C\" __attribute__((global)) void fill(Real* out) { *out = 1; }\n";
const STALE: [&str; 1] = ["error[stale-prebuilt]"];
const NONE: [&str; 0] = [];

/// `more` are further keys of the sources, each followed by a comma.
fn keys(more: &str) -> String {
    format!(
        "targets = [\"gfx1100\"]\n\
         sources.fill = {{ {more} files = [\"k/*.hip\"], prebuilt = \"out-of/k\" }}"
    )
}

#[track_caller]
fn prebuild(package: &Package) {
    let report = package.run(Operation::Prebuild);
    assert!(report.passed(), "{report}");
    assert_eq!(package.codes(Operation::Audit), NONE);
}

#[track_caller]
fn assert_refused(package: &Package, code: &str) {
    assert_eq!(package.codes(Operation::Build), [format!("error[{code}]")]);
    assert_eq!(package.codes(Operation::Audit), [format!("error[{code}]")]);
}

/// Runs the calling test again in a process that has this variable. Returns whether this is it.
fn runs_with(variable: &str, value: impl AsRef<std::ffi::OsStr>) -> bool {
    if env::var_os(variable).is_some_and(|set| set == value.as_ref()) {
        return true;
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--ignored", "--exact", thread::current().name().unwrap()]);
    let output = run(again.env(variable, value));
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed"), "{printed}");
    false
}

fn configured(keys: &str) -> Package {
    let package = Package::new(keys, KERNEL);
    package.write("k/fill.hip", CONFIGURED);
    package.write("inc/config.h", "typedef float Real;");
    package
}

#[test]
#[ignore = "needs clang"]
fn a_new_header_that_hides_another_makes_them_stale() {
    let package = configured(&keys(r#"flags = ["-Iinc"],"#));
    prebuild(&package);
    package.write("k/unrelated.h", "");
    assert_eq!(package.codes(Operation::Build), NONE);

    package.write("k/config.h", "typedef double Real;");
    assert_eq!(package.codes(Operation::Build), STALE);
    assert_eq!(package.codes(Operation::Prebuild), ["error[pointee-type]"]);

    package.remove("k/config.h");
    // A lock of format 1 may have no such list.
    let lock = package.read("kernels.lock");
    let (before, list) = lock.split_once("absent = [").unwrap();
    let (_, after) = list.split_once(']').unwrap();
    package.write("kernels.lock", format!("{before}{after}"));
    assert_eq!(package.codes(Operation::Build), NONE);
    prebuild(&package);
    package.write("k/config.h", "typedef float Real;");
    assert_eq!(package.codes(Operation::Build), STALE);
    prebuild(&package);
}

#[test]
#[ignore = "needs clang"]
fn cargo_sees_a_new_header() {
    let keys = keys(r#"flags = ["-Iinc"],"#);
    // A pattern would have Cargo watch the folder in any case.
    let keys = keys.replace("k/*.hip", "k/fill.hip");
    let package = configured(&keys.replace(", prebuilt = \"out-of/k\"", ""));
    let fails_with_new = |header: &str, complaint: &str| {
        stdout_of(&mut package.cargo("check"));
        package.write(header, "#error it is hidden");
        let output = run(&mut package.cargo("check"));
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && printed.contains(complaint),
            "{printed}"
        );
        package.remove(header);
    };
    package.accept();
    fails_with_new("k/config.h", "cannot compile `k/fill.hip` for gfx1100");
    package.declare(&keys, KERNEL);
    prebuild(&package);
    fails_with_new("k/config.h", "k/config.h is new");
}

#[test]
#[ignore = "needs clang"]
fn a_file_of_flags_is_pinned() {
    let package = Package::new(&keys(r#"flags = ["@flags.txt"],"#), KERNEL);
    package.write("k/fill.hip", FILL);
    package.write("flags.txt", "-O1\n");
    prebuild(&package);
    package.write("flags.txt", "-O1\r\n");
    assert_eq!(package.codes(Operation::Build), NONE);
    package.write("flags.txt", "-O3\n");
    assert_eq!(package.codes(Operation::Build), STALE);
    prebuild(&package);
}

#[test]
#[ignore = "needs clang-19"]
fn files_that_are_not_text_are_pinned_byte_for_byte() {
    let flags = r#"flags = ["-Xclang", "-mlink-bitcode-file", "-Xclang", "linked.bc"],"#;
    let package = Package::new(
        &keys(flags).replace("*.hip\"", "*.hip\", \"k/*.bc\""),
        KERNEL,
    );
    package.write("k/fill.hip", FILL);
    package.write("data.bin", "a\nb");
    package.write("a.ll", "module asm \".incbin \\22data.bin\\22\"");
    package.write("b.ll", "");
    for (text, bitcode) in [("a.ll", "k/source.bc"), ("b.ll", "linked.bc")] {
        let mut clang = Command::new("clang-19");
        clang.args([
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            "-emit-llvm",
            "-c",
        ]);
        stdout_of(
            clang
                .args([text, "-o", bitcode])
                .current_dir(package.root()),
        );
    }
    let report = package.run(Operation::Prebuild);
    assert!(report.passed(), "{report}");
    let lock = package.read("kernels.lock");
    let (_, pins) = lock.split_once("binary-sha256]").unwrap();
    let (pins, _) = pins.split_once("\n\n").unwrap();
    let paths = Vec::from_iter(pins.lines().filter_map(|line| line.split('"').nth(1)));
    assert_eq!(paths, ["data.bin", "k/source.bc", "linked.bc"]);
    package.write("data.bin", "a\r\nb");
    assert_eq!(package.codes(Operation::Build), STALE);
}

#[test]
#[ignore = "needs clang"]
fn the_outputs_must_be_those_of_the_files_the_targets_and_the_folder() {
    let keys = keys("");
    let package = Package::new(&keys, KERNEL);
    package.write("k/fill.hip", FILL);
    package.write("k/other.hip", FILL.replace("fill", "other"));
    prebuild(&package);
    let lock = package.read("kernels.lock");
    for folder in ["out-of", "out-of/k/gfx1100"] {
        package.declare(&keys.replace("out-of/k", folder), KERNEL);
        package.write("kernels.lock", &lock);
        assert_eq!(package.codes(Operation::Build), STALE);
        package.age_the_lock(&[]);
        assert_refused(&package, "stale-prebuilt");
    }
    package.declare(&keys, KERNEL);
    for lost in ["other.hsaco", "\"k/other.hip\" ="] {
        let kept = Vec::from_iter(lock.lines().filter(|line| !line.contains(lost)));
        package.write("kernels.lock", kept.join("\n"));
        assert_eq!(package.codes(Operation::Build), STALE, "{lost}");
    }
    prebuild(&package);
}

#[test]
#[ignore = "needs clang"]
fn what_cannot_be_pinned_is_refused_until_the_help_is_followed() {
    let outside = tempfile::tempdir().unwrap();
    let header = outside.path().join("a.h");
    fs::write(&header, "").unwrap();
    let outside_flag = format!("\"-I{}\"", outside.path().display());
    let by_path = format!("#include \"{}\"", header.display());
    let probe = "#define NAME \"a.h\"\n#if __has_include(NAME)\n#endif";
    let incbin = "#define NAME \"inc/a.h\"\nasm(\".incbin \\\"\" NAME \"\\\"\");";
    // Each has the flags and the first lines that are refused, and then those that the help asks for.
    let cases = [
        (["\"--config=./inc/a.h\"", ""], ["\"@inc/a.h\"", ""]),
        (["\"-iprefix\", \"./\"", ""], ["", ""]),
        (["\"--rocm-path=inc\"", ""], ["", ""]),
        (
            ["", "auto day = __DATE__;"],
            ["\"-DDAY=1\"", "auto day = DAY;"],
        ),
        (["\"-DNOW=__TIME__\"", ""], ["\"-DNOW=1\"", ""]),
        (["", probe], ["", "#if __has_include(\"a.h\")\n#endif"]),
        (["", incbin], ["", "asm(\".incbin \\\"inc/a.h\\\"\");"]),
        (
            [&outside_flag, "#include <a.h>"],
            ["\"-Iinc\"", "#include <a.h>"],
        ),
        (["", &by_path], ["", "#include \"../inc/a.h\""]),
    ];
    let package = Package::new("", "");
    package.write("inc/a.h", "");
    let write = |[flags, start]: [&str; 2]| {
        package.declare(&keys(&format!("flags = [{flags}],")), KERNEL);
        package.write("k/fill.hip", format!("{start}\n{FILL}"));
    };
    for (refused, mended) in cases {
        write(refused);
        assert_eq!(
            package.codes(Operation::Prebuild),
            ["error[unpinnable-input]"],
            "{refused:?}"
        );
        write(mended);
        prebuild(&package);
    }

    let transient = keys("flags = [\"-DNOW=__TIME__\"],").replace(", prebuilt = \"out-of/k\"", "");
    package.declare(&transient, KERNEL);
    package.accept();
}

#[test]
#[ignore = "needs clang"]
fn a_header_that_only_a_variable_finds_is_refused() {
    if !runs_with("CPATH", "inc") {
        return;
    }
    let package = configured(&keys(""));
    assert_eq!(
        package.codes(Operation::Prebuild),
        ["error[unpinnable-input]"]
    );
    package.declare(&keys(r#"flags = ["-Iinc"],"#), KERNEL);
    prebuild(&package);
}

#[test]
#[ignore = "needs clang-19"]
fn a_source_that_is_saved_meanwhile_is_not_pinned_to_the_old_object() {
    let tools = test_support::repository().join("target/scratch/saving-clang");
    if !runs_with("KERNEL_REGISTRY_CLANG", tools.join("clang")) {
        return;
    }
    let package = Package::new(&keys(""), KERNEL);
    let script = "#!/bin/sh\nclang-19 \"$@\" || exit\ncase \"$*\" in *' -c '*)\n\
        echo >> runs; if [ -e saved ]; then mv saved k/fill.hip; fi;; esac\n";
    package.write("script", script);
    let mut install = Command::new("install");
    stdout_of(
        install
            .arg("-D")
            .arg(package.root().join("script"))
            .arg(tools.join("clang")),
    );

    package.write("k/fill.hip", FILL);
    prebuild(&package);
    prebuild(&package);
    assert_eq!(package.read("runs").len(), 2, "the cache was trusted");

    package.write("saved", FILL.replace("float", "double"));
    assert_eq!(package.codes(Operation::Prebuild), ["error[pointee-type]"]);
    assert_eq!(package.codes(Operation::Build), STALE);
}

#[test]
#[ignore = "needs clang"]
fn an_object_must_be_what_the_manifest_s_keys_say() {
    let package = Package::new("", "");
    let declare = |target: &str, more: &str| {
        let keys =
            format!("targets = [\"{target}\"]\nsources.k = {{ files = [\"k.cl\"], {more} }}");
        package.declare(&keys, KERNEL);
    };
    package.write("k.cl", "kernel void fill(global float* out) { *out = 1; }");
    let flags = "flags = [\"-mcode-object-version=4\"]";
    declare("gfx90a", flags);
    package.accept();
    declare("gfx90a", &format!("{flags}, code-object-version = 5"));
    assert_eq!(package.codes(Operation::Build), ["error[overridden-key]"]);
    package.age_the_lock(&[]);
    assert_refused(&package, "overridden-key");
    declare("gfx90a", &format!("{flags}, code-object-version = 4"));
    assert_eq!(package.codes(Operation::Audit), NONE);

    declare("gfx90a", "flags = [\"-mcpu=gfx90a:xnack+\"]");
    assert!(
        package
            .refusal()
            .contains("k.cl is not compiled as `targets` says")
    );
    declare("gfx90a:xnack+", "flags = []");
    package.accept();
}

#[test]
#[ignore = "needs clang"]
fn the_choice_of_headers_is_pinned() {
    let package = Package::new(&keys(""), KERNEL);
    package.write("k/fill.hip", FILL);
    prebuild(&package);
    assert!(!package.read("kernels.lock").contains("headers"));

    let manifest = package.read("Cargo.toml");
    let with_headers = manifest.replace("files =", "headers = \"cuda\", files =");
    package.write("Cargo.toml", with_headers);
    assert_eq!(package.codes(Operation::Build), STALE);
    prebuild(&package);
    assert!(package.read("kernels.lock").contains("headers = \"cuda\""));

    package.write("Cargo.toml", manifest);
    assert_eq!(package.codes(Operation::Build), STALE);
}
