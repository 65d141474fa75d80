//! Warns of code that may rely on the lanes of a wave moving together, which on the CPU device
//! gives wrong numbers and no error.

use std::fs;
use std::path::{Path, PathBuf};

/// One warning for each of the package's files that has a `volatile` variable.
pub(super) fn warnings(root: &Path, inputs: &[PathBuf]) -> Vec<String> {
    let mut warnings = Vec::new();
    for path in inputs {
        if path.is_relative() {
            warnings.extend(warning(root, path));
        }
    }
    warnings
}

fn warning(root: &Path, path: &Path) -> Option<String> {
    let text = fs::read(root.join(path)).ok()?;
    let line = first_volatile(&String::from_utf8_lossy(&text))?;
    Some(format!(
        "{}:{line}: `volatile` does not synchronise threads on the CPU device, which runs them \
         one after another; use `__syncthreads()`, a shuffle or an atomic",
        path.display()
    ))
}

/// The number of the first line with a `volatile` that is neither in a comment nor after `asm`.
fn first_volatile(text: &str) -> Option<usize> {
    let mut rest = text;
    let mut previous = "";
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            comment_length(rest, "\n")
        } else if rest.starts_with("/*") {
            comment_length(rest, "*/")
        } else if is_in_word(first) {
            let word = rest.split(|char| !is_in_word(char)).next()?;
            if word == "volatile" && previous.trim_matches('_') != "asm" {
                return Some(text[..text.len() - rest.len()].matches('\n').count() + 1);
            }
            previous = word;
            word.len()
        } else {
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    None
}

/// The length of the comment that starts `text`, including the `end` that closes it.
fn comment_length(text: &str, end: &str) -> usize {
    match text[1..].find(end) {
        Some(at) => 1 + at + end.len(),
        None => text.len(),
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_volatile_variable_counts() {
        let harmless = "// volatile\n/* é\nvolatile */ asm volatile(\"\"); int non_volatile;\n";
        assert_eq!(first_volatile(harmless), None);
        assert_eq!(
            first_volatile(&format!("{harmless}volatile float* s;")),
            Some(4)
        );
    }
}
