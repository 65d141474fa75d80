//! Kernels of element_wise.cu of the crate tract-cuda, whose header has PTX that they do not reach.

use registry_runtime::{Launch, Result};

use crate::{Bench, from_half, kernels, map, numbers, to_half};

#[rustfmt::skip]
pub unsafe fn run(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let x = numbers(300, 5);
    let halves = map(&x, to_half);
    let (xs, hs) = (stream.upload(&x)?, stream.upload(&halves)?);
    let (mut floats, mut shorts) = (stream.zeroed::<f32>(300)?, stream.zeroed::<u16>(300)?);
    let launch = Launch::linear(300, 128);

    unsafe { kernels::element_wise_round_f32(stream, launch, &xs, &mut floats, 300)? };
    bench.equal("element_wise_round_f32", &floats, &map(&x, f32::round));
    unsafe { kernels::element_wise_sin_f32(stream, launch, &xs, &mut floats, 300)? };
    bench.close("element_wise_sin_f32", &floats, &map(&x, f32::sin));
    unsafe { kernels::element_wise_square_f16(stream, launch, &hs, &mut shorts, 300)? };
    bench.equal("element_wise_square_f16", &shorts, &map(&halves, |x| to_half(from_half(x).powi(2))));
    unsafe { kernels::element_wise_floor_f16(stream, launch, &hs, &mut shorts, 300)? };
    bench.equal("element_wise_floor_f16", &shorts, &map(&halves, |x| to_half(from_half(x).floor())));
    Ok(())
}
