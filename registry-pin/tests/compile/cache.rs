//! What is compiled again, and when.
#![cfg(unix)]

use std::path::PathBuf;
use std::thread;

use super::*;

/// A clang that notes each compilation.
fn counting_clang(package: &Package, revision: &str) -> Toolchain {
    let body =
        format!("case \"$*\" in *' -c '*) echo >> runs;; esac\nexec clang-19 \"$@\" # {revision}");
    Toolchain::new(&script(package, "bin/clang", &body)).unwrap()
}

fn runs(package: &Package) -> usize {
    fs::read(package.root().join("runs")).unwrap().len()
}

#[test]
#[ignore = "needs clang-19"]
fn only_a_changed_source_header_flag_or_compiler_compiles_again() {
    let source = format!("#include \"../my headers/value.h\"\n{OPENCL}");
    let package = Package::new(&[
        ("src/k.cl", &source),
        ("my headers/value.h", "#define VALUE 1"),
    ]);
    let mut toolchain = counting_clang(&package, "first");
    let mut job = Job {
        flags: Vec::new(),
        ..package.job(&["src/k.cl"], &["gfx1100"])
    };

    let first = compile(&toolchain, &job).remove(0);
    assert_eq!(own_files(&first.inputs), ["my headers/value.h", "src/k.cl"]);
    package.write("src/k.cl", &source);
    let again = compile(&toolchain, &job).remove(0);
    assert_eq!(
        (runs(&package), &again.debug, &again.inputs),
        (1, &first.debug, &first.inputs)
    );

    package.write("my headers/value.h", "#define VALUE 2");
    assert_ne!(compile(&toolchain, &job)[0].stripped, first.stripped);
    package.write("src/k.cl", &format!("{source}\n"));
    compile(&toolchain, &job);
    job.flags.push("-O3".to_owned());
    compile(&toolchain, &job);
    toolchain = counting_clang(&package, "another");
    compile(&toolchain, &job);
    assert_eq!(runs(&package), 5);
}

#[test]
#[ignore = "needs clang-19"]
fn what_assembly_includes_is_an_input() {
    let package = Package::new(&[
        ("asm/k.s", ".include \"near.inc\"\n"),
        ("asm/near.inc", "  .include \"far.inc\" ; nested\n"),
        ("common/far.inc", "s_endpgm\n"),
    ]);
    let job = Job {
        flags: vec!["-Icommon".to_owned()],
        ..package.job(&["asm/k.s"], &["gfx90a"])
    };
    let inputs = compile(&clang("clang-19"), &job).remove(0).inputs;
    assert_eq!(
        Vec::from_iter(inputs.read),
        ["asm/k.s", "asm/near.inc", "common/far.inc"].map(PathBuf::from)
    );
}

#[test]
#[ignore = "needs clang-19"]
fn a_cache_file_that_is_cut_short_is_made_again() {
    let package = Package::new(&[("k.cl", OPENCL)]);
    let (toolchain, job) = (clang("clang-19"), package.job(&["k.cl"], &["gfx1100"]));
    let first = compile(&toolchain, &job).remove(0);
    let entry = job
        .work
        .join("cache")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    fs::write(&entry, &fs::read(&entry).unwrap()[..first.debug.len()]).unwrap();
    assert_eq!(compile(&toolchain, &job)[0].stripped, first.stripped);
}

#[test]
#[ignore = "needs clang-19"]
fn threads_may_share_a_work_folder_and_leave_no_scratch_files() {
    let package = Package::new(&[("k.cl", OPENCL)]);
    let (toolchain, job) = (
        clang("clang-19"),
        package.job(&["k.cl"], &["gfx90a", "gfx1100"]),
    );
    let objects = thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| compile(&toolchain, &job).remove(1).debug));
        threads.map(|thread| thread.join().unwrap())
    });
    assert!(objects[0] == objects[1] && objects[1] == objects[2]);
    assert_eq!(
        job.work.read_dir().unwrap().count(),
        2,
        "the cache and the headers"
    );
}
