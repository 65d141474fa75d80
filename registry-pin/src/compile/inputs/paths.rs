//! Reads dependency files, and gives each file one name.

use std::mem;
use std::path::{Component, Path, PathBuf};

use crate::compile::{CompileError, files};

/// The prerequisites in a dependency file, which has one rule in Make's syntax.
pub fn from_dependency_file(path: &Path) -> Result<Vec<PathBuf>, CompileError> {
    Ok(prerequisites(&String::from_utf8_lossy(&files::read(path)?)))
}

fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let (_, list) = rule.split_once(": ").unwrap_or_default();
    let mut paths = Vec::new();
    let mut word = String::new();
    let mut chars = list.chars().chain([' ']).peekable();
    while let Some(char) = chars.next() {
        match (char, chars.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => word.extend(chars.next()),
            ('\\', Some('\r' | '\n')) => {}
            (' ' | '\r' | '\n', _) if word.is_empty() => {}
            (' ' | '\r' | '\n', _) => paths.push(mem::take(&mut word).into()),
            _ => word.push(char),
        }
    }
    paths
}

/// The one name of a file, which need not exist: relative if it is the package's.
pub fn name_of(path: &Path, root: &Path) -> PathBuf {
    let path = without_dots(path.strip_prefix(root).unwrap_or(path), root);
    if path.is_relative() {
        return path;
    }
    // A symbolic link may lead into the package, or be the way by which `root` reaches it.
    let Ok(real_root) = root.canonicalize() else {
        return path;
    };
    let folders: Vec<&Path> = path.ancestors().collect();
    for folder in folders.into_iter().rev() {
        if let Ok(real) = folder.canonicalize()
            && let Ok(inside) = real.strip_prefix(&real_root)
            && let Ok(rest) = path.strip_prefix(folder)
        {
            return without_dots(&inside.join(rest), root);
        }
    }
    path
}

fn without_dots(path: &Path, root: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            // `..` after a symbolic link leads elsewhere than the names suggest.
            Component::ParentDir
                if short.file_name().is_some() && is_folder(&root.join(&short)) =>
            {
                short.pop();
            }
            _ => short.push(part),
        }
    }
    short
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_have_escapes_and_continued_lines() {
        let rule = "out: my\\ kernels/a.hip \\\n  cost$$.h \\\r\n C:\\rocm\\no\\#1.h\n";
        let expected = ["my kernels/a.hip", "cost$.h", "C:\\rocm\\no#1.h"];
        assert_eq!(prerequisites(rule), expected.map(PathBuf::from));
    }
}
