//! Debian's hipBLASLt 7.1.1 and rocBLAS 5.5.1. The counts are those of Python's `msgpack` and
//! of `llvm-readobj`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::library::Library;

/// Links to the files of a real library, so that a test can take some away.
fn linked(id: &str) -> Library {
    let library = Library::empty();
    for entry in fs::read_dir(test_support::corpus(id))
        .unwrap()
        .map(Result::unwrap)
    {
        symlink(
            entry.path(),
            library.path(entry.file_name().to_str().unwrap()),
        )
        .unwrap();
    }
    library
}

fn names_lost_and_cut_files(library: &Library, lost: &str, cut: &str) {
    let mut bytes = fs::read(library.path(cut)).unwrap();
    bytes.pop();
    library.remove(cut);
    library.write(cut, bytes);
    library.remove(lost);
    let report = library.report(&[]);
    let findings = report["findings"].as_array().unwrap().iter();
    let findings: Vec<_> = findings
        .map(|it| json!([it["topic"], it["case"]]))
        .collect();
    assert_eq!(findings, [json!(["decodes", cut]), json!(["object", lost])]);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_hipblaslt_passes_until_an_object_is_lost_or_cut() {
    let library = linked("T1");
    let report = library.report(&["--target", "gfx1151"]);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["layouts"], json!(["shared-mapping"]));
    assert_eq!(
        (&report["files"], &report["solutions"]),
        (&json!(1467), &json!(87_426))
    );
    assert_eq!(report["kernels"], 69_636 + 13_160 + 110 + 96);

    let stem = "TensileLibrary_DD_DD_UA_Type_DD_Contraction_l_Ailk_Bjlk_Cijk_Dijk";
    names_lost_and_cut_files(
        &library,
        &format!("{stem}_gfx1100.co"),
        &format!("{stem}_gfx1101.co"),
    );
}

#[test]
#[ignore = "needs the large corpus"]
fn large_rocblas_passes_until_an_object_is_lost_or_cut() {
    let library = linked("T2");
    let report = library.report(&["--target", "gfx90a:xnack+"]);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["layouts"], json!(["single-index"]));
    assert_eq!(
        (&report["files"], &report["solutions"]),
        (&json!(21), &json!(56_980))
    );
    assert_eq!(report["kernels"], 46_212 + 16_962);

    names_lost_and_cut_files(
        &library,
        "TensileLibrary_gfx908.co",
        "TensileLibrary_gfx803.co",
    );
}
