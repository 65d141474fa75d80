//! Template arguments, and the expressions in them. No value is computed: an expression is parsed
//! only to find its end, and to count the substitutions inside it.

use super::{Id, Node, Parser};

const UNARY: [&str; 5] = ["ad", "co", "ng", "nt", "sz"];
const BINARY: [&str; 18] = [
    "aa", "an", "dv", "eo", "eq", "ge", "gt", "le", "ls", "lt", "mi", "ml", "ne", "oo", "or", "pl",
    "rm", "rs",
];

impl Parser<'_> {
    pub(super) fn instance(&mut self, template: Id) -> Option<Id> {
        self.expect("I")?;
        let mut args = Vec::new();
        while !self.eat("E") {
            // A `requires` clause follows the arguments.
            if self.eat("Q") {
                self.nest(Self::expression)?;
            } else {
                args.push(self.nest(Self::template_arg)?);
            }
        }
        let dependent = self.dependent[template] || args.iter().any(|&arg| self.dependent[arg]);
        Some(self.add(Node::Instance { template, args }, dependent))
    }

    fn template_arg(&mut self) -> Option<Id> {
        // Since clang 18, the declaration of a parameter can precede its argument.
        if self.eat("Tn") {
            self.ty()?;
        } else if self.is_at_parameter_declaration() {
            self.parameter_declaration()?;
        }
        if self.eat("J") {
            let pack = self.until_end(Self::template_arg)?;
            let dependent = pack.iter().any(|&arg| self.dependent[arg]);
            Some(self.add(Node::Pack(pack), dependent))
        } else if self.eat("X") {
            let value = self.nest(Self::expression)?;
            self.expect("E").map(|()| value)
        } else if self.rest.starts_with('L') {
            self.expression()
        } else {
            self.ty()
        }
    }

    pub(super) fn is_at_parameter_declaration(&self) -> bool {
        matches!(
            self.rest.as_bytes(),
            [b'T', b'y' | b'k' | b'n' | b't' | b'p', ..]
        )
    }

    /// A template parameter's declaration, such as `typename`, `int...` or a concept.
    pub(super) fn parameter_declaration(&mut self) -> Option<Id> {
        match self.code()? {
            "Ty" => {}
            "Tk" => _ = self.nest(Self::name)?,
            "Tn" => _ = self.ty()?,
            "Tt" => _ = self.until_end(Self::parameter_declaration)?,
            "Tp" => _ = self.nest(Self::parameter_declaration)?,
            _ => return None,
        }
        Some(self.add(Node::Other, true))
    }

    pub(super) fn expression(&mut self) -> Option<Id> {
        if self.eat("L_Z") {
            self.nest(Self::encoding)?;
            return self.expect("E").map(|()| self.add(Node::Other, false));
        }
        if self.eat("L") {
            let ty = self.ty()?;
            let (value, rest) = self.rest.split_once('E')?;
            self.rest = rest;
            return Some(self.add(
                value.parse().map_or(Node::Other, Node::Number),
                self.dependent[ty],
            ));
        }
        if self.rest.starts_with('T') {
            return self.template_parameter();
        }
        if self.is_at_digit() {
            return self.simple_id();
        }
        match self.code()? {
            "st" | "at" => _ = self.ty()?,
            "qu" => self.operands(3)?,
            code if UNARY.contains(&code) => self.operands(1)?,
            code if BINARY.contains(&code) => self.operands(2)?,
            code => self.other_operation(code)?,
        }
        Some(self.add(Node::Other, true))
    }

    /// What follows the `code` of an operation that is not plain arithmetic.
    fn other_operation(&mut self, code: &str) -> Option<()> {
        match code {
            // A member of a type that depends on a template parameter, as in `is_float<T>::value`.
            "sr" => self.scoped_name()?,
            "az" | "de" | "gs" | "nx" | "ps" | "sp" | "sZ" => self.operands(1)?,
            "cm" | "ds" | "ix" | "ss" => self.operands(2)?,
            // A call, and a list in braces.
            "cl" | "il" => _ = self.until_end(Self::expression)?,
            // `T{…}`
            "tl" => {
                self.ty()?;
                self.until_end(Self::expression)?;
            }
            // `T(…)`, and the named casts.
            "cv" | "cc" | "dc" | "rc" | "sc" => {
                self.ty()?;
                if self.eat("_") {
                    self.until_end(Self::expression)?;
                } else {
                    self.operands(1)?;
                }
            }
            // `a.b` and `a->b`
            "dt" | "pt" => self.operands(2)?,
            // `.field = value`
            "di" => {
                self.source_name()?;
                self.operands(1)?;
            }
            // `sizeof...` of a pack whose elements are known.
            "sP" => _ = self.until_end(Self::template_arg)?,
            "fp" => self.function_parameter()?,
            // A parameter of an enclosing function.
            "fL" if self.is_at_digit() => {
                self.number()?;
                self.expect("p")?;
                self.function_parameter()?;
            }
            // Folds, with no first value or with one.
            "fl" | "fr" => self.code().and_then(|_| self.operands(1))?,
            "fL" | "fR" => self.code().and_then(|_| self.operands(2))?,
            _ => return None,
        }
        Some(())
    }

    /// What follows `sr`. The names of its scopes are no substitutions, but a leading type is one.
    fn scoped_name(&mut self) -> Option<()> {
        let has_scopes = self.eat("N") || self.is_at_digit();
        if !self.is_at_digit() {
            // Compilers disagree on how many substitutions any other type makes here.
            let is_plain = matches!(
                self.rest.as_bytes(),
                [b'T' | b'S', ..] | [b'D', b't' | b'T', ..]
            );
            let ty = self.ty().filter(|_| is_plain)?;
            if matches!(self.nodes[ty], Node::Instance { .. }) && ty + 1 == self.nodes.len() {
                return None;
            }
        }
        if has_scopes {
            self.until_end(Self::simple_id)?;
        }
        self.simple_id().map(|_| ())
    }

    /// A name that the compiler has not looked up, with any template arguments.
    fn simple_id(&mut self) -> Option<Id> {
        self.source_name()?;
        let name = self.add(Node::Other, true);
        if self.rest.starts_with('I') {
            self.instance(name)?;
        }
        Some(name)
    }

    fn function_parameter(&mut self) -> Option<()> {
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        self.index().map(|_| ())
    }

    fn operands(&mut self, count: usize) -> Option<()> {
        for _ in 0..count {
            self.nest(Self::expression)?;
        }
        Some(())
    }
}
