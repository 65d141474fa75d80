//! Finds the names of other files in a source's text. It expands no macro and heeds no `#if`.

/// The language of a text, as far as its comments go.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Syntax {
    C,
    /// Also LLVM IR.
    Assembly,
}

/// How a source asks for a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// `#include` and its kin.
    Include,
    /// `__has_include` and its kin.
    Probe,
    /// `#embed`.
    Embed,
    /// The assembler's `.include`.
    AssemblerText,
    /// The assembler's `.incbin`.
    AssemblerBytes,
}

/// A place where a source asks for a file.
#[derive(Debug, PartialEq)]
pub(super) struct Mention<'a> {
    pub request: Request,
    /// The word that asks.
    pub keyword: &'a str,
    /// `None` if a macro gives it.
    pub name: Option<&'a str>,
    /// Whether the search starts in the source's own folder, and ends if the file is there.
    pub looks_beside: bool,
}

/// The text with each comment replaced by a space, and continued lines joined.
pub(super) fn without_comments(text: &str, syntax: Syntax) -> String {
    let mut text = text.to_owned();
    if syntax == Syntax::C {
        text = text.replace("\\\n", "");
    }
    let mut code = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some(start) = rest.find(['/', '"', '\'', ';', '#']) {
        code.push_str(&rest[..start]);
        rest = &rest[start..];
        let is_assembly_comment = syntax == Syntax::Assembly
            && (rest.starts_with(';') || rest.starts_with('#') && starts_line(&code));
        let length = if rest.starts_with("//") || is_assembly_comment {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            let length = literal_length(&code, rest);
            code.push_str(&rest[..length]);
            rest = &rest[length..];
            continue;
        };
        code.push(' ');
        rest = &rest[length..];
    }
    code + rest
}

fn starts_line(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// The length of the string or character that `rest` starts with, or 1 if it starts with neither.
fn literal_length(before: &str, rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let quote = bytes[0];
    if quote == b'"'
        && before.ends_with('R')
        && let Some((delimiter, _)) = rest[1..].split_once('(')
        && !delimiter.contains(['"', ' ', '\n'])
        && let Some(end) = rest.find(&format!("){delimiter}\""))
    {
        return end + delimiter.len() + 2;
    }
    let separates_digits =
        quote == b'\'' && before.ends_with(|char: char| char.is_ascii_hexdigit());
    if !b"\"'".contains(&quote) || separates_digits {
        return 1;
    }
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == quote {
            return at + 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    1
}

fn is_of_a_word(char: char) -> bool {
    char.is_ascii_alphanumeric() || char == '_'
}

/// What the preprocessor is asked for in `code`.
pub(super) fn for_the_preprocessor(code: &str) -> Vec<Mention<'_>> {
    let mut mentions = Vec::new();
    for line in code.lines() {
        let directive = line.trim_ascii_start();
        if let Some(directive) = directive.strip_prefix('#').or(directive.strip_prefix("%:")) {
            let (keyword, operand) = split_word(directive.trim_ascii_start());
            match keyword {
                "include" | "include_next" | "import" => {
                    mentions.push(mention(Request::Include, keyword, operand));
                }
                "embed" => mentions.push(mention(Request::Embed, keyword, operand)),
                _ => {}
            }
        }
    }
    for (at, _) in code.match_indices("__has_") {
        let (keyword, rest) = split_word(&code[at..]);
        // Portable code defines it as 0 for the compilers that lack it.
        let is_defined_here = code[..at].trim_ascii_end().ends_with("define");
        if ["__has_include", "__has_include_next", "__has_embed"].contains(&keyword)
            && !is_defined_here
            && let Some(operand) = rest.trim_ascii_start().strip_prefix('(')
        {
            mentions.push(mention(Request::Probe, keyword, operand));
        }
    }
    mentions
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|char| !is_of_a_word(char)).unwrap_or(text.len()))
}

fn mention<'a>(request: Request, keyword: &'a str, operand: &'a str) -> Mention<'a> {
    let operand = operand.trim_ascii_start();
    let quoted = between(operand, '"', '"');
    Mention {
        request,
        keyword,
        name: quoted.or(between(operand, '<', '>')),
        looks_beside: quoted.is_some() && !keyword.ends_with("_next"),
    }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.strip_prefix(open)?.split_once(close)?.0)
}

/// `code` with the escapes of quotes and white space undone, as inline assembly has them in C and IR.
pub(super) fn unescaped(code: &str) -> String {
    let mut code = code.replace("\\\"", "\"").replace("\\22", "\"");
    for space in ["\\n", "\\t", "\\0A", "\\09"] {
        code = code.replace(space, " ");
    }
    code
}

/// What the assembler is asked for in `code`, which has been [`unescaped`].
pub(super) fn for_the_assembler(code: &str) -> Vec<Mention<'_>> {
    let mut mentions = Vec::new();
    for (at, _) in code.match_indices('.') {
        let (word, operand) = split_word(&code[at + 1..]);
        let request = if word.eq_ignore_ascii_case("include") {
            Request::AssemblerText
        } else if word.eq_ignore_ascii_case("incbin") {
            Request::AssemblerBytes
        } else {
            continue;
        };
        let operand = operand.trim_ascii_start();
        let is_a_member = code[..at].ends_with(|char| is_of_a_word(char) || "])".contains(char))
            || operand.starts_with(['=', '(', '{']);
        if !is_a_member {
            mentions.push(Mention {
                request,
                keyword: &code[at..=at + word.len()],
                name: between(operand, '"', '"'),
                looks_beside: false,
            });
        }
    }
    mentions
}

/// A macro in `code` whose value is a time.
pub(super) fn clock_macro(code: &str) -> Option<&'static str> {
    ["__DATE__", "__TIME__", "__TIMESTAMP__"]
        .into_iter()
        .find(|name| code.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(mentions: Vec<Mention<'_>>) -> Vec<&str> {
        let names = mentions.iter().map(|found| found.name.unwrap_or("?"));
        names.collect()
    }

    #[test]
    fn comments_hide_a_directive_and_strings_hide_a_comment() {
        let text = "// #include \"no.h\"\nauto s = \"/*\"; int n = 1'000; char q = '\"';\n\
            # /* é */ include \\\n <a.h>\nauto r = R\"x(\n/*)x\";\n#include NAME\n\
            #define __has_include(x) 0\n#if defined(__has_include) && __has_include (\"b.h\")\n";
        let code = without_comments(text, Syntax::C);
        assert_eq!(names(for_the_preprocessor(&code)), ["a.h", "?", "b.h"]);
    }

    #[test]
    fn the_assembler_s_directives_are_told_from_members() {
        let text = r#"asm("s_nop 0\n.incbin \"a.bin\""); set.include(1); S s{.include = 1};
            module asm "\09.INCLUDE \22b.s\22" .include \name"#;
        let code = unescaped(text);
        assert_eq!(names(for_the_assembler(&code)), ["a.bin", "b.s", "?"]);
    }
}
