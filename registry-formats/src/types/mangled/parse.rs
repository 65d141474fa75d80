//! The part of the Itanium C++ ABI's grammar that kernels' names use.
//!
//! Substitutions count every earlier component, so one production that is not understood would
//! shift all later ones. Any such production therefore ends the parse.

use registry_model::types::{CType, Opaque, Scalar};

/// How deep productions may nest.
const MAX_NESTING: usize = 96;

/// An index into [`Function::nodes`].
pub type Id = usize;

/// A type, a name or a template argument.
pub enum Node<'a> {
    Builtin(CType),
    Qualified {
        is_const: bool,
        inner: Id,
    },
    /// A pointer or a reference.
    Pointer(Id),
    Array(Id, u32),
    /// `is_certain` unless its scope depends on a template parameter: then it may be any typedef.
    Name {
        name: &'a str,
        is_certain: bool,
    },
    Instance {
        template: Id,
        args: Vec<Id>,
    },
    /// One of the function's template parameters.
    Parameter(usize),
    Pack(Vec<Id>),
    Expansion(Id),
    Number(i64),
    /// Well-formed, but of no use here.
    Other,
}

/// A function's name, parsed.
pub struct Function<'a> {
    pub nodes: Vec<Node<'a>>,
    pub template_args: Vec<Id>,
    pub parameters: Vec<Id>,
}

impl<'a> Function<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        // What follows a dot was added by the compiler, as in `.intern.HASH`.
        let rest = symbol.split('.').next()?.strip_prefix("_Z")?;
        let mut parser = Parser {
            rest,
            ..Parser::default()
        };
        let (template_args, parameters) = parser.encoding()?;
        parser.rest.is_empty().then_some(Self {
            nodes: parser.nodes,
            template_args,
            parameters,
        })
    }
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    nodes: Vec<Node<'a>>,
    /// For each node, whether it mentions a template parameter.
    dependent: Vec<bool>,
    substitutions: Vec<Id>,
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// A function's template arguments and parameters.
    fn encoding(&mut self) -> Option<(Vec<Id>, Vec<Id>)> {
        let name = self.name()?;
        let mut template_args = Vec::new();
        if let Node::Instance { args, .. } = &self.nodes[name] {
            template_args = args.clone();
            let _returned = self.ty()?;
        }
        let mut parameters = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with('E') {
            parameters.push(self.ty()?);
        }
        Some((template_args, parameters))
    }

    /// A whole name. The caller makes it a substitution if it names a type.
    fn name(&mut self) -> Option<Id> {
        if self.eat("N") {
            return self.nested_name();
        }
        if self.eat("Z") {
            return self.nest(Self::local_name);
        }
        self.eat("St");
        let name = self.unqualified_name(None)?;
        if !self.rest.starts_with('I') {
            return Some(name);
        }
        self.substitutions.push(name);
        self.instance(name)
    }

    fn nested_name(&mut self) -> Option<Id> {
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        let mut scope = None;
        loop {
            let component = match (self.rest.bytes().next()?, scope) {
                (b'S', None) => {
                    scope = Some(if self.eat("St") {
                        self.known("std")
                    } else {
                        self.substitution()?
                    });
                    continue;
                }
                (b'T', None) => self.template_parameter()?,
                (b'I', Some(template)) => self.instance(template)?,
                _ => self.unqualified_name(scope)?,
            };
            if self.eat("E") {
                return Some(component);
            }
            self.substitutions.push(component);
            scope = Some(component);
        }
    }

    /// A type declared inside a function, such as a lambda's.
    fn local_name(&mut self) -> Option<Id> {
        self.encoding()?;
        self.expect("E")?;
        let name = self.name()?;
        if self.eat("__") {
            self.number()?;
            self.expect("_")?;
        } else if let [b'_', b'0'..=b'9', ..] = self.rest.as_bytes() {
            self.rest = &self.rest[2..];
        }
        Some(name)
    }

    fn unqualified_name(&mut self, scope: Option<Id>) -> Option<Id> {
        // Internal linkage.
        self.eat("L");
        let name = if self.eat("Ul") {
            self.until_end(Self::ty)?;
            self.index()?;
            "lambda"
        } else if self.eat("Ut") {
            self.index()?;
            "anonymous"
        } else if self.eat("cl") {
            "operator()"
        } else {
            self.source_name()?
        };
        while self.eat("B") {
            let _abi_tag = self.source_name()?;
        }
        let dependent = scope.is_some_and(|scope| self.dependent[scope]);
        Some(self.add(
            Node::Name {
                name,
                is_certain: !dependent,
            },
            dependent,
        ))
    }

    fn instance(&mut self, template: Id) -> Option<Id> {
        self.expect("I")?;
        let args = self.until_end(Self::template_arg)?;
        let dependent = self.dependent[template] || args.iter().any(|&arg| self.dependent[arg]);
        Some(self.add(Node::Instance { template, args }, dependent))
    }

    fn template_arg(&mut self) -> Option<Id> {
        // Since clang 18, the declaration of a value parameter can precede its argument.
        if self.eat("Tn") {
            self.ty()?;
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

    fn expression(&mut self) -> Option<Id> {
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
        let (operator, rest) = self.rest.split_at_checked(2)?;
        self.rest = rest;
        let operands = match operator {
            "st" | "at" => self.ty().map(|_| 0)?,
            "ad" | "co" | "ng" | "nt" | "sz" => 1,
            "aa" | "an" | "dv" | "eo" | "eq" | "ge" | "gt" | "le" | "ls" | "lt" | "mi" | "ml"
            | "ne" | "oo" | "or" | "pl" | "rm" | "rs" => 2,
            "qu" => 3,
            _ => return None,
        };
        for _ in 0..operands {
            self.nest(Self::expression)?;
        }
        Some(self.add(Node::Other, true))
    }

    fn ty(&mut self) -> Option<Id> {
        if let Some(builtin) = self.builtin() {
            return Some(self.add(Node::Builtin(builtin), false));
        }
        let id = if self.rest.starts_with('S') && !self.rest.starts_with("St") {
            let known = self.substitution()?;
            if !self.rest.starts_with('I') {
                return Some(known);
            }
            self.instance(known)?
        } else {
            self.nest(Self::compound_type)?
        };
        self.substitutions.push(id);
        Some(id)
    }

    fn compound_type(&mut self) -> Option<Id> {
        let (node, inner) = match self.rest.as_bytes() {
            [b'r' | b'V' | b'K', ..] | [b'U', b'0'..=b'9', ..] => {
                while self.eat("U") {
                    let _address_space = self.source_name()?;
                }
                let [_, _, is_const] = ["r", "V", "K"].map(|qualifier| self.eat(qualifier));
                let inner = self.ty()?;
                (Node::Qualified { is_const, inner }, inner)
            }
            [b'P' | b'R' | b'O', ..] => {
                self.rest = &self.rest[1..];
                self.ty().map(|inner| (Node::Pointer(inner), inner))?
            }
            [b'A', ..] | [b'D', b'v', ..] => {
                let is_vector = !self.eat("A") && self.eat("Dv");
                let length = u32::try_from(self.number()?).ok()?;
                self.expect("_")?;
                let inner = self.ty()?;
                let stored = if is_vector {
                    length.checked_next_power_of_two()?
                } else {
                    length
                };
                (Node::Array(inner, stored), inner)
            }
            [b'D', b'p', ..] => {
                self.rest = &self.rest[2..];
                self.ty().map(|inner| (Node::Expansion(inner), inner))?
            }
            [b'F', ..] => {
                self.rest = &self.rest[1..];
                let types = self.until_end(Self::ty)?;
                return Some(self.add(Node::Other, types.iter().any(|&ty| self.dependent[ty])));
            }
            [b'T', ..] => {
                let parameter = self.template_parameter()?;
                if !self.rest.starts_with('I') {
                    return Some(parameter);
                }
                self.substitutions.push(parameter);
                return self.instance(parameter);
            }
            [b'N' | b'Z' | b'S' | b'0'..=b'9', ..] => return self.name(),
            _ => return None,
        };
        Some(self.add(node, self.dependent[inner]))
    }

    fn builtin(&mut self) -> Option<CType> {
        let length = match self.rest.as_bytes() {
            [b'D', b'F', ..] => 5,
            [b'D', ..] => 2,
            _ => 1,
        };
        let (code, rest) = self.rest.split_at_checked(length)?;
        let ty = match code {
            "v" => CType::Void,
            "b" => CType::Scalar(Scalar::Bool),
            "c" => CType::Char,
            "a" => CType::Scalar(Scalar::I8),
            "h" | "Du" => CType::Scalar(Scalar::U8),
            "s" => CType::Scalar(Scalar::I16),
            "t" | "Ds" => CType::Scalar(Scalar::U16),
            "i" => CType::Scalar(Scalar::I32),
            "j" | "Di" => CType::Scalar(Scalar::U32),
            "l" => CType::Long { signed: true },
            "m" => CType::Long { signed: false },
            "x" => CType::Scalar(Scalar::I64),
            "y" => CType::Scalar(Scalar::U64),
            "n" | "o" => CType::Opaque(Opaque::Other, 16),
            "f" => CType::Scalar(Scalar::F32),
            "d" => CType::Scalar(Scalar::F64),
            "Dh" | "DF16_" => CType::Half,
            "DF16b" => CType::BrainFloat,
            "e" | "g" | "w" | "Dn" => CType::Unknown,
            _ => return None,
        };
        self.rest = rest;
        Some(ty)
    }

    fn substitution(&mut self) -> Option<Id> {
        self.expect("S")?;
        if let Some(rest) = self.rest.strip_prefix(['a', 'b', 's', 'i', 'o', 'd']) {
            self.rest = rest;
            return Some(self.add(Node::Other, false));
        }
        let (digits, rest) = self.rest.split_once('_')?;
        self.rest = rest;
        let index = match digits {
            "" => 0,
            _ if digits
                .bytes()
                .all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'Z')) =>
            {
                usize::from_str_radix(digits, 36).ok()?.checked_add(1)?
            }
            _ => return None,
        };
        self.substitutions.get(index).copied()
    }

    fn template_parameter(&mut self) -> Option<Id> {
        self.expect("T")?;
        let index = self.index()?;
        Some(self.add(Node::Parameter(index), true))
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn index(&mut self) -> Option<usize> {
        let index = if self.rest.starts_with('_') {
            0
        } else {
            self.number()?.checked_add(1)?
        };
        self.expect("_").map(|()| index)
    }

    fn source_name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(name)
    }

    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = self
            .rest
            .split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse().ok()
    }

    fn until_end(&mut self, item: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        let mut items = Vec::new();
        while !self.eat("E") {
            items.push(self.nest(item)?);
        }
        Some(items)
    }

    fn nest<T>(&mut self, production: fn(&mut Self) -> Option<T>) -> Option<T> {
        self.nesting += 1;
        let parsed = if self.nesting > MAX_NESTING {
            None
        } else {
            production(self)
        };
        self.nesting -= 1;
        parsed
    }

    fn known(&mut self, name: &'a str) -> Id {
        self.add(
            Node::Name {
                name,
                is_certain: true,
            },
            false,
        )
    }

    fn add(&mut self, node: Node<'a>, dependent: bool) -> Id {
        self.nodes.push(node);
        self.dependent.push(dependent);
        self.nodes.len() - 1
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.expect(prefix).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix)?;
        Some(())
    }
}
