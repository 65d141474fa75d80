//! C++ names as their authors wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// Back-references can double a name's length at each step, so the result needs its own limit.
const LONGEST: usize = 256 << 10;

/// `void ns::f<float>(int)`, if `symbol` is its Itanium mangled name.
pub fn demangle(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new())
}

/// Likewise `ns::f<float>`.
pub fn qualified_name(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new().no_params().no_return_type())
}

/// `f` for `void ns::f<float>(int)`.
pub fn function_name(name: &str) -> &str {
    let opens_list = |&(at, _): &(usize, &str)| !name[at..].starts_with("(anonymous namespace)");
    let path = name
        .match_indices(['<', '('])
        .find(opens_list)
        .map_or(name, |(at, _)| &name[..at]);
    path.trim_end()
        .rsplit([':', ' '])
        .next()
        .unwrap_or_default()
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    // Without this, a kernel named `f` would become `float`.
    symbol.strip_prefix("_Z")?;
    let mut text = Bounded(String::new());
    Symbol::new(symbol)
        .ok()?
        .structured_demangle(&mut text, &options)
        .ok()?;
    Some(text.0)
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
