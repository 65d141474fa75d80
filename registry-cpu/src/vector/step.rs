//! Runs a rule on a wave's registers: fetches its sources, and writes its result.

use registry_machine_code::decode::operand::EXEC;

use crate::alu::number::{Type, flush, from_bf16, from_f16, power_of_two, to_bf16, to_f16};
use crate::alu::rule::{Constants, Inputs, Outputs, Rule};
use crate::operand::{Place, Uniform};
use crate::wave::{Mode, Registers, Row, merge};

/// The low and the high word of a value in 32 lanes.
type Words = [Row; 2];

pub const ZEROS: Row = [0; 32];

/// Rows for values on their way.
#[derive(Default)]
#[repr(align(64))]
pub struct Workspace {
    pub sources: [Words; 3],
    pub outputs: [Outputs; 2],
    /// For each half of the wave, the first source as DPP has moved it.
    pub shuffled: [Words; 2],
}

/// One application of a rule. Packed and dual instructions have two.
#[derive(Clone)]
pub struct Step {
    pub rule: Rule,
    pub constants: Constants,
    pub sources: [Option<Source>; 3],
    /// The mask that the rule reads.
    pub flags: Uniform,
    pub result: Option<Destination>,
    /// The register that gets the rule's flags.
    pub flags_to: Option<u16>,
    pub flags_to_exec: bool,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub place: Place,
    /// Whether it is read from [`Workspace::shuffled`] and not from its place.
    pub is_shuffled: bool,
    pub ty: Type,
    /// The part of the register that it is: where that starts, and how it is extended.
    pub shift: u32,
    pub part: Type,
    /// The bits of its highest word that `abs` clears, and then those that `neg` flips.
    pub cleared: u32,
    pub flipped: u32,
    /// Whether it is an `f32` that is flushed if the mode says so.
    pub may_flush: bool,
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub target: Target,
    pub ty: Type,
    /// The part of the register that it fills.
    pub shift: u32,
    pub bits: u32,
    pub rest: Rest,
    /// What `omod` multiplies it by, and whether it does so in every mode, as on gfx12.
    pub factor: f32,
    pub always_multiplies: bool,
    /// Whether a float is held between zero and one.
    pub clamps: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    Vector(usize),
    Scalar(u16),
}

/// What becomes of the bits of a register that a narrow result does not fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Zeros,
    Sign,
    Kept,
}

#[inline(always)]
fn change(row: &mut Row, change: impl Fn(u32) -> u32) {
    for word in row {
        *word = change(*word);
    }
}

#[inline(always)]
fn change_floats(row: &mut Row, function: impl Fn(f32) -> f32) {
    change(row, |word| function(f32::from_bits(word)).to_bits());
}

fn change_doubles(low: &mut Row, high: &mut Row, function: impl Fn(f64) -> f64) {
    for (low, high) in low.iter_mut().zip(high) {
        let bits = function(f64::from_bits(u64::from(*high) << 32 | u64::from(*low))).to_bits();
        (*low, *high) = (bits as u32, (bits >> 32) as u32);
    }
}

/// Keeps the low `ty.bits()` of each word, and extends them as that integer.
#[inline(always)]
fn extend(row: &mut Row, ty: Type) {
    let unused = 32 - ty.bits();
    if ty.is_signed() {
        change(row, |word| ((word << unused) as i32 >> unused) as u32);
    } else {
        change(row, |word| word << unused >> unused);
    }
}

impl Source {
    #[inline(always)]
    fn is_altered(&self, mode: Mode) -> bool {
        let is_whole = self.ty.bits() >= 32 && self.part.bits() == 32;
        !is_whole
            || self.shift | self.cleared | self.flipped != 0
            || mode.flushes_f32_sources() && self.may_flush
    }

    #[inline(always)]
    fn fetch<'a>(
        &self,
        registers: &'a Registers,
        (number, half): (usize, usize),
        shuffled: &'a Words,
        copy: &'a mut Words,
    ) -> [&'a Row; 2] {
        let is_wide = self.ty.bits() == 64;
        let is_altered = self.is_altered(registers.mode);
        match self.place {
            Place::Vector(first) => {
                let first = first + registers.index(number);
                let [low, high] = if self.is_shuffled {
                    shuffled.each_ref()
                } else if is_wide {
                    [registers.row(first, half), registers.row(first + 1, half)]
                } else {
                    [registers.row(first, half), &ZEROS]
                };
                if !is_altered {
                    return [low, high];
                }
                copy[0] = *low;
                if is_wide {
                    copy[1] = *high;
                }
            }
            Place::Uniform(uniform) => {
                let value = uniform.read(registers);
                copy[0] = [value as u32; 32];
                if is_wide {
                    copy[1] = [(value >> 32) as u32; 32];
                }
            }
        }
        if is_altered {
            self.alter(&mut copy[usize::from(is_wide)], registers.mode);
        }
        [&copy[0], if is_wide { &copy[1] } else { &ZEROS }]
    }

    /// Makes the highest word of the operand what a rule takes.
    #[inline(always)]
    fn alter(&self, row: &mut Row, mode: Mode) {
        let Self {
            shift,
            cleared,
            flipped,
            ..
        } = *self;
        if shift != 0 {
            change(row, |word| word >> shift);
        }
        if self.part.bits() < 32 {
            extend(row, self.part);
        }
        if cleared | flipped != 0 {
            change(row, |word| word & !cleared ^ flipped);
        }
        match self.ty {
            Type::F16 => change(row, |word| from_f16(word).to_bits()),
            Type::Bf16 => change(row, |word| from_bf16(word).to_bits()),
            Type::Fp8(format) => change(row, |word| format.decode(word as u8).to_bits()),
            Type::Tiny(_) => change(row, |word| (self.ty.value(word.into()) as f32).to_bits()),
            Type::F32 if mode.flushes_f32_sources() && self.may_flush => change_floats(row, flush),
            Type::Signed(..32) | Type::Unsigned(..32) => extend(row, self.ty),
            _ => {}
        }
    }
}

impl Destination {
    #[inline(always)]
    fn write(&self, outputs: &mut Outputs, registers: &mut Registers, half: usize, active: u32) {
        let is_flushed = registers.mode.flushes_f32_results() && self.ty == Type::F32;
        if self.clamps || is_flushed || self.ty.bits() == 16 || self.factor != 1.0 {
            self.finish(outputs, registers.mode);
        }
        let first = match self.target {
            Target::Vector(first) => first + registers.index(3),
            Target::Scalar(number) => return registers.set(number, 1, outputs.low[0].into()),
        };
        let row = registers.row_mut(first, half);
        if self.bits < 32 {
            self.insert(&mut outputs.low, row);
        }
        merge(row, &outputs.low, active);
        if self.ty.bits() == 64 {
            merge(registers.row_mut(first + 1, half), &outputs.high, active);
        }
    }

    /// Makes what a rule gives a value of the result's type.
    #[inline(always)]
    fn finish(&self, outputs: &mut Outputs, mode: Mode) {
        let clamp = |value: f64| match value {
            _ if value.is_nan() && !mode.clamps_nan() => value,
            _ if value > 0.0 => value.min(1.0),
            _ => 0.0,
        };
        let is_flushed = self.ty == Type::F32 && mode.flushes_f32_results();
        // Before gfx12, `omod` does nothing in IEEE mode, or while results may be subnormal.
        if self.factor != 1.0 && (self.always_multiplies || is_flushed && !mode.is_ieee()) {
            self.multiply(outputs);
        }
        let Outputs { low, high, .. } = outputs;
        if is_flushed {
            change_floats(low, flush);
        }
        if self.clamps && self.ty == Type::F64 {
            change_doubles(low, high, clamp);
        } else if self.clamps {
            change_floats(low, |value| clamp(value.into()) as f32);
        }
        match self.ty {
            Type::F16 => change(low, |word| to_f16(f32::from_bits(word))),
            Type::Bf16 => change(low, |word| to_bf16(f32::from_bits(word))),
            Type::Signed(16) | Type::Unsigned(16) => change(low, |word| word & 0xffff),
            _ => {}
        }
    }

    /// Applies `omod` to the rounded result. It takes and gives no subnormal number, and no negative zero.
    fn multiply(&self, Outputs { low, high, .. }: &mut Outputs) {
        let smallest_normal = match self.ty {
            Type::F16 => power_of_two(-14),
            Type::F64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let normal = |value: f64| match self.ty.value(self.ty.encode(value)) {
            rounded if rounded.abs() < smallest_normal => 0.0,
            rounded => rounded,
        };
        let multiply = |value: f64| normal(normal(value) * f64::from(self.factor));
        match self.ty {
            Type::F64 => change_doubles(low, high, multiply),
            _ => change_floats(low, |value| multiply(value.into()) as f32),
        }
    }

    /// Makes a narrow result the whole register that holds `old`.
    #[inline(always)]
    fn insert(&self, result: &mut Row, old: &Row) {
        let (shift, bits) = (self.shift, self.bits as u8);
        let part = match self.rest {
            Rest::Sign => Type::Signed(bits),
            Rest::Zeros | Rest::Kept => Type::Unsigned(bits),
        };
        extend(result, part);
        let kept = match self.rest {
            Rest::Kept => !(((1 << bits) - 1) << shift),
            Rest::Zeros | Rest::Sign => 0,
        };
        for (word, old) in result.iter_mut().zip(old) {
            *word = *word << shift | old & kept;
        }
    }
}

impl Step {
    #[inline(always)]
    fn compute(
        &self,
        registers: &Registers,
        workspace: &mut Workspace,
        slot: usize,
        half: usize,
        active: u32,
    ) {
        let shuffled = &workspace.shuffled[half];
        let mut sources = [[&ZEROS; 2]; 3];
        for (number, copy) in workspace.sources.iter_mut().enumerate() {
            if let Some(source) = &self.sources[number] {
                sources[number] = source.fetch(registers, (number, half), shuffled, copy);
            }
        }
        let inputs = Inputs {
            sources,
            flags: (self.flags.read(registers) >> (32 * half)) as u32,
            active,
            first_lane: 32 * half as u32,
            mode: registers.mode,
            constants: &self.constants,
        };
        (self.rule)(&inputs, &mut workspace.outputs[slot]);
    }

    /// The bits of the register `MODE` whose departures change what it gives.
    pub fn mode_bits(&self) -> u32 {
        let mut bits = 0;
        for ty in self.sources.iter().flatten().map(|source| source.ty) {
            if ty.is_float() && ty != Type::F32 {
                bits |= Mode::OTHER_SUBNORMALS;
            }
        }
        match self.constants.result {
            _ if self.result.is_none() => bits,
            // `v_cvt_pk_u8_f32` is the one conversion to an integer that rounds as the mode says.
            Type::Unsigned(8) if self.constants.source == Type::F32 => bits | Mode::F32_ROUNDING,
            Type::Signed(_) | Type::Unsigned(_) => bits,
            Type::F32 => bits | Mode::F32_ROUNDING,
            // The rules of these see to overflow.
            Type::Fp8(_) | Type::Tiny(_) => bits | Mode::F32_ROUNDING | Mode::OTHER_ROUNDING,
            Type::F64 => bits | Mode::OTHER_ROUNDING | Mode::OTHER_SUBNORMALS,
            _ => {
                Mode::F32_ROUNDING
                    | Mode::OTHER_ROUNDING
                    | Mode::OTHER_SUBNORMALS
                    | Mode::CLAMPS_OVERFLOW
            }
        }
    }
}

/// Runs the steps of one instruction on the lanes of `mask`. All read before any writes.
#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
pub fn run<const N: usize>(
    steps: &[Step; N],
    registers: &mut Registers,
    workspace: &mut Workspace,
    mask: u64,
) {
    let last = &steps[N - 1];
    let gives_flags = last.flags_to.is_some() || last.flags_to_exec;
    let mut flags = 0;
    for half in 0..registers.halves.min(2) {
        let active = (mask >> (32 * half)) as u32;
        if active == 0 {
            continue;
        }
        for (slot, step) in steps.iter().enumerate() {
            step.compute(registers, workspace, slot, half, active);
        }
        for (step, outputs) in steps.iter().zip(&mut workspace.outputs) {
            if let Some(result) = &step.result {
                result.write(outputs, registers, half, active);
            }
        }
        if gives_flags {
            flags |= u64::from(workspace.outputs[N - 1].flag_bits() & active) << (32 * half);
        }
    }
    if let Some(first) = last.flags_to {
        registers.set(first, registers.halves, flags);
    }
    if last.flags_to_exec {
        registers.set(EXEC, registers.halves, flags);
    }
}
