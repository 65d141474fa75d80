//! Refuses the attributes and pragmas that change a kernel's numbers on the GPU, and that the
//! host's compiler would pass over.
//!
//! It reads the preprocessed source. The compiler's own warnings would not do: they are
//! translated, a source can turn them off, and they do not say whether a type is ever used.

use super::CompileError;

/// The way round whatever only g++ ignores.
const USE_CLANG: &str = "set CXX to a clang++, or put it under `#ifdef __HIP_DEVICE_COMPILE__` \
                         with plain C++ after `#else`";

/// A word, a literal or a punctuation mark.
struct Token<'a> {
    text: &'a str,
    file: &'a str,
    line: usize,
}

/// Fails at the first thing in `preprocessed` that the host's compiler would misread.
pub(super) fn refuse(preprocessed: &str, is_clang: bool) -> Result<(), CompileError> {
    let tokens = tokens(preprocessed);
    for index in attribute_names(&tokens) {
        let token = &tokens[index];
        match token.text.trim_matches('_') {
            // Our header turns `__attribute__((__shared__))` into the second of these.
            "shared" | "thread_local" => {
                let fix = "write `__shared__`, and leave it to <hip/hip_runtime.h> to define";
                return Err(error(token, "the attribute `shared`").with_fix(fix));
            }
            "ext_vector_type" if !is_clang && !is_in_unused_alias(&tokens, index) => {
                let fix = format!("use `float4` and its kin or `vector_size`, or {USE_CLANG}");
                return Err(error(token, "the attribute `ext_vector_type`").with_fix(fix));
            }
            "matrix_type" if !is_clang && !is_in_unused_alias(&tokens, index) => {
                return Err(error(token, "the attribute `matrix_type`").with_fix(USE_CLANG));
            }
            "enable_if" if !is_clang => {
                return Err(error(token, "the attribute `enable_if`").with_fix(USE_CLANG));
            }
            _ => {}
        }
    }
    if is_clang {
        return Ok(());
    }
    for line in tokens.chunk_by(|a, b| a.line == b.line && a.file == b.file) {
        if let Some(pragma) = pragma_that_gcc_ignores(line) {
            return Err(error(&line[0], pragma).with_fix(USE_CLANG));
        }
    }
    Ok(())
}

fn error(token: &Token, what: &str) -> CompileError {
    CompileError::new(format!(
        "{}:{}: the host's compiler ignores {what}, so the CPU device would give other numbers \
         than a GPU",
        token.file.trim_start_matches("./"),
        token.line
    ))
}

fn pragma_that_gcc_ignores(line: &[Token]) -> Option<&'static str> {
    if line[0].text != "#" {
        return None;
    }
    let words: Vec<&str> = line.iter().map(|token| token.text).collect();
    match words[1..] {
        ["pragma", "options", "align", "=", "packed"] | ["pragma", "align", "=", "packed"] => {
            Some("`#pragma options align=packed`")
        }
        [
            "pragma",
            "clang",
            "fp",
            ..,
            "eval_method",
            "(",
            "double" | "extended",
            ")",
        ] => Some("`#pragma clang fp eval_method`"),
        ["pragma", "pack", "(", "pop" | "show", ..] | ["pragma", "pack", "(", "push", ")"] => None,
        ["pragma", "pack", "(", .., size, ")"] if is_name(size) => {
            Some("a macro in `#pragma pack`")
        }
        _ => None,
    }
}

/// The index of each name in `__attribute__((a, b(1)))` and in `[[clang::a]]`.
fn attribute_names(tokens: &[Token]) -> Vec<usize> {
    let mut names = Vec::new();
    // How many parentheses are open, while in an `__attribute__`.
    let mut depth = None;
    for (index, token) in tokens.iter().enumerate() {
        match (token.text, depth) {
            ("__attribute__" | "__attribute", None) => depth = Some(0),
            ("(", Some(open)) => depth = Some(open + 1),
            (")", Some(0 | 1)) => depth = None,
            (")", Some(open)) => depth = Some(open - 1),
            (_, Some(2)) => names.push(index),
            ("clang" | "_Clang", None) => {
                let opens = index > 0 && ["[", ","].contains(&tokens[index - 1].text);
                if opens && index + 3 < tokens.len() && tokens[index + 1].text == ":" {
                    names.push(index + 3);
                }
            }
            _ => {}
        }
    }
    names
}

/// Whether the token lies in a `typedef` or `using` whose names nothing later mentions. Sources
/// often declare vector types for all, and use them only in their code for the GPU.
fn is_in_unused_alias(tokens: &[Token], index: usize) -> bool {
    let ends_statement = |token: &Token| [";", "{", "}"].contains(&token.text);
    let start = tokens[..index].iter().rposition(ends_statement);
    let length = tokens[index..].iter().position(ends_statement);
    let end = length.map_or(tokens.len(), |length| index + length);
    let names = alias_names(&tokens[start.map_or(0, |start| start + 1)..end]);
    let is_used = tokens[end..]
        .iter()
        .any(|later| names.contains(&later.text));
    !names.is_empty() && !is_used
}

/// The names that a statement declares, if it is a `typedef` or a `using`.
fn alias_names<'a>(statement: &[Token<'a>]) -> Vec<&'a str> {
    if let Some(pair) = statement.windows(2).find(|pair| pair[0].text == "using") {
        return vec![pair[1].text];
    }
    if !statement.iter().any(|token| token.text == "typedef") {
        return Vec::new();
    }
    // Each is the last name before a comma or the end, outside all brackets.
    let mut names = Vec::new();
    let mut last = None;
    let mut depth = 0;
    for token in statement {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            "," if depth == 0 => names.extend(last),
            "__attribute__" | "__attribute" => {}
            name if depth == 0 && is_name(name) => last = Some(name),
            _ => {}
        }
    }
    names.extend(last);
    names
}

fn tokens(preprocessed: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut file = "";
    let mut line = 0;
    for text in preprocessed.lines() {
        if let Some(place) = line_marker(text) {
            (file, line) = place;
            continue;
        }
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (text, after) = rest.split_at(token_length(rest));
            tokens.push(Token { text, file, line });
            rest = after.trim_start();
        }
        line += 1;
    }
    tokens
}

/// Reads `# 12 "k.hip" 2`, which gives the place of the next line.
fn line_marker(text: &str) -> Option<(&str, usize)> {
    let (number, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    Some((rest.rsplit_once('"')?.0, number.parse().ok()?))
}

/// The length of the token that `text` starts with.
fn token_length(text: &str) -> usize {
    let mut chars = text.char_indices();
    let Some((_, first)) = chars.next() else {
        return 0;
    };
    if first == '"' || first == '\'' {
        while let Some((at, char)) = chars.next() {
            if char == first {
                return at + 1;
            } else if char == '\\' {
                chars.next();
            }
        }
        return text.len();
    }
    if !is_in_word(first) {
        return first.len_utf8();
    }
    // A number may have separators, as in 1'000.
    let goes_on = |char| is_in_word(char) || first.is_ascii_digit() && char == '\'';
    text.find(|char| !goes_on(char)).unwrap_or(text.len())
}

fn is_in_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

fn is_name(text: &str) -> bool {
    text.starts_with(|char: char| is_in_word(char) && !char.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_gcc_would_misread_is_refused_with_its_place() {
        for source in [
            "typedef float f4 __attribute__((ext_vector_type(4))); f4 x;",
            "typedef __attribute__((aligned(16), __ext_vector_type__(4))) float f4; f4 x;",
            "typedef float a __attribute((ext_vector_type(4))), b; a x;",
            "template <int N> using v = float __attribute__((ext_vector_type(N))); v<2> x;",
            "using f4 = float [[clang::ext_vector_type(4)]]; f4 x;",
            "int n = 1'000; float __attribute__((ext_vector_type(4))) x;",
            "typedef float m __attribute__((matrix_type(2, 2))); m x;",
            "int f(int n) __attribute__((enable_if(n > 0, \"\")));",
            "#pragma options align=packed",
            "#pragma pack(push, BYTES)",
            "#pragma clang fp eval_method(double)",
        ] {
            let text = format!("# 6 \"./k.hip\" 1\n\n{source}\n");
            let error = refuse(&text, false).expect_err(source);
            assert!(error.message.starts_with("k.hip:7: "), "{error}");
            assert!(refuse(&text, true).is_ok(), "{source}");
        }
    }

    #[test]
    fn no_host_compiler_knows_the_attribute_shared() {
        for is_clang in [false, true] {
            assert!(refuse("__attribute__((shared)) float x[4];", is_clang).is_err());
        }
    }

    #[test]
    fn what_changes_no_number_passes() {
        for source in [
            "typedef float f4 __attribute__((ext_vector_type(4))); float x;",
            "using f4 = float __attribute__((ext_vector_type(4))); const char* s = \"f4\";",
            "__attribute__((global, amdgpu_flat_work_group_size(1, shared))) void k(int shared);",
            "const char* s = \"\\\" __attribute__((shared))\"; std::enable_if<true> x;",
            "#pragma unroll\n#pragma clang fp contract(off)\n#pragma pack(push, label, 1)",
            "#pragma pack(pop, label)\n#pragma pack(push)\n#pragma pack()\n#",
        ] {
            assert!(refuse(source, false).is_ok(), "{source}");
        }
    }
}
