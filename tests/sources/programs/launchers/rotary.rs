//! Kernels of the crate candle-rotary, which only its launcher instantiates.

use registry_runtime::{Launch, Result};

use crate::{Bench, kernels, map, numbers, to_bfloat, to_half};

const TOKENS: usize = 3;
const HEADS: usize = 5;
const PAIRS: usize = 16;

/// Turns each pair of each head. `places` gives a pair's two indexes in its head.
fn turned(x: &[f32], cos: &[f32], sin: &[f32], places: fn(usize) -> [usize; 2]) -> Vec<f32> {
    let mut turned = x.to_vec();
    for (index, head) in turned.chunks_mut(2 * PAIRS).enumerate() {
        for pair in 0..PAIRS {
            let angle = index / HEADS * PAIRS + pair;
            let [a, b] = places(pair);
            (head[a], head[b]) = (
                head[a] * cos[angle] - head[b] * sin[angle],
                head[b] * cos[angle] + head[a] * sin[angle],
            );
        }
    }
    turned
}

#[rustfmt::skip]
pub unsafe fn run(bench: &Bench) -> Result<()> {
    let stream = &bench.stream;
    // Small whole numbers, whose products are exact in every type.
    let [x, cos, sin] = [(HEADS * 2, 1), (1, 2), (1, 3)].map(|(times, seed)| map(&numbers(TOKENS * PAIRS * times, seed), f32::round));
    let (launch, stride) = (Launch::new([TOKENS as u32, 1, 1], [64, 1, 1]), (HEADS * 2 * PAIRS) as i64);
    macro_rules! check {
        ($kernel:ident, $convert:expr, $places:expr) => {
            let (mut query, mut key) = (stream.upload(&map(&x, $convert))?, stream.upload(&map(&x, $convert))?);
            let (cosines, sines) = (stream.upload(&map(&cos, $convert))?, stream.upload(&map(&sin, $convert))?);
            let (pairs, heads) = (PAIRS as i32, HEADS as i32);
            unsafe { kernels::$kernel(stream, launch, &mut query, &mut key, &cosines, &sines, pairs, stride, stride, heads, heads, 2 * pairs)? };
            bench.equal(stringify!($kernel), &key, &map(&turned(&x, &cos, &sin, $places), $convert));
        };
    }
    check!(vllm_rotary_embedding_kernel_float_true, |x| x, |pair| [pair, pair + PAIRS]);
    check!(vllm_rotary_embedding_kernel_float_false, |x| x, |pair| [2 * pair, 2 * pair + 1]);
    check!(vllm_rotary_embedding_kernel_half_true, to_half, |pair| [pair, pair + PAIRS]);
    check!(vllm_rotary_embedding_kernel_nv_bfloat16_false, to_bfloat, |pair| [2 * pair, 2 * pair + 1]);
    Ok(())
}
