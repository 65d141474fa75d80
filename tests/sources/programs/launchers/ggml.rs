//! Kernels of ggml, from the crate llama-cpp-sys-2. They are `static`, and only launchers name them.

use registry_runtime::{Launch, Result};

use crate::{Bench, kernels, map, numbers, zip};

const ROWS: usize = 6;
const COLUMNS: usize = 50;
const LEN: usize = ROWS * COLUMNS;

#[rustfmt::skip]
pub unsafe fn run(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let (x, y) = (numbers(LEN, 6), numbers(LEN, 7));
    let (xs, ys) = (stream.upload(&x)?, stream.upload(&y)?);
    let mut out = stream.zeroed::<f32>(LEN)?;
    let (launch, len, columns) = (Launch::linear(LEN as u32, 256), LEN as i64, COLUMNS as i64);

    // Adds two rows of ten numbers, from the fourth column of the first row on.
    let mut sums = x.clone();
    for (index, y) in y[..20].iter().enumerate() {
        sums[index / 10 * COLUMNS + 3 + index % 10] += y;
    }
    unsafe { kernels::acc_f32(stream, launch, &xs, &ys, &mut out, len, 10, 2, 1, 1, columns, len, len, 3)? };
    bench.equal("acc_f32", &out, &sums);

    unsafe { kernels::op_clamp_kernel_float(stream, launch, &xs, &mut out, -1.0, 2.5, LEN as i32)? };
    bench.equal("op_clamp_kernel_float", &out, &map(&x, |x| x.clamp(-1.0, 2.5)));

    let masked = Vec::from_iter((0..LEN).map(|i| if i % COLUMNS > 7 + i / COLUMNS % 3 { f32::MIN } else { x[i] }));
    let by_rows = Launch::new([ROWS as u32, 2, 1], [1, 32, 1]);
    unsafe { kernels::diag_mask_inf_f32(stream, by_rows, &xs, &mut out, COLUMNS as i32, 3, 7)? };
    bench.equal("diag_mask_inf_f32", &out, &masked);

    let mut rolled = x.clone();
    rolled.rotate_left(2 * COLUMNS);
    rolled.chunks_mut(COLUMNS).for_each(|row| row.rotate_right(9));
    unsafe { kernels::roll_f32_cuda(stream, launch, &xs, &mut out, columns, ROWS as i64, 1, 1, 9, -2, 0, 0)? };
    bench.equal("roll_f32_cuda", &out, &rolled);

    // Powers of two, so that fusing a product with the sum changes nothing.
    let (mut weights, rate_and_decay) = (stream.upload(&x)?, stream.upload(&[0.25f32, 2.0])?);
    unsafe { kernels::opt_step_sgd_f32(stream, launch, &mut weights, &ys, &rate_and_decay, len)? };
    bench.equal("opt_step_sgd_f32", &weights, &zip(&x, &y, |x, y| x / 2.0 - y / 4.0));
    Ok(())
}
