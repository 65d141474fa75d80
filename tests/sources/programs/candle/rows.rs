//! Kernels of conv.cu, indexing.cu, reduce.cu and sort.cu.

use registry_runtime::{Launch, Result};

use crate::{Bench, from_half, kernels, map, numbers, to_bfloat, to_half};

const ROWS: usize = 3;
const COLUMNS: usize = 100;
const LEN: usize = ROWS * COLUMNS;

pub unsafe fn run(bench: &Bench) -> Result<()> {
    unsafe {
        reduce(bench)?;
        sort(bench)?;
        index(bench)?;
        convolve(bench)
    }
}

#[rustfmt::skip]
unsafe fn reduce(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = numbers(LEN, 3);
    let weights = numbers(COLUMNS, 4);
    let mut softmax = Vec::new();
    let mut normalised = Vec::new();
    for row in x.chunks(COLUMNS) {
        let total: f32 = row.iter().map(|x| x.exp()).sum();
        softmax.extend(row.iter().map(|x| x.exp() / total));
        let mean_square = row.iter().map(|x| x * x).sum::<f32>() / COLUMNS as f32;
        normalised.extend(row.iter().zip(&weights).map(|(x, weight)| x * weight / (mean_square + 0.01).sqrt()));
    }
    let xs = stream.upload(&x)?;
    let weights = stream.upload(&weights)?;
    let mut floats = stream.zeroed::<f32>(LEN)?;

    // Small whole numbers, whose sums are exact in any order.
    let whole = map(&x, f32::round);
    let sums: Vec<f32> = whole.chunks(COLUMNS).map(|row| row.iter().sum()).collect();
    let info = stream.upload(&[ROWS, COLUMNS, COLUMNS, 1, COLUMNS, 1].map(|size| size as u64))?;
    let each_element = Launch::linear(LEN as u32, 128);

    unsafe {
        kernels::softmax_f32(stream, Launch::new([ROWS as u32], [1, 32]), &xs, &mut floats, COLUMNS as i32)?;
        bench.close("softmax_f32", &floats, &softmax);
        // Each of the 32 warps reduces by itself, and only its first lane stores.
        let warps = Launch::new([ROWS as u32], [1024]);
        kernels::rmsnorm_f32(stream, warps, &xs, &mut floats, &weights, COLUMNS as i32, 1024, 0.01)?;
        bench.close("rmsnorm_f32", &floats, &normalised);

        let mut totals = stream.zeroed::<u16>(ROWS + 1)?;
        kernels::sum_f16(stream, each_element, LEN as u64, 2, 1, &info, &stream.upload(&map(&whole, to_half))?, &mut totals)?;
        bench.equal("sum_f16", &totals, &[map(&sums, to_half), vec![0]].concat());
        stream.zero(&mut totals)?;
        kernels::sum_bf16(stream, each_element, LEN as u64, 2, 1, &info, &stream.upload(&map(&whole, to_bfloat))?, &mut totals)?;
        bench.equal("sum_bf16", &totals, &[map(&sums, to_bfloat), vec![0]].concat());
    }
    Ok(())
}

#[rustfmt::skip]
unsafe fn sort(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = map(&numbers(LEN, 5), to_half);
    let mut order = Vec::new();
    for row in x.chunks(COLUMNS) {
        let mut columns = Vec::from_iter(0..COLUMNS as u32);
        columns.sort_by(|&a, &b| from_half(row[a as usize]).total_cmp(&from_half(row[b as usize])));
        order.extend(columns);
    }
    let mut found = stream.zeroed::<u32>(LEN)?;
    let launch = Launch::new([ROWS as u32], [128]).dynamic_lds(128 * 4);
    unsafe { kernels::asort_asc_f16(stream, launch, &stream.upload(&x)?, &mut found, COLUMNS as i32, 128)? };
    bench.equal("asort_asc_f16", &found, &order);
    Ok(())
}

#[rustfmt::skip]
unsafe fn index(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = numbers(LEN, 6);
    let xs = stream.upload(&x)?;
    let info = stream.upload(&[ROWS, COLUMNS, COLUMNS, 1].map(|size| size as u64))?;
    let mut found = stream.zeroed::<f32>(2 * COLUMNS)?;
    let launch = Launch::linear(2 * COLUMNS as u32, 64);
    let [rows, columns] = [ROWS as u64, COLUMNS as u64];

    let wanted = stream.upload(&[2u32, 0])?;
    unsafe { kernels::is_u32_f32(stream, launch, 2 * columns, 2, &info, &wanted, &xs, &mut found, 1, rows, 2, columns)? };
    bench.equal("is_u32_f32", &found, &[&x[2 * COLUMNS..], &x[..COLUMNS]].concat());

    // Through HIP a failed assertion ends the process.
    if stream.device().ordinal().is_none() {
        let wanted = stream.upload(&[0u32, 3])?;
        let outcome = unsafe { kernels::is_u32_f32(stream, launch, 2 * columns, 2, &info, &wanted, &xs, &mut found, 1, rows, 2, columns) };
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("at kernels/indexing.cu:63, in block [1, 0, 0]"), "{message}");
    }
    Ok(())
}

#[rustfmt::skip]
unsafe fn convolve(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = numbers(COLUMNS, 7);
    let taps = [0.25, -1.0, 3.0];
    let expected = Vec::from_iter(x.windows(3).map(|x| x[2].mul_add(taps[2], x[1].mul_add(taps[1], x[0] * taps[0]))));
    let mut found = stream.zeroed::<f32>(expected.len())?;
    let columns = COLUMNS as u64;
    // The sizes and the strides of the signal, and then those of the taps.
    let info = stream.upload(&[1, 1, columns, columns, columns, 1, 1, 1, 3, 3, 3, 1])?;
    let launch = Launch::linear(COLUMNS as u32, 64);
    unsafe { kernels::conv1d_f32(stream, launch, columns, columns - 2, 1, 0, 1, &info, &stream.upload(&x)?, &stream.upload(&taps)?, &mut found)? };
    bench.equal("conv1d_f32", &found, &expected);
    Ok(())
}
