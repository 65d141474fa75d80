//! What the audit has to say.

mod draw;
mod groups;
mod layouts;
mod list;
mod wrap;

use std::fmt;
use std::ops::Range;

use registry_model::wording::listing;

pub use registry_model::finding::Code;

use draw::Excerpt;
pub use draw::Note;
pub use draw::locate;
pub use groups::{distinct, first_lines, grouped, subject, verb};
pub use layouts::Layout;
pub use layouts::side_by_side;
pub use list::Findings;
pub use list::PassedCheck;
pub use wrap::{WIDTH, wrap};

/// A byte range of `Cargo.toml`.
pub type Span = Range<usize>;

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
    /// The two layouts that `expected` and `found` start with, drawn for a person to read.
    drawing: Option<String>,
    /// The note whose lines must not be broken, if there is one.
    verbatim: Option<Note>,
}

/// Whether a [`Finding`] fails the audit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The audit fails.
    Error,
    /// The audit passes.
    Warning,
    /// The audit would fail, but the kernel's `allow` names the finding's code.
    Waived,
}

// Users see this type through `registry-build`, and only read it.
#[doc(hidden)]
impl Finding {
    pub fn new(code: Code, span: &Span, message: impl Into<String>) -> Self {
        Self {
            code: code.as_str(),
            severity: Severity::Error,
            message: message.into(),
            expected: None,
            found: None,
            fix: String::new(),
            line: 1,
            column: 1,
            span: span.clone(),
            excerpt: Excerpt::default(),
            drawing: None,
            verbatim: None,
        }
    }

    pub fn expected(self, expected: impl Into<String>) -> Self {
        Self {
            expected: Some(expected.into()),
            ..self
        }
    }

    pub fn found(self, found: impl Into<String>) -> Self {
        Self {
            found: Some(found.into()),
            ..self
        }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    /// Gives two layouts as what was expected and found.
    pub fn layouts(mut self, expected: Layout, found: Layout) -> Self {
        self.drawing = Some(layouts::draw(["expected", "found"], &expected, &found));
        self.expected(expected.to_string()).found(found.to_string())
    }

    /// Takes over what `cause` expected and found.
    pub fn sides_of(self, cause: Self) -> Self {
        Self {
            expected: cause.expected,
            found: cause.found,
            drawing: cause.drawing,
            ..self
        }
    }

    /// Gives what a compiler printed as what was found.
    pub fn compiler_output(mut self, output: &str) -> Self {
        self.keep_lines_whole(Note::Found);
        self.found(format!("this output:\n{output}"))
    }

    /// Shows the lines of `note` as they are, however long.
    pub fn keep_lines_whole(&mut self, note: Note) {
        self.verbatim = Some(note);
    }

    /// Lists the kernels that it is about under `found`, if its [`subject`] only counts them.
    pub fn kernels(self, names: &[&str]) -> Self {
        if groups::are_few_and_short(names) {
            return self;
        }
        let list = format!("the kernels are {}", listing(names));
        match &self.found {
            Some(found) => {
                let found = format!("{found}\n{list}");
                self.found(found)
            }
            None => self.found(list),
        }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn has_code(&self, code: Code) -> bool {
        self.code == code.as_str()
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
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
