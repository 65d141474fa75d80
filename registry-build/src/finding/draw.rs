//! Draws a finding as rustc draws an error, under the line of `Cargo.toml` that it concerns.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use registry_model::text::printable;

use super::{Finding, Severity};

/// A line of the manifest.
#[derive(Debug, Clone, Default)]
pub(super) struct Excerpt {
    /// Findings share it, as one line can declare a thousand arguments.
    line: Arc<str>,
    /// The bytes of `line` that the finding is about.
    marked: Range<usize>,
}

/// Puts findings in the manifest's order, and gives each its line, column and excerpt.
pub(crate) fn locate(findings: &mut [Finding], manifest: &str) {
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

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Waived => Level::WARNING.with_name("waived"),
        };
        let snippet = Snippet::source(&*self.excerpt.line)
            .path("Cargo.toml")
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.excerpt.marked.clone()));
        let mut group = level
            .primary_title(printable(&self.message))
            .id(self.code)
            .element(snippet);

        let notes = [
            ("expected", self.expected.as_deref()),
            ("found", self.found.as_deref()),
            ("help", Some(self.fix.as_str())),
        ];
        for (label, note) in notes {
            let lines: Vec<_> = note.unwrap_or_default().lines().map(printable).collect();
            if !lines.is_empty() {
                group = group.element(Level::NOTE.with_name(label).message(lines.join("\n")));
            }
        }
        f.write_str(&Renderer::plain().render(&[group]))
    }
}
