//! One `add` takes in the CUDA files of a published crate, as they are.

use std::collections::BTreeSet;

use test_support::{corpus, installed};

use crate::add::new_crate;
use crate::{command, finish};

/// Adds a `folder` of the corpus's `id`, with only the sources that are `kept` or `left_out`.
fn assert_adds(id: &str, folder: &str, flags: &str, kept: &str, left_out: &str) {
    let [kept, left_out] = [kept, left_out].map(|it| BTreeSet::from_iter(it.split_whitespace()));
    let scratch = new_crate(&format!("real-sources-{id}-{}", kept.len()));
    scratch.copy_folder(&corpus(id), "gpu");
    for entry in walkdir::WalkDir::new(scratch.root().join(folder)) {
        let path = entry.unwrap().into_path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_source = path.extension().is_some_and(|it| it == "cu");
        if is_source && !kept.contains(name) && !left_out.contains(name) {
            std::fs::remove_file(path).unwrap();
        }
    }

    let args = [
        "add", folder, "--target", "gfx942", "--target", "gfx1100", "--",
    ];
    let mut add = command(scratch.root(), &args);
    let libraries = installed("device-libs/lib/amdgcn/bitcode");
    let added = finish(
        add.args(flags.split_whitespace())
            .env("HIP_DEVICE_LIB_PATH", libraries),
    );
    assert_eq!(added.status, 0, "{added:?}");
    assert!(!added.stderr.contains("gives no kernel"), "{added:?}");
    let mut named = BTreeSet::new();
    for line in added.stderr.lines() {
        if let Some(path) = line.strip_prefix("warning: left out gpu") {
            named.insert(path.rsplit('/').next().unwrap().trim_end_matches(".cu:"));
        }
    }
    assert_eq!(named, left_out, "{}", added.stderr);
    let lock = scratch.read("kernels.lock");
    let kernels = lock.matches("\ngenerated = ").count();
    assert!(kernels >= kept.len() && lock.contains("dwarf"), "{lock}");
    println!("{id}: {kernels} kernels from {} files", kept.len());
}

#[test]
#[ignore = "needs clang, the device libraries and the corpus"]
fn a_sample_of_two_crates() {
    assert_adds("S3", "gpu", "", "rotary", "");
    assert_adds("S4", "gpu", "", "array gdn_recurrent", "fft");
}

#[test]
#[ignore = "needs clang, the device libraries, the large corpus and minutes"]
fn large_most_files_of_four_crates() {
    let tract = "array binary deconv element_wise gdn_recurrent mm_mv mm_mv_q nn quantize";
    assert_adds("S4", "gpu", "-include cuda_fp16.h", tract, "fft flash_attn");
    assert_adds(
        "S5",
        "gpu",
        "",
        "gdn moe_gemm moe_gemm_wmma moe_gemv sort ssm",
        "",
    );
    assert_adds(
        "S6",
        "gpu",
        "",
        "afq afq_gemm blockwise_fp8 blockwise_fp8_gemm gemv hqq hqq_bitpack indexed_moe mxfp4_gemm \
         ops q_gemm rotary scalar_fp8 vector_fp8",
        "dequant marlin_matmul_bf16 marlin_matmul_f16 marlin_repack mxfp4_gemm_wmma",
    );
    assert_adds(
        "S7",
        "gpu/src/ggml-cuda",
        "-Igpu/include -Igpu/src",
        "acc clamp conv3d diagmask getrows mmid opt-step-sgd roll softmax topk-moe",
        "",
    );
}
