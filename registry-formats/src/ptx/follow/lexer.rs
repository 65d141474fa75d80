//! The tokens of PTX, with their lines. A word keeps its dots here, so an opcode is one token.

use memchr::{memchr, memchr_iter, memchr2};

use crate::ptx::{end_of_block_comment, is_word};

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    /// The line of the last token, counted from 1.
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            at: 0,
            line: 1,
        }
    }

    /// A word or one other character. A string is given as its opening quote.
    pub fn next(&mut self) -> Option<&'a str> {
        self.skip_space();
        let rest = &self.text[self.at..];
        if *rest.first()? == b'"' {
            self.at += match memchr2(b'"', b'\n', &rest[1..]) {
                Some(length) if rest[1 + length] == b'"' => length + 2,
                _ => 1,
            };
            return Some("\"");
        }
        let length = word_length(rest).max(1);
        self.at += length;
        // Only a single byte can be other than ASCII.
        Some(str::from_utf8(&rest[..length]).unwrap_or("?"))
    }

    /// Takes the next token if it is `expected`.
    pub fn accept(&mut self, expected: &str) -> bool {
        self.skip_space();
        let found = self.text[self.at..].starts_with(expected.as_bytes());
        if found {
            self.at += expected.len();
        }
        found
    }

    pub fn skip_line(&mut self) {
        let rest = &self.text[self.at..];
        self.at += memchr(b'\n', rest).unwrap_or(rest.len());
    }

    fn skip_space(&mut self) {
        loop {
            match self.text[self.at..] {
                [b'\n', ..] => {
                    self.line = self.line.saturating_add(1);
                    self.at += 1;
                }
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'/', b'/', ..] => self.skip_line(),
                [b'/', b'*', ..] => {
                    let end = end_of_block_comment(self.text, self.at);
                    let lines = memchr_iter(b'\n', &self.text[self.at..end]).count();
                    self.line = self.line.saturating_add(lines as u32);
                    self.at = end;
                }
                _ => return,
            }
        }
    }
}

/// A word may have `::` in it, as `ld.global.L2::128B.f32` does.
fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        match text[length..] {
            [byte, ..] if byte == b'.' || is_word(byte) => length += 1,
            [b':', b':', ..] => length += 2,
            _ => return length,
        }
    }
}

/// Whether the token is a register, a variable, a label or an opcode.
pub fn is_name(token: &str) -> bool {
    let first = token.bytes().next();
    first.is_some_and(|first| is_word(first) && !first.is_ascii_digit())
}

/// The value of an integer literal. One above `i64::MAX` wraps, as it does in a register.
pub fn integer(token: &str) -> Option<i64> {
    let digits = token.strip_suffix('U').unwrap_or(token);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    Some(u64::from_str_radix(digits, radix).ok()? as i64)
}
