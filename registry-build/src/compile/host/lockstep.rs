//! Warns of code that may rely on the lanes of a wave moving together, which on the CPU device
//! gives wrong numbers and no error.

use std::fs;
use std::path::{Path, PathBuf};

/// One warning for each of the package's files that has a `volatile` variable.
pub(super) fn warnings(root: &Path, inputs: &[PathBuf]) -> Vec<String> {
    let warning = |path: &PathBuf| {
        let line = first_volatile(&String::from_utf8_lossy(&fs::read(root.join(path)).ok()?))?;
        Some(format!(
            "{}:{line}: `volatile` does not synchronise threads on the CPU device, which runs them \
             one after another; use `__syncthreads()`, a shuffle or an atomic",
            path.display()
        ))
    };
    inputs
        .iter()
        .filter(|path| path.is_relative())
        .filter_map(warning)
        .collect()
}

fn first_volatile(text: &str) -> Option<usize> {
    let (mut rest, mut previous) = (text, "");
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| {
            rest[1..]
                .find(end)
                .map_or(rest.len(), |at| 1 + at + end.len())
        };
        let in_word = |char: char| char.is_alphanumeric() || char == '_';
        let length = if rest.starts_with("//") {
            through("\n")
        } else if rest.starts_with("/*") {
            through("*/")
        } else if in_word(first) {
            let word = rest.split(|char| !in_word(char)).next()?;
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
