//! A kernel's arguments as a list, and as a picture of their bytes.

use registry_model::claim::{Claim, Kind};
use registry_model::text::printable;

use super::report::ArgJson;
use crate::output::style::DIM;
use crate::output::{join, table};

const BYTES_IN_ROW: usize = 32;
const PADDING: u8 = b'.';
const HIDDEN: u8 = b'#';

// These stand under an argument's bytes, for what the code does with them.
const UNCLAIMED: u8 = b' ';
const INTEGER: u8 = b'i';
const FLOAT: u8 = b'f';
const POINTER: u8 = b'p';
const WRITTEN: u8 = b'w';

/// An argument, and the character that stands for its bytes in the picture.
type Marked<'a> = (&'a ArgJson, u8);

/// Draws the list, and then the picture of a segment of `size` bytes.
pub fn render(args: &[ArgJson], hidden: &[ArgJson], claims: &[&Claim], size: u32) -> String {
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
    let uses = mark_uses(claims, bytes.len());
    format!(
        "{list}\n{}{}{}",
        draw_rows(&bytes, &uses),
        legend(
            &bytes,
            &[
                (PADDING, "padding or unused"),
                (HIDDEN, "hidden, filled by HIP")
            ]
        ),
        legend(
            &uses,
            &[
                (INTEGER, "integer"),
                (FLOAT, "float"),
                (POINTER, "pointer"),
                (WRITTEN, "written pointer")
            ]
        ),
    )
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

/// The character under each byte of the segment. Of claims that overlap, the later one shows.
fn mark_uses(claims: &[&Claim], size: usize) -> Vec<u8> {
    let mut uses = vec![UNCLAIMED; size];
    for claim in claims {
        let mark = match claim.kind {
            Kind::Integer => INTEGER,
            Kind::F16 | Kind::F32 | Kind::F64 => FLOAT,
            Kind::Pointer { written: false } => POINTER,
            Kind::Pointer { written: true } => WRITTEN,
        };
        if let Some(bytes) = uses.get_mut(claim.offset as usize..claim.end() as usize) {
            bytes.fill(mark);
        }
    }
    uses
}

/// Draws a line for each row of bytes, and under it their uses, if they have any. Equal rows that
/// follow each other are drawn once.
fn draw_rows(bytes: &[u8], uses: &[u8]) -> String {
    let rows = Vec::from_iter(bytes.chunks(BYTES_IN_ROW).zip(uses.chunks(BYTES_IN_ROW)));
    let mut text = String::new();
    let mut offset = 0;
    for equal_rows in rows.chunk_by(|a, b| a == b) {
        let (bytes, uses) = equal_rows[0];
        text += &format!("    {DIM}{offset:>9}{DIM:#}  {}", in_words(bytes));
        if equal_rows.len() > 1 {
            text += &format!("  {DIM}({} rows){DIM:#}", equal_rows.len());
        }
        text.push('\n');
        if uses.iter().any(|&mark| mark != UNCLAIMED) {
            text += &format!("{:15}{}\n", "", in_words(uses).trim_end());
        }
        offset += equal_rows.len() * BYTES_IN_ROW;
    }
    text
}

/// The marks, with a space after every eight.
fn in_words(marks: &[u8]) -> String {
    join(marks.chunks(8).map(String::from_utf8_lossy), " ")
}

/// A line with the meanings of those marks that were `drawn`.
fn legend(drawn: &[u8], meanings: &[(u8, &str)]) -> String {
    let mut keys = Vec::new();
    for &(mark, meaning) in meanings {
        if drawn.contains(&mark) {
            keys.push(format!("{} {meaning}", char::from(mark)));
        }
    }
    if keys.is_empty() {
        return String::new();
    }
    format!("{:15}{DIM}{}{DIM:#}\n", "", keys.join("    "))
}
