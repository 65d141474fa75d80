//! Turns an expression about one lane into a function on 32 lanes.
//!
//! A rule knows nothing of encodings and modifiers. It gets floats of under 32 bits as `f32`, and
//! such integers extended to 32 bits, and gives its result likewise.

use super::number::Type;
use crate::wave::{LANE_BITS, Mode, Row};

/// What an instruction computes.
pub type Rule = fn(&Inputs<'_>, &mut Outputs);

/// What a rule reads.
pub struct Inputs<'a> {
    /// The low and the high word of each source.
    pub sources: [[&'a Row; 2]; 3],
    /// A bit for each lane, such as a carry. A rule reads it as a source of type `bool`.
    pub flags: u32,
    /// The lanes whose results count.
    pub active: u32,
    /// The number in the wave of the first of these lanes.
    pub first_lane: u32,
    pub mode: Mode,
    pub constants: &'a Constants,
}

/// What is the same in every run of an instruction.
#[derive(Clone, Copy)]
pub struct Constants {
    /// The type that the mnemonic gives the sources.
    pub source: Type,
    /// The type that the mnemonic gives the result.
    pub result: Type,
    /// A value that the rule defines, such as a truth table.
    pub extra: u32,
}

/// What a rule gives.
#[derive(Default)]
#[repr(align(64))]
pub struct Outputs {
    pub low: Row,
    pub high: Row,
    /// A result of type `bool`, as all ones or all zeros.
    pub flags: Row,
}

impl Outputs {
    /// [`Self::flags`] as a bit for each lane.
    #[inline]
    pub fn flag_bits(&self) -> u32 {
        (0..32).fold(0, |bits, lane| bits | self.flags[lane] & LANE_BITS[lane])
    }
}

/// The sources of one lane, which are read in order.
pub struct Lane<'a> {
    inputs: &'a Inputs<'a>,
    lane: usize,
    next: usize,
}

/// The lane's number in its wave, which a rule can take as a source.
pub struct LaneNumber(pub u32);

impl<'a> Lane<'a> {
    #[inline(always)]
    pub fn new(inputs: &'a Inputs<'a>, lane: usize) -> Self {
        Self {
            inputs,
            lane,
            next: 0,
        }
    }

    #[inline(always)]
    fn words(&mut self) -> u64 {
        let [low, high] = self.inputs.sources[self.next];
        self.next += 1;
        u64::from(low[self.lane]) | u64::from(high[self.lane]) << 32
    }
}

/// A type that a rule can read.
pub trait Input {
    fn read(lane: &mut Lane<'_>) -> Self;
}

/// A type that a rule can give.
pub trait Output {
    fn write(self, outputs: &mut Outputs, lane: usize);
}

macro_rules! numbers {
    ($($number:ty: $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Input for $number {
            #[inline(always)]
            fn read(lane: &mut Lane<'_>) -> Self {
                $from_bits(lane.words())
            }
        }

        impl Output for $number {
            #[inline(always)]
            fn write(self, outputs: &mut Outputs, lane: usize) {
                let bits: u64 = $to_bits(self);
                outputs.low[lane] = bits as u32;
                if size_of::<Self>() == 8 {
                    outputs.high[lane] = (bits >> 32) as u32;
                }
            }
        }
    )*};
}

numbers! {
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    u64: u64::from, u64::from;
    i64: u64::cast_signed, i64::cast_unsigned;
    f64: f64::from_bits, f64::to_bits;
}

impl Input for bool {
    #[inline(always)]
    fn read(lane: &mut Lane<'_>) -> Self {
        lane.inputs.flags & LANE_BITS[lane.lane] != 0
    }
}

impl Input for LaneNumber {
    #[inline(always)]
    fn read(lane: &mut Lane<'_>) -> Self {
        Self(lane.inputs.first_lane | lane.lane as u32)
    }
}

impl Output for bool {
    #[inline(always)]
    fn write(self, outputs: &mut Outputs, lane: usize) {
        outputs.flags[lane] = u32::from(self).wrapping_neg();
    }
}

impl<T: Output> Output for (T, bool) {
    #[inline(always)]
    fn write(self, outputs: &mut Outputs, lane: usize) {
        self.0.write(outputs, lane);
        self.1.write(outputs, lane);
    }
}

/// A [`Rule`] from a closure with typed parameters. It works on all 32 lanes, idle ones too, so
/// that it vectorises; one that cannot starts with `costly`, and skips them. `with NAME` gives the
/// closure its [`Inputs`].
macro_rules! rule {
    (costly $($rest:tt)*) => {{
        use $crate::alu::rule::{Inputs, Outputs, Rule};
        fn apply(inputs: &Inputs<'_>, outputs: &mut Outputs) {
            for lane in $crate::wave::lanes(inputs.active.into()) {
                rule!(@lane inputs, outputs, lane % 32, $($rest)*);
            }
        }
        apply as Rule
    }};
    (@lane $inputs:ident, $outputs:ident, $lane:expr, $(with $alias:ident)? |$($name:ident: $type:ty),*| $value:expr) => {{
        use $crate::alu::rule::{Input, Lane, Output};
        $(let $alias = $inputs;)?
        let mut sources = Lane::new($inputs, $lane);
        $(let $name = <$type as Input>::read(&mut sources);)*
        Output::write($value, $outputs, $lane);
    }};
    ($($rest:tt)*) => {{
        use $crate::alu::rule::{Inputs, Outputs, Rule};
        // The closure has the features of the function that makes it, so the choice is made once.
        vectorised! {
            fn make() -> Rule {
                |inputs: &Inputs<'_>, outputs: &mut Outputs| {
                    for lane in 0..32 {
                        rule!(@lane inputs, outputs, lane, $($rest)*);
                    }
                }
            }
        }
        make()
    }};
}
pub(super) use rule;

/// The same [`rule!`] for two types of its parameters: the first if `$test` holds.
macro_rules! either {
    ($test:expr, $first:ty, $second:ty, $($word:ident)* |$($name:ident),*| $value:expr) => {
        if $test {
            rule!($($word)* |$($name: $first),*| $value)
        } else {
            rule!($($word)* |$($name: $second),*| $value)
        }
    };
}
pub(super) use either;
