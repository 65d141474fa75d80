//! The matrix products that Tensile generates as assembly for rocBLAS, each with waits of its own.
//!
//! A kernel's name lists how it was tuned. `TENSILE_KERNELS` sets how many of each type are run.

use std::rc::Rc;
use std::{env, fs};

use cpu_tests::{Arg, Program};
use half::{bf16, f16};
use registry_formats::code_object::{AmdKernel, CodeObject};

use crate::kernel::Kernel;
use crate::numbers::{Number, assert_close, random};
use crate::reference::times_transposed;

/// One block sums the whole depth of one tile, and asks no more of the sizes than a multiple of 8.
fn is_plain(name: &str) -> bool {
    let has = |setting| name.split('_').any(|part| part == setting);
    ["GSU1", "PK0", "ASE", "ASGT", "ASAE01"]
        .into_iter()
        .all(has)
        && !has("ASEM32")
}

/// The numbers of a setting such as `MT64x32x16`.
fn setting(name: &str, key: &str) -> Vec<usize> {
    let value = name.split('_').find_map(|part| part.strip_prefix(key));
    let numbers = value.unwrap().split('x');
    numbers.map(|number| number.parse().unwrap()).collect()
}

/// D = αAᵀB + βC by columns, with tiles and a depth that end early.
fn check_product<T: Number, Scalar: Number>(kernel: &Kernel, metadata: &AmdKernel, tolerance: f64) {
    let tile = setting(metadata.name, "MT");
    let (m, n, k) = (
        tile[0] + 8,
        tile[1] + 8,
        4 * tile[2].next_multiple_of(8) + 8,
    );
    let [left, right, added] = [m * k, n * k, m * n].map(random::<T>);
    let [a, b, c] = [&left, &right, &added].map(|it| kernel.upload_as::<T>(it));
    let d = kernel.output::<T>(m * n);
    let [alpha, beta] = [0.5, 2.0].map(Scalar::nearest);

    // Blocks take the tiles in bands of so many columns, of which the last may be narrower.
    let band = setting(metadata.name, "WGM")[0];
    let last_band = (2 - 1) % band + 1;
    let mut args = vec![0; metadata.explicit_size() as usize];
    for arg in metadata.explicit_args() {
        let value: &dyn Arg = match arg.name.unwrap() {
            "A" => &a,
            "B" => &b,
            "C" => &c,
            "D" => &d,
            "alpha" => &alpha,
            "beta" => &beta,
            "sizeA" | "strideA1" => &(m * k),
            "sizeB" | "strideB1" => &(n * k),
            "sizeC" | "strideC1" | "strideD1" => &(m * n),
            "SizesFree0" | "strideC0" | "strideD0" => &m,
            "SizesFree1" => &n,
            "SizesFree2" => &1,
            "SizesSum0" | "strideA0" | "strideB0" => &k,
            "NumWorkGroups0" | "NumWorkGroups1" => &2,
            "NumFullBlocks" => &(2 / band),
            "WgmRemainder1" => &last_band,
            "MagicNumberWgmRemainder1" => &((1 << 31) / last_band + 1),
            "OffsetA" | "OffsetB" | "OffsetC" | "OffsetD" | "OrigStaggerUIter" | "padding" => &0,
            other => panic!("the argument {other} is unknown"),
        };
        let size = value.bytes().len().min(arg.size as usize);
        args[arg.offset as usize..][..size].copy_from_slice(&value.bytes()[..size]);
    }
    kernel.run_packed([2, 2, 1], [metadata.max_block_size, 1, 1], &args);

    let mut expected = times_transposed(&right, &left, k);
    for (value, added) in expected.iter_mut().zip(added) {
        *value = 0.5 * *value + 2.0 * added;
    }
    assert_close(&d.values(), &expected, tolerance);
}

/// `types` are Tensile's names for those that the processor has kernels for.
fn check_processor(processor: &str, types: &[&str]) {
    let path = test_support::corpus("T2").join(format!("TensileLibrary_{processor}.co"));
    let file = fs::read(path).unwrap();
    let (object, program) = (
        CodeObject::parse(&file).unwrap(),
        Rc::new(Program::load(&file)),
    );
    let count = env::var("TENSILE_KERNELS").map_or(3, |count| count.parse().unwrap());
    for &name in types {
        let prefix = format!("Cijk_Alik_Bljk_{name}_MT");
        let mut all: Vec<_> = object.kernels.iter().collect();
        all.retain(|kernel| kernel.name.starts_with(&prefix) && is_plain(kernel.name));
        assert!(!all.is_empty(), "{processor} has no {prefix}");
        for metadata in all.iter().step_by(all.len().div_ceil(count)) {
            let kernel = Kernel::of(&program, &object, metadata.name);
            match name {
                "DB" => check_product::<f64, f64>(&kernel, metadata, 1e-14),
                "SB" => check_product::<f32, f32>(&kernel, metadata, 1e-5),
                "HHS_BH" => check_product::<f16, f32>(&kernel, metadata, 1e-3),
                "BBS_BH" => check_product::<bf16, f32>(&kernel, metadata, 8e-3),
                other => panic!("the type {other} is unknown"),
            }
        }
    }
}

#[test]
#[ignore = "needs the large corpus"]
fn large_products_on_vector_units() {
    check_processor("gfx900", &["DB", "SB", "HHS_BH"]);
    check_processor("gfx906", &["DB", "SB", "HHS_BH"]);
    check_processor("gfx1030", &["SB", "HHS_BH"]);
}

#[test]
#[ignore = "needs the large corpus"]
fn large_products_on_matrix_cores() {
    check_processor("gfx908", &["SB", "HHS_BH", "BBS_BH"]);
    check_processor("gfx90a", &["DB", "SB", "HHS_BH", "BBS_BH"]);
    check_processor("gfx1100", &["HHS_BH", "BBS_BH"]);
}
