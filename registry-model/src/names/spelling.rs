//! The ways in which a person may write the name of a kernel.
//!
//! Nothing here demangles, so the runtime and a plain build need no demangler.

use std::borrow::Cow;

const ANONYMOUS: &str = "(anonymousnamespace)::";

/// A kernel's symbol, with what it stands for in C++.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The symbol as the binary has it.
    pub text: &'a str,
    /// `void ns::f<float>(int)`, if `text` is a mangled name.
    pub cpp_name: Option<Cow<'a, str>>,
}

impl Symbol<'_> {
    /// The C++ name with its parameters and then without them, both [`without_spaces`].
    pub fn cpp_spellings(&self) -> Option<[String; 2]> {
        let signature = self.cpp_name.as_deref()?;
        Some([signature, name_in(signature)].map(without_spaces))
    }
}

/// One way to write a kernel's name.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(
    not(feature = "audit"),
    expect(dead_code, reason = "a program looks up only C++ names")
)]
pub(super) enum Spelling {
    /// The symbol of a kernel that has no C++ name.
    PlainSymbol,
    /// `_ZN2ns1fIfEEvi`.
    MangledSymbol,
    /// `ns::f<float>(int)`.
    Signature(Namespaces),
    /// `ns::f<float>`.
    Name(Namespaces),
    /// `ns::f`.
    Template(Namespaces),
}

/// Which of a kernel's namespaces a spelling has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Namespaces {
    All,
    /// All but the anonymous ones.
    Named,
    /// Only the inner ones, or none.
    Inner,
}

/// Calls `visit` with each spelling that follows from these [`Symbol::cpp_spellings`].
pub(super) fn for_each_spelling<'a>(
    cpp: [&'a str; 2],
    mut visit: impl FnMut(Cow<'a, str>, Spelling),
) {
    let [signature, name] = cpp;
    let mut visit_each = |text: &'a str, spelling: fn(Namespaces) -> Spelling| {
        visit(text.into(), spelling(Namespaces::All));
        for (at, _) in path_of(text).match_indices("::") {
            visit(text[at + 2..].into(), spelling(Namespaces::Inner));
        }
        if text.contains(ANONYMOUS) {
            let named = text.replace(ANONYMOUS, "");
            visit(named.into(), spelling(Namespaces::Named));
        }
    };
    visit_each(signature, Spelling::Signature);
    visit_each(name, Spelling::Name);
    if let Some((template, _)) = name.split_once('<') {
        visit_each(template, Spelling::Template);
    }
}

/// `void ns::f` for `void ns::f<float>(int)`.
fn path_of(name: &str) -> &str {
    for (at, _) in name.match_indices(['<', '(']) {
        if !name[at..].starts_with("(anonymous") {
            return &name[..at];
        }
    }
    name
}

/// `f` for `void ns::f<float>(int)`.
pub fn function_name(name: &str) -> &str {
    let path = path_of(name).trim_end();
    path.rsplit([':', ' ']).next().unwrap_or(path)
}

/// `ns::f<float>` for `void ns::f<float>(int)`, whatever the result type.
pub(super) fn name_in(signature: &str) -> &str {
    let signature = signature.strip_prefix("void ").unwrap_or(signature);
    // From the end come the parameters, the name, and a space if there is a result type.
    let mut end = None;
    let (mut parentheses, mut angles) = (0, 0);
    for (at, byte) in signature.bytes().enumerate().rev() {
        match (byte, end) {
            (b')', _) => parentheses += 1,
            (b'(', None) if parentheses == 1 => (parentheses, end) = (0, Some(at)),
            (b'(', _) => parentheses -= 1,
            _ if parentheses > 0 => {}
            (b'>', _) => angles += 1,
            (b'<', _) => angles -= 1,
            (b' ', Some(end)) if angles == 0 => return &signature[at + 1..end],
            _ => {}
        }
    }
    &signature[..end.unwrap_or(signature.len())]
}

/// Also drops the result type `void`.
pub fn without_spaces(name: &str) -> String {
    name.strip_prefix("void ")
        .unwrap_or(name)
        .split_whitespace()
        .collect()
}

/// Whether two names differ only in case and underscores, as a field's may between C and Rust.
pub const fn similar_names(a: &str, b: &str) -> bool {
    let mut a = a.as_bytes();
    let mut b = b.as_bytes();
    loop {
        match (a, b) {
            ([b'_', rest @ ..], _) => a = rest,
            (_, [b'_', rest @ ..]) => b = rest,
            ([x, a_rest @ ..], [y, b_rest @ ..]) if x.eq_ignore_ascii_case(y) => {
                a = a_rest;
                b = b_rest;
            }
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}
