//! Reads of bytes that have no value.
//!
//! Such a read is no fault if its value is thrown away, and optimisers make many of those. So it is
//! only a *doubt*. The launch is run again with other values in those bytes, and the doubt becomes
//! the fault if that changes the results.

use crate::fault::Fault;
use crate::wave::POISON;

/// What reads find in bytes that have no value.
#[derive(Clone, Copy)]
pub struct Filling {
    /// Where none of a lane's bytes has one.
    pub whole: u8,
    /// Where some have. A struct's padding is copied in that way.
    pub part: u8,
    /// If set, only the instruction at this address finds these, and all others find poison.
    pub only_at: Option<u64>,
}

impl Filling {
    pub const POISON: Self = Self::of(POISON, POISON);

    /// Beside poison's NaN and -1, they make zero, a large number and a large negative one.
    pub const TRIALS: [Self; 3] = [Self::of(0, 1), Self::of(0x7b, 0x7a), Self::of(0xfb, 0xfa)];

    const fn of(whole: u8, part: u8) -> Self {
        Self {
            whole,
            part,
            only_at: None,
        }
    }

    /// The byte for the instruction at `address`.
    pub fn byte(self, address: u64, is_whole: bool) -> u8 {
        match self.only_at {
            Some(only) if only != address => POISON,
            _ if is_whole => self.whole,
            _ => self.part,
        }
    }

    /// Whether a byte of the results that is `with_poison` in one run, and `with_this` in another,
    /// shows no dependence. Padding that is copied as it is shows none.
    pub fn forgives(self, with_poison: u8, with_this: u8) -> bool {
        with_poison == with_this || (with_poison, with_this) == (POISON, self.part)
    }
}

/// The fault that each doubtful instruction would be, at its first such read.
#[derive(Default)]
pub struct Doubts(Vec<(u64, Box<Fault>)>);

impl Doubts {
    pub fn add(&mut self, address: u64, fault: impl FnOnce() -> Box<Fault>) {
        if !self.0.iter().any(|(known, _)| *known == address) {
            self.0.push((address, fault()));
        }
    }

    pub fn append(&mut self, later: Self) {
        for (address, fault) in later.0 {
            self.add(address, || fault);
        }
    }

    /// The instructions' addresses and their faults, in the order in which they were met.
    pub fn list(&self) -> &[(u64, Box<Fault>)] {
        &self.0
    }
}
