//! One block of a transformer, with no `unsafe`. `Cargo.toml` has the contract of each kernel.

#![forbid(unsafe_code)]

use registry_runtime::{Buffer, Result, Stream};

mod kernels {
    registry_runtime::kernel_registry!();
}

use kernels::{Heads, Product};

/// A block's sizes and weights. Each matrix has a row for each of its outputs.
pub struct Block {
    /// The numbers that stand for one token.
    pub width: u32,
    /// How many heads of attention share those.
    pub heads: u32,
    /// The numbers for one token between `up` and `down`.
    pub hidden: u32,
    /// The gains of the norm before the attention, and of that after it.
    pub gains: [Buffer<f32>; 2],
    /// From a token to its queries, keys and values.
    pub qkv: Buffer<f32>,
    /// From what the heads found back to a token.
    pub out: Buffer<f32>,
    /// From a token to the hidden layer.
    pub up: Buffer<f32>,
    /// From the hidden layer back to a token.
    pub down: Buffer<f32>,
}

impl Block {
    /// Runs the block on `x`, which has a row for each token.
    ///
    /// # Errors
    ///
    /// If the sizes do not fit the weights or the kernels, or the device fails.
    pub fn forward(&self, stream: &Stream, x: &Buffer<f32>, tokens: u32) -> Result<Buffer<f32>> {
        let Self { width, hidden, .. } = *self;
        let step = Steps { stream, tokens };

        let normed = step.norm(x, &self.gains[0], width)?;
        let qkv = step.linear(&normed, &self.qkv, [width, 3 * width], None)?;
        let found = step.attend(&qkv, self.heads, width)?;
        let x = step.linear(&found, &self.out, [width, width], Some(x))?;

        let normed = step.norm(&x, &self.gains[1], width)?;
        let mut wide = step.linear(&normed, &self.up, [width, hidden], None)?;
        step.activate(&mut wide)?;
        step.linear(&wide, &self.down, [hidden, width], Some(&x))
    }
}

/// Launches each kernel on so many tokens.
struct Steps<'a> {
    stream: &'a Stream,
    tokens: u32,
}

impl Steps<'_> {
    fn rows_of(&self, width: u32) -> Result<Buffer<f32>> {
        self.stream.zeroed(self.tokens as usize * width as usize)
    }

    fn norm(&self, x: &Buffer<f32>, gain: &Buffer<f32>, width: u32) -> Result<Buffer<f32>> {
        let mut y = self.rows_of(width)?;
        kernels::rms_norm(self.stream, x, gain, &mut y, width, self.tokens as usize)?;
        Ok(y)
    }

    fn linear(
        &self,
        x: &Buffer<f32>,
        weights: &Buffer<f32>,
        [inputs, outputs]: [u32; 2],
        residual: Option<&Buffer<f32>>,
    ) -> Result<Buffer<f32>> {
        let shape = Product {
            rows: self.tokens,
            inputs,
            outputs,
        };
        let residual = residual.map(|buffer| buffer.view(..)).transpose()?;
        let mut y = self.rows_of(outputs)?;
        kernels::linear(self.stream, shape, x, weights, residual, &mut y)?;
        Ok(y)
    }

    fn attend(&self, qkv: &Buffer<f32>, heads: u32, width: u32) -> Result<Buffer<f32>> {
        let shape = Heads {
            tokens: self.tokens,
            count: heads,
            width: width / heads,
        };
        let mut y = self.rows_of(width)?;
        kernels::attend(self.stream, shape, qkv, &mut y)?;
        Ok(y)
    }

    fn activate(&self, x: &mut Buffer<f32>) -> Result<()> {
        let mut quads = x.view_mut(..)?.cast::<[f32; 4]>()?;
        let count = quads.len() as u32;
        kernels::gelu(self.stream, &mut quads, count)
    }
}
