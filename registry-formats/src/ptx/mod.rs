//! The name and parameter layout of each `.entry` in a PTX module.
//!
//! PTX is the vendor's text: nothing of it but kernel names and opcodes leaves here, not even in errors.

#[cfg(feature = "follow-ptx")]
pub mod follow;
mod placement;
#[cfg(feature = "compare")]
mod reach;

use std::fmt;

use memchr::memmem::{self, Finder};
use memchr::{memchr, memchr2, memrchr};
#[cfg(feature = "compare")]
pub use reach::{CodeDigests, code_digests};
use registry_model::layout::Place;

use crate::{Error, Result, limits};

/// A kernel that a PTX module defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PtxKernel {
    /// Its name, usually mangled.
    pub name: String,
    /// Its parameters, in order.
    pub params: Vec<Param>,
}

impl PtxKernel {
    /// Where the last parameter ends. The driver wants this, not rounded up.
    pub fn size(&self) -> u32 {
        self.params
            .last()
            .map_or(0, |param| param.offset + param.size)
    }
}

/// One parameter, and its place in the packed arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// The offset of its first byte in the packed arguments.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// The alignment of its slot.
    pub align: u32,
    /// The kind of type that the PTX declares it with.
    pub ty: Type,
}

impl Param {
    /// The bytes that the parameter takes in the packed arguments.
    pub fn place(&self) -> Place {
        Place {
            offset: self.offset,
            size: self.size,
        }
    }
}

/// The kind of a parameter; its width is [`Param::size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `.u8` to `.u64`. Compilers also write signed integers and pointers this way.
    Unsigned,
    /// `.s8` to `.s64`.
    Signed,
    /// `.f16` to `.f64`.
    Float,
    /// `.b8` to `.b128`: untyped.
    Bits,
    /// An integer marked `.ptr`.
    Pointer,
    /// An array or vector: how compilers write a struct.
    Aggregate,
    /// `.texref`, `.surfref` or `.samplerref`. The driver binds it, and it has no bytes.
    Reference,
}

/// `u32`, `f64`, `ptr`, or `[u8; 168]`.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = u64::from(self.size) * 8;
        match self.ty {
            Type::Unsigned => write!(f, "u{bits}"),
            Type::Signed => write!(f, "s{bits}"),
            Type::Float => write!(f, "f{bits}"),
            Type::Bits => write!(f, "b{bits}"),
            Type::Pointer => f.write_str("ptr"),
            Type::Reference => f.write_str("ref"),
            Type::Aggregate => write!(f, "[u8; {}]", self.size),
        }
    }
}

/// Every kernel that a module defines, in order. Their bodies are searched, not parsed.
pub fn kernels(text: &[u8]) -> Result<Vec<PtxKernel>> {
    let mut header = Tokens { text, at: 0 };
    if !header.next().starts_with(b".version") {
        return Err(Error::unknown(
            "text that does not start with a PTX version directive",
        ));
    }
    let sm = header.target().unwrap_or(0);
    let entries = Finder::new(".entry");
    let comments = Finder::new("/*");
    let mut kernels: Vec<PtxKernel> = Vec::new();
    // `at` is never inside a comment or a string.
    let mut at = 0;
    let mut entry = find_or_end(&entries, text, 0);
    let mut comment = find_or_end(&comments, text, 0);
    loop {
        if entry < at {
            entry = find_or_end(&entries, text, at);
        }
        if comment < at {
            comment = find_or_end(&comments, text, at);
        }
        if entry == text.len() {
            return Ok(kernels);
        }
        let hit = entry.min(comment);
        if let Some(end) = end_of_quoted(text, at, hit) {
            at = end;
        } else if hit == comment {
            at = end_of_block_comment(text, hit);
        } else {
            let mut tokens = Tokens { text, at: hit };
            if tokens.next() == b".entry"
                && let Some(kernel) = tokens.kernel(sm)?
            {
                kernels.push(kernel);
            }
            if kernels.len() > limits::KERNELS {
                return Err(Error::over_limit("the number of kernels", limits::KERNELS));
            }
            at = tokens.at;
        }
    }
}

/// The offset of the next match at or after `from`, or the length of the text if there is none.
fn find_or_end(finder: &Finder<'_>, text: &[u8], from: usize) -> usize {
    finder
        .find(&text[from..])
        .map_or(text.len(), |found| from + found)
}

/// If `hit` lies in a `//` comment or a string that starts at or after `from`, where that ends.
fn end_of_quoted(text: &[u8], from: usize, hit: usize) -> Option<usize> {
    let mut at = memrchr(b'\n', &text[from..hit]).map_or(from, |found| from + found);
    while at < hit {
        at += memchr2(b'/', b'"', &text[at..hit])? + 1;
        let end = match (text[at - 1], text[at]) {
            (b'"', _) => memchr2(b'"', b'\n', &text[at..]),
            (_, b'/') => memchr(b'\n', &text[at..]),
            _ => continue,
        };
        at = end.map_or(text.len(), |found| at + found + 1);
    }
    (at > hit).then_some(at)
}

fn end_of_block_comment(text: &[u8], start: usize) -> usize {
    memmem::find(&text[start + 2..], b"*/").map_or(text.len(), |found| start + found + 4)
}

struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    /// A directive, a name, a number, a string or one other byte; empty at the end.
    fn next(&mut self) -> &'a [u8] {
        let text = self.text;
        loop {
            let rest = &text[self.at..];
            match rest {
                [] => return rest,
                [b' ' | b'\t' | b'\r' | b'\n', ..] => self.at += 1,
                [b'/', b'/', ..] => self.at += memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', ..] => self.at = end_of_block_comment(text, self.at),
                [first, ..] => {
                    let mut length = 1;
                    if *first == b'.' || is_word(*first) {
                        while length < rest.len() && is_word(rest[length]) {
                            length += 1;
                        }
                    } else if *first == b'"' {
                        length += memchr2(b'"', b'\n', &rest[1..]).map_or(0, |end| end + 1);
                    }
                    self.at += length;
                    return &rest[..length];
                }
            }
        }
    }

    /// Takes the next token if it is `expected`.
    fn accept(&mut self, expected: &[u8]) -> bool {
        let start = self.at;
        let found = self.next() == expected;
        if !found {
            self.at = start;
        }
        found
    }

    /// The number in the `.target sm_90a` that follows the number of a `.version`.
    fn target(&mut self) -> Option<u32> {
        let (_major, _minor) = (self.next(), self.next());
        if !self.accept(b".target") {
            return None;
        }
        let (_, number) = str::from_utf8(self.next()).ok()?.split_once('_')?;
        number.trim_end_matches(['a', 'f']).parse().ok()
    }

    /// What follows an `.entry` of a module for `sm`; `None` if it only declares a kernel.
    fn kernel(&mut self, sm: u32) -> Result<Option<PtxKernel>> {
        let name = self.next();
        if !name.first().is_some_and(|&first| is_word(first)) {
            return Err(Error::damaged("a kernel has no name"));
        }
        if name.len() > limits::NAME_BYTES {
            return Err(Error::over_limit(
                "the length of a name",
                limits::NAME_BYTES,
            ));
        }
        let name = String::from_utf8_lossy(name).into_owned();
        let params = self
            .params(sm)
            .map_err(|error| error.within(format_args!("kernel `{name}`")))?;
        if self.accept(b";") {
            return Ok(None);
        }
        Ok(Some(PtxKernel { name, params }))
    }

    fn params(&mut self, sm: u32) -> Result<Vec<Param>> {
        let mut params = Vec::new();
        if !self.accept(b"(") || self.accept(b")") {
            return Ok(params);
        }
        loop {
            let number = params.len() + 1;
            let unknown = || Error::unknown(format_args!("the form of parameter {number}"));
            let (size, align, ty) = self.param().ok_or_else(unknown)?;
            if number > limits::ARGUMENTS {
                return Err(Error::over_limit(
                    "the number of parameters",
                    limits::ARGUMENTS,
                ));
            }
            params.push(Param {
                offset: 0,
                size,
                align,
                ty,
            });
            match self.next() {
                b"," => {}
                b")" => break,
                _ => return Err(unknown()),
            }
        }
        if placement::place(&mut params, sm) > limits::KERNARG_BYTES as u64 {
            return Err(Error::over_limit(
                "the size of the parameters",
                limits::KERNARG_BYTES,
            ));
        }
        Ok(params)
    }

    /// The size, alignment and type of one parameter.
    fn param(&mut self) -> Option<(u32, u32, Type)> {
        if self.next() != b".param" {
            return None;
        }
        let mut element = None;
        let mut align = None;
        let mut lanes = 1;
        let mut is_pointer = false;
        loop {
            match self.next() {
                b".align" => {
                    let stated = self.number().filter(|stated| stated.is_power_of_two())?;
                    // After `.ptr`, it is the alignment of what is pointed to.
                    if !is_pointer {
                        align = Some(stated);
                    }
                }
                b".ptr" => is_pointer = true,
                b".global" | b".const" | b".shared" | b".local" if is_pointer => {}
                b".texref" | b".samplerref" | b".surfref" if is_pointer => {}
                b".v2" => lanes = 2,
                b".v4" => lanes = 4,
                [b'.', name @ ..] if element.is_none() => element = Some(scalar(name)?),
                [first, ..] if is_word(*first) => break,
                _ => return None,
            }
        }
        let (width, mut ty) = element?;
        let mut size = width * lanes;
        // The assembler raises an alignment that is less than the type's own.
        let align = align.unwrap_or(1).max(size);
        if is_pointer {
            ty = Type::Pointer;
        } else if lanes > 1 {
            ty = Type::Aggregate;
        }
        while self.accept(b"[") {
            size = size.checked_mul(self.number()?)?;
            ty = Type::Aggregate;
            if !self.accept(b"]") {
                return None;
            }
        }
        Some((size, align, ty))
    }

    fn number(&mut self) -> Option<u32> {
        let word = str::from_utf8(self.next()).ok()?;
        let digits = word.strip_suffix('U').unwrap_or(word);
        match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => u32::from_str_radix(&digits[2..], 16).ok(),
            [b'0', b'b' | b'B', ..] => u32::from_str_radix(&digits[2..], 2).ok(),
            [b'0', ..] => u32::from_str_radix(digits, 8).ok(),
            _ => digits.parse().ok(),
        }
    }
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'%')
}

/// The width and kind of a type such as `u32`.
fn scalar(name: &[u8]) -> Option<(u32, Type)> {
    let (ty, bits) = match name {
        b"f16x2" | b"bf16x2" => return Some((4, Type::Aggregate)),
        b"texref" | b"surfref" | b"samplerref" => return Some((0, Type::Reference)),
        b"bf16" => return Some((2, Type::Float)),
        [b'u', bits @ ..] => (Type::Unsigned, bits),
        [b's', bits @ ..] => (Type::Signed, bits),
        [b'f', bits @ ..] => (Type::Float, bits),
        [b'b', bits @ ..] => (Type::Bits, bits),
        _ => return None,
    };
    let width = match bits {
        b"8" => 1,
        b"16" => 2,
        b"32" => 4,
        b"64" => 8,
        b"128" => 16,
        _ => return None,
    };
    Some((width, ty))
}
