//! Learns which files a compiler read.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, mem};

use super::{CompileError, files};

/// The prerequisites in a dependency file, which has one rule in Make's syntax.
pub(super) fn from_dependency_file(path: &Path) -> Result<Vec<PathBuf>, CompileError> {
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

/// An assembly file and all that it includes, which clang does not report.
pub(super) fn of_assembly(root: &Path, source: &Path, search: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = vec![source.to_owned()];
    let mut next = 0;
    while let Some(file) = found.get(next) {
        let text = fs::read(root.join(file)).unwrap_or_default();
        for line in String::from_utf8_lossy(&text).lines() {
            if let Some(name) = included_name(line)
                && let Some(path) = find_included(root, name, search)
                && !found.contains(&path)
            {
                found.push(path);
            }
        }
        next += 1;
    }
    found
}

/// Looks for an included file as the assembler does: in `root`, and then in each folder of `search`.
fn find_included(root: &Path, name: &str, search: &[PathBuf]) -> Option<PathBuf> {
    let mut candidates = vec![PathBuf::from(name)];
    for folder in search {
        candidates.push(folder.join(name));
    }
    candidates
        .into_iter()
        .find(|path| root.join(path).is_file())
}

fn included_name(line: &str) -> Option<&str> {
    let (_, rest) = line
        .split_once(".include")
        .or_else(|| line.split_once(".incbin"))?;
    rest.trim_start().strip_prefix('"')?.split('"').next()
}

/// Gives each file one name, relative if it is the package's, and leaves out what we generated.
pub(super) fn tidy(paths: Vec<PathBuf>, root: &Path, work: &Path) -> Vec<PathBuf> {
    let mut names = BTreeSet::new();
    for path in &paths {
        if !path.starts_with(work) {
            names.insert(shortest_name(path, root));
        }
    }
    names.into_iter().collect()
}

fn shortest_name(path: &Path, root: &Path) -> PathBuf {
    let path = path.strip_prefix(root).unwrap_or(path);
    let short = without_dots(path);
    // `..` after a symbolic link leads elsewhere than the names suggest.
    if short == path || root.join(&short).canonicalize().ok() == root.join(path).canonicalize().ok()
    {
        short
    } else {
        path.to_owned()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() => _ = short.pop(),
            _ => short.push(part),
        }
    }
    short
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
