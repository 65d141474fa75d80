//! A MessagePack reader that borrows from its input, and never allocates or recurses.
//!
//! A length that [`Reader::array`] or [`Reader::map`] returns is at most the number of bytes left,
//! so a loop over it ends soon. A caller that recurses must stop at
//! [`limits::NESTING`](crate::limits::NESTING).

use crate::{Error, Result};

/// One value, or the start of an array or map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// No value.
    Nil,
    /// True or false.
    Bool(bool),
    /// An integer that is not negative, however it was encoded.
    Uint(u64),
    /// An integer below zero.
    Negative(i64),
    /// A float of either width.
    Float(f64),
    /// A string, not yet checked to be UTF-8.
    Str(&'a [u8]),
    /// Binary data.
    Bin(&'a [u8]),
    /// An extension's type and data.
    Ext(i8, &'a [u8]),
    /// This many values follow.
    Array(usize),
    /// This many pairs of key and value follow.
    Map(usize),
}

/// A position in MessagePack data. Clone it to come back later.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

/// Defines a method that reads one kind of token and refuses the others.
macro_rules! expect {
    ($(#[$doc:meta])* $name:ident, $variant:ident, $type:ty, $what:literal) => {
        $(#[$doc])*
        #[inline]
        pub fn $name(&mut self) -> Result<$type> {
            let start = self.at;
            match self.decode() {
                Some(Token::$variant(value)) => Ok(value),
                Some(_) => Err(expected($what, start)),
                None => Err(self.no_token_at(start)),
            }
        }
    };
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The bytes not yet read.
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    expect!(/// The number of pairs in the map that starts here.
        map, Map, usize, "a map");
    expect!(/// The number of values in the array that starts here.
        array, Array, usize, "an array");
    expect!(/// A string as bytes, which is all that comparing a key needs.
        key, Str, &'a [u8], "a string");
    expect!(/// An integer that is not negative.
        uint, Uint, u64, "an unsigned integer");
    expect!(/// Binary data.
        bin, Bin, &'a [u8], "binary data");
    expect!(/// True or false.
        bool, Bool, bool, "a boolean");

    /// A string.
    pub fn str(&mut self) -> Result<&'a str> {
        let start = self.at;
        str::from_utf8(self.key()?).map_err(|_| expected("UTF-8 text", start))
    }

    /// An integer that fits 32 bits.
    pub fn u32(&mut self) -> Result<u32> {
        let start = self.at;
        u32::try_from(self.uint()?).map_err(|_| expected("a 32-bit integer", start))
    }

    /// Passes over one whole value, however deeply it nests.
    pub fn skip(&mut self) -> Result<()> {
        let mut pending = 1_u64;
        while pending > 0 {
            pending -= 1;
            match self.token()? {
                Token::Array(length) => pending = pending.saturating_add(length as u64),
                Token::Map(length) => pending = pending.saturating_add(2 * length as u64),
                _ => {}
            }
        }
        Ok(())
    }

    /// The next token.
    #[inline]
    pub fn token(&mut self) -> Result<Token<'a>> {
        let start = self.at;
        match self.decode() {
            Some(token) => Ok(token),
            None => Err(self.no_token_at(start)),
        }
    }

    #[cold]
    fn no_token_at(&self, start: usize) -> Error {
        if self.bytes.get(start) == Some(&0xc1) {
            expected("a value", start)
        } else {
            Error::cut_short(format_args!("the MessagePack value at byte {start}"))
        }
    }

    // Each caller wants one kind of token, and is much faster when the others are compiled away.
    #[inline(always)]
    fn decode(&mut self) -> Option<Token<'a>> {
        if self.at >= self.bytes.len() {
            return None;
        }
        let tag = self.bytes[self.at];
        self.at += 1;
        match tag {
            0x00..=0x7f => Some(Token::Uint(tag as u64)),
            0x80..=0x8f => self.count(tag as u64 & 15).map(Token::Map),
            0x90..=0x9f => self.count(tag as u64 & 15).map(Token::Array),
            0xa0..=0xbf => self.take(tag as u64 & 31).map(Token::Str),
            0xe0..=0xff => Some(Token::Negative(tag as i8 as i64)),
            _ => self.decode_wide(tag),
        }
    }

    /// Within each group of tags, the field that follows doubles in width from one to the next.
    fn decode_wide(&mut self, tag: u8) -> Option<Token<'a>> {
        Some(match tag {
            0xc0 => Token::Nil,
            0xc2 | 0xc3 => Token::Bool(tag == 0xc3),
            0xc4..=0xc6 => {
                let length = self.number(1 << (tag - 0xc4))?;
                Token::Bin(self.take(length)?)
            }
            0xc7..=0xc9 => {
                let length = self.number(1 << (tag - 0xc7))?;
                Token::Ext(self.number(1)? as i8, self.take(length)?)
            }
            0xca => Token::Float(f32::from_bits(self.number(4)? as u32).into()),
            0xcb => Token::Float(f64::from_bits(self.number(8)?)),
            0xcc..=0xcf => Token::Uint(self.number(1 << (tag - 0xcc))?),
            0xd0..=0xd3 => {
                let width = 1 << (tag - 0xd0);
                let unused = 64 - 8 * width;
                let value = (self.number(width)? << unused) as i64 >> unused;
                u64::try_from(value).map_or(Token::Negative(value), Token::Uint)
            }
            0xd4..=0xd8 => Token::Ext(self.number(1)? as i8, self.take(1 << (tag - 0xd4))?),
            0xd9..=0xdb => {
                let length = self.number(1 << (tag - 0xd9))?;
                Token::Str(self.take(length)?)
            }
            0xdc | 0xdd => {
                let length = self.number(2 << (tag - 0xdc))?;
                Token::Array(self.count(length)?)
            }
            0xde | 0xdf => {
                let length = self.number(2 << (tag - 0xde))?;
                Token::Map(self.count(length)?)
            }
            _ => return None,
        })
    }

    /// Returns `claimed`, if that many bytes are left.
    #[inline]
    fn count(&self, claimed: u64) -> Option<usize> {
        if claimed <= (self.bytes.len() - self.at) as u64 {
            Some(claimed as usize)
        } else {
            None
        }
    }

    #[inline]
    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        let start = self.at;
        self.at += self.count(length)?;
        Some(&self.bytes[start..self.at])
    }

    fn number(&mut self, width: u64) -> Option<u64> {
        let mut value = 0;
        for &byte in self.take(width)? {
            value = value << 8 | byte as u64;
        }
        Some(value)
    }
}

#[cold]
fn expected(what: &str, at: usize) -> Error {
    Error::damaged(format_args!(
        "expected {what} at byte {at} of the MessagePack data"
    ))
}
