//! Kernels of the crates mistralrs-core (sort.cu) and mistralrs-quant (gemv.cu, hqq.cu and ops.cu).

use registry_runtime::{Launch, Result};

use crate::{Bench, kernels, map, numbers, to_bfloat, zip};

pub unsafe fn run(bench: &Bench) -> Result<()> {
    unsafe {
        sort(bench)?;
        multiply(bench)?;
        elementwise(bench)
    }
}

#[rustfmt::skip]
unsafe fn sort(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = numbers(128, 8);
    let mut order = Vec::from_iter(0..128_u32);
    let unsorted = order.clone();
    order.sort_by(|&a, &b| x[a as usize].total_cmp(&x[b as usize]));
    let steps = Vec::from_iter((1..=7).flat_map(|stage| (0..stage).rev().map(move |step| (1 << step, 1 << stage))));

    let (mut floats, mut indexes) = (stream.upload(&x)?, stream.upload(&unsorted)?);
    for &(j, k) in &steps {
        unsafe { kernels::bitonic_sort_kernel_float_true(stream, Launch::linear(128, 64), &mut floats, &mut indexes, j, k)? };
    }
    bench.equal("bitonic_sort_kernel_float_true", &indexes, &order);

    order.reverse();
    let mut brains = stream.upload(&map(&x, to_bfloat))?;
    for &(j, k) in &steps {
        unsafe { kernels::bitonic_sort_kernel_nv_bfloat16_false(stream, Launch::linear(128, 64), &mut brains, &mut indexes, j, k)? };
    }
    bench.equal("bitonic_sort_kernel_nv_bfloat16_false", &brains, &map(&order, |i| to_bfloat(x[i as usize])));

    let (xs, mut best, mut places) = (stream.upload(&x)?, stream.zeroed::<f32>(4)?, stream.zeroed::<u32>(4)?);
    let launch = Launch::new([1, 1, 1], [128, 1, 1]).dynamic_lds(128 * 5);
    unsafe { kernels::topk_kernel_float(stream, launch, &xs, &mut best, &mut places, 1, 128, 4)? };
    bench.equal("topk_kernel_float", &places, &order[..4]);
    Ok(())
}

/// Warps of 32 add up each row, also in waves of 64.
#[rustfmt::skip]
unsafe fn multiply(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    // Small whole numbers, whose sums are exact in any order.
    let [matrix, x, bias] = [(5 * 600, 9), (2 * 600, 10), (5, 11)].map(|(count, seed)| map(&numbers(count, seed), f32::round));
    let mut expected = Vec::new();
    for x in x.chunks(600) {
        for (row, bias) in matrix.chunks(600).zip(&bias) {
            expected.push(zip(row, x, |a, b| a * b).iter().sum::<f32>() + bias);
        }
    }
    let (matrix, x, bias) = (stream.upload(&matrix)?, stream.upload(&x)?, stream.upload(&bias)?);
    let mut y = stream.zeroed::<f32>(10)?;
    let launch = Launch::new([5, 1, 1], [128, 1, 1]);
    unsafe { kernels::gemv_kernel_batched_float_float2_128_2(stream, launch, &matrix, &x, &bias, &mut y, 5, 600, true)? };
    bench.equal("gemv_kernel_batched_float_float2_128_2", &y, &expected);
    Ok(())
}

#[rustfmt::skip]
unsafe fn elementwise(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let launch = Launch::linear(200, 64);
    let (a, b) = (numbers(200, 12), numbers(200, 13));
    let [bytes, others] = [&a, &b].map(|numbers| map(numbers, |x| (x * 31.0 + 128.0) as u8));
    let (mut packed, mut floats) = (stream.upload(&bytes)?, stream.zeroed::<f32>(200)?);

    let (mut scale, mut zero) = (stream.upload(&a[..20])?, stream.upload(&b[..20])?);
    let unpacked = Vec::from_iter((0..200).map(|i| (f32::from(bytes[i]) - b[i % 20]) * a[i % 20]));
    unsafe { kernels::dequantize_8bit_u8_kernel_float(stream, launch, &mut packed, &mut scale, &mut zero, &mut floats, 10, 20)? };
    bench.equal("dequantize_8bit_u8_kernel_float", &floats, &unpacked);

    // The host code beside these calls CUB.
    let (second, mut out) = (stream.upload(&others)?, stream.zeroed::<u8>(200)?);
    unsafe { kernels::bitwise_xor_kernel_unsigned_char(stream, launch, &packed, &second, &mut out, 200)? };
    bench.equal("bitwise_xor_kernel_unsigned_char", &out, &zip(&bytes, &others, |a, b| a ^ b));
    unsafe { kernels::leftshift_kernel_unsigned_char(stream, launch, &packed, &mut out, 200, 3)? };
    bench.equal("leftshift_kernel_unsigned_char", &out, &map(&bytes, |a| a << 3));

    let (gate, up) = (stream.upload(&a)?, stream.upload(&b)?);
    let swiglu = |gate: f32, up: f32| (up.clamp(-3.0, 3.0) + 1.0) * gate.min(3.0) / (1.0 + (-1.5 * gate.min(3.0)).exp());
    unsafe { kernels::gptoss_swiglu_kernel_float(stream, launch, &gate, &up, &mut floats, 200, 1.5, 3.0)? };
    bench.close("gptoss_swiglu_kernel_float", &floats, &zip(&a, &b, swiglu));
    Ok(())
}
