//! A source's flags, as clang comes to see them.

use std::path::{Path, PathBuf};

use registry_model::text::decode_lossy;

use super::{CompileError, files};

/// How deep one `@FILE` may lie in others. It ends the reading of a file that names itself.
const MAX_NESTING: usize = 16;

/// Flags in which each `@FILE` has been replaced by its words.
#[derive(Debug, Default)]
pub(super) struct Flags {
    pub words: Vec<String>,
    /// The files that the words came from.
    pub files: Vec<PathBuf>,
}

impl Flags {
    pub(super) fn read(flags: &[String], root: &Path) -> Result<Self, CompileError> {
        let mut read = Self::default();
        read.add(flags, root, 0)?;
        Ok(read)
    }

    fn add(&mut self, flags: &[String], root: &Path, nesting: usize) -> Result<(), CompileError> {
        for flag in flags {
            if let Some(list) = flag.strip_prefix("-Wp,").or(flag.strip_prefix("-Wa,")) {
                let wrapper = if flag.starts_with("-Wp,") {
                    "-Xpreprocessor"
                } else {
                    "-Xassembler"
                };
                for word in list.split(',') {
                    self.add(&[wrapper.to_owned(), word.to_owned()], root, nesting)?;
                }
            } else if let Some(word) = flag.strip_prefix("-Xclang=") {
                self.add(&["-Xclang".to_owned(), word.to_owned()], root, nesting)?;
            } else if let Some(file) = flag.strip_prefix('@') {
                if nesting == MAX_NESTING {
                    return Err(CompileError::new(format!("`{flag}` includes itself"))
                        .with_fix("put its flags in `flags`"));
                }
                let bytes = files::read(&root.join(file))?;
                self.files.push(file.into());
                self.add(&split_words(&decode_lossy(&bytes)), root, nesting + 1)?;
            } else {
                self.words.push(flag.clone());
            }
        }
        Ok(())
    }

    /// The words without the wrappers that only pass a flag on.
    pub(super) fn spelt_out(&self) -> Vec<String> {
        const WRAPPERS: [&str; 4] = ["-Xclang", "-Xpreprocessor", "-Xassembler", "-Xarch_device"];
        let mut words = self.words.clone();
        words.retain(|word| !WRAPPERS.contains(&word.as_str()));
        words
    }

    /// The words that clang's driver acts on when it compiles for `processor`. It chooses the device
    /// libraries by these alone.
    pub(super) fn of_the_driver(&self, processor: &str) -> Vec<&str> {
        let mut kept = Vec::new();
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            match word.strip_prefix("-Xarch_") {
                Some(side) if side == "device" || side == processor => {}
                _ if word.starts_with("-X") || word == "-mllvm" => _ = words.next(),
                _ => kept.push(word.as_str()),
            }
        }
        kept
    }
}

/// Splits a file of flags as clang does: at white space, except in quotes or after a backslash.
fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(char) = chars.next() {
        match (char, quote) {
            ('\\', _) => word.extend(chars.next()),
            ('"' | '\'', None) => quote = Some(char),
            (_, Some(end)) if char == end => quote = None,
            (_, None) if char.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(char),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn wrapped_flags_and_files_of_flags_are_spelt_out() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a"), "'-DA=1 + 2'\n  @b").unwrap();
        fs::write(root.path().join("b"), r#"-DB=\"x\" "-DC='y'""#).unwrap();
        let flags =
            ["@a", "-Wp,-DD,-UE", "-Xclang", "-include", "-Xclang", "f.h"].map(String::from);
        assert_eq!(
            Flags::read(&flags, root.path())
                .unwrap()
                .spelt_out()
                .join("|"),
            "-DA=1 + 2|-DB=\"x\"|-DC='y'|-DD|-UE|-include|f.h"
        );

        fs::write(root.path().join("b"), "@a").unwrap();
        let error = Flags::read(&flags, root.path()).unwrap_err();
        assert!(error.message.contains("includes itself"), "{error}");
    }
}
