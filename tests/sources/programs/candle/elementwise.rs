//! Kernels of affine.cu, binary.cu, cast.cu, fill.cu, ternary.cu and unary.cu.

use registry_runtime::{Launch, Result};

use crate::{Bench, from_bfloat, from_half, kernels, map, numbers, to_bfloat, to_half, zip};

/// Not a multiple of a vector's length, nor of a block's.
const LEN: usize = 203;

#[rustfmt::skip]
pub unsafe fn run(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    let launch = Launch::linear(LEN as u32, 64);
    let len = LEN as u64;
    // One dimension, and a stride of 1 for each of up to three inputs.
    let info = stream.upload(&[len, 1, 1, 1])?;

    let x = numbers(LEN, 1);
    let y = numbers(LEN, 2);
    let half_x = map(&x, to_half);
    let half_y = map(&y, to_half);
    let bfloat_x = map(&x, to_bfloat);
    let bfloat_y = map(&y, to_bfloat);
    let xs = stream.upload(&x)?;
    let ys = stream.upload(&y)?;
    let half_xs = stream.upload(&half_x)?;
    let half_ys = stream.upload(&half_y)?;
    let bfloat_xs = stream.upload(&bfloat_x)?;
    let bfloat_ys = stream.upload(&bfloat_y)?;
    let mut floats = stream.zeroed::<f32>(LEN)?;
    let mut shorts = stream.zeroed::<u16>(LEN)?;
    let mut bytes = stream.zeroed::<u8>(LEN)?;

    unsafe {
        kernels::affine_f32(stream, launch, len, 1, &info, &xs, &mut floats, 1.5, 0.1)?;
        // The compiler fuses a product with the sum that follows it.
        bench.equal("affine_f32", &floats, &map(&x, |x| x.mul_add(1.5, 0.1)));
        kernels::affine_f16(stream, launch, len, 1, &info, &half_xs, &mut shorts, to_half(3.0), to_half(0.5))?;
        bench.equal("affine_f16", &shorts, &map(&half_x, |x| to_half(from_half(x).mul_add(3.0, 0.5))));

        kernels::badd_bf16(stream, launch, len, 1, &info, &bfloat_xs, &bfloat_ys, &mut shorts)?;
        let sums = zip(&bfloat_x, &bfloat_y, |x, y| to_bfloat(from_bfloat(x) + from_bfloat(y)));
        bench.equal("badd_bf16", &shorts, &sums);
        kernels::bmul_f16(stream, launch, len, 1, &info, &half_xs, &half_ys, &mut shorts)?;
        bench.equal("bmul_f16", &shorts, &zip(&half_x, &half_y, |x, y| to_half(from_half(x) * from_half(y))));
        kernels::bmaximum_f32(stream, launch, len, 1, &info, &xs, &ys, &mut floats)?;
        bench.equal("bmaximum_f32", &floats, &zip(&x, &y, f32::max));
        kernels::lt_f16(stream, launch, len, 1, &info, &half_xs, &half_ys, &mut bytes)?;
        let is_less = zip(&half_x, &half_y, |x, y| u8::from(from_half(x) < from_half(y)));
        bench.equal("lt_f16", &bytes, &is_less);

        kernels::where_u8_f32(stream, launch, len, 1, &info, &bytes, &xs, &ys, &mut floats)?;
        bench.equal("where_u8_f32", &floats, &zip(&x, &y, f32::min));

        kernels::cast_f32_f16(stream, launch, len, 1, &info, &xs, &mut shorts)?;
        bench.equal("cast_f32_f16", &shorts, &half_x);
        kernels::cast_f32_bf16(stream, launch, len, 1, &info, &xs, &mut shorts)?;
        bench.equal("cast_f32_bf16", &shorts, &bfloat_x);
        kernels::cast_bf16_f32(stream, launch, len, 1, &info, &bfloat_xs, &mut floats)?;
        bench.equal("cast_bf16_f32", &floats, &map(&bfloat_x, from_bfloat));
        kernels::cast_f16_bf16(stream, launch, len, 1, &info, &half_xs, &mut shorts)?;
        bench.equal("cast_f16_bf16", &shorts, &map(&half_x, |x| to_bfloat(from_half(x))));
        kernels::cast_f32_f8_e4m3(stream, launch, len, 1, &info, &xs, &mut bytes)?;
        let fp8_x = map(&x, nearest_e4m3);
        bench.equal("cast_f32_f8_e4m3", &bytes, &fp8_x);
        kernels::cast_f8_e4m3_f32(stream, launch, len, 1, &info, &bytes, &mut floats)?;
        bench.equal("cast_f8_e4m3_f32", &floats, &map(&fp8_x, from_e4m3));

        kernels::fill_f32(stream, launch, &mut floats, 2.5, len)?;
        bench.equal("fill_f32", &floats, &[2.5; LEN]);
        kernels::fill_bf16(stream, launch, &mut shorts, to_bfloat(-3.0), len)?;
        bench.equal("fill_bf16", &shorts, &[0xc040; LEN]);

        kernels::usilu_f32(stream, launch, len, 1, &info, &xs, &mut floats)?;
        bench.close("usilu_f32", &floats, &map(&x, |x| x / (1.0 + (-x).exp())));
        kernels::urecip_f16(stream, launch, len, 1, &info, &half_xs, &mut shorts)?;
        bench.equal("urecip_f16", &shorts, &map(&half_x, |x| to_half(from_half(x).recip())));
        kernels::uexp_bf16(stream, launch, len, 1, &info, &bfloat_xs, &mut shorts)?;
        bench.equal("uexp_bf16", &shorts, &map(&bfloat_x, |x| to_bfloat(from_bfloat(x).exp())));
    }
    Ok(())
}

/// A sign, four bits of exponent with a bias of 7, and three of mantissa.
fn from_e4m3(bits: u8) -> f32 {
    let eighths = f32::from(bits & 7) / 8.0;
    let magnitude = match i32::from(bits >> 3 & 15) {
        0 => eighths / 64.0,
        exponent => (1.0 + eighths) * 2f32.powi(exponent - 7),
    };
    if bits < 128 { magnitude } else { -magnitude }
}

/// Of two that are equally near, the even one.
fn nearest_e4m3(x: f32) -> u8 {
    let error = |bits: &u8| ((from_e4m3(*bits) - x.abs()).abs().to_bits(), bits % 2);
    let magnitude = (0..127).min_by_key(error).unwrap();
    magnitude | u8::from(x < 0.0) << 7
}
