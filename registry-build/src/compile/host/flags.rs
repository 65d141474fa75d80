//! Which of a source's flags for the GPU the host's compiler gets: those that change its meaning.

use std::path::Path;

use super::{CompileError, files};

/// Flags for the preprocessor. The value is joined to the flag, or is the next word.
const WITH_VALUE: [&str; 13] = [
    "-D",
    "-U",
    "-I",
    "-idirafter",
    "-imacros",
    "-include",
    "-iquote",
    "-isystem",
    "--define-macro",
    "--imacros",
    "--include",
    "--include-directory",
    "--undefine-macro",
];

/// The starts of the flags that g++ and clang++ take as they are.
const OF_THE_LANGUAGE: [&str; 16] = [
    "-std=c++2",
    "-std=gnu++2",
    "--std=c++2",
    "--std=gnu++2",
    "-fsigned-char",
    "-fno-signed-char",
    "-funsigned-char",
    "-fno-unsigned-char",
    "-fshort-enums",
    "-fno-short-enums",
    "-fshort-wchar",
    "-fno-short-wchar",
    "-fstrict-overflow",
    "-fno-strict-overflow",
    "-fpack-struct=",
    "-fno-pack-struct",
];

/// How deep one `@FILE` may lie in others. It ends the reading of a file that names itself.
const MAX_NESTING: usize = 16;

/// The flags as clang's front end sees them: with each `@FILE` replaced by its words, and without
/// the wrappers that only pass a flag on.
pub(super) fn spelt_out(flags: &[String], root: &Path) -> Result<Vec<String>, CompileError> {
    let mut words = Vec::new();
    add_words(&mut words, flags, root, 0)?;
    Ok(words)
}

fn add_words(
    words: &mut Vec<String>,
    flags: &[String],
    root: &Path,
    nesting: usize,
) -> Result<(), CompileError> {
    for flag in flags {
        if let Some(file) = flag.strip_prefix('@') {
            if nesting == MAX_NESTING {
                return Err(CompileError::new(format!("`{flag}` includes itself"))
                    .with_fix("put its flags in `flags`"));
            }
            let bytes = files::read(&root.join(file))?;
            let inner = split_words(&String::from_utf8_lossy(&bytes));
            add_words(words, &inner, root, nesting + 1)?;
        } else if let Some(list) = flag.strip_prefix("-Wp,") {
            words.extend(list.split(',').map(String::from));
        } else if !["-Xclang", "-Xpreprocessor"].contains(&flag.as_str()) {
            words.push(flag.clone());
        }
    }
    Ok(())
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

/// Those of the spelt-out `flags` that decide what the source says, as the host's compiler takes them.
pub(super) fn for_the_host(flags: &[String], is_clang: bool) -> Vec<&str> {
    let mut kept = Vec::new();
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        match flag {
            // The GPU's code never sees the next flag, and the CPU device stands for the GPU.
            "-Xarch_host" => _ = flags.next(),
            "-fwrapv" | "-fno-wrapv" => kept.push(flag),
            // Without a number, g++ would also pack the structs that the runtime reads.
            "-fpack-struct" => kept.push("-fpack-struct=1"),
            "-cl-single-precision-constant" if is_clang => kept.push(flag),
            "-cl-single-precision-constant" => kept.push("-fsingle-precision-constant"),
            _ if WITH_VALUE.contains(&flag) => {
                kept.push(flag);
                kept.extend(flags.next());
            }
            _ if has_joined_value(flag) => kept.push(flag),
            _ if OF_THE_LANGUAGE.iter().any(|start| flag.starts_with(start)) => kept.push(flag),
            _ => {}
        }
    }
    kept
}

/// Whether this is a flag for the preprocessor in the form `-DNAME` or `--define-macro=NAME`.
fn has_joined_value(flag: &str) -> bool {
    match flag.split_once('=') {
        Some((name, _)) if name.starts_with("--") => WITH_VALUE.contains(&name),
        _ => !flag.starts_with("--") && WITH_VALUE.iter().any(|start| flag.starts_with(start)),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    #[test]
    fn only_preprocessor_and_language_flags_reach_the_host() {
        let flags = words("-DA=1 -O3 -I inc -mllvm -amdgpu-x -std=c++20 -mcumode -Xarch_host -DB");
        assert_eq!(
            for_the_host(&flags, false),
            ["-DA=1", "-I", "inc", "-std=c++20"]
        );
        let flags = words("--define-macro=A=1 --include-prefix p --include f.h");
        assert_eq!(
            for_the_host(&flags, false),
            ["--define-macro=A=1", "--include", "f.h"]
        );
    }

    #[test]
    fn wrapped_flags_and_files_of_flags_are_spelt_out() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("a"), "'-DA=1 + 2'\n  @b").unwrap();
        fs::write(root.path().join("b"), r#"-DB=\"x\" "-DC='y'""#).unwrap();
        let flags = words("@a -Wp,-DD,-UE -Xclang -include -Xclang f.h");
        assert_eq!(
            spelt_out(&flags, root.path()).unwrap().join("|"),
            "-DA=1 + 2|-DB=\"x\"|-DC='y'|-DD|-UE|-include|f.h"
        );

        fs::write(root.path().join("b"), "@a").unwrap();
        let error = spelt_out(&flags, root.path()).unwrap_err();
        assert!(error.message.contains("includes itself"), "{error}");
    }
}
