//! Makes the text of one call of `printf`, as the GNU C library would.

use std::ffi::c_long;
use std::fmt;

use registry_model::text::printable;

use super::numbers::{self, Number};

/// The greatest width or precision of a conversion.
const WIDEST: usize = 4096;

/// One conversion, such as `%-8.3f`.
#[derive(Default)]
pub struct Conversion {
    pub is_left_aligned: bool,
    pub pads_with_zeros: bool,
    /// The flag `#`.
    pub is_alternate: bool,
    /// What a number that is not negative starts with.
    pub plus_sign: &'static str,
    pub width: usize,
    pub precision: Option<usize>,
    /// The bits of an integer argument.
    pub bits: u32,
    pub letter: u8,
}

/// The format and the arguments of a call. Each starts at a multiple of eight bytes.
struct Arguments<'a>(&'a [u8]);

impl<'a> Arguments<'a> {
    fn word(&mut self) -> Result<u64, Refusal> {
        let (word, rest) = self.0.split_first_chunk().ok_or(Refusal::NoArgument)?;
        self.0 = rest;
        Ok(u64::from_le_bytes(*word))
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        let padded = self.0.split_off(..(length + 1).next_multiple_of(8))?;
        Some(&padded[..length])
    }
}

/// Why a conversion has no text.
enum Refusal {
    NoArgument,
    Unknown,
    TooWide,
    /// HIP takes the length of the printed text for that of the argument.
    PaddedString,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoArgument => f.write_str("has no argument"),
            Self::Unknown => f.write_str("is not known"),
            Self::TooWide => write!(f, "has a width or a precision over {WIDEST}"),
            Self::PaddedString => f.write_str(
                "changes its string's length, so that HIP would misread the later arguments; \
                 end the call there",
            ),
        }
    }
}

/// The error names a conversion whose text C leaves open, or that is not modelled.
pub fn format(call: &[u8]) -> Result<Vec<u8>, String> {
    let mut arguments = Arguments(call);
    let mut format = arguments.string().unwrap_or_default();
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || take(&mut format, "%") {
            text.push(byte);
            continue;
        }
        let start = format;
        text.extend(convert(&mut format, &mut arguments).map_err(|refusal| {
            let read = String::from_utf8_lossy(&start[..start.len() - format.len()]);
            format!("`%{}` in a `printf`, which {refusal}", printable(&read))
        })?);
    }
    Ok(text)
}

/// Reads one conversion from just after its `%`, and gives its text.
fn convert(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<Vec<u8>, Refusal> {
    let conversion = Conversion::read(format, arguments)?;
    Ok(match conversion.letter {
        b'c' => conversion.pad(&[arguments.word()? as u8]),
        b's' => {
            let string = arguments.string().ok_or(Refusal::NoArgument)?;
            let length = conversion.precision.unwrap_or(usize::MAX);
            let text = conversion.pad(&string[..string.len().min(length)]);
            if text.len() / 8 != string.len() / 8 && !arguments.0.is_empty() {
                return Err(Refusal::PaddedString);
            }
            text
        }
        b'p' => match arguments.word()? {
            0 => conversion.pad(b"(nil)"),
            address => conversion.pad(format!("{address:#x}").as_bytes()),
        },
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
            conversion.pad_number(numbers::integer(&conversion, arguments.word()?))
        }
        b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
            let value = f64::from_bits(arguments.word()?);
            conversion.pad_number(numbers::real(&conversion, value))
        }
        _ => return Err(Refusal::Unknown),
    })
}

impl Conversion {
    fn read(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<Self, Refusal> {
        let mut conversion = Self::default();
        while let Some(flag @ (b'-' | b'0' | b'#' | b'+' | b' ')) = format.first() {
            match flag {
                b'-' => conversion.is_left_aligned = true,
                b'0' => conversion.pads_with_zeros = true,
                b'#' => conversion.is_alternate = true,
                b' ' if conversion.plus_sign.is_empty() => conversion.plus_sign = " ",
                b'+' => conversion.plus_sign = "+",
                _ => {}
            }
            format.split_off_first();
        }
        let width = read_count(format, arguments)?;
        conversion.is_left_aligned |= width < 0;
        conversion.width = width.unsigned_abs() as usize;
        if take(format, ".") {
            conversion.precision = read_count(format, arguments)?.try_into().ok();
        }
        conversion.bits = read_length(format);
        conversion.letter = *format.split_off_first().ok_or(Refusal::Unknown)?;

        if matches!(conversion.letter, b'c' | b's') && conversion.bits != 32 {
            Err(Refusal::Unknown)
        } else if conversion.width.max(conversion.precision.unwrap_or(0)) > WIDEST {
            Err(Refusal::TooWide)
        } else {
            Ok(conversion)
        }
    }

    fn pad(&self, text: &[u8]) -> Vec<u8> {
        let spaces = vec![b' '; self.width.saturating_sub(text.len())];
        if self.is_left_aligned {
            [text, &spaces].concat()
        } else {
            [&spaces, text].concat()
        }
    }

    fn pad_number(&self, number: Number) -> Vec<u8> {
        let Number { prefix, digits, .. } = &number;
        let width = if self.pads_with_zeros && number.may_have_zeros && !self.is_left_aligned {
            self.width.saturating_sub(prefix.len())
        } else {
            0
        };
        let mut text = format!("{prefix}{digits:0>width$}");
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        self.pad(text.as_bytes())
    }
}

/// A width or a precision: digits, which may be none, or a `*` that takes an argument.
fn read_count(format: &mut &[u8], arguments: &mut Arguments<'_>) -> Result<i32, Refusal> {
    if take(format, "*") {
        return Ok(arguments.word()? as i32);
    }
    let mut count = 0i32;
    while let Some(digit @ b'0'..=b'9') = format.first() {
        count = count
            .saturating_mul(10)
            .saturating_add((digit - b'0').into());
        format.split_off_first();
    }
    Ok(count)
}

/// The bits of the integer that a modifier such as `ll` stands for.
fn read_length(format: &mut &[u8]) -> u32 {
    // HIP hands the format to the host's C library, so `l` is as wide as the host's `long`.
    let lengths = [
        ("hh", 8),
        ("h", 16),
        ("ll", 64),
        ("l", c_long::BITS),
        ("j", 64),
        ("z", 64),
        ("t", 64),
    ];
    for (modifier, bits) in lengths {
        if take(format, modifier) {
            return bits;
        }
    }
    32
}

/// Whether `format` starts with `start`, which is then removed.
fn take(format: &mut &[u8], start: &str) -> bool {
    let rest = format.strip_prefix(start.as_bytes());
    *format = rest.unwrap_or(format);
    rest.is_some()
}
