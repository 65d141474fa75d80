//! Puts text from a binary into Markdown, where it must not end its line or become markup.

use registry_model::text::printable;

pub(super) fn code_span(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}

pub(super) fn code_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut spans = Vec::new();
    for item in items {
        spans.push(code_span(item.as_ref()));
    }
    spans.join(", ")
}

pub(super) fn plain_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '`' => continue,
            '\\' | '[' | ']' | '<' | '*' | '_' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}

/// Text of several lines, which keeps its lines and paragraphs and has no other markup.
pub(super) fn paragraphs(text: &str) -> String {
    let mut escaped = String::new();
    let mut separator = "";
    // An indented line would be a doctest.
    for line in text.trim().lines().map(str::trim) {
        if line.is_empty() {
            separator = "\n\n";
            continue;
        }
        escaped += separator;
        for character in printable(line).chars() {
            if character.is_ascii_punctuation() {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        separator = "\\\n";
    }
    escaped
}
