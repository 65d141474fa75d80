//! Real kernels: `add` must mend their false metadata, and their code must raise no false finding.

use std::fs;
use std::path::{Path, PathBuf};

use test_support::{ScratchCrate, corpus};

use super::assert_has;
use crate::{command, finish, kernels};

/// The manifest that `add` writes for a file of A8, which `accept` must take.
fn declared(file: &str) -> String {
    let scratch = ScratchCrate::new("machine-code-assembly", "");
    let path = corpus("A8").join(file);
    kernels(scratch.root(), &["add", path.to_str().unwrap()], 0);
    kernels(scratch.root(), &["accept"], 0);
    scratch.read("Cargo.toml")
}

// `llvm-objdump-22 -d` shows each of these uses.
#[test]
#[ignore = "needs the corpus"]
fn add_follows_the_code_where_the_metadata_is_false_or_silent() {
    // The metadata calls both buffers `read_only`, and gives `epsilon` no type.
    let words = [
        "\"OutResidualBuffer: *mut c_void",
        "\"InResidualBuffer: *const c_void",
        "\"epsilon: f32",
        "\"M: [u8; 4]",
    ];
    assert_has(&declared("gfx942/layer_norm.co"), &words);

    // Each gets an `s_atomic_inc`.
    let manifest = declared("gfx942/all_reduce.co");
    for gpu in 0..8 {
        assert_has(&manifest, &[&format!("GPU_{gpu}_SIG: *mut c_void")]);
    }

    // The metadata gives each four bytes, and calls their high halves `pad`.
    let manifest = declared("gfx950/fmha_v3_bwd/bwd_hd128_dq_shuffle_group.co");
    assert_has(
        &manifest,
        &["ptr_seqstart_q: *", "ptr_seqstart_q_padded: *"],
    );
}

fn code_objects_below(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            code_objects_below(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "co") {
            found.push(path);
        }
    }
}

#[test]
#[ignore = "needs the corpus, and minutes"]
fn large_what_add_writes_for_real_kernels_is_accepted() {
    let mut assembly = Vec::new();
    code_objects_below(&corpus("A8"), &mut assembly);
    assembly.sort();
    // A7 has no kernels.
    let mut files = Vec::from(["A1", "A2", "A3", "A4", "A5", "A6"].map(corpus));
    files.extend(assembly.into_iter().step_by(10));

    let mut declared = 0;
    let mut failures = Vec::new();
    for file in &files {
        let scratch = ScratchCrate::new("machine-code-real", "");
        let added = finish(command(scratch.root(), &["add"]).arg(file));
        let said = format!("{}: {}", file.display(), added.stderr);
        if added.status != 0 || said.contains("its metadata is false") {
            failures.push(said);
            continue;
        }
        kernels(scratch.root(), &["accept"], 0);
        declared += scratch.read("Cargo.toml").matches("\nargs = [").count();
    }
    println!("{declared} kernels of {} files", files.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(declared > files.len());
}
