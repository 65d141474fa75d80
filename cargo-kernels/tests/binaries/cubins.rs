//! Libraries whose kernels have no PTX.

use std::fs;

use tempfile::TempDir;
use test_builders::{Fatbin, cubin, dll};

use crate::{layout, list, reports, run_in};

/// A folder with `k.cubin`, with `k.dll`, which holds that and a damaged cubin, and with `empty.dll`.
fn files() -> TempDir {
    let folder = TempDir::new().unwrap();
    let code = cubin(90, &[("_Z4fillPfi", &[(0, 8), (8, 4)], b"code")]);
    let fatbin = Fatbin::new().cubin(90, &code).cubin(100, b"damaged");
    for (name, bytes) in [
        ("k.dll", dll(&[&fatbin.build()])),
        ("empty.dll", dll(&[&Fatbin::new().build()])),
        ("k.cubin", code),
        ("d4r-kernels.txt", Vec::new()),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

#[test]
fn inspect_lists_their_kernels_and_says_what_it_could_not_read() {
    let folder = files();
    for name in ["k.dll", "k.cubin"] {
        let report = &reports(&folder.path().join(name))[0];
        let first = &list(report, "cubins")[0];
        assert_eq!(first["target"], "sm_90");
        assert_eq!(layout(&list(first, "kernels")[0]), "0:8 8:4");
        let words = ["fill(float*, int)", "machine code for sm_90", "not known"];
        run_in(folder.path(), &format!("inspect {name} --kernel *")).is(0, &words);
    }
    let words = [
        "with no PTX",
        "1 cubin could not be read",
        "cubin for sm_100",
    ];
    run_in(folder.path(), "inspect k.dll").is(0, &words);
    run_in(folder.path(), "inspect empty.dll --kernel *").is(1, &["no kernel was read at all"]);
}

#[test]
fn an_inventory_says_why_it_is_empty() {
    let folder = files();
    let words = ["leaves out the cubins", "no PTX kernel"];
    run_in(folder.path(), "inventory k.dll . out").is(0, &words);
    run_in(folder.path(), "inventory empty.dll . out").is(0, &words[1..]);
}
