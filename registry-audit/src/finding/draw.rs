//! Draws a finding as rustc draws an error, under the line of `Cargo.toml` that it concerns.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::renderer::Style;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use registry_model::text::printable;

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
        let snippet = Snippet::source(&*self.excerpt.line)
            .path(manifest)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.excerpt.marked.clone()));
        // The title is written below, as the renderer would not indent its second line.
        let mut group = Group::with_level(Level::ERROR).element(snippet);
        for note in [Note::Expected, Note::Found, Note::Layouts, Note::Help] {
            let text = self.text_of(note);
            if !text.is_empty() {
                group = group.element(Level::NOTE.with_name(note.label()).message(text));
            }
        }
        let body = Renderer::plain().term_width(WIDTH).render(&[group]);

        let label = format!("{}[{}]", self.severity, self.code);
        let margin = label.len() + ": ".len();
        let message = wrap(&printable(&self.message), margin, margin);
        format!(
            "{label_style}{label}{label_style:#}{message_style}: {message}{message_style:#}\n{body}"
        )
    }

    /// The note's lines, broken to fit beside its label.
    fn text_of(&self, note: Note) -> String {
        let text = match note {
            Note::Expected => self.expected.as_deref(),
            Note::Found => self.found.as_deref(),
            Note::Layouts => self.drawing.as_deref(),
            Note::Help => Some(self.fix.as_str()),
        };
        let repeats_the_drawing =
            self.drawing.is_some() && matches!(note, Note::Expected | Note::Found);
        let margin = format!("{} = {}: ", self.line, note.label()).len();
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
                // The renderer indents each line to the margin.
                let wrapped = wrap(&line, margin, margin);
                lines.push(wrapped.replace(&format!("\n{:margin$}", ""), "\n"));
            }
        }
        lines.join("\n")
    }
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
