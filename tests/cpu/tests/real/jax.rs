//! JAX's linear algebra, from three releases of its ROCm plugin.

use crate::kernel::Kernel;
use crate::library::Library;
use crate::numbers::{Number, assert_close, assert_same, random, random_in};
use crate::reference::{times_transposed, transposed};

static LINALG: [Library; 2] = [Library::new("A2", 11), Library::new("A3", 5)];
static SOLVER: Library = Library::new("A4", 26);

const NAMESPACE: &str = "_ZN3jax3hip12_GLOBAL__N_1";

fn linalg(name: &str) -> impl Iterator<Item = Kernel> {
    let name = format!("{NAMESPACE}{name}");
    LINALG
        .iter()
        .flat_map(move |library| library.kernels(&name))
}

#[test]
#[ignore = "needs the corpus"]
fn pivots_become_permutations() {
    let (batch, swaps, size) = (70, 6, 9);
    for kernel in linalg("27LuPivotsToPermutationKernelEPKiPilii") {
        let pivots = random_in::<i32>(batch * swaps, 0.0..8.0);
        let (input, out) = (
            kernel.upload_as::<i32>(&pivots),
            kernel.output(batch * size),
        );
        kernel.run(
            [1, 1, 1],
            [128, 1, 1],
            &[&input, &out, &batch, &swaps, &size],
        );

        let mut expected = Vec::new();
        for row in pivots.chunks(swaps) {
            let mut permutation = Vec::from_iter(0..size as i32);
            for (index, &pivot) in row.iter().enumerate() {
                permutation.swap(index, pivot as usize);
            }
            expected.extend(permutation);
        }
        assert_same(&out.read(), &expected);
    }
}

/// The kernel turns the triangle R into one whose RᵀR is larger by uuᵀ.
fn check_cholesky_update<T: Number>(mut kernel: Kernel, tolerance: f64) {
    const SIZE: usize = 40;
    let mut triangle = random::<T>(SIZE * SIZE);
    for (index, row) in triangle.chunks_mut(SIZE).enumerate() {
        row[..index].fill(0.0);
        row[index] = 3.0;
    }
    let update = random::<T>(SIZE);
    kernel.cooperative = true;
    let (r, u) = (
        kernel.upload_as::<T>(&triangle),
        kernel.upload_as::<T>(&update),
    );
    kernel.run([3, 1, 1], [16, 1, 1], &[&r, &u, &SIZE]);

    let gram = |matrix: &[f64]| {
        let columns = transposed(matrix, SIZE);
        times_transposed(&columns, &columns, matrix.len() / SIZE)
    };
    let expected = gram(&[triangle, update].concat());
    assert_close(&gram(&r.values()), &expected, tolerance);
}

#[test]
#[ignore = "needs the corpus"]
fn a_cholesky_factor_is_updated_by_blocks_that_wait_for_each_other() {
    for kernel in linalg("20CholeskyUpdateKernelIfEEvPT_S4_i") {
        check_cholesky_update::<f32>(kernel, 1e-5);
    }
    for kernel in linalg("20CholeskyUpdateKernelIdEEvPT_S4_i") {
        check_cholesky_update::<f64>(kernel, 1e-14);
    }
}

const ORDER: usize = 9;
const REFLECTORS: usize = 4;
const SQUARE: usize = ORDER * ORDER;

fn times(a: &[f64], b: &[f64]) -> Vec<f64> {
    times_transposed(a, &transposed(b, ORDER), ORDER)
}

fn identity() -> Vec<f64> {
    (0..SQUARE)
        .map(|at| f64::from(at / ORDER == at % ORDER))
        .collect()
}

/// The product of the matrices I - τvvᵀ, whose vectors are packed as LAPACK packs them.
fn product_of_reflectors(packed: &[f64], factors: &[f64]) -> Vec<f64> {
    let mut product = identity();
    for (index, (column, factor)) in packed.chunks(ORDER).zip(factors).enumerate() {
        let mut vector = column.to_vec();
        vector[..index].fill(0.0);
        vector[index] = 1.0;
        let mut reflector = identity();
        for (at, element) in reflector.iter_mut().enumerate() {
            *element -= factor * vector[at / ORDER] * vector[at % ORDER];
        }
        product = times(&product, &reflector);
    }
    product
}

/// `expected` gives the result from the product of the reflectors, and the matrix that was there.
fn check_reflectors<T: Number>(
    name: &str,
    tolerance: f64,
    expected: fn(&[f64], &[f64]) -> Vec<f64>,
) {
    const BATCH: usize = 2;
    let name = format!("{NAMESPACE}{name}EEviiiiilPKT_S5_PS3_b");
    for kernel in SOLVER.kernels(&name) {
        let [packed, factors, before] =
            [SQUARE, REFLECTORS, SQUARE].map(|len| random::<T>(BATCH * len));
        let [a, tau, c] = [&packed, &factors, &before].map(|it| kernel.upload_as::<T>(it));
        kernel.run(
            [BATCH, 1, 1],
            [ORDER as u32, 1, 1],
            &[
                &BATCH,
                &ORDER,
                &ORDER,
                &REFLECTORS,
                &ORDER,
                &SQUARE,
                &a,
                &tau,
                &c,
                &0,
            ],
        );
        // The kernel's matrices are their columns, one after another.
        for (index, after) in c.values().chunks(SQUARE).enumerate() {
            let factors = &factors[index * REFLECTORS..][..REFLECTORS];
            let product = product_of_reflectors(&packed[index * SQUARE..], factors);
            let before = transposed(&before[index * SQUARE..][..SQUARE], ORDER);
            assert_close(
                &transposed(after, ORDER),
                &expected(&product, &before),
                tolerance,
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn householder_reflectors_are_multiplied_out_and_applied_from_either_side() {
    let left = "62ProductOfElementaryHouseholderReflectorsSmallBatchedLeftKernel";
    let right = "63ProductOfElementaryHouseholderReflectorsSmallBatchedRightKernel";
    check_reflectors::<f32>(&format!("{left}IfLb1E"), 1e-5, |q, _| q.to_vec());
    check_reflectors::<f64>(&format!("{left}IdLb0E"), 1e-14, times);
    check_reflectors::<f32>(&format!("{right}If"), 1e-5, |q, c| times(c, q));
}

#[test]
#[ignore = "needs the corpus"]
fn a_batch_gets_a_pointer_to_each_of_its_matrices() {
    let (batch, stride) = (300_u64, 0x0123_4568_u64);
    let name = format!("{NAMESPACE}28MakeBatchPointersAsyncKernelEPcPPvll");
    for kernel in SOLVER.kernels(&name) {
        let (first, out) = (kernel.upload(&[0]), kernel.output(batch as usize));
        kernel.run([2, 1, 1], [64, 1, 1], &[&first, &out, &batch, &stride]);
        let expected = (0..batch).map(|index| first.address() + index * stride);
        assert_same(&out.read(), &Vec::from_iter(expected));
    }
}
