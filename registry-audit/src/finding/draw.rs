//! Draws a finding as rustc draws an error, under the line of `Cargo.toml` that it concerns.
//!
//! One line with one mark is all that is ever drawn, and a crate for diagnostics would add a
//! twentieth to every user's cold build.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use anstyle::Style;
use registry_model::text::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Finding, WIDTH, wrap};

/// The parts of a finding that stand below the excerpt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Note {
    Expected,
    Found,
    Layouts,
    Help,
}

/// A line of the manifest.
#[derive(Debug, Clone, Default)]
pub(super) struct Excerpt {
    /// Findings share it, as one line can declare a thousand arguments.
    line: Arc<str>,
    /// The bytes of `line` that the finding is about.
    marked: Range<usize>,
}

/// Puts findings in the manifest's order, and gives each its line, column and excerpt.
pub fn locate(findings: &mut [Finding], manifest: &str) {
    findings.sort_by_key(|finding| finding.span.start);
    let mut findings = findings.iter_mut().peekable();
    let mut line_start = 0;
    for (index, whole_line) in manifest.split_inclusive('\n').enumerate() {
        let line_end = line_start + whole_line.len();
        let mut line = None;
        while let Some(finding) = findings.next_if(|finding| finding.span.start < line_end) {
            let line = line.get_or_insert_with(|| shown_line(whole_line));
            let start = (finding.span.start - line_start).min(line.len());
            let end = (finding.span.end - line_start).min(line.len());
            finding.line = index + 1;
            finding.column = line[..start].chars().count() + 1;
            finding.excerpt = Excerpt {
                line: Arc::clone(line),
                marked: start..end,
            };
        }
        line_start = line_end;
    }
}

/// A tab becomes one space, so that the drawing shows the column that the finding names.
fn shown_line(line: &str) -> Arc<str> {
    line.trim_end_matches(['\r', '\n'])
        .replace('\t', " ")
        .into()
}

impl Finding {
    /// What `Display` shows, but with another path for the manifest, and a style for the label
    /// and for the message.
    #[doc(hidden)]
    pub fn draw(&self, manifest: &str, label_style: Style, message_style: Style) -> String {
        let label = format!("{}[{}]", self.severity, self.code);
        let margin = label.len() + ": ".len();
        let message = wrap(&printable(&self.message), margin, margin);
        let Self { line, column, .. } = self;
        let gutter = " ".repeat(line.to_string().len());
        let (excerpt, carets) = self.excerpt.draw(WIDTH - gutter.len() - " | ".len());
        let mut text = format!(
            "{label_style}{label}{label_style:#}{message_style}: {message}{message_style:#}\n\
             {gutter}--> {manifest}:{line}:{column}\n\
             {gutter} |\n\
             {line} | {excerpt}\n\
             {gutter} | {carets}\n\
             {gutter} |"
        );
        for note in [Note::Expected, Note::Found, Note::Layouts, Note::Help] {
            let start = format!("{gutter} = {}: ", note.label());
            let lines = self.text_of(note, start.len());
            if !lines.is_empty() {
                text += &format!("\n{start}{lines}");
            }
        }
        text
    }

    /// The note's lines, broken to fit beside its label.
    fn text_of(&self, note: Note, margin: usize) -> String {
        let text = match note {
            Note::Expected => self.expected.as_deref(),
            Note::Found => self.found.as_deref(),
            Note::Layouts => self.drawing.as_deref(),
            Note::Help => Some(self.fix.as_str()),
        };
        let repeats_the_drawing =
            self.drawing.is_some() && matches!(note, Note::Expected | Note::Found);
        let mut lines = Vec::new();
        for line in text
            .unwrap_or_default()
            .lines()
            .skip(repeats_the_drawing.into())
        {
            let line = printable(line);
            if self.verbatim == Some(note) || note == Note::Layouts {
                lines.push(line.into_owned());
            } else {
                lines.push(wrap(&line, margin, margin));
            }
        }
        lines.join(&format!("\n{:margin$}", ""))
    }
}

impl Excerpt {
    /// As much of the line as fits in `room` columns around the mark, and the carets to put below it.
    fn draw(&self, room: usize) -> (String, String) {
        let Range { start, end } = self.marked;
        let [before, marked, after] =
            [0..start, start..end, end..self.line.len()].map(|part| printable(&self.line[part]));
        // A mark that is too long keeps its start, and a little of what is before it.
        let marked_width = marked.width().min(room - 4 * CUT.len());
        let around = room - marked_width;
        let room_before = match before.width() + CUT.len() <= around {
            true => around,
            false => around - after.width().min(around / 2),
        };
        let before = String::from_iter(shortened(before.chars().rev(), room_before).chars().rev());
        let indent = before.width();
        let rest = shortened(marked.chars().chain(after.chars()), room - indent);
        let carets = " ".repeat(indent) + &"^".repeat(marked_width.max(1));
        (before + &rest, carets)
    }
}

/// Stands for what is left out of a long line.
const CUT: &str = "...";

/// All of `text` if it fits in `room` columns, or else its start and [`CUT`].
fn shortened(text: impl Iterator<Item = char>, room: usize) -> String {
    let mut shown = String::new();
    let mut width = 0;
    let mut length_beside_cut = 0;
    for character in text {
        width += character.width().unwrap_or(0);
        if width > room {
            shown.truncate(length_beside_cut);
            return shown + CUT;
        }
        shown.push(character);
        if width + CUT.len() <= room {
            length_beside_cut = shown.len();
        }
    }
    shown
}

impl Note {
    fn label(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Found => "found",
            Self::Layouts => "note",
            Self::Help => "help",
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.draw("Cargo.toml", Style::new(), Style::new()))
    }
}
