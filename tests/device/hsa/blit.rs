//! HIP's own kernels. It fills and copies device memory by dispatching them, so ignoring them
//! would give success with wrong data. The offsets follow their OpenCL source, which `strings`
//! finds in each `libamdhip64`.

use std::slice;

use crate::fault;
use crate::memory::{self, Pitched};
use crate::settings::SETTINGS;

pub const PREFIX: &str = "__amd_rocclr_";

struct Kernarg<'a>(&'a [u8]);

impl Kernarg<'_> {
    fn u32(&self, offset: usize) -> usize {
        u32::from_le_bytes(*self.0[offset..].first_chunk().unwrap()) as usize
    }

    fn u64(&self, offset: usize) -> usize {
        usize::from_le_bytes(*self.0[offset..].first_chunk().unwrap())
    }

    /// Four pointers, to elements of 1, 2, 4 and 8 bytes, of which one is set: it, and its size.
    fn typed_buffer(&self) -> (usize, usize) {
        let buffers = (0..4).map(|index| (self.u64(8 * index), 1 << index));
        buffers.rev().find(|&(address, _)| address != 0).unwrap()
    }

    /// A buffer with a `ulong4` of row pitch, slice pitch and start, all in units.
    fn pitched(&self, buffer: usize, shape: usize, unit: usize) -> Pitched {
        let [row, slice, start] = [0, 8, 16].map(|field| self.u64(shape + field) * unit);
        Pitched {
            base: self.u64(buffer) + start,
            row,
            slice,
        }
    }
}

enum Work {
    Fill {
        pattern: (usize, usize),
        start: usize,
        row_len: usize,
        rows: usize,
        pitch: usize,
    },
    Copy {
        from: Pitched,
        to: Pitched,
        size: [usize; 3],
    },
    Nothing,
}

impl Work {
    /// `pattern` is an address and a length in bytes.
    fn fill(pattern: (usize, usize), start: usize, len: usize) -> Self {
        Self::Fill {
            pattern,
            start,
            row_len: len,
            rows: 1,
            pitch: 0,
        }
    }

    fn copy(from: usize, to: usize, len: usize) -> Self {
        let [from, to] = [from, to].map(|base| Pitched {
            base,
            row: 0,
            slice: 0,
        });
        Self::Copy {
            from,
            to,
            size: [len, 1, 1],
        }
    }

    fn decode(name: &str, args: &Kernarg) -> Self {
        let aligned_unit = |alignment| if alignment == 16 { 16 } else { 4 };
        match name {
            "fillBufferAligned" if SETTINGS.hip_5 => {
                let (buffer, unit) = args.typed_buffer();
                let pattern = (args.u64(32), args.u32(40) * unit);
                Self::fill(
                    pattern,
                    buffer + args.u64(48) * unit,
                    args.u64(56) * pattern.1,
                )
            }
            "fillBufferAligned" => {
                let (start, end) = (args.u64(0), args.u64(24));
                Self::fill(
                    (args.u64(8), args.u32(16) * args.u32(20)),
                    start,
                    end - start,
                )
            }
            "fillBufferAligned2D" => {
                let (buffer, unit) = args.typed_buffer();
                Self::Fill {
                    pattern: (args.u64(32), args.u32(40) * unit),
                    start: buffer + args.u64(48) * unit,
                    row_len: args.u64(56) * unit,
                    rows: args.u64(64),
                    pitch: args.u64(72) * unit,
                }
            }
            "copyBuffer" if SETTINGS.hip_5 => {
                // A thread copies a word, and the last one the remainder; or, given 8, a byte.
                let (threads, remainder) = (args.u64(32), args.u32(40));
                let len = if remainder == 8 {
                    threads
                } else {
                    (threads - 1) * 4 + remainder
                };
                Self::copy(args.u64(0) + args.u64(16), args.u64(8) + args.u64(24), len)
            }
            "copyBuffer" => Self::copy(args.u64(0), args.u64(8), args.u64(16)),
            "copyBufferAligned" => {
                let unit = aligned_unit(args.u32(40));
                let [from, to, len] = [16, 24, 32].map(|offset| args.u64(offset) * unit);
                Self::copy(args.u64(0) + from, args.u64(8) + to, len)
            }
            "copyBufferRect" | "copyBufferRectAligned" => {
                let unit = if name == "copyBufferRect" {
                    1
                } else {
                    aligned_unit(args.u64(120))
                };
                Self::Copy {
                    from: args.pitched(0, 32, unit),
                    to: args.pitched(8, 64, unit),
                    size: [args.u64(96) * unit, args.u64(104), args.u64(112)],
                }
            }
            // These prepare for device code, which never runs.
            "gwsInit" | "initHeap" => Self::Nothing,
            _ => fault(format_args!(
                "HIP's kernel {PREFIX}{name} is not implemented"
            )),
        }
    }
}

/// Does what the kernel `PREFIX` + `name` would.
///
/// # Safety
/// `kernarg` is what HIP gave to that kernel.
pub unsafe fn run(name: &str, kernarg: &[u8]) {
    match Work::decode(name, &Kernarg(kernarg)) {
        Work::Fill {
            pattern: (address, len),
            start,
            row_len,
            rows,
            pitch,
        } => {
            // SAFETY: HIP gave this range to the GPU.
            let pattern = unsafe { memory::read(address, len) };
            for row in 0..rows {
                let row = memory::host_address(start + row * pitch, row_len);
                // SAFETY: and this one.
                let row = unsafe { slice::from_raw_parts_mut(row, row_len) };
                row.iter_mut()
                    .zip(pattern.iter().cycle())
                    .for_each(|(to, from)| *to = *from);
            }
        }
        // SAFETY: HIP gave both boxes to the GPU.
        Work::Copy { from, to, size } => unsafe { memory::copy_box(&from, &to, size) },
        Work::Nothing => {}
    }
}
