//! The GPUs that instructions are run as.

use std::fmt;

/// A processor, with the wave size and the mode that a kernel's descriptor gives it.
#[derive(Clone, Copy, PartialEq)]
pub struct Gpu {
    pub processor: &'static str,
    pub lanes: usize,
    /// Whether subnormal `f32` are flushed and IEEE mode is off, as `omod` needs before gfx12.
    pub flushes: bool,
}

pub const GFX908: Gpu = Gpu::new("gfx908", 64);
pub const GFX90A: Gpu = Gpu::new("gfx90a", 64);
pub const GFX942: Gpu = Gpu::new("gfx942", 64);
pub const GFX950: Gpu = Gpu::new("gfx950", 64);
pub const GFX1030: Gpu = Gpu::new("gfx1030", 32);
pub const GFX1100: Gpu = Gpu::new("gfx1100", 32);
pub const GFX1201: Gpu = Gpu::new("gfx1201", 32);

/// One of each instruction set that differs much from the others, and both wave sizes.
pub const GPUS: [Gpu; 10] = [
    Gpu::new("gfx900", 64),
    GFX90A,
    GFX942,
    GFX950,
    GFX1030,
    Gpu::new("gfx1010", 64),
    GFX1100,
    Gpu::new("gfx1151", 64),
    GFX1201,
    Gpu::new("gfx1200", 64),
];

impl Gpu {
    pub const fn new(processor: &'static str, lanes: usize) -> Self {
        Self {
            processor,
            lanes,
            flushes: false,
        }
    }

    pub const fn flushing(self) -> Self {
        Self {
            flushes: true,
            ..self
        }
    }

    /// 9, 10, 11 or 12.
    pub fn generation(self) -> u32 {
        self.processor[3..self.processor.len() - 2].parse().unwrap()
    }

    /// Whether it is gfx942 or gfx950, whose memory instructions differ from the rest of gfx9.
    pub fn is_gfx94(self) -> bool {
        ["gfx942", "gfx950"].contains(&self.processor)
    }

    pub fn is_cdna2_or_later(self) -> bool {
        self.is_gfx94() || self.processor == "gfx90a"
    }

    /// Whether a kernel is given a descriptor of its stack, and sets `flat_scratch` itself.
    pub fn sets_up_stack(self) -> bool {
        self.generation() < 11 && !self.is_gfx94()
    }

    pub fn is_in_ieee_mode(self) -> bool {
        !self.flushes
    }

    /// The mask with a bit for each lane.
    pub fn all_lanes(self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    /// Assembly that waits for every load and store.
    pub fn wait(self) -> &'static str {
        match self.generation() {
            9 => "s_waitcnt 0",
            10 | 11 => "s_waitcnt 0\ns_waitcnt_vscnt null, 0",
            _ => "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0\ns_wait_storecnt 0",
        }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.flushes { ", flushing" } else { "" };
        write!(f, "{} ({} lanes{mode})", self.processor, self.lanes)
    }
}
