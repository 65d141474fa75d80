//! Everything that reaches the terminal. No other module prints, because `println!`
//! panics on a closed pipe.
//!
//! Text is written with the [`style`]s in it, and they are removed unless the stream is a terminal
//! and `NO_COLOR` is unset. A name from a file must pass through `printable` or [`path`] first.

mod brief;
pub mod changes;
pub mod csv;
pub mod findings;
mod json;
mod progress;
mod table;

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use progress::Progress;
pub use registry_model::names::demangle;
use registry_model::text::printable;
pub use table::table;

use crate::Failure;

/// The styles of text. One is used as `format!("{GOOD}yes{GOOD:#}")`.
pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const HEADING: Style = Style::new().bold();
    pub const DIM: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
}

/// `--format`, for a command that reports.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// `--format`, for a command that checks.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Csv,
}

static CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether the reader of standard output has gone, as `head` does. Printing is then no error, so
/// that the exit status still tells what was found.
pub fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

/// Writes styled text to standard output, adding no newline.
pub fn print(text: &str) -> Result<(), Failure> {
    // The text is stripped in one piece, as a stripping stream makes a system call for each line.
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => {
            print_plain(anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => write_out(anstream::stdout().lock(), text.as_bytes()),
    }
}

/// Writes bytes to standard output as they are.
pub fn print_plain(bytes: &[u8]) -> Result<(), Failure> {
    write_out(io::stdout().lock(), bytes)
}

/// Writes a value to standard output as one line of JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    check_written(json::write_line(io::stdout().lock(), value))
}

fn write_out(mut stream: impl Write, bytes: &[u8]) -> Result<(), Failure> {
    check_written(stream.write_all(bytes).and_then(|()| stream.flush()))
}

fn check_written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(error) => Err(Failure::new(format_args!(
            "cannot write the output: {error}"
        ))),
        Ok(()) => Ok(()),
    }
}

/// Writes styled text to standard error, adding no newline.
pub fn eprint(text: &str) {
    // There is nowhere left to report a failure.
    _ = anstream::stderr().write_all(text.as_bytes());
}

/// Writes `error: MESSAGE` to standard error.
pub fn error(message: impl fmt::Display) {
    eprint(&format!("{0}error{0:#}: {message}\n", style::BAD));
}

/// Writes `warning: MESSAGE` to standard error.
pub fn warning(message: impl fmt::Display) {
    eprint(&format!("{0}warning{0:#}: {message}\n", style::WARNING));
}

/// A whole line: `label`, and beside it `text` in `style`, made safe and broken to fit a terminal.
pub fn wrapped(label: &str, text: &str, style: anstyle::Style) -> String {
    let column = label.chars().count();
    let text = registry_audit::finding::wrap(&printable(text), column, column);
    format!("{label}{style}{text}{style:#}\n")
}

/// A path as it is safe to show.
pub fn path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A path as JSON has it. A relative one uses `/` on every system, as in the lock.
pub fn portable_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    if path.is_absolute() {
        return text.into_owned();
    }
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// The items as text, with `separator` between them.
pub fn join(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}

/// The items as text, with commas between them.
pub fn list(items: impl IntoIterator<Item: ToString>) -> String {
    join(items, ", ")
}

/// A number and its noun, such as `1 kernel` or `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A size for a person to read, such as `512 B`, `4.3 kB` or `142 MB`.
pub fn size(bytes: u64) -> String {
    let mut value = bytes as f64;
    for unit in ["B", "kB", "MB"] {
        if value < 999.5 {
            let decimals = usize::from(unit != "B" && value < 9.95);
            return format!("{value:.decimals$} {unit}");
        }
        value /= 1000.0;
    }
    format!("{value:.1} GB")
}
