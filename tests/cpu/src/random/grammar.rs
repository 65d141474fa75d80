//! Reads `grammar.txt`, which explains its own notation.

use std::sync::LazyLock;

use super::types::Type;

/// One way to write one kind of code for one type.
pub struct Rule {
    pub kind: &'static str,
    pub ty: Type,
    pub text: String,
}

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| parse(include_str!("grammar.txt")));

fn parse(grammar: &'static str) -> Vec<Rule> {
    let mut rules = Vec::new();
    for section in grammar.split("\n[").skip(1) {
        let (heading, body) = section.split_once("]\n").expect("a closed heading");
        let (kind, names) = heading.split_once(": ").unwrap_or((heading, "any"));
        let types: Vec<Type> = names.split(' ').flat_map(Type::all_called).collect();
        for line in body.replace("\n    ", " ").lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            for &ty in &types {
                rules.push(Rule {
                    kind,
                    ty,
                    text: line.to_owned(),
                });
            }
        }
    }
    rules
}

/// What follows a `$`.
pub enum Placeholder<'a> {
    Name(&'a str),
    Number(std::ops::Range<u64>),
    OneOf(Vec<&'a str>),
}

impl<'a> Placeholder<'a> {
    /// The placeholder that starts `text`, and the text after it.
    pub fn split_off(text: &'a str) -> (Self, &'a str) {
        let Some(inside) = text.strip_prefix('{') else {
            let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
            let (name, rest) = text.split_at(end.unwrap_or(text.len()));
            return (Self::Name(name), rest);
        };
        let mut choices = Vec::new();
        let (mut start, mut depth) = (0, 0);
        for (at, character) in inside.char_indices() {
            match (character, depth) {
                ('|', 0) => {
                    choices.push(&inside[start..at]);
                    start = at + 1;
                }
                ('}', 0) => {
                    choices.push(&inside[start..at]);
                    return (Self::from_choices(choices), &inside[at + 1..]);
                }
                ('{', _) => depth += 1,
                ('}', _) => depth -= 1,
                _ => {}
            }
        }
        panic!("the grammar does not close `${text}`");
    }

    fn from_choices(choices: Vec<&'a str>) -> Self {
        let [range] = choices[..] else {
            return Self::OneOf(choices);
        };
        let (start, end) = range.split_once("..").expect("a range");
        Self::Number(start.parse().unwrap()..end.parse().unwrap())
    }
}
