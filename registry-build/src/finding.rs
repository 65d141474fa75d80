//! What the audit has to say, and how it is shown.

use std::fmt;
use std::ops::Range;

use registry_model::text::printable;

/// A byte range of `Cargo.toml`.
pub(crate) type Span = Range<usize>;

/// How much of a long manifest line is shown on either side of a finding's place.
const EXCERPT_MARGIN: usize = 60;

/// One thing that is wrong. `Display` shows it in the manner of a compiler error.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of finding, such as `arg-size`. A code never changes its meaning.
    pub code: &'static str,
    /// Whether it fails the audit.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// What should have been there.
    pub expected: Option<String>,
    /// What was there.
    pub found: Option<String>,
    /// What to do about it.
    pub fix: String,
    /// The line of `Cargo.toml` that it concerns, counted from 1.
    pub line: usize,
    /// The column in that line, counted in characters from 1.
    pub column: usize,
    span: Span,
    excerpt: Excerpt,
}

/// Whether a [`Finding`] fails the audit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
    /// It would, but the kernel's `allow` names its code.
    Waived,
}

#[derive(Debug, Clone, Default)]
struct Excerpt {
    text: String,
    marked: Range<usize>,
}

impl Finding {
    pub(crate) fn new(code: &'static str, span: &Span, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            expected: None,
            found: None,
            fix: String::new(),
            line: 1,
            column: 1,
            span: span.clone(),
            excerpt: Excerpt::default(),
        }
    }

    pub(crate) fn expected(self, expected: impl Into<String>) -> Self {
        Self {
            expected: Some(expected.into()),
            ..self
        }
    }

    pub(crate) fn found(self, found: impl Into<String>) -> Self {
        Self {
            found: Some(found.into()),
            ..self
        }
    }

    pub(crate) fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Puts findings in the manifest's order, and gives each its line, column and excerpt.
pub(crate) fn locate(findings: &mut [Finding], manifest: &str) {
    findings.sort_by_key(|finding| finding.span.start);
    let (mut line, mut counted_to) = (1, 0);
    for finding in findings {
        let start = finding.span.start;
        line += manifest[counted_to..start].matches('\n').count();
        counted_to = start;

        let before = manifest[..start].rsplit('\n').next().unwrap_or_default();
        let rest = manifest[start..].lines().next().unwrap_or_default();
        let (marked, after) = rest.split_at(finding.span.len().min(rest.len()));
        finding.line = line;
        finding.column = before.chars().count() + 1;
        finding.excerpt = Excerpt::new(before, marked, after);
    }
}

impl Excerpt {
    fn new(before: &str, marked: &str, after: &str) -> Self {
        let mut text = match before.char_indices().nth_back(EXCERPT_MARGIN) {
            Some((cut, _)) => format!("...{}", &before[cut..]),
            None => before.to_owned(),
        };
        let start = text.chars().count();
        let end = start + marked.chars().count().clamp(1, EXCERPT_MARGIN);
        text.extend([marked, after]);
        if let Some((cut, _)) = text.char_indices().nth(end + EXCERPT_MARGIN) {
            text.replace_range(cut.., "...");
        }
        Self {
            text: text.replace('\t', " "),
            marked: start..end,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Waived => "waived",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gutter = " ".repeat(self.line.to_string().len());
        let Excerpt { text, marked } = &self.excerpt;
        writeln!(
            f,
            "{}[{}]: {}",
            self.severity,
            self.code,
            printable(&self.message)
        )?;
        writeln!(f, "{gutter}--> Cargo.toml:{}:{}", self.line, self.column)?;
        writeln!(f, "{gutter} |")?;
        writeln!(f, "{} | {text}", self.line)?;
        write!(
            f,
            "{gutter} | {}{}",
            " ".repeat(marked.start),
            "^".repeat(marked.len())
        )?;

        let notes = [
            ("expected", self.expected.as_deref()),
            ("found", self.found.as_deref()),
            ("help", Some(self.fix.as_str())),
        ];
        for (label, note) in notes {
            let mut lines = note.unwrap_or_default().lines().map(printable);
            if let Some(first) = lines.next() {
                write!(f, "\n{gutter} = {label}: {first}")?;
            }
            for line in lines {
                write!(f, "\n{gutter}   {line}")?;
            }
        }
        Ok(())
    }
}

/// `a, b, c and 9 more`: enough of a list to act on.
pub(crate) fn listing<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(SHOWN)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 byte`, `2 bytes`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
