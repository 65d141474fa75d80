//! A mixture of experts: choosing each token's experts, and running them.

use half::bf16;
use registry_cpu::FaultKind;

use super::{BOTH, load, preshuffled, run};
use crate::kernel::Kernel;
use crate::numbers::{assert_close, assert_same, random, random_in};
use crate::reference::{softmax, times_transposed};

#[test]
#[ignore = "needs the corpus"]
fn each_token_gets_its_likeliest_experts() {
    for (tile, experts, k) in [(4, 128, 6), (4, 256, 8), (12, 128, 8), (12, 256, 6)] {
        let kernel = load(
            "gfx942",
            &format!("topksoftmax/topksoftmax_{tile}x{experts}x{k}.co"),
        );
        let tokens = 2 * tile;
        let scores = random_in::<f32>(tokens * experts, -4.0..4.0);
        let (ids, weights) = (
            kernel.output::<u32>(tokens * k),
            kernel.output::<f32>(tokens * k),
        );
        let input = kernel.upload_as::<f32>(&scores);
        run(
            &kernel,
            [2, 1, 1],
            256,
            &[&ids, &weights, &input, &tokens, &experts, &k, &0, &(4 * k)],
        );

        let (mut expected_ids, mut expected_weights) = (Vec::new(), Vec::new());
        for shares in softmax(&scores, experts).chunks(experts) {
            let mut ranking = Vec::from_iter(0..experts);
            ranking.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
            expected_ids.extend(ranking[..k].iter().map(|&expert| expert as u32));
            expected_weights.extend(ranking[..k].iter().map(|&expert| shares[expert]));
        }
        assert_same(&ids.read(), &expected_ids);
        assert_close(&weights.values(), &expected_weights, 1e-6);
    }
}

const TOKENS: usize = 5;
const EXPERTS: usize = 2;
const WIDTH: usize = 512;
const HIDDEN: usize = 512;
/// A block takes so many tokens of one expert. The list is filled up with tokens that do not exist.
const TILE: usize = 32;

fn silu(value: f64) -> f64 {
    value / (1.0 + (-value).exp())
}

/// Every token goes to both experts, whose blocks add their results with atomics.
fn check_fused_experts(kernel: &Kernel) {
    let tokens = random::<bf16>(TOKENS * WIDTH);
    let [up, down] = [EXPERTS * HIDDEN * WIDTH; 2].map(|len| random_in::<bf16>(len, -0.2..0.2));
    let shares = random_in::<f32>(EXPERTS * TILE, 0.2..1.0);
    let mut listed = vec![(EXPERTS << 24 | TOKENS) as u32; EXPERTS * TILE];
    let mut expected = vec![0.0; TOKENS * WIDTH];
    for expert in 0..EXPERTS {
        let weights = expert * HIDDEN * WIDTH..(expert + 1) * HIDDEN * WIDTH;
        let hidden = times_transposed(&tokens, &up[weights.clone()], WIDTH);
        let hidden: Vec<f64> = hidden.into_iter().map(silu).collect();
        for (at, result) in times_transposed(&hidden, &down[weights], HIDDEN)
            .iter()
            .enumerate()
        {
            expected[at] += shares[expert * TILE + at / WIDTH] * result;
        }
        for token in 0..TOKENS {
            listed[expert * TILE + token] = (expert << 24 | token) as u32;
        }
    }

    let (x, out) = (
        kernel.upload_as::<bf16>(&tokens),
        kernel.upload_as::<bf16>(&[0.0; TOKENS * WIDTH]),
    );
    let up = kernel.upload_as::<bf16>(&preshuffled::<_, bf16>(&up, WIDTH, 16));
    let down = kernel.upload_as::<bf16>(&preshuffled::<_, bf16>(&down, HIDDEN, 16));
    let counts = kernel.upload(&[listed.len() as u32, TOKENS as u32]);
    let (listed, shares) = (kernel.upload(&listed), kernel.upload_as::<f32>(&shares));
    let (row, matrix) = (2 * WIDTH, 2 * WIDTH * HIDDEN);
    #[rustfmt::skip]
    run(kernel, [1, EXPERTS, 1], 256, &[
        &out, &x, &up, &counts, &down,
        &0, &0, &0, &0, // Nothing is quantized.
        &listed, &shares, &kernel.upload(&[0, 1]), &WIDTH, &HIDDEN, &TOKENS, &EXPERTS,
        &row, &row, &(2 * HIDDEN), &row, &matrix, &matrix, &0, &0, &(4 * HIDDEN),
        &EXPERTS, &0, &1,
    ]);
    assert_close(&out.values(), &expected, 3e-2);
}

#[test]
#[ignore = "needs the corpus"]
fn both_layers_of_the_experts_run_in_one_kernel() {
    for processor in BOTH {
        let file = "fmoe/silu/fmoe_bf16_noquantBf16_g1u0_atm_inlv_silu_1tg_32x512.co";
        let mut kernel = load(processor, file);
        // A wave clears LDS from which others fetch the hidden layer, with no barrier between.
        kernel.hazard = Some(FaultKind::Race);
        check_fused_experts(&kernel);
    }
}
