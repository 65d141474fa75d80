//! Real libraries. The figures are those of cuobjdump, LLVM's tools and d4r's own generator.

use std::collections::BTreeSet;
use std::fs;

use registry_model::digest::Sha256;
use serde_json::Value;
use test_support::corpus;

use crate::{command, finish, layout, list, reports};

/// The kernels of every code object or PTX module.
fn kernels<'a>(report: &'a Value, modules: &str) -> Vec<&'a Value> {
    list(report, modules)
        .iter()
        .flat_map(|module| list(module, "kernels"))
        .collect()
}

#[track_caller]
fn assert_layout(kernels: &[&Value], name: &str, size: u64, expected: &str) {
    let found = kernels.iter().filter(|kernel| kernel["name"] == name);
    let found: BTreeSet<_> = found
        .map(|k| (k["kernarg_size"].as_u64().unwrap(), layout(k)))
        .collect();
    assert_eq!(
        found,
        BTreeSet::from([(size, expected.to_owned())]),
        "{name}"
    );
}

/// `counts` are of fatbins, PTX modules, cubins, LTO entries, kernels, and distinct names.
#[track_caller]
fn assert_nvidia(id: &str, counts: [usize; 6], layouts: &[(&str, u64, &str)]) {
    let report = &reports(&corpus(id))[0];
    let fatbins = list(report, "fatbins");
    let kernels = kernels(report, "ptx_modules");
    let sum = |key| {
        fatbins
            .iter()
            .map(|fatbin| fatbin[key].as_u64().unwrap() as usize)
            .sum()
    };
    let names: BTreeSet<_> = kernels
        .iter()
        .map(|kernel| kernel["name"].as_str())
        .collect();
    let modules = list(report, "ptx_modules").len();
    assert_eq!(
        [
            fatbins.len(),
            modules,
            sum("cubins"),
            sum("lto"),
            kernels.len(),
            names.len()
        ],
        counts
    );
    assert!(list(report, "containers").is_empty());
    for (name, size, expected) in layouts {
        assert_layout(&kernels, name, *size, expected);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn nvidia_libraries_give_cuobjdumps_counts_and_layouts() {
    let destuff = (
        "_ZN6nvjpeg15DecodeSingleGPU13destuffKernelEPhiPy",
        24,
        "0:8 8:4 16:8",
    );
    let refine = (
        "_ZN6nvjpeg15DecodeSingleGPU14dcRefineKernelEi8NppiSizeyiPKhPsS1_ihh",
        62,
        "0:4 4:8 16:8 24:4 32:8 40:8 48:8 56:4 60:1 61:1",
    );
    let forward = (
        "_ZN6nvjpeg20forwardDct32x8KernelI6uchar2Li1EEEvNS_12FwdDctParamsE",
        56,
        "0:56",
    );
    assert_nvidia("N1", [9, 8, 108, 0, 200, 200], &[destuff, refine, forward]);
    let later = [
        (
            "_ZN6nvjpeg33dctQuantInvJpegKernelMultiChannelI6uchar2Li1ELi32ELi8EEEvNS_24InvDctParamsMultiChannelE",
            168,
            "0:168",
        ),
        (
            "_ZN6nvjpeg20forwardDct32x8KernelI6uchar2Li1ELi32ELi8EEEvNS_12FwdDctParamsE",
            56,
            "0:56",
        ),
        (
            "_ZN6nvjpeg21dctQuantInvJpegKernelI7ushort2Li1ELi32ELi8EEEvNS_12InvDctParamsE",
            48,
            "0:48",
        ),
        destuff,
    ];
    assert_nvidia("N2", [11, 10, 165, 0, 248, 248], &later);
    assert_nvidia("N3", [10, 10, 100, 0, 249, 249], &later);
    assert_nvidia("N4", [10, 10, 100, 0, 249, 249], &later);
    assert_nvidia("N5", [0; 6], &[]);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_library_has_fatbins_in_two_sections() {
    let layouts = [
        (
            "_Z16bsrmv_small_coreIfLi4ELb1EEv19cusparseBsrmvParamsIT_E",
            96,
            "0:96",
        ),
        ("_Z16csrcol_iota_baseiPii", 20, "0:4 8:8 16:4"),
    ];
    assert_nvidia("N6", [179, 257, 1342, 208, 5997, 5621], &layouts);
    assert_eq!(kernels(&inventory("N6").1, "modules").len(), 5997);
}

#[test]
#[ignore = "needs the corpus"]
fn amd_libraries_give_llvms_counts_and_layouts() {
    let cholesky = (
        "_ZN3jax3hip12_GLOBAL__N_120CholeskyUpdateKernelIdEEvPT_S4_i",
        280,
        "0:8 8:8 16:4",
    );
    let engines =
        "_ZN12rocrand_host6detailL19init_engines_kernelEPN14rocrand_device13xorwow_engineEjyy";
    let pointers = "_ZN3jax3hip12_GLOBAL__N_128MakeBatchPointersAsyncKernelEPcPPvll";
    let reflectors = "_ZN3jax3hip12_GLOBAL__N_163ProductOfElementaryHouseholderReflectorsSmallBatchedRightKernelIdEEviiiiilPKT_S5_PS3_b";
    let symmetrize = "_ZN5spfftL23symmetrize_plane_kernelIdEEvNS_14GPUArrayView3DINS_3gpu3fft11ComplexTypeIT_E4typeEEEii";
    let solver = [
        (pointers, 288, "0:8 8:8 16:8 24:8"),
        (
            reflectors,
            60,
            "0:4 4:4 8:4 12:4 16:4 24:8 32:8 40:8 48:8 56:1",
        ),
    ];
    // The counts are of bundles, objects, kernels and targets.
    for (id, counts, version, layouts) in [
        (
            "A1",
            [1, 7, 560, 7],
            4,
            &[(engines, 32, "0:8 8:4 16:8 24:8")][..],
        ),
        ("A2", [1, 11, 33, 11], 5, &[cholesky]),
        ("A3", [1, 5, 15, 5], 6, &[cholesky]),
        ("A4", [2, 54, 351, 27], 6, &solver),
        (
            "A5",
            [1, 1, 25, 1],
            6,
            &[("quantize_q2_K_kernel", 32, "0:8 8:8 16:8 24:4 28:4")],
        ),
        (
            "A6",
            [5, 50, 380, 10],
            4,
            &[(symmetrize, 96, "0:32 32:4 36:4")],
        ),
        ("A7", [1, 11, 0, 11], 4, &[]),
    ] {
        let report = &reports(&corpus(id))[0];
        let objects = list(report, "code_objects");
        let kernels = kernels(report, "code_objects");
        let targets: BTreeSet<_> = objects
            .iter()
            .map(|object| object["target"].as_str())
            .collect();
        let bundles = list(report, "containers").len();
        assert_eq!(
            [bundles, objects.len(), kernels.len(), targets.len()],
            counts,
            "{id}"
        );
        assert!(
            objects.iter().all(|object| object["version"] == version),
            "{id}"
        );
        for (name, size, expected) in layouts {
            assert_layout(&kernels, name, *size, expected);
        }
    }
}

/// The digest and content of `inventory.json`, with an empty list of hashes and no names.
fn inventory(id: &str) -> (String, Value) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("d4r-kernels.txt"), "").unwrap();
    finish(
        command(folder.path(), &["inventory"])
            .arg(corpus(id))
            .args([".", "."]),
    )
    .is(0, &[]);
    let bytes = fs::read(folder.path().join("inventory.json")).unwrap();
    (
        Sha256::of(&bytes).to_string(),
        serde_json::from_slice(&bytes).unwrap(),
    )
}

#[test]
#[ignore = "needs the corpus"]
fn the_inventory_is_d4rs_byte_for_byte_and_also_reads_zstd() {
    assert_eq!(
        inventory("N1").0,
        "5ad15a9543140c18d81749485253d4c8168a2fa921db8a062559433843a4f9d1"
    );
    assert_eq!(
        inventory("N2").0,
        "7b02bb7575a4cea99a793a6e7860e097f610cc4105972ed862b0dc5927864e1f"
    );
    assert_eq!(
        inventory("N5").0,
        "f59a2ed6d479907c39d678c5715e4003dcefe270fbfb86ea3cc394f815039722"
    );
    assert_eq!(kernels(&inventory("N3").1, "modules").len(), 249);
}
