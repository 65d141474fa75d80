//! Gives each kernel of the package's sources the comment that stands above it.

use std::collections::{HashMap, HashSet};

use registry_audit::facts::Facts;
use registry_audit::files::Files;
use registry_formats::code_object::CodeObject;
use registry_formats::lines::{Definition, definitions};
use registry_model::lock::Lock;
use registry_model::text::decode_lossy;

/// A longer comment is hardly about one kernel, and the lock would repeat it for each instance.
const MOST_LINES: usize = 60;

/// A kernel's first object from a source decides. If that is prebuilt, `pinned` has the comment.
pub(super) fn gather(pinned: &Lock, facts: &mut Facts, files: &Files) {
    let mut of_prebuilt = HashMap::new();
    for signature in pinned.kernels.values() {
        if let Some(comment) = &signature.comment {
            of_prebuilt.insert(&signature.symbols, comment);
        }
    }
    let mut done = HashSet::new();
    let mut texts = HashMap::new();
    for (used, content) in facts.lock.objects.iter().zip(&facts.contents) {
        let Some(origin) = &content.origin else {
            continue;
        };
        let mut defined = None;
        for entry in used.entries.iter().filter(|it| done.insert(&it.kernel)) {
            let signature = facts.lock.kernels.get_mut(&entry.kernel);
            let Some(signature) = signature.filter(|it| !it.family) else {
                continue;
            };
            let Some(debug) = &origin.debug else {
                signature.comment = of_prebuilt.get(&signature.symbols).map(|&it| it.clone());
                continue;
            };
            let defined = defined.get_or_insert_with(|| definitions_in(debug));
            if let Some(definition) = defined.get(&entry.entry.symbol) {
                let text = texts
                    .entry(definition.file.clone())
                    .or_insert_with(|| text_of(&definition.file, files));
                signature.comment = comment_above(text, definition);
            }
        }
    }
}

/// Debug information that cannot be read is reported with the types.
fn definitions_in(debug: &[u8]) -> HashMap<String, Definition> {
    let definitions = CodeObject::parse(debug).and_then(|object| definitions(&object));
    definitions.unwrap_or_default()
}

/// A `#line` may name a file that is not there, which Cargo must not be told to watch.
fn text_of(file: &str, files: &Files) -> String {
    let bytes = std::fs::read(files.path(file)).unwrap_or_default();
    decode_lossy(&bytes)
}

/// The text of the comment that ends directly above the function's declaration.
fn comment_above(text: &str, definition: &Definition) -> Option<String> {
    let up_to_the_name = text.lines().take(definition.line as usize);
    let mut lines = Vec::from_iter(up_to_the_name.map(str::trim));
    let name = definition.name.split('<').next()?;
    if !starts_the_definition(lines.pop()?, name) {
        return None;
    }
    while lines
        .last()
        .is_some_and(|line| is_start_of_a_declaration(line))
    {
        lines.pop();
    }
    let comment = match lines.last()? {
        last if last.starts_with("//") => line_comments(&lines),
        last if last.ends_with("*/") => block_comment(&lines)?,
        _ => return None,
    };
    let mut kept = Vec::new();
    for line in comment.into_iter().take(MOST_LINES) {
        // A line with no word is a rule, such as `-----`.
        let has_words = line.contains(char::is_alphanumeric);
        kept.push(if has_words { line.trim() } else { "" });
    }
    let text = kept.join("\n").replace('\t', " ").trim().to_owned();
    (!text.is_empty()).then_some(text)
}

/// False where a macro defines the function, as a comment there is seldom about one kernel, and where
/// the line starts with another function.
fn starts_the_definition(line: &str, name: &str) -> bool {
    line.match_indices(name).any(|(at, _)| {
        let after = line[at + name.len()..].trim_start();
        let is_its_name = after.is_empty() || after.starts_with(['(', '<']);
        is_its_name && !line[..at].contains([';', '{', '}'])
    })
}

/// Whether a line above a function's name is like `template <class T>` or `__global__ void`.
fn is_start_of_a_declaration(line: &str) -> bool {
    let is_comment = line.starts_with("//") || line.ends_with("*/");
    // Such as `DEFINE_KERNEL(float)`, which needs no semicolon.
    let is_macro = line.split_once('(').is_some_and(|(name, _)| {
        name.chars()
            .all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_')
    });
    let is_other_code = is_macro || line.starts_with('#') || line.contains([';', '{', '}']);
    !line.is_empty() && !is_comment && !is_other_code
}

/// The `//` comments that end `lines`, without their markers.
fn line_comments<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let before = lines.iter().rposition(|line| !line.starts_with("//"));
    let comments = lines[before.map_or(0, |at| at + 1)..].iter();
    comments
        .map(|line| line.trim_start_matches(['/', '!']))
        .collect()
}

/// The `/* */` comment that ends `lines`, without its markers; `None` if it follows code on its line.
fn block_comment<'a>(lines: &[&'a str]) -> Option<Vec<&'a str>> {
    let start = lines.iter().rposition(|line| line.contains("/*"))?;
    let mut comment = lines[start..].to_vec();
    comment[0] = comment[0].strip_prefix("/*")?;
    for line in &mut comment {
        let inside = line.trim_end_matches("*/").trim_end_matches('*');
        *line = inside.trim_start_matches(['*', '!']);
    }
    Some(comment)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The comment of `k`, whose name is on the last line.
    fn comment(text: &str) -> Option<String> {
        let definition = Definition {
            name: "k<float>".to_owned(),
            file: String::new(),
            line: text.lines().count() as u32,
        };
        comment_above(text, &definition)
    }

    #[test]
    fn a_comment_is_found_above_the_whole_declaration() {
        for text in [
            "// Other.\n\n// One.\n//\n//\tTwo.\n__global__ void k() {}",
            "// =====\r\n/// One.\r\n// -----\r\n//! Two.\r\ntemplate <class T,\r\n int n>\r\nk(",
            "int x;\n/**\n * One.\n *\n * Two. */\n__global__ void\n__launch_bounds__(64)\nk (",
        ] {
            assert_eq!(comment(text).as_deref(), Some("One.\n\nTwo."), "{text}");
        }
    }

    #[test]
    fn a_comment_on_something_else_is_not_taken() {
        for text in [
            "// A licence.\n\n__global__ void k() {}",
            "// Of j.\n__global__ void j() {}\n__global__ void k() {}",
            "// Of j.\n__global__ void j() {} __global__ void k() {}",
            "// Of j.\nDEFINE(j)\n__global__ void k() {}",
            "int x; /* Of x. */\n__global__ void k() {}",
            "#endif // OLD\n__global__ void k() {}",
            "// All types.\nDEFINE(k, float)",
        ] {
            assert_eq!(comment(text), None, "{text}");
        }
    }
}
