//! Kernels that only stand in for code: an `#if` on the architecture has left them no body, or one
//! that only reports that it is missing.
//!
//! Every build asks this, so the words are not decoded. A constant may pass for a branch, which
//! errs on the safe side.

use std::ops::RangeInclusive;

use registry_model::target::Processor;
use registry_model::text::printable;

use super::{Defect, DefectKind};
use crate::code_object::{AmdKernel, CodeObject};

/// A kernel whose arguments are preloaded starts with so many bytes that newer firmware skips.
const PRELOAD_PROLOGUE: usize = 256;

/// The `s_setreg_imm32_b32` with which clang starts each kernel for gfx1250.
const SET_WAVE_MODE: [u8; 8] = [0x41, 0x06, 0x80, 0xb9, 1, 0, 0, 0];

/// What lies between functions: zeros, `s_nop 0` or `s_code_end`.
const PADDING: [u32; 3] = [0, 0xbf80_0000, 0xbf9f_0000];

/// The top nine bits of the encodings for program control, and for scalar operations with one source.
const SOPP: u32 = 0x17f;
const SOP1: u32 = 0x17d;

/// The operand of the `s_trap` that aborts. A debugger's trap has another, and returns.
const ABORT: u16 = 2;

/// The opcodes of one generation.
struct Opcodes {
    endpgm: u32,
    trap: u32,
    branches: RangeInclusive<u32>,
    swappc: u32,
}

const GFX8_AND_9: Opcodes = Opcodes {
    endpgm: 1,
    trap: 18,
    branches: 2..=9,
    swappc: 30,
};
const GFX10: Opcodes = Opcodes {
    swappc: 33,
    ..GFX8_AND_9
};
const GFX11_AND_12: Opcodes = Opcodes {
    endpgm: 48,
    trap: 16,
    branches: 32..=42,
    swappc: 73,
};

/// What a word of code does to the flow of control.
#[derive(PartialEq)]
enum Flow {
    End,
    Abort,
    Branch,
    Call,
    Onward,
}

impl Opcodes {
    fn of(processor: Processor) -> Option<Self> {
        let name = processor.to_string();
        let generations = [
            ("gfx8", GFX8_AND_9),
            ("gfx9", GFX8_AND_9),
            ("gfx10", GFX10),
            ("gfx11", GFX11_AND_12),
            ("gfx12", GFX11_AND_12),
        ];
        let mut generations = generations.into_iter();
        let (_, opcodes) = generations.find(|(prefix, _)| name.starts_with(prefix))?;
        Some(opcodes)
    }

    fn flow(&self, bytes: [u8; 4]) -> Flow {
        let word = u32::from_le_bytes(bytes);
        let control = word >> 16 & 0x7f;
        match word >> 23 {
            SOPP if control == self.endpgm => Flow::End,
            SOPP if control == self.trap && word as u16 == ABORT => Flow::Abort,
            SOPP if self.branches.contains(&control) => Flow::Branch,
            SOP1 if word >> 8 & 0xff == self.swappc => Flow::Call,
            _ => Flow::Onward,
        }
    }

    /// Whether the code runs straight into a trap, or into a call after which nothing follows.
    fn always_fails(&self, words: &[[u8; 4]]) -> bool {
        let mut last = Flow::Onward;
        for &word in words {
            last = self.flow(word);
            match last {
                Flow::Abort => return true,
                Flow::End | Flow::Branch => return false,
                Flow::Call | Flow::Onward => {}
            }
        }
        last == Flow::Call
    }
}

/// Clang leaves no instruction of a kernel that always reaches `__builtin_unreachable` or other
/// undefined behaviour, so it would run whatever comes next.
fn has_no_instructions(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> bool {
    let Some(code) = object.code_from_entry(kernel) else {
        return false;
    };
    let starts_another_function = !kernel.code.is_empty();
    let mut words = code.as_chunks().0.iter().take(PRELOAD_PROLOGUE / 4 + 1);
    kernel.function_size == Some(0)
        && (starts_another_function || words.all(|&it| PADDING.contains(&u32::from_le_bytes(it))))
}

/// What the kernel has in place of a body, if it is a stub.
fn in_place_of_a_body(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> Option<&'static str> {
    if has_no_instructions(object, kernel) {
        return Some("no instruction at all, as when every path has undefined behaviour");
    }
    let opcodes = Opcodes::of(object.target.processor())?;
    let mut code = kernel.code;
    if kernel.descriptor?.preloaded_words > 0 {
        code = code.get(PRELOAD_PROLOGUE..)?;
    }
    let code = code.strip_prefix(&SET_WAVE_MODE).unwrap_or(code);
    let (words, _) = code.as_chunks();

    // With no arguments, a kernel that does nothing may be meant to, as for timing a launch.
    let takes_arguments = kernel.explicit_args().next().is_some();
    if takes_arguments && opcodes.flow(*words.first()?) == Flow::End {
        Some("code that ends at once")
    } else if opcodes.always_fails(words) {
        Some("code that always traps, or calls a function that never returns")
    } else {
        None
    }
}

pub(super) fn check(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> Option<Defect> {
    let found = in_place_of_a_body(object, kernel)?;
    let message = format!("`{}` has no body", printable(kernel.name));
    let fix = "give it a body. If its source has one, look for an `#if` on the architecture, such as \
               `__gfx942__` or `__CUDA_ARCH__`, or leave this GPU out of its `targets`; if it is meant \
               so, add `allow = [\"empty-kernel\"]`";
    Some(Defect {
        found: Some(found.to_owned()),
        fix: fix.to_owned(),
        ..Defect::new(DefectKind::Stub, Some(kernel), message)
    })
}
