//! Phases: the kernels that run before or after another, with the same arguments, and that the
//! manifest names after it.
//!
//! A phase's name is its symbol, with `{}` for the kernel's symbol; or else its C++ name, with `{}`
//! for the kernel's. Programs look phases up too, so the rule needs no demangler.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use super::function_symbol::FunctionSymbol;
use crate::pattern;

/// What a message calls the phase `name` of the kernel `symbol`.
pub fn phase_label(name: &str, symbol: &str) -> String {
    name.replace("{}", FunctionSymbol::of(symbol).function)
}

/// Whether `phase`, which is one of the kernel `symbol`'s, is called `name`. It allocates nothing,
/// so a phase can be looked up for each launch.
pub fn is_phase_named(name: &str, symbol: &str, phase: &str) -> bool {
    if expands_to(name, symbol, phase) {
        return true;
    }
    let name = CppName::of(name);
    let (kernel, phase) = (FunctionSymbol::of(symbol), FunctionSymbol::of(phase));
    expands_to(name.function, kernel.function, phase.function)
        && name.has_the_namespaces_of(&phase, &kernel)
}

/// Whether `name` is `text` once each `{}` in it is `kernel`.
fn expands_to(name: &str, kernel: &str, text: &str) -> bool {
    let mut rest = Some(text);
    for (index, piece) in name.split("{}").enumerate() {
        if index > 0 {
            rest = rest.and_then(|rest| rest.strip_prefix(kernel));
        }
        rest = rest.and_then(|rest| rest.strip_prefix(piece));
    }
    rest == Some("")
}

/// The name of a phase, read as C++.
struct CppName<'a> {
    namespaces: Option<&'a str>,
    function: &'a str,
}

impl<'a> CppName<'a> {
    fn of(name: &'a str) -> Self {
        let (namespaces, function) = match name.rsplit_once("::") {
            Some((namespaces, function)) => (Some(namespaces), function),
            None => (None, name),
        };
        Self {
            namespaces,
            function,
        }
    }

    /// `{}` brings the kernel's namespaces along, where both symbols tell theirs.
    fn has_the_namespaces_of(
        &self,
        phase: &FunctionSymbol<'_>,
        kernel: &FunctionSymbol<'_>,
    ) -> bool {
        match (self.namespaces, phase.namespaces.zip(kernel.namespaces)) {
            (Some(path), _) => phase.is_inside(path),
            (None, Some((own, kernels))) if self.function.contains("{}") => own == kernels,
            (None, _) => true,
        }
    }
}

/// The functions of one name, by their template arguments.
type Overloads<'a> = HashMap<&'a str, Vec<FunctionSymbol<'a>>>;

/// The kernels of one object, among which phases are looked for.
pub struct PhaseSearch<'s, 'a> {
    symbols: &'s BTreeSet<&'a str>,
    /// Most kernels have no phases, and then this is never made.
    by_function: OnceCell<BTreeMap<&'a str, Overloads<'a>>>,
}

impl<'s, 'a> PhaseSearch<'s, 'a> {
    /// A search among the kernels with these `symbols`.
    pub fn new(symbols: &'s BTreeSet<&'a str>) -> Self {
        Self {
            symbols,
            by_function: OnceCell::new(),
        }
    }

    /// The phases that the kernel `symbol` has here. A required phase is a name, and an optional one
    /// is a pattern.
    pub fn phases_of(
        &self,
        symbol: &str,
        required: &[impl AsRef<str>],
        optional: &[impl AsRef<str>],
    ) -> BTreeSet<&'a str> {
        let mut phases = BTreeSet::new();
        for name in required {
            phases.extend(self.matching(&pattern::escape(name.as_ref()), symbol));
        }
        for pattern in optional {
            phases.extend(self.matching(pattern.as_ref(), symbol));
        }
        phases
    }

    fn matching(&self, pattern: &str, symbol: &str) -> Vec<&'a str> {
        let mut found = self.matching_symbols(pattern, symbol);
        if pattern::is_literal(pattern) && !found.is_empty() {
            return found;
        }
        let name = CppName::of(pattern);
        let kernel = FunctionSymbol::of(symbol);
        let wanted = name
            .function
            .replace("{}", &pattern::escape(kernel.function));
        let start = pattern::literal_start(&wanted);
        for (&function, overloads) in self.by_function().range::<str, _>(from(start)) {
            if !function.starts_with(start) {
                break;
            }
            // The kernel's own overloads and instances are no phases of it.
            let is_namesake = function == kernel.function && name.namespaces.is_none();
            if !is_namesake && pattern::matches(&wanted, function) {
                found.extend(closest_overload(overloads, &name, &kernel));
            }
        }
        found.retain(|&phase| phase != symbol);
        found
    }

    fn matching_symbols(&self, pattern: &str, symbol: &str) -> Vec<&'a str> {
        let wanted = pattern.replace("{}", &pattern::escape(symbol));
        // Trying every symbol for every kernel would take quadratic time.
        let start = pattern::literal_start(&wanted);
        let later = self.symbols.range::<str, _>(from(start)).copied();
        later
            .take_while(|other| other.starts_with(start))
            .filter(|&other| other != symbol && pattern::matches(&wanted, other))
            .collect()
    }

    fn by_function(&self) -> &BTreeMap<&'a str, Overloads<'a>> {
        self.by_function.get_or_init(|| {
            let mut by_function = BTreeMap::<_, Overloads<'_>>::new();
            for symbol in self.symbols.iter().copied().map(FunctionSymbol::of) {
                let overloads = by_function.entry(symbol.function).or_default();
                let instances = overloads.entry(symbol.template_arguments()).or_default();
                instances.push(symbol);
            }
            by_function
        })
    }
}

fn from(start: &str) -> (Bound<&str>, Bound<&str>) {
    (Bound::Included(start), Bound::Unbounded)
}

/// The one that has the kernel's template arguments, or else is no template. Of several, it is the
/// one that also has the kernel's namespaces and parameters.
fn closest_overload<'a>(
    overloads: &Overloads<'a>,
    name: &CppName<'_>,
    kernel: &FunctionSymbol<'_>,
) -> Option<&'a str> {
    for arguments in [kernel.template_arguments(), ""] {
        let mut candidates = overloads.get(arguments).cloned().unwrap_or_default();
        candidates.retain(|phase| name.has_the_namespaces_of(phase, kernel));
        if candidates.len() > 1 {
            candidates.retain(|phase| {
                phase.namespaces == kernel.namespaces && phase.signature == kernel.signature
            });
        }
        if let [only] = candidates[..] {
            return Some(only.text);
        }
    }
    None
}
