//! *Claims*: what a kernel's code shows of its arguments, each with the instruction that proves it.
//! `registry-machine-code` finds them in AMD's code, and `registry-formats` in PTX. The lock keeps
//! them as text.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::layout::Place;

/// The code treats these bytes of the argument segment as one kind of value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    /// Where they start.
    pub offset: u32,
    /// How many they are. An integer claim may cover only a part of the integer, such as one half
    /// of a `u64`. Inside a struct only its first byte is certain, as code may multiply a `u16`
    /// together with its neighbour.
    pub size: u32,
    /// What they are.
    pub kind: Kind,
    /// The instruction that shows it. For a written pointer, this is one that writes.
    pub proof: Proof,
}

/// What a [`Claim`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// It is multiplied or compared as an integer.
    Integer,
    /// It is an operand of half-precision arithmetic.
    F16,
    /// It is an operand of single-precision arithmetic.
    F32,
    /// It is an operand of double-precision arithmetic.
    F64,
    /// It is the base of an address.
    Pointer {
        /// Whether a store or an atomic goes through it. False means only that none was seen.
        written: bool,
    },
}

/// The code uses these bytes, as a value of whatever kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UsedBytes {
    /// Where they start in the argument segment.
    pub offset: u32,
    /// How many they are.
    pub size: u32,
    /// An instruction that uses them.
    pub proof: Proof,
}

/// An instruction of the kernel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Proof {
    /// Where it is.
    pub at: Position,
    /// Its mnemonic and register operands, such as `v_fmac_f32_e32 v3, s5, v2`. Of PTX, which is the
    /// vendor's text, only the opcode.
    pub text: String,
}

/// Where an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Position {
    /// In machine code: its distance in bytes from the kernel's entry.
    Offset(u32),
    /// In PTX: its line in the module, counted from 1.
    Line(u32),
}

impl Claim {
    /// The offset of the first byte after it.
    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.size)
    }

    /// The bytes that it is about.
    pub fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }
}

impl UsedBytes {
    /// The bytes that are used.
    pub fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }
}

impl Kind {
    const ALL: [Self; 6] = [
        Self::Integer,
        Self::F16,
        Self::F32,
        Self::F64,
        Self::Pointer { written: false },
        Self::Pointer { written: true },
    ];

    /// Whether no one type could be used as both. An address or the bits of an `f16` may well be
    /// used as an integer.
    pub fn excludes(self, other: Self) -> bool {
        self != other
            && [self, other]
                .iter()
                .any(|kind| matches!(kind, Self::F32 | Self::F64))
    }

    /// What reports and the lock call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Pointer { written: false } => "pointer",
            Self::Pointer { written: true } => "written pointer",
        }
    }

    /// Its name as it ends the sentence "the code uses it as".
    pub const fn in_a_sentence(self) -> &'static str {
        match self {
            Self::Integer => "an integer",
            Self::F16 => "an `f16`",
            Self::F32 => "an `f32`",
            Self::F64 => "an `f64`",
            Self::Pointer { written: false } => "a pointer",
            Self::Pointer { written: true } => "a pointer that it writes through",
        }
    }
}

/// `v_fmac_f32_e32 v3, s5, v2 at +0x6c`, or `mul.f32 at line 31`.
impl Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at {
            Position::Offset(offset) => write!(f, "{} at +{offset:#x}", self.text),
            Position::Line(line) => write!(f, "{} at line {line}", self.text),
        }
    }
}

/// `4:4 f32 by PROOF`.
impl Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{} {} by {}",
            self.offset,
            self.size,
            self.kind.name(),
            self.proof
        )
    }
}

/// `12:4 used by PROOF`.
impl Display for UsedBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} used by {}", self.offset, self.size, self.proof)
    }
}

/// The offset, the size, the words in between, and the proof.
fn parse_line(text: &str) -> Option<(u32, u32, &str, Proof)> {
    let (offset, rest) = text.split_once(':')?;
    let (size, rest) = rest.split_once(' ')?;
    let (words, rest) = rest.split_once(" by ")?;
    let (instruction, at) = rest.rsplit_once(" at ")?;
    let at = match at.strip_prefix("line ") {
        Some(line) => Position::Line(line.parse().ok()?),
        None => Position::Offset(u32::from_str_radix(at.strip_prefix("+0x")?, 16).ok()?),
    };
    let proof = Proof {
        at,
        text: instruction.to_owned(),
    };
    Some((offset.parse().ok()?, size.parse().ok()?, words, proof))
}

impl FromStr for Claim {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((offset, size, words, proof)) = parse_line(text)
            && let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.name() == words)
        {
            return Ok(Self {
                offset,
                size,
                kind,
                proof,
            });
        }
        Err(format!(
            "`{text}` is not a claim, such as `4:4 f32 by v_add_f32 v0, s1, v0 at +0x10`"
        ))
    }
}

impl FromStr for UsedBytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match parse_line(text) {
            Some((offset, size, "used", proof)) => Ok(Self {
                offset,
                size,
                proof,
            }),
            _ => Err(format!(
                "`{text}` is not a use, such as `4:4 used by s_add_u32 s0, s1, s2 at +0x10`"
            )),
        }
    }
}
