//! Where NVIDIA's assembler puts a kernel's parameters.
//!
//! It aligns their addresses in a bank of constants, in which they do not start at 0. That start is
//! a multiple of 16, so only a larger alignment makes the offsets depend on the GPU.

use super::Param;

/// The most bytes of parameters that fit in the bank before sm_90. More have a bank of their own.
const FIRST_BANK_BYTES: u64 = 4352;

/// Gives each of `params` its offset on the GPU `sm`, and returns where the last one ends.
pub(super) fn place(params: &mut [Param], sm: u32) -> u64 {
    let packed_size = place_from(0, params);
    match sm {
        70..90 if packed_size <= FIRST_BANK_BYTES => place_from(0x160, params),
        90..100 => place_from(0x210, params),
        _ => packed_size,
    }
}

fn place_from(start: u64, params: &mut [Param]) -> u64 {
    let mut end = start;
    for param in params {
        let address = end.next_multiple_of(param.align.into());
        // The caller refuses parameters that end past the limit.
        param.offset = (address - start) as u32;
        end = address + u64::from(param.size);
    }
    end - start
}
