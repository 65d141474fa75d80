//! Name patterns: `*` is any text, `?` any one character, `[1-8]` one of a set, and `[!a]` or
//! `[^a]` one outside it. A `[` that is never closed stands for itself.

/// Whether all of `name` matches `pattern`. The time is at most the product of their lengths.
pub fn matches(mut pattern: &str, mut name: &str) -> bool {
    if is_literal(pattern) {
        return pattern == name;
    }
    // Only the latest `*` ever needs to match more text. This holds the pattern that follows it,
    // and the part of the name on which that was last tried.
    let mut retry = None;
    loop {
        if let Some(after) = pattern.strip_prefix('*') {
            if after.is_empty() {
                return true;
            }
            pattern = after;
            retry = Some((pattern, name));
            continue;
        }
        let mut characters = name.chars();
        let Some(character) = characters.next() else {
            return pattern.is_empty();
        };
        if let Some((element, after)) = Element::first_of(pattern)
            && element.accepts(character)
        {
            pattern = after;
            name = characters.as_str();
        } else if let Some((after_star, tried)) = retry {
            let mut characters = tried.chars();
            characters.next();
            pattern = after_star;
            name = characters.as_str();
            retry = Some((pattern, name));
        } else {
            return false;
        }
    }
}

/// Whether `pattern` has no wildcard, and so matches only itself.
pub fn is_literal(pattern: &str) -> bool {
    literal_start(pattern).len() == pattern.len()
}

/// What comes before the first wildcard, and so starts every name that matches.
pub fn literal_start(pattern: &str) -> &str {
    &pattern[..pattern.find(['*', '?', '[']).unwrap_or(pattern.len())]
}

/// The pattern that matches only `name`.
pub fn escape(name: &str) -> String {
    let mut pattern = String::with_capacity(name.len());
    for character in name.chars() {
        match character {
            '*' | '?' | '[' => pattern.extend(['[', character, ']']),
            _ => pattern.push(character),
        }
    }
    pattern
}

/// The smallest part of a pattern.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Element<'a> {
    /// `*`.
    AnyText,
    /// `?`.
    AnyCharacter,
    Character(char),
    /// What stands between `[` and `]`.
    Set(&'a str),
}

impl<'a> Element<'a> {
    /// The first element of `pattern`, and the text after it.
    pub(crate) fn first_of(pattern: &'a str) -> Option<(Self, &'a str)> {
        let mut characters = pattern.chars();
        let first = characters.next()?;
        let rest = characters.as_str();
        if first == '['
            && let Some((set, after)) = rest.split_once(']')
            && !set.is_empty()
        {
            return Some((Self::Set(set), after));
        }
        let element = match first {
            '*' => Self::AnyText,
            '?' => Self::AnyCharacter,
            _ => Self::Character(first),
        };
        Some((element, rest))
    }

    pub(crate) fn accepts(self, character: char) -> bool {
        match self {
            Self::AnyText | Self::AnyCharacter => true,
            Self::Character(own) => own == character,
            Self::Set(set) => match set.strip_prefix(['!', '^']) {
                Some(set) => !contains(set, character),
                None => contains(set, character),
            },
        }
    }
}

/// Whether a set such as `a-z_` has `character`.
fn contains(set: &str, character: char) -> bool {
    let mut members = set.chars();
    while let Some(low) = members.next() {
        let mut ahead = members.clone();
        let mut high = low;
        if let (Some('-'), Some(end)) = (ahead.next(), ahead.next()) {
            high = end;
            members = ahead;
        }
        if (low..=high).contains(&character) {
            return true;
        }
    }
    false
}
