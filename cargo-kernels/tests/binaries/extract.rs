//! `cargo kernels extract`.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use test_builders::{CodeObject, Compression, Kernel, bundle, compressed_bundle, dll};
use test_support::corpus;

use crate::llvm::extract_with_llvm;
use crate::{command, finish, run_in};

const TARGETS: [&str; 2] = ["gfx11-generic", "gfx90a:xnack-"];

fn object(target: &str, kernel: &str) -> Vec<u8> {
    CodeObject::new(target).kernel(Kernel::new(kernel)).build()
}

/// A folder with a library of two bundles, the second of them compressed.
fn with_library() -> TempDir {
    let of = |kernel| {
        let [one, other] = TARGETS.map(|target| object(target, kernel));
        bundle(&[(TARGETS[0], &one), (TARGETS[1], &other)])
    };
    // llvm-cxxfilt: blas::scale()
    let second = compressed_bundle(&of("_ZN4blas5scaleEv"), 3, Compression::Zstd);
    let folder = tempfile::tempdir().unwrap();
    let library = dll(&[&of("fill"), &second]);
    fs::write(folder.path().join("libk-0123abcd.so.1.2"), library).unwrap();
    folder
}

/// Each file's folder, name and bytes, sorted.
fn written(folder: &Path) -> Vec<(String, String, Vec<u8>)> {
    let name = |entry: &fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut files = Vec::new();
    for target in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        for file in fs::read_dir(target.path()).unwrap().map(Result::unwrap) {
            files.push((name(&target), name(&file), fs::read(file.path()).unwrap()));
        }
    }
    files.sort();
    files
}

#[test]
fn objects_are_written_by_target_and_bundle() {
    let folder = with_library();
    let extract = |flags| {
        run_in(
            folder.path(),
            &format!("extract libk-0123abcd.so.1.2 {flags}"),
        )
    };
    let file = |folder: &str, name: &str, target, kernel| {
        (folder.to_owned(), name.to_owned(), object(target, kernel))
    };
    let all = [
        file("gfx11-generic", "libk-1.hsaco", TARGETS[0], "fill"),
        file(
            "gfx11-generic",
            "libk-2.hsaco",
            TARGETS[0],
            "_ZN4blas5scaleEv",
        ),
        file("gfx90a-xnack-", "libk-1.hsaco", TARGETS[1], "fill"),
        file(
            "gfx90a-xnack-",
            "libk-2.hsaco",
            TARGETS[1],
            "_ZN4blas5scaleEv",
        ),
    ];
    for _ in 0..2 {
        extract("--output all").is(0, &["libk-2.hsaco (1 kernel, "]);
        assert!(written(&folder.path().join("all")) == all);
    }
    extract("--output one --kernel blas::* --target gfx1101").is(0, &[]);
    assert!(written(&folder.path().join("one")) == all[1..2]);
}

#[test]
fn a_failure_writes_nothing_and_overwrites_nothing() {
    let folder = with_library();
    let extract = |flags| {
        run_in(
            folder.path(),
            &format!("extract libk-0123abcd.so.1.2 {flags}"),
        )
    };
    extract("--output out --kernel nope").is(2, &["no kernel matches `nope`"]);
    extract("--output out --target gfx942").is(2, &["runs on gfx942", "gfx11-generic"]);
    fs::write(folder.path().join("notes"), "text").unwrap();
    run_in(folder.path(), "extract notes --output out").is(2, &["notes: it holds no AMD"]);
    let out = folder.path().join("out");
    assert!(!out.exists());

    fs::create_dir_all(out.join("gfx90a-xnack-")).unwrap();
    fs::write(out.join("gfx90a-xnack-/libk-2.hsaco"), "mine").unwrap();
    let before = written(&out);
    extract("--output out").is(2, &["libk-2.hsaco: is another file already"]);
    assert_eq!(
        (written(&out), out.read_dir().unwrap().count()),
        (before, 1)
    );
}

fn assert_as_llvm_extracts(id: &str) {
    let [ours, theirs] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut extract = command(ours.path(), &["extract", "--output", "."]);
    finish(extract.arg(corpus(id))).is(0, &[]);
    let processor = |target: &str| target.split([':', '-']).next().unwrap().to_owned();

    let mut found = Vec::new();
    for (target, _, bytes) in written(ours.path()) {
        found.push((processor(&target), bytes));
    }
    let mut expected = Vec::new();
    for (path, target) in extract_with_llvm(id, theirs.path()) {
        expected.push((processor(&target), fs::read(path).unwrap()));
    }
    found.sort();
    expected.sort();
    assert_eq!(found.len(), expected.len(), "{id}");
    assert!(found == expected && !found.is_empty(), "{id}");
}

#[test]
#[ignore = "needs the corpus, llvm-22 and clang-tools-22"]
fn real_libraries_give_the_bytes_that_llvm_extracts() {
    for id in ["A1", "A2", "A3", "A4", "A5", "A6", "A7"] {
        assert_as_llvm_extracts(id);
    }
}

#[test]
#[ignore = "needs the large corpus and llvm-22"]
fn large_libraries_give_the_bytes_that_llvm_extracts() {
    for id in ["G1", "G2"] {
        assert_as_llvm_extracts(id);
    }
}
