//! Which of a source's flags for the GPU the host's compiler gets: those that change its meaning.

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
}
