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
        for name in String::from_utf8_lossy(&text)
            .lines()
            .filter_map(included_name)
        {
            let folders = [Path::new("")]
                .into_iter()
                .chain(search.iter().map(PathBuf::as_path));
            let path = folders
                .map(|folder| folder.join(name))
                .find(|path| root.join(path).is_file());
            found.extend(path.filter(|path| !found.contains(path)));
        }
        next += 1;
    }
    found
}

fn included_name(line: &str) -> Option<&str> {
    let (_, rest) = line
        .split_once(".include")
        .or_else(|| line.split_once(".incbin"))?;
    rest.trim_start().strip_prefix('"')?.split('"').next()
}

/// Gives each file one name, relative if it is the package's, and leaves out what we generated.
pub(super) fn tidy(paths: Vec<PathBuf>, root: &Path, work: &Path) -> Vec<PathBuf> {
    let paths = paths
        .iter()
        .filter(|path| !path.starts_with(work))
        .map(|path| {
            let path = path.strip_prefix(root).unwrap_or(path);
            let short = without_dots(path);
            // `..` after a symbolic link leads elsewhere than the names suggest.
            let real = |path: &Path| root.join(path).canonicalize().ok();
            if short == path || real(&short) == real(path) {
                short
            } else {
                path.to_owned()
            }
        });
    paths.collect::<BTreeSet<_>>().into_iter().collect()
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
