//! The two digests. SHA-256 pins bytes; FNV-1a only identifies a module at run time.

use std::fmt;
use std::hash::Hasher;
use std::str::FromStr;

use fnv::FnvHasher;

use crate::text::printable;

/// A SHA-256 digest. As text it is 64 lower-case hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256(pub [u8; 32]);

/// A 64-bit FNV-1a hash. As text it is 16 lower-case hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fnv1a(pub u64);

impl Sha256 {
    /// The digest of `bytes`.
    #[cfg(feature = "sha256")]
    pub fn of(bytes: &[u8]) -> Self {
        use sha2::Digest;
        Self(sha2::Sha256::digest(bytes).into())
    }
}

/// How many inputs [`Fnv1a::of_each`] hashes at once.
const LANES: usize = 4;

/// An input of [`Fnv1a::of_each`] that is not yet hashed to its end.
#[derive(Clone, Copy)]
struct Unfinished<'a> {
    index: usize,
    rest: &'a [u8],
}

impl Fnv1a {
    /// The hash of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = FnvHasher::default();
        hasher.write(bytes);
        Self(hasher.finish())
    }

    /// The hash of each input. A single hash spends its time waiting for its own multiplications,
    /// so four that advance together take hardly longer than one.
    // Only the command calls it, so no other build generates its code.
    #[inline]
    pub fn of_each(inputs: &[&[u8]]) -> Vec<Self> {
        let mut hashes = vec![Self::of(&[]); inputs.len()];
        let mut waiting = Vec::new();
        for (index, &rest) in inputs.iter().enumerate() {
            waiting.push(Unfinished { index, rest });
        }
        // The longest inputs start first, so that the lanes end close together.
        waiting.sort_by_key(|input| input.rest.len());

        let mut running = Vec::new();
        while !(waiting.is_empty() && running.is_empty()) {
            while running.len() < LANES
                && let Some(input) = waiting.pop()
            {
                running.push(input);
            }
            advance_until_one_ends(&mut running, &mut hashes);
            running.retain(|input| !input.rest.is_empty());
        }
        hashes
    }
}

fn advance_until_one_ends(running: &mut [Unfinished<'_>], hashes: &mut [Fnv1a]) {
    let length = running.iter().map(|input| input.rest.len()).min();
    let length = length.unwrap_or(0);
    // A lane with no input of its own repeats the work of another.
    let lanes: [_; LANES] = std::array::from_fn(|lane| running[lane % running.len()]);
    let mut hashers = lanes.map(|input| FnvHasher::with_key(hashes[input.index].0));
    let [a, b, c, d] = lanes.map(|input| &input.rest[..length]);
    for at in 0..length {
        hashers[0].write(&[a[at]]);
        hashers[1].write(&[b[at]]);
        hashers[2].write(&[c[at]]);
        hashers[3].write(&[d[at]]);
    }
    for (input, hasher) in running.iter_mut().zip(hashers) {
        hashes[input.index] = Fnv1a(hasher.finish());
        input.rest = &input.rest[length..];
    }
}

/// Why a text is not a digest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    text: String,
    digits: usize,
}

/// Reads exactly `N` bytes of hexadecimal. Upper case and a leading `0x` are fine.
fn parse_hex<const N: usize>(text: &str) -> Result<[u8; N], ParseError> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let digits = digits.unwrap_or(text);
    let malformed = || ParseError {
        text: text.to_owned(),
        digits: 2 * N,
    };
    if digits.len() != 2 * N {
        return Err(malformed());
    }
    let mut bytes = [0; N];
    for (at, digit) in digits.chars().enumerate() {
        let value = digit.to_digit(16).ok_or_else(malformed)?;
        bytes[at / 2] = bytes[at / 2] << 4 | value as u8;
    }
    Ok(bytes)
}

impl FromStr for Sha256 {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse_hex(text).map(Self)
    }
}

impl FromStr for Fnv1a {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Ok(Self(u64::from_be_bytes(parse_hex(text)?)))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Four words are much quicker to format than 32 bytes, in an unoptimised build script.
        for word in self.0.as_chunks().0 {
            write!(f, "{:016x}", u64::from_be_bytes(*word))?;
        }
        Ok(())
    }
}

impl fmt::Display for Fnv1a {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Fnv1a {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = printable(&self.text);
        write!(
            f,
            "`{text}` is not a digest of {} hexadecimal digits",
            self.digits
        )
    }
}

impl std::error::Error for ParseError {}
