//! A kernel's arguments as a list, and as a picture of their bytes.

use registry_model::text::printable;

use super::report::ArgJson;
use crate::output::style::DIM;
use crate::output::{join, table};

const BYTES_IN_ROW: usize = 32;
const PADDING: u8 = b'.';
const HIDDEN: u8 = b'#';

/// An argument, and the character that stands for its bytes in the picture.
type Marked<'a> = (&'a ArgJson, u8);

/// Draws the list, and then the picture of a segment of `size` bytes.
pub fn render(args: &[ArgJson], hidden: &[ArgJson], size: u32) -> String {
    let letters = (b'a'..=b'z').chain(b'A'..=b'Z').cycle();
    let mut marked: Vec<Marked<'_>> = args.iter().zip(letters).collect();
    for arg in hidden {
        marked.push((arg, HIDDEN));
    }
    let has_names = args
        .iter()
        .any(|arg| arg.name.is_some() || arg.type_name.is_some());
    let name_heading = if has_names { "name" } else { "" };
    let headings = ["", ">offset", ">size", "kind", name_heading];
    let list = table(4, headings, marked.iter().map(cells));

    let bytes = mark_bytes(&marked, size as usize);
    if bytes.is_empty() {
        return list;
    }
    format!("{list}\n{}{}", draw_rows(&bytes), legend(&bytes))
}

fn cells(&(arg, mark): &Marked<'_>) -> [String; 5] {
    let declaration = arg.type_name.iter().chain(&arg.name);
    [
        char::from(mark).to_string(),
        arg.offset.to_string(),
        arg.size.to_string(),
        printable(&arg.kind).into_owned(),
        printable(&join(declaration, " ")).into_owned(),
    ]
}

/// The character for each byte of the segment.
fn mark_bytes(marked: &[Marked<'_>], size: usize) -> Vec<u8> {
    let mut in_order = marked.to_vec();
    in_order.sort_by_key(|&(arg, mark)| (arg.offset, arg.size, mark));
    let mut bytes = vec![PADDING; size];
    let mut drawn = 0;
    for (arg, mark) in in_order {
        // Broken metadata may overlap its arguments, or put them past the end.
        let offset = arg.offset as usize;
        let end = (offset + arg.size as usize).clamp(drawn, size);
        let start = offset.clamp(drawn, end);
        bytes[start..end].fill(mark);
        drawn = end;
    }
    bytes
}

/// Draws a line for each row of bytes. Equal rows that follow each other share one line.
fn draw_rows(bytes: &[u8]) -> String {
    let rows: Vec<_> = bytes.chunks(BYTES_IN_ROW).collect();
    let mut text = String::new();
    let mut offset = 0;
    for equal_rows in rows.chunk_by(|a, b| a == b) {
        let words = equal_rows[0].chunks(8).map(String::from_utf8_lossy);
        text += &format!("    {DIM}{offset:>9}{DIM:#}  {}", join(words, " "));
        if equal_rows.len() > 1 {
            text += &format!("  {DIM}({} rows){DIM:#}", equal_rows.len());
        }
        text.push('\n');
        offset += equal_rows.len() * BYTES_IN_ROW;
    }
    text
}

fn legend(bytes: &[u8]) -> String {
    let mut keys = Vec::new();
    if bytes.contains(&PADDING) {
        keys.push(". padding or unused");
    }
    if bytes.contains(&HIDDEN) {
        keys.push("# hidden, filled by HIP");
    }
    if keys.is_empty() {
        return String::new();
    }
    format!("{:15}{DIM}{}{DIM:#}\n", "", keys.join("    "))
}
