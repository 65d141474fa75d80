//! A kernel's arguments as a list, and as a picture of their bytes.

use registry_model::text::printable;

use super::report::Arg;
use crate::output::style::DIM;
use crate::output::table;

const ROW: usize = 32;
const PADDING: u8 = b'.';
const HIDDEN: u8 = b'#';

/// The list, then the picture of a segment of `size` bytes.
pub fn render(args: &[Arg], hidden: &[Arg], size: u32) -> String {
    let letters = (b'a'..=b'z').chain(b'A'..=b'Z').cycle();
    let marked: Vec<_> = args
        .iter()
        .zip(letters)
        .chain(hidden.iter().map(|a| (a, HIDDEN)))
        .collect();
    let rows = marked.iter().map(|&(arg, mark)| {
        let label = [&arg.type_name, &arg.name]
            .into_iter()
            .flatten()
            .map(|text| printable(text));
        [
            char::from(mark).to_string(),
            arg.offset.to_string(),
            arg.size.to_string(),
            printable(&arg.kind).into_owned(),
            label.collect::<Vec<_>>().join(" "),
        ]
    });
    let is_named = args
        .iter()
        .any(|arg| arg.name.is_some() || arg.type_name.is_some());
    let list = table(
        4,
        [
            "",
            ">offset",
            ">size",
            "kind",
            if is_named { "name" } else { "" },
        ],
        rows,
    );
    list + &picture(&marked, size as usize)
}

fn picture(marked: &[(&Arg, u8)], size: usize) -> String {
    let mut bytes = vec![PADDING; size];
    let mut spans: Vec<_> = marked
        .iter()
        .map(|(a, mark)| (a.offset as usize, a.size, mark))
        .collect();
    spans.sort();
    // Broken metadata may overlap its arguments, or put them past the end.
    let mut drawn = 0;
    for (offset, length, &mark) in spans {
        let end = (offset + length as usize).clamp(drawn, size);
        bytes[offset.clamp(drawn, end)..end].fill(mark);
        drawn = end;
    }

    let rows: Vec<_> = bytes.chunks(ROW).collect();
    let (mut text, mut offset) = (String::new(), 0);
    for run in rows.chunk_by(|a, b| a == b) {
        let words: Vec<_> = run[0].chunks(8).map(String::from_utf8_lossy).collect();
        text += &format!("    {DIM}{offset:>9}{DIM:#}  {}", words.join(" "));
        if run.len() > 1 {
            text += &format!("  {DIM}({} rows){DIM:#}", run.len());
        }
        text.push('\n');
        offset += run.len() * ROW;
    }
    let legend = [
        (PADDING, ". padding or unused"),
        (HIDDEN, "# hidden, filled by HIP"),
    ];
    let legend: Vec<_> = legend
        .iter()
        .filter(|key| bytes.contains(&key.0))
        .map(|key| key.1)
        .collect();
    if !legend.is_empty() {
        text += &format!("{:15}{DIM}{}{DIM:#}\n", "", legend.join("    "));
    }
    if text.is_empty() {
        text
    } else {
        format!("\n{text}")
    }
}
