//! Holds the block against plain Rust in double precision.

#![forbid(unsafe_code)]

use registry_runtime::{Device, ErrorKind, Result, Stream};
use transformer::Block;

// More tokens and a wider row than a block has threads, and no multiples of those.
const TOKENS: usize = 70;
const WIDTH: usize = 72;
const HEADS: usize = 3;
const HIDDEN: usize = 100;

type Matrix = Vec<Vec<f64>>;

/// Numbers between `-limit` and `limit` that follow no pattern, and that an `f32` holds exactly.
fn made_up(seed: usize, rows: usize, columns: usize, limit: f32) -> Matrix {
    let number = |i: usize| f64::from(limit * ((i * i + 1000 * seed) as f32).sin());
    let row = |row: usize| (row * columns..(row + 1) * columns).map(number).collect();
    (0..rows).map(row).collect()
}

fn flat(rows: &[Vec<f64>]) -> Vec<f32> {
    rows.iter().flatten().map(|&it| it as f32).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn times(weights: &Matrix, x: &[f64]) -> Vec<f64> {
    weights.iter().map(|row| dot(row, x)).collect()
}

fn plus(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn norm(x: &[f64], gain: &[f64]) -> Vec<f64> {
    let size = (dot(x, x) / x.len() as f64 + 1e-5).sqrt();
    x.iter().zip(gain).map(|(x, g)| x / size * g).collect()
}

/// What the last token of `qkv` finds in all of them.
fn attend(qkv: &[Vec<f64>]) -> Vec<f64> {
    const EACH: usize = WIDTH / HEADS;
    let mut found = Vec::new();
    for head in (0..WIDTH).step_by(EACH) {
        let query = &qkv[qkv.len() - 1][head..][..EACH];
        let score = |row: &Vec<f64>| dot(query, &row[WIDTH + head..]) / (EACH as f64).sqrt();
        let weights = Vec::from_iter(qkv.iter().map(|row| score(row).exp()));
        for column in head..head + EACH {
            let values = Vec::from_iter(qkv.iter().map(|row| row[2 * WIDTH + column]));
            found.push(dot(&weights, &values) / weights.iter().sum::<f64>());
        }
    }
    found
}

struct Weights {
    gains: Matrix,
    qkv: Matrix,
    out: Matrix,
    up: Matrix,
    down: Matrix,
}

impl Weights {
    fn new() -> Self {
        Self {
            gains: made_up(1, 2, WIDTH, 1.5),
            qkv: made_up(2, 3 * WIDTH, WIDTH, 0.2),
            out: made_up(3, WIDTH, WIDTH, 0.2),
            up: made_up(4, HIDDEN, WIDTH, 0.2),
            down: made_up(5, WIDTH, HIDDEN, 0.2),
        }
    }

    fn forward(&self, tokens: &Matrix) -> Matrix {
        let (mut qkv, mut result) = (Vec::new(), Vec::new());
        for x in tokens {
            qkv.push(times(&self.qkv, &norm(x, &self.gains[0])));
            let x = plus(x, &times(&self.out, &attend(&qkv)));
            let mut hidden = times(&self.up, &norm(&x, &self.gains[1]));
            for it in &mut hidden {
                *it /= 1.0 + (-1.702 * *it).exp();
            }
            result.push(plus(&x, &times(&self.down, &hidden)));
        }
        result
    }

    fn upload(&self, stream: &Stream) -> Result<Block> {
        let upload = |rows: &[Vec<f64>]| stream.upload(&flat(rows));
        Ok(Block {
            width: WIDTH as u32,
            heads: HEADS as u32,
            hidden: HIDDEN as u32,
            gains: [upload(&self.gains[..1])?, upload(&self.gains[1..])?],
            qkv: upload(&self.qkv)?,
            out: upload(&self.out)?,
            up: upload(&self.up)?,
            down: upload(&self.down)?,
        })
    }
}

#[test]
fn the_block_equals_plain_rust_as_each_target() -> Result<()> {
    let (weights, tokens) = (Weights::new(), made_up(6, TOKENS, WIDTH, 1.0));
    let expected = flat(&weights.forward(&tokens));
    for target in ["gfx942", "gfx1100", "gfx1201"] {
        let stream = Device::cpu_as(target)?.stream()?;
        let x = stream.upload(&flat(&tokens))?;
        let y = weights
            .upload(&stream)?
            .forward(&stream, &x, TOKENS as u32)?;

        let found = stream.download(&y)?;
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            let error = (found - expected).abs();
            assert!(error < 2e-5, "as {target}: {found} for {expected}");
        }
    }
    Ok(())
}

#[test]
fn sizes_that_do_not_fit_are_errors() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let mut block = Weights::new().upload(&stream)?;
    let x = stream.zeroed(2 * WIDTH)?;
    let too_short = block.forward(&stream, &x, 3).unwrap_err();
    assert_eq!(too_short.kind(), ErrorKind::InvalidArgument);

    block.hidden = 98;
    let error = block.forward(&stream, &x, 2).unwrap_err().to_string();
    assert!(error.contains("`shape.inputs % 4 == 0`"), "{error}");
    Ok(())
}
