//! The part of the Itanium C++ ABI's grammar that kernels' names use.
//!
//! Substitutions count every earlier component, so one production that is not understood would
//! shift all later ones. Any such production therefore ends the parse.

mod expression;
mod types;

use registry_model::types::CType;

/// How deep productions may nest.
const MAX_NESTING: usize = 96;

/// The constructors, destructors and operators in whose bodies a kernel's lambda may be declared.
const MEMBER_FUNCTIONS: [&str; 16] = [
    "C1", "C2", "D1", "D2", "aS", "dV", "dv", "eq", "ix", "ls", "mI", "mL", "mi", "ml", "pL", "pl",
];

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
        is_nested: bool,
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
            // A `requires` clause follows the parameters.
            if self.eat("Q") {
                self.nest(Self::expression)?;
                break;
            }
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
        // A member function may be for lvalues or rvalues alone.
        _ = self.eat("R") || self.eat("O");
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
                (b'D', None) => self.nest(Self::decltype)?,
                // What follows is declared in the initializer of the variable before.
                (b'M', Some(_)) => {
                    self.eat("M");
                    continue;
                }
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
            while self.is_at_parameter_declaration() {
                self.parameter_declaration()?;
            }
            self.until_end(Self::ty)?;
            self.index()?;
            "lambda"
        } else if self.eat("Ut") {
            self.index()?;
            "anonymous"
        } else if self.eat("cl") {
            "operator()"
        } else if MEMBER_FUNCTIONS.iter().any(|code| self.eat(code)) {
            "operator"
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
                is_nested: scope.is_some(),
            },
            dependent,
        ))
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
        // A constraint also names the level of the template, which is of no use here.
        if self.eat("TL") {
            self.index()?;
            self.index()?;
            return Some(self.add(Node::Other, true));
        }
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
                is_nested: true,
            },
            false,
        )
    }

    fn add(&mut self, node: Node<'a>, dependent: bool) -> Id {
        self.nodes.push(node);
        self.dependent.push(dependent);
        self.nodes.len() - 1
    }

    /// The two letters that stand for an operation.
    fn code(&mut self) -> Option<&'a str> {
        let (code, rest) = self.rest.split_at_checked(2)?;
        self.rest = rest;
        Some(code)
    }

    fn is_at_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.expect(prefix).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix)?;
        Some(())
    }
}
