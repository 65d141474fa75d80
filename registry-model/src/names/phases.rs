//! Phases: the kernels that run before or after another, with the same arguments, and that the
//! manifest names after it.

use std::collections::BTreeSet;
use std::ops::Bound;

use crate::pattern;

/// The symbol of a phase, from the manifest's name for it, in which `{}` stands for `symbol`.
pub fn phase_symbol(phase: &str, symbol: &str) -> String {
    phase.replace("{}", symbol)
}

/// The phases of `symbol` that an object with these `symbols` has. A required phase is a name,
/// and an optional one is a pattern.
pub fn phases_among<'a>(
    symbols: &BTreeSet<&'a str>,
    symbol: &str,
    required: &[impl AsRef<str>],
    optional: &[impl AsRef<str>],
) -> BTreeSet<&'a str> {
    let mut phases = BTreeSet::new();
    for phase in required {
        phases.extend(symbols.get(phase_symbol(phase.as_ref(), symbol).as_str()));
    }
    for phase in optional {
        let wanted = phase_symbol(phase.as_ref(), &pattern::escape(symbol));
        // Trying every symbol for every kernel would take quadratic time.
        let start = pattern::literal_start(&wanted);
        for &name in symbols.range::<str, _>((Bound::Included(start), Bound::Unbounded)) {
            if !name.starts_with(start) {
                break;
            }
            if pattern::matches(&wanted, name) {
                phases.insert(name);
            }
        }
    }
    phases.remove(symbol);
    phases
}
