//! Attention with heads of 128: flash attention for a prompt, and paged attention for a new token.

use std::f32::consts::LOG2_E;

use half::{bf16, f16};
use registry_cpu::FaultKind;

use super::{BOTH, load, run};
use crate::kernel::Kernel;
use crate::numbers::{Number, assert_close, random, random_in, shuffled};
use crate::reference::{attention, causal_attention, permuted};

const HEAD: usize = 128;

fn scale() -> f32 {
    (HEAD as f32).sqrt().recip()
}

type Reference = fn(&[f64], &[f64], &[f64], usize) -> Vec<f64>;

/// One head of one sequence, which one block works through. `tuning` picks how blocks share work.
fn check_flash_attention(kernel: &Kernel, tuning: u32, reference: Reference) {
    const TILE: usize = 256;
    let len = 200;
    let [queries, keys, values] = [len * HEAD; 3].map(|len| random_in::<bf16>(len, -2.0..2.0));
    let [q, k, v] = [&queries, &keys, &values].map(|it| kernel.upload_as::<bf16>(it));
    let (out, log_sums) = (kernel.output::<bf16>(len * HEAD), kernel.output::<f32>(len));
    let (row, all) = (2 * HEAD, 2 * HEAD * len);
    #[rustfmt::skip]
    run(kernel, [1, 1, 1], 512, &[
        &out, &q, &k, &v, &log_sums, &scale(), &len,
        &row, &(TILE * row), &row, &all, &1, // The strides of q, and its heads for each of k.
        &row, &row, &all, // The strides of k.
        &tuning, &1, &len, &HEAD, &HEAD, &1,
        &row, &row, &all, &row, &row, &all, // The strides of v and of the output.
        &0, &0, &(4 * len), &0, &0,
    ]);
    assert_close(
        &out.values(),
        &reference(&queries, &keys, &values, HEAD),
        2e-2,
    );
}

#[test]
#[ignore = "needs the corpus"]
fn flash_attention_on_gfx942() {
    let kernel = load("gfx942", "fmha_v3_fwd/MI300/fwd_hd128_bf16_rtne.co");
    check_flash_attention(&kernel, 5, attention);
    let kernel = load("gfx942", "fmha_v3_fwd/MI300/fwd_hd128_bf16_causal_rtna.co");
    check_flash_attention(&kernel, 3, causal_attention);
}

#[test]
#[ignore = "needs the corpus"]
fn flash_attention_on_gfx950() {
    let kernel = load("gfx950", "fmha_v3_fwd/fwd_hd128_bf16.co");
    check_flash_attention(&kernel, 5, attention);
    let kernel = load("gfx950", "fmha_v3_fwd/fwd_hd128_bf16_causal.co");
    check_flash_attention(&kernel, 3, causal_attention);
}

/// Two sequences, whose `heads` of queries share one head of keys, in pages that lie in any order.
fn check_paged_attention<T: Number>(
    kernel: &Kernel,
    heads: usize,
    lengths: [u32; 2],
    tolerance: f64,
) {
    const PAGE: usize = 16;
    const PAGES_EACH: usize = 32;
    const PAGES: usize = 2 * PAGES_EACH;
    let table = shuffled(PAGES);
    let queries = random_in::<T>(2 * heads * HEAD, -4.0..4.0);
    let [keys, values] = [PAGES * PAGE * HEAD; 2].map(random::<T>);
    let q = kernel.upload_as::<T>(&queries);
    let k = kernel.upload_as::<T>(&permuted(&keys, &[PAGES, PAGE, HEAD / 8, 8], &[0, 2, 1, 3]));
    let v = kernel.upload_as::<T>(&permuted(
        &values,
        &[PAGES, PAGE / 8, 8, HEAD],
        &[0, 1, 3, 2],
    ));
    let (out, page_size) = (kernel.output::<T>(queries.len()), 2 * PAGE * HEAD);
    #[rustfmt::skip]
    run(kernel, [1, 2, 1], 256, &[
        &out, &q, &k, &v, &kernel.upload(&table), &kernel.upload(&lengths), &0, &0,
        &(scale() * LOG2_E), &PAGES_EACH, &1, &(2 * heads * HEAD), &page_size, &page_size, &heads, &0,
    ]);

    let mut expected = Vec::new();
    for (sequence, queries) in queries.chunks(heads * HEAD).enumerate() {
        let [keys, values] = [&keys, &values].map(|cache| {
            let mut rows = Vec::new();
            for &page in &table[sequence * PAGES_EACH..][..PAGES_EACH] {
                rows.extend(&cache[page as usize * PAGE * HEAD..][..PAGE * HEAD]);
            }
            rows.truncate(lengths[sequence] as usize * HEAD);
            rows
        });
        expected.extend(attention(queries, &keys, &values, HEAD));
    }
    assert_close(&out.values(), &expected, tolerance);
}

#[test]
#[ignore = "needs the corpus"]
fn paged_attention_over_short_sequences() {
    for processor in BOTH {
        let kernel = load(processor, "pa/pa_fp16_noquant_gqa8_1tg_4w.co");
        check_paged_attention::<f16>(&kernel, 8, [200, 41], 3e-3);
        let kernel = load(processor, "pa/pa_bf16_noquant_gqa16_1tg_4w.co");
        check_paged_attention::<bf16>(&kernel, 16, [200, 41], 2e-2);
    }
}

/// The loop for 256 keys or more waits for all but 24 loads, when 23 have followed that of the pages.
#[test]
#[ignore = "needs the corpus"]
fn paged_attention_over_long_sequences() {
    for processor in BOTH {
        let mut kernel = load(processor, "pa/pa_fp16_noquant_gqa8_1tg_4w.co");
        kernel.hazard = Some(FaultKind::MissingWait);
        check_paged_attention::<f16>(&kernel, 8, [300, 500], 3e-3);
    }
}
