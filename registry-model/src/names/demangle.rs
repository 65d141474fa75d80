//! C++ names as their authors wrote them.

use std::fmt;

use cpp_demangle::DemangleOptions;

use super::spelling::name_in;
use super::{Fit, NameIndex, Symbol};

/// Back-references can double a name's length at each step, so the result needs its own limit.
const LONGEST: usize = 256 << 10;

/// `void ns::f<float>(int)`, if `symbol` is its Itanium mangled name.
pub fn demangle(symbol: &str) -> Option<String> {
    // Without this, a kernel named `f` would become `float`.
    symbol.strip_prefix("_Z")?;
    let mut text = Bounded(String::new());
    cpp_demangle::Symbol::new(symbol)
        .ok()?
        .structured_demangle(&mut text, &DemangleOptions::new())
        .ok()?;
    Some(text.0)
}

/// `ns::f<float>`, if `symbol` is the mangled name of `void ns::f<float>(int)`.
pub fn qualified_name(symbol: &str) -> Option<String> {
    Some(name_in(&demangle(symbol)?).to_owned())
}

impl<'a> Symbol<'a> {
    /// `text` with the C++ name that the demangler gives it.
    pub fn demangled(text: &'a str) -> Self {
        let cpp_name = demangle(text).map(Into::into);
        Self { text, cpp_name }
    }
}

impl<Id: Copy + Ord> NameIndex<Id> {
    /// [`Self::fits`] for a bare symbol. Demangling is slow in a build script, so it is left out
    /// where no name has a word of the symbol.
    pub fn demangle_and_fit(&self, text: &str) -> Vec<Fit<Id>> {
        let cpp_name = match &self.functions {
            Some(functions) if !identifiers(text).any(|word| functions.contains(word)) => None,
            _ => demangle(text).map(Into::into),
        };
        self.fits(&Symbol { text, cpp_name })
    }

    /// Whether any name fits the bare symbol, however loosely.
    pub fn any_fits(&self, symbol: &str) -> bool {
        !self.demangle_and_fit(symbol).is_empty()
    }
}

/// The words of a mangled name that follow their length. Those after the function's own may be
/// wrong, which only costs a needless comparison.
fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    let mut rest = symbol;
    std::iter::from_fn(move || {
        let text = &rest[rest.find(|c: char| c.is_ascii_digit())?..];
        let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let (word, after) = after.split_at_checked(digits.parse().ok()?)?;
        rest = after;
        Some(word)
    })
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
