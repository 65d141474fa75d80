//! C++ names as their authors wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Back-references can double a name's length at each step, so the result needs its own limit.
const LONGEST: usize = 256 << 10;

/// The C++ signature that `name` encodes, if it is an Itanium-mangled name.
pub fn demangle(name: &str) -> Option<String> {
    // Without this, a kernel named `f` would become `float`.
    name.strip_prefix("_Z")?;
    let mut text = Bounded(String::new());
    Symbol::new(name).ok()?.structured_demangle(&mut text, &DemangleOptions::new()).ok()?;
    Some(text.0)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}
