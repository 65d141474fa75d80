//! The flags for clang on the command line, whose paths are relative to where the command runs.

use std::path::{Path, PathBuf};

use crate::Failure;

pub struct Flags(Vec<Flag>);

enum Flag {
    /// `-I`, with its folder.
    Folder(PathBuf),
    /// The word after `-include`, if that is a file here and not a header to search for.
    Header(PathBuf),
    Other(String),
}

impl Flags {
    pub fn parse(words: &[String]) -> Result<Self, Failure> {
        let mut flags = Vec::new();
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            if let Some(joined) = word.strip_prefix("-I") {
                let folder = match joined {
                    "" => words.next().map_or("", String::as_str),
                    _ => joined,
                };
                let real = Path::new(folder).canonicalize().map_err(|error| {
                    let fix = "give the folder's path from where you run the command";
                    Failure::new(format_args!("`-I{folder}`: {error}; {fix}"))
                })?;
                flags.push(Flag::Folder(real));
                continue;
            }
            flags.push(Flag::Other(word.clone()));
            if word == "-include"
                && let Some(file) = words.next_if(|it| Path::new(it).is_file())
            {
                flags.push(Flag::Header(crate::files::real_path(file.as_ref())));
            }
        }
        Ok(Self(flags))
    }

    /// The words for clang, with each path as `spelling` gives it, or else absolute.
    pub fn spelt_with(&self, spelling: impl Fn(&Path) -> Option<String>) -> Vec<String> {
        let spell = |path: &Path| match spelling(path) {
            Some(text) if text.is_empty() => ".".to_owned(),
            Some(text) => text,
            None => path.display().to_string(),
        };
        let mut words = Vec::new();
        for flag in &self.0 {
            words.push(match flag {
                Flag::Folder(folder) => format!("-I{}", spell(folder)),
                Flag::Header(file) => spell(file),
                Flag::Other(word) => word.clone(),
            });
        }
        words
    }
}
