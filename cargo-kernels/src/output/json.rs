//! JSON that is all ASCII, so that no name in it can act on a terminal.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// A report can take tens of megabytes, so it is written in pieces of this size and never held whole.
const BUFFER_SIZE: usize = 64 << 10;

/// Writes a value as one line.
pub fn write_line(stream: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut stream = BufWriter::with_capacity(BUFFER_SIZE, stream);
    value.serialize(&mut Serializer::with_formatter(&mut stream, Ascii))?;
    stream.write_all(b"\n")?;
    stream.flush()
}

struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        stream: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.is_ascii() {
            return stream.write_all(text.as_bytes());
        }
        for unit in text.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => stream.write_all(&[byte])?,
                _ => write!(stream, "\\u{unit:04x}")?,
            }
        }
        Ok(())
    }

    /// In text that is JSON already, only the strings can hold anything but ASCII.
    fn write_raw_fragment<W: Write + ?Sized>(
        &mut self,
        stream: &mut W,
        json: &str,
    ) -> io::Result<()> {
        self.write_string_fragment(stream, json)
    }
}
