//! The ways in which an instruction names an address, from the manuals' chapters on memory.

use fastrand::Rng;

use crate::bench::{LDS_SIZE, MEMORY, STACK_SIZE, in_lds, in_stack};
use crate::gpu::Gpu;
use crate::opcodes::Opcode;
use crate::state::State;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Lds,
    Stack,
}

/// Vector parts of an address are in `v0` and `v1`, a base or a descriptor starts at `s0`, and a
/// scalar offset is in `s4`.
#[derive(Clone, Copy)]
pub enum Mode {
    Lds,
    Flat(Space),
    Global {
        has_base: bool,
    },
    Scratch {
        has_vector: bool,
        has_scalar: bool,
    },
    Buffer {
        has_index: bool,
        has_offset: bool,
    },
    /// A buffer instruction with the stack's descriptor.
    StackBuffer,
    Scalar {
        has_register: bool,
    },
}

/// The stride of a buffer that is addressed by index.
const STRIDE: usize = 32;
const SCALAR_OFFSET: usize = 24;

impl Mode {
    pub fn all(gpu: Gpu, opcode: &Opcode) -> Vec<Self> {
        let is_atomic = opcode.mentions(&["atomic"]);
        let mut modes = match opcode.encoding {
            "Ds" => vec![Self::Lds],
            "Flat" => [Space::Global, Space::Lds, Space::Stack]
                .map(Self::Flat)
                .into(),
            "Global" => [false, true]
                .map(|has_base| Self::Global { has_base })
                .into(),
            "Scratch" => [(true, false), (false, true), (true, true)]
                .map(|(has_vector, has_scalar)| Self::Scratch {
                    has_vector,
                    has_scalar,
                })
                .into(),
            "Mubuf" => vec![
                Self::Buffer {
                    has_index: false,
                    has_offset: true,
                },
                Self::Buffer {
                    has_index: true,
                    has_offset: false,
                },
                Self::Buffer {
                    has_index: true,
                    has_offset: true,
                },
                Self::StackBuffer,
            ],
            "Smem" => [false, true]
                .map(|has_register| Self::Scalar { has_register })
                .into(),
            _ => Vec::new(),
        };
        modes.retain(|mode| match mode {
            // Compilers reach the stack a word at a time through its descriptor.
            Self::StackBuffer => gpu.sets_up_stack() && !is_atomic && !opcode.mentions(&["dwordx"]),
            _ => !(is_atomic && mode.space() == Space::Stack),
        });
        modes
    }

    fn space(self) -> Space {
        match self {
            Self::Lds => Space::Lds,
            Self::Flat(space) => space,
            Self::Scratch { .. } | Self::StackBuffer => Space::Stack,
            _ => Space::Global,
        }
    }

    /// The operands that come before the data of a store, and those that come after it.
    pub fn operands(self, offset: i64) -> (&'static str, String) {
        let (before, after) = match self {
            Self::Lds => ("v0", ""),
            Self::Flat(_) => ("v[0:1]", ""),
            Self::Global { has_base: false } => ("v[0:1]", ", off"),
            Self::Global { has_base: true } => ("v0", ", s[0:1]"),
            Self::Scratch {
                has_vector,
                has_scalar,
            } => (
                if has_vector { "v0" } else { "off" },
                if has_scalar { ", s4" } else { ", off" },
            ),
            Self::Buffer {
                has_index: false, ..
            } => ("", ", v0, s[0:3], s4 offen"),
            Self::Buffer {
                has_offset: false, ..
            } => ("", ", v0, s[0:3], s4 idxen"),
            Self::Buffer { .. } => ("", ", v[0:1], s[0:3], s4 idxen offen"),
            Self::StackBuffer => ("", ", v0, s[88:91], s4 offen"),
            Self::Scalar { has_register: true } => ("", ", s[0:1], s4"),
            Self::Scalar {
                has_register: false,
            } => return ("", format!(", s[0:1], {offset}")),
        };
        match offset {
            0 => (before, after.into()),
            _ => (before, format!("{after} offset:{offset}")),
        }
    }

    /// An offset for the instruction itself to hold.
    pub fn random_offset(self, random: &mut Rng) -> i64 {
        match self {
            Self::Global { .. } => 8 * random.i64(-200..200),
            Self::Scalar { .. } | Self::Flat(Space::Global) => 8 * random.i64(0..200),
            _ => 8 * random.i64(0..2),
        }
    }

    /// Where in the state's memory each lane goes. No two lanes come within 16 bytes.
    pub fn random_targets(self, gpu: Gpu, offset: i64, random: &mut Rng) -> Vec<usize> {
        let mut cells: Vec<_> = (0..gpu.lanes).collect();
        match self {
            Self::Scalar { .. } => vec![1984 + 8 * random.usize(..16)],
            Self::Scratch {
                has_vector: false, ..
            } => cells.iter().map(|lane| lane * STACK_SIZE + 48).collect(),
            _ if self.space() == Space::Stack => cells
                .iter()
                .map(|lane| lane * STACK_SIZE + 16 * random.usize(2..7))
                .collect(),
            _ => {
                random.shuffle(&mut cells);
                let start = match self {
                    Self::Buffer {
                        has_offset: false, ..
                    } => 1536 + SCALAR_OFFSET + offset as usize,
                    _ => 1536,
                };
                cells.iter().map(|cell| start + STRIDE * cell).collect()
            }
        }
    }

    /// Sets the registers that, with the instruction's `offset`, lead the lanes to `targets`.
    pub fn aim(self, gpu: Gpu, offset: i64, targets: &[usize], state: &mut State) {
        let memory = i128::from(MEMORY);
        state.scalars[4] = SCALAR_OFFSET as u32;
        for (lane, &target) in targets.iter().enumerate() {
            let in_space = if self.space() == Space::Stack {
                target % STACK_SIZE
            } else {
                target
            };
            let rest = in_space as i128 - i128::from(offset);
            let beyond_scalar = rest - SCALAR_OFFSET as i128;
            let vector = match self {
                Self::Flat(Space::Global) | Self::Global { has_base: false } => memory + rest,
                Self::Global { has_base: true } => {
                    // The lane's offset has no sign, so it may reach the upper half of 4 GiB.
                    state.set_scalar(0, 2, (memory - 0x9000_0000) as u128);
                    rest + 0x9000_0000
                }
                Self::Lds
                | Self::Flat(_)
                | Self::Scratch {
                    has_scalar: false, ..
                } => rest,
                Self::Scratch {
                    has_vector: true, ..
                } => beyond_scalar,
                Self::Scratch { .. } => {
                    state.scalars[4] = rest as u32;
                    0
                }
                Self::StackBuffer => {
                    // This offset counts the bytes of all lanes.
                    state.scalars[4] = (SCALAR_OFFSET * gpu.lanes) as u32;
                    beyond_scalar
                }
                Self::Buffer {
                    has_index: false, ..
                } => {
                    state.set_scalar(0, 4, descriptor(gpu, 0, LDS_SIZE));
                    beyond_scalar
                }
                Self::Buffer { .. } => {
                    state.set_scalar(0, 4, descriptor(gpu, STRIDE, LDS_SIZE / STRIDE));
                    (beyond_scalar / STRIDE as i128) | (beyond_scalar % STRIDE as i128) << 32
                }
                Self::Scalar { has_register } => {
                    let base = memory + if has_register { beyond_scalar } else { rest };
                    state.set_scalar(0, 2, base as u128);
                    0
                }
            };
            state.set_vector(0, 2, lane, vector as u128);
        }
    }

    /// The instruction, with what makes the state's memory appear in its space.
    pub fn surround(self, instruction: &str) -> String {
        let aperture = match self {
            Self::Flat(Space::Lds) => "s_mov_b64 s[40:41], src_shared_base",
            Self::Flat(Space::Stack) => "s_mov_b64 s[40:41], src_private_base",
            _ => "",
        };
        let assembly = match aperture {
            "" => instruction.into(),
            _ => format!(
                "{aperture}\nv_mov_b32 v100, v1\nv_mov_b32 v1, s41\n{instruction}\nwait\nv_mov_b32 v1, v100"
            ),
        };
        match self.space() {
            Space::Global => assembly,
            Space::Lds => in_lds(&assembly),
            Space::Stack => in_stack(&assembly),
        }
    }
}

/// A descriptor of the state's memory. It counts `records` of `stride` bytes, or bytes if that is 0.
pub fn descriptor(gpu: Gpu, stride: usize, records: usize) -> u128 {
    // From gfx10 on, bits 28 and 29 say what is checked: 3 is the offset, and 1 is the index.
    let last_word: u32 = match (gpu.generation(), stride) {
        (9, _) => 0x0002_0000,
        (_, 0) => 0x3101_4000,
        _ => 0x1101_4000,
    };
    u128::from(MEMORY)
        | (stride as u128) << 48
        | (records as u128) << 64
        | u128::from(last_word) << 96
}
