//! The parts of a kernel's symbol that can be told with no demangler, which programs do not have.

/// A symbol, split around the function's own name. The other parts stay mangled.
#[derive(Clone, Copy)]
pub(super) struct FunctionSymbol<'a> {
    pub text: &'a str,
    /// `2ns` in `_ZN2ns1fIfEEvi`; `None` for a symbol that is not mangled, and so does not tell.
    pub namespaces: Option<&'a str>,
    /// `f` in the same.
    pub function: &'a str,
    /// The template arguments and the parameters: `IfEEvi` in the same.
    pub signature: &'a str,
}

impl<'a> FunctionSymbol<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::mangled(text).unwrap_or(Self {
            text,
            namespaces: None,
            function: text,
            signature: "",
        })
    }

    fn mangled(text: &'a str) -> Option<Self> {
        let name = text.strip_prefix("_Z")?;
        let (path, is_nested) = match name.strip_prefix('N') {
            Some(path) => (path, true),
            None => (name, false),
        };
        let mut namespaces = "";
        let (mut function, mut rest) = identifier(path)?;
        while is_nested && let Some(next) = identifier(rest) {
            namespaces = &path[..path.len() - rest.len()];
            (function, rest) = next;
        }
        Some(Self {
            text,
            namespaces: Some(namespaces),
            function,
            signature: rest,
        })
    }

    /// A text that only instances with the same template arguments share; empty for no template.
    pub fn template_arguments(&self) -> &'a str {
        if !self.signature.starts_with('I') {
            return "";
        }
        // `E` ends the arguments, and `v` is the result type. To cut later than that is safe.
        let end = self.signature.rfind("Ev");
        &self.signature[..end.unwrap_or(self.signature.len())]
    }

    /// Whether its innermost namespaces are `path`, such as `a::b`.
    pub fn is_inside(&self, path: &str) -> bool {
        let own = || {
            let mut rest = self.namespaces.unwrap_or_default();
            std::iter::from_fn(move || {
                let (name, after) = identifier(rest)?;
                rest = after;
                Some(name)
            })
            .filter(|name| !name.starts_with("_GLOBAL__N"))
        };
        let outer = own().count().checked_sub(path.split("::").count());
        outer.is_some_and(|outer| own().skip(outer).eq(path.split("::")))
    }
}

/// The identifier that starts `text`, after its length, and what follows it.
fn identifier(text: &str) -> Option<(&str, &str)> {
    // `L` marks a `static` function.
    let text = text.strip_prefix('L').unwrap_or(text);
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}
