//! SpFFT's kernels, which get their arrays as structs of sizes and a pointer.

use bytemuck::Pod;

use crate::kernel::Array;
use crate::library::Library;
use crate::numbers::{assert_same, random, shuffled};

static SPFFT: Library = Library::new("A6", 9);

const BLOCK: [u32; 3] = [128, 1, 1];

/// A `GPUArrayView` of one or two dimensions: their sizes, the pointer and the device.
fn view<T: Pod>(array: &Array<T>, shape: &[usize]) -> [u64; 3] {
    let inner = shape.get(1).copied().unwrap_or(0);
    [(shape[0] | inner << 32) as u64, array.address(), 0]
}

fn complex_numbers(len: usize) -> Vec<[f64; 2]> {
    bytemuck::cast_slice(&random::<f32>(2 * len)).to_vec()
}

#[test]
#[ignore = "needs the corpus"]
fn sparse_values_are_scattered() {
    let name = "_ZN5spfftL17decompress_kernelIdEEvNS_19GPUArrayConstView1DIiEEPKT_NS_14GPUArrayView1DINS_3gpu3fft11ComplexTypeIS3_E4typeEEE";
    for kernel in SPFFT.kernels(name) {
        let (places, values) = (&shuffled(1000)[..300], complex_numbers(300));
        let mut dense = complex_numbers(1000);
        let (indices, out) = (kernel.upload(places), kernel.upload(&dense));
        let input = kernel.upload(&values);
        kernel.run(
            [2, 1, 1],
            BLOCK,
            &[&view(&indices, &[300]), &input, &view(&out, &[1000])],
        );
        for (&place, value) in places.iter().zip(values) {
            dense[place as usize] = value;
        }
        assert_same(&out.read(), &dense);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn sparse_values_are_gathered_and_scaled() {
    let name = "_ZN5spfftL22compress_kernel_scaledIdEEvNS_19GPUArrayConstView1DIiEENS1_INS_3gpu3fft11ComplexTypeIT_E4typeEEEPS6_S6_";
    for kernel in SPFFT.kernels(name) {
        let (places, dense) = (&shuffled(1000)[..300], complex_numbers(1000));
        let (indices, input) = (kernel.upload(places), kernel.upload(&dense));
        let out = kernel.output(300);
        kernel.run(
            [2, 1, 1],
            BLOCK,
            &[&view(&indices, &[300]), &view(&input, &[1000]), &out, &0.3],
        );
        let scaled = |&place: &u32| dense[place as usize].map(|part| part * 0.3);
        assert_same(&out.read(), &Vec::from_iter(places.iter().map(scaled)));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn sticks_are_transposed_into_planes() {
    let (sticks, planes, area) = (37, 21, 100);
    let name = "_ZN5spfftL25transpose_backward_kernelI15HIP_vector_typeIdLj2EEEEvNS_19GPUArrayConstView1DIiEENS_19GPUArrayConstView2DIT_EENS_14GPUArrayView2DIS6_EE";
    for kernel in SPFFT.kernels(name) {
        let (places, values) = (&shuffled(area)[..sticks], complex_numbers(sticks * planes));
        let mut space = complex_numbers(planes * area);
        let (indices, input) = (kernel.upload(places), kernel.upload(&values));
        let out = kernel.upload(&space);
        kernel.run(
            [1, 4, 1],
            BLOCK,
            &[
                &view(&indices, &[sticks]),
                &view(&input, &[sticks, planes]),
                &view(&out, &[planes, area]),
            ],
        );
        for (&place, stick) in places.iter().zip(values.chunks(planes)) {
            for (plane, &value) in stick.iter().enumerate() {
                space[plane * area + place as usize] = value;
            }
        }
        assert_same(&out.read(), &space);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_stick_is_made_hermitian() {
    let name = "_ZN5spfftL23symmetrize_stick_kernelIdEEvNS_14GPUArrayView1DINS_3gpu3fft11ComplexTypeIT_E4typeEEEii";
    for kernel in SPFFT.kernels(name) {
        let mut values = complex_numbers(401);
        let stick = kernel.upload(&values);
        kernel.run([2, 1, 1], BLOCK, &[&view(&stick, &[401]), &1, &200]);
        for index in 1..=200 {
            let [real, imaginary] = values[index];
            values[401 - index] = [real, -imaginary];
        }
        assert_same(&stick.read(), &values);
    }
}
