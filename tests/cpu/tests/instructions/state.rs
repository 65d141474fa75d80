//! What a wave holds before and after a test's instructions.

use fastrand::Rng;

use crate::gpu::Gpu;

/// Scalar registers below this are the test's.
pub const SCALARS: usize = 24;
pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;

#[derive(Clone, PartialEq)]
pub struct State {
    /// By their number in gfx9's encodings.
    pub scalars: [u32; 128],
    pub scc: bool,
    /// The lanes of each register. A wave of 32 leaves the rest alone.
    pub vectors: Vec<[u32; 64]>,
    /// The bytes at [`MEMORY`](crate::bench::MEMORY).
    pub memory: Vec<u8>,
}

impl State {
    /// Random registers and memory, with all lanes active.
    pub fn random(gpu: Gpu, vectors: usize, bytes: usize, random: &mut Rng) -> Self {
        let mut state = Self {
            scalars: [0; 128],
            scc: random.bool(),
            vectors: vec![[0; 64]; vectors],
            memory: vec![0; bytes],
        };
        random.fill(bytemuck::cast_slice_mut(&mut state.scalars[..SCALARS]));
        random.fill(bytemuck::cast_slice_mut(&mut state.vectors));
        random.fill(&mut state.memory);
        state.set_scalar(VCC, 2, random.u128(..));
        state.set_exec(gpu.all_lanes());
        state
    }

    pub fn exec(&self) -> u64 {
        self.scalar(EXEC, 2) as u64
    }

    pub fn set_exec(&mut self, lanes: u64) {
        self.set_scalar(EXEC, 2, lanes.into());
    }

    pub fn is_active(&self, lane: usize) -> bool {
        self.scalars[EXEC + lane / 32] >> (lane % 32) & 1 != 0
    }

    pub fn active_lanes(&self) -> Vec<usize> {
        (0..64).filter(|&lane| self.is_active(lane)).collect()
    }

    /// `count` registers as one number.
    pub fn scalar(&self, first: usize, count: usize) -> u128 {
        let mut bits = 0;
        for index in 0..count {
            bits |= u128::from(self.scalars[first + index]) << (32 * index);
        }
        bits
    }

    pub fn set_scalar(&mut self, first: usize, count: usize, bits: u128) {
        for index in 0..count {
            self.scalars[first + index] = (bits >> (32 * index)) as u32;
        }
    }

    /// One lane of `count` registers as one number.
    pub fn vector(&self, first: usize, count: usize, lane: usize) -> u128 {
        let mut bits = 0;
        for index in 0..count {
            bits |= u128::from(self.vectors[first + index][lane]) << (32 * index);
        }
        bits
    }

    pub fn set_vector(&mut self, first: usize, count: usize, lane: usize, bits: u128) {
        for index in 0..count {
            self.vectors[first + index][lane] = (bits >> (32 * index)) as u32;
        }
    }

    pub fn load(&self, offset: usize, size: usize) -> u128 {
        let mut bytes = [0; 16];
        bytes[..size].copy_from_slice(&self.memory[offset..][..size]);
        u128::from_le_bytes(bytes)
    }

    pub fn store(&mut self, offset: usize, size: usize, bits: u128) {
        self.memory[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }

    /// The first place where this is not `expected`.
    pub fn difference(&self, expected: &Self) -> Option<Difference> {
        if self == expected {
            return None;
        }
        let differs = |place: String, lane, found: u32, expected: u32| {
            let text = format!("{place} is {found:#x}, not {expected:#x}");
            Some(Difference { text, lane })
        };
        for (register, (found, expected)) in self.vectors.iter().zip(&expected.vectors).enumerate()
        {
            if let Some(lane) = first_difference(found, expected) {
                return differs(
                    format!("v{register} of lane {lane}"),
                    lane,
                    found[lane],
                    expected[lane],
                );
            }
        }
        if let Some(register) = first_difference(&self.scalars, &expected.scalars) {
            let (found, expected) = (self.scalars[register], expected.scalars[register]);
            let lane = register % 2 * 32 + (found ^ expected).trailing_zeros() as usize;
            return differs(format!("s{register}"), lane, found, expected);
        }
        if let Some(at) = first_difference(&self.memory, &expected.memory) {
            let [found, expected] = [self, expected].map(|state| state.load(at & !3, 4) as u32);
            return differs(format!("the word at {}", at & !3), 0, found, expected);
        }
        differs("scc".into(), 0, self.scc.into(), expected.scc.into())
    }
}

pub struct Difference {
    pub text: String,
    /// The lane that it concerns, if it concerns one.
    pub lane: usize,
}

fn first_difference<T: PartialEq>(left: &[T], right: &[T]) -> Option<usize> {
    left.iter()
        .zip(right)
        .position(|(left, right)| left != right)
}
