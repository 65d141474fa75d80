//! What a compilation is found to depend on, and that the cache follows all of it.
#![cfg(unix)]

use std::os::unix::fs::symlink;

use registry_model::digest::Sha256;

use super::*;

fn job_with(package: &Package, source: &str, flags: &[&str]) -> Job {
    Job {
        flags: flags.iter().map(|&flag| flag.to_owned()).collect(),
        ..package.job(&[source], &["gfx1100"])
    }
}

/// Asserts that `change` changes the object, and that the cache gives what a clean machine does.
#[track_caller]
fn assert_follows(job: &Job, change: impl Fn()) {
    let toolchain = clang("clang-19");
    let before = compile(&toolchain, job).remove(0);
    assert_eq!(before.inputs.unpinnable, [].into());
    change();
    let after = compile(&toolchain, job).remove(0);
    let clean = Job {
        ignores_cache: true,
        ..job.clone()
    };
    assert!(
        after.stripped != before.stripped,
        "the old object was reused"
    );
    assert!(after.stripped == compile(&toolchain, &clean)[0].stripped);
}

#[test]
#[ignore = "needs clang-19"]
fn a_new_file_that_hides_a_header_or_is_probed_for_compiles_again() {
    let default = "\n#ifndef VALUE\n#define VALUE 1\n#endif\n";
    for (start, new_file) in [
        ("#include \"config.h\"", "src/config.h"),
        ("#include <config.h>", "first/config.h"),
        ("#define NAME \"config.h\"\n#include NAME", "src/config.h"),
        ("#include \"nested.h\"", "src/config.h"),
        ("#include <stddef.h>", "inc/stddef.h"),
        // Clang's <stddef.h> includes this one.
        ("#include <stddef.h>", "inc/__stddef_null.h"),
        (
            "#if __has_include(\"new.h\")\n#define VALUE 2\n#endif",
            "src/new.h",
        ),
        (
            "#if __has_include(<a/new.h>)\n#define VALUE 2\n#endif",
            "first/a/new.h",
        ),
    ] {
        let package = Package::new(&[
            ("src/k.cl", &format!("{start}{default}{OPENCL}")),
            ("src/nested.h", "#include \"config.h\""),
            ("inc/config.h", ""),
        ]);
        println!("{start}: {new_file}");
        let job = job_with(&package, "src/k.cl", &["-Ifirst", "-I", "inc"]);
        assert_follows(&job, || package.write(new_file, "#define VALUE 2\n"));
    }
}

#[test]
#[ignore = "needs clang-19"]
fn files_that_the_compiler_does_not_list_are_followed() {
    let incbin = OPENCL.replace("VALUE", r#"1; __asm volatile("s_nop 0\n.incbin \"data\"")"#);
    let include = BARE_HIP.replace("VALUE", r#"1; asm volatile(R"(.include "data")")"#);
    let embed = OPENCL.replace("VALUE", "\n#embed \"data\"\n");
    let define = ["#define VALUE 1", "#define VALUE 2"];
    let bytes = [".long 1\n", ".long 2\n"];
    let cases: [(&str, &str, &[&str], [&str; 2]); 9] = [
        ("k.cl", OPENCL, &["@data"], ["-DVALUE=1", "-DVALUE=2"]),
        ("k.cl", OPENCL, &["@outer"], ["-DVALUE=1", "-DVALUE=2"]),
        ("k.cl", OPENCL, &["-include", "data"], define),
        ("k.cl", OPENCL, &["-imacros", "data"], define),
        ("k.cl", &incbin, &[], bytes),
        ("k.hip", &include, &[], bytes),
        ("k.cl", &embed, &[], ["1", "2"]),
        ("k.ll", "module asm \".incbin \\22data\\22\"", &[], bytes),
        ("k.s", "start: .INCBIN \"data\"", &[], bytes),
    ];
    for (name, source, flags, [old, new]) in cases {
        println!("{source} {flags:?}");
        let package = Package::new(&[(name, source), ("data", old), ("outer", "@data")]);
        assert_follows(&job_with(&package, name, flags), || {
            package.write("data", new)
        });
    }
}

#[test]
#[ignore = "needs clang-19"]
fn a_new_file_that_hides_one_of_the_assembler_s_compiles_again() {
    let package = Package::new(&[("asm/k.s", ".include \"a.inc\""), ("inc/a.inc", ".byte 1")]);
    let job = job_with(&package, "asm/k.s", &["-Wa,-Iinc"]);
    assert_follows(&job, || package.write("asm/a.inc", ".byte 2"));
    assert_follows(&job, || package.write("a.inc", ".byte 3"));
}

#[test]
#[ignore = "needs clang-19"]
fn a_file_of_the_package_has_its_own_name_however_it_is_reached() {
    let source = format!("#include <value.h>\n{OPENCL}");
    let package = Package::new(&[("k.cl", &source), ("inc/value.h", "#define VALUE 1")]);
    let elsewhere = Package::new(&[]);
    symlink(package.root().join("inc"), elsewhere.root().join("link")).unwrap();
    for folder in [package.root().join("inc"), elsewhere.root().join("link")] {
        let job = job_with(&package, "k.cl", &[&format!("-I{}", folder.display())]);
        let inputs = compile(&clang("clang-19"), &job).remove(0).inputs;
        assert_eq!(own_files(&inputs), ["inc/value.h", "k.cl"]);
        assert_eq!(inputs.unpinnable, [].into());
    }

    elsewhere.write("value.h", "#define VALUE 2");
    let link = package.root().join("link");
    symlink("inc", &link).unwrap();
    assert_follows(&job_with(&package, "k.cl", &["-Ilink"]), || {
        fs::remove_file(&link).unwrap();
        symlink(elsewhere.root(), &link).unwrap();
    });
}

/// A clang that runs these commands before and after its first compilation.
fn interrupted_clang(package: &Package, before: &str, after: &str) -> Toolchain {
    let body = format!(
        "case \"$*\" in *' -c '*) if mkdir once 2>/dev/null; then\n\
         {before}; clang-19 \"$@\" || exit; {after}; exit; fi;; esac\nexec clang-19 \"$@\""
    );
    Toolchain::new(&script(package, "bin/clang", &body)).unwrap()
}

#[test]
#[ignore = "needs clang-19"]
fn what_is_saved_during_a_compilation_is_compiled_again() {
    // Each save keeps the file's size, and puts its date back.
    let save = |from: &str| format!("cp {from} inc/value.h; touch -r one inc/value.h");
    let by_name = "#include \"value.h\"";
    let by_macro = "#define NAME \"value.h\"\n#include NAME";
    for (start, before, after) in [
        (by_name, "true".to_owned(), save("two")),
        (by_macro, "true".to_owned(), save("two")),
        (by_name, save("two"), save("one")),
        (by_name, "true".to_owned(), "cp two value.h".to_owned()),
    ] {
        let package = Package::new(&[
            ("k.cl", &format!("{start}\n{OPENCL}")),
            ("one", "#define VALUE 1"),
            ("two", "#define VALUE 2"),
            ("inc/value.h", ""),
        ]);
        let mut shell = std::process::Command::new("sh");
        test_support::stdout_of(shell.args(["-c", &save("one")]).current_dir(package.root()));
        let job = job_with(&package, "k.cl", &["-Iinc"]);
        let object = compile(&interrupted_clang(&package, &before, &after), &job).remove(0);
        let clean = compile(&clang("clang-19"), &job).remove(0);
        assert!(object.stripped == clean.stripped, "{before}; {after}");
        for (path, digest) in &object.inputs.digests {
            assert_eq!(
                *digest,
                Sha256::of(&fs::read(package.root().join(path)).unwrap())
            );
        }
    }
}

#[test]
#[ignore = "needs clang-19"]
fn a_file_that_is_saved_during_every_compilation_cannot_be_pinned() {
    let package = Package::new(&[("k.cl", OPENCL)]);
    let body = "clang-19 \"$@\" || exit\ncase \"$*\" in *' -c '*) echo >> k.cl;; esac";
    let toolchain = Toolchain::new(&script(&package, "bin/clang", body)).unwrap();
    let object = compile(&toolchain, &package.job(&["k.cl"], &["gfx1100"])).remove(0);
    let unpinnable = object.inputs.unpinnable.first().unwrap();
    assert_says(&unpinnable.cause, &["k.cl keeps changing"]);
}
