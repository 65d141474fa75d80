//! Writes random kernels in C++, for both a GPU and the host.

use std::fmt::Write;

use fastrand::Rng;

use super::grammar::{Placeholder, RULES, Rule};
use super::types::{POOL_SIZE, Type, U64};

/// With waves of 64 this leaves the second half empty.
pub const THREADS: usize = 96;
pub const BLOCKS: usize = 2;
/// The statements of a kernel.
pub const STATEMENTS: usize = 14;
/// The bytes that each thread owns in each kind of memory.
pub const CELL: usize = 64;
/// The bytes in which a thread records the value of a statement.
pub const RECORD: usize = 16;
/// The bytes that a kernel writes: for each statement, a record for each thread.
pub const OUTPUT_SIZE: usize = STATEMENTS * BLOCKS * THREADS * RECORD;

const HEADERS: [&str; 5] = [
    include_str!("platform.h"),
    include_str!("arithmetic.h"),
    include_str!("builtins.h"),
    include_str!("memory.h"),
    include_str!("lanes.h"),
];

/// Code that sets a new variable, whose value each thread then records.
pub struct Statement {
    pub ty: Type,
    pub code: String,
}

pub struct Kernel {
    pub name: String,
    pub statements: Vec<Statement>,
}

impl Kernel {
    pub fn random(name: String, rng: &mut Rng) -> Self {
        let mut generator = Generator {
            rng,
            statements: Vec::new(),
        };
        while generator.statements.len() < STATEMENTS {
            generator.add_statement();
        }
        generator.statements.truncate(STATEMENTS);
        Self {
            name,
            statements: generator.statements,
        }
    }

    fn write(&self, source: &mut String) {
        writeln!(
            source,
            "\nKERNEL void {}(PARAMETERS) {{\n    BEGIN",
            self.name
        )
        .unwrap();
        for cell in ["LDS", "GLOBAL", "STACK"] {
            if self
                .statements
                .iter()
                .any(|statement| statement.code.contains(cell))
            {
                writeln!(source, "    FILL({cell})").unwrap();
            }
        }
        for (index, Statement { ty, code }) in self.statements.iter().enumerate() {
            writeln!(source, "    {code} RECORD({}, {index}, v{index})", ty.name).unwrap();
        }
        source.push_str("}\n");
    }
}

/// One file with these kernels, which is HIP for a GPU and a whole program for the host.
pub fn source_of(kernels: &[Kernel]) -> String {
    let mut source = format!(
        "#define THREADS {THREADS}\n#define BLOCKS {BLOCKS}\n\
         #define STATEMENTS {STATEMENTS}\n#define CELL {CELL}\n"
    );
    source.extend(HEADERS);
    let mut names = String::new();
    for kernel in kernels {
        kernel.write(&mut source);
        write!(names, "{}, ", kernel.name).unwrap();
    }
    let main = format!("int main(int, char** words) {{ return run_kernels({{{names}}}, words); }}");
    source + &format!("\n#if !ON_GPU\n{main}\n#endif\n")
}

/// Where a piece of code stands.
#[derive(Clone, Copy)]
struct Context {
    ty: Type,
    /// How many more operations may be nested.
    depth: u32,
    /// Whether the value must be the same in the whole block.
    is_uniform: bool,
}

impl Context {
    fn with(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    fn deeper(self) -> Self {
        Self {
            depth: self.depth.saturating_sub(1),
            ..self
        }
    }
}

struct Generator<'a> {
    rng: &'a mut Rng,
    statements: Vec<Statement>,
}

impl Generator<'_> {
    fn add_statement(&mut self) {
        let kind = match self.rng.u32(0..100) {
            0..46 => "expression",
            46..52 => "test",
            52..66 => "repeated",
            66..70 => "control",
            70..79 => "memory",
            79..89 => "atomic",
            _ => "lanes",
        };
        // Choosing among all rules, and not first among types, favours the types with many instructions.
        let rule = self.choose_rule(kind, None);
        let context = Context {
            ty: rule.ty,
            depth: 1,
            is_uniform: false,
        };
        let index = self.statements.len();
        let text = self.expand(&rule.text, context);
        match kind {
            "expression" => self.declare(rule.ty, &format!("{}({text})", rule.ty.name), ""),
            "test" => self.declare(U64, &text, ""),
            _ => {
                let first = self.leaf(context);
                self.declare(rule.ty, &first, &format!(" {{ {text} }}"));
            }
        }
        // A rule may have a second result, which becomes the value of the next statement.
        if text.contains("$second") {
            let second = format!("second{index}");
            let code = &mut self.statements[index].code;
            *code = format!("u64 {second}; {}", code.replace("$second", &second));
            self.declare(U64, &second, "");
        }
    }

    fn declare(&mut self, ty: Type, value: &str, then: &str) {
        let code = format!("{} v{} = {value};{then}", ty.name, self.statements.len());
        self.statements.push(Statement { ty, code });
    }

    fn choose_rule(&mut self, kind: &str, ty: Option<Type>) -> &'static Rule {
        let rules: Vec<&Rule> = RULES
            .iter()
            .filter(|rule| rule.kind == kind && ty.is_none_or(|ty| ty == rule.ty))
            .collect();
        match self.rng.choice(rules) {
            Some(rule) => rule,
            None => panic!("the grammar has no `{kind}` for {ty:?}"),
        }
    }

    fn apply(&mut self, kind: &str, context: Context) -> String {
        let rule = self.choose_rule(kind, Some(context.ty));
        self.expand(&rule.text, context)
    }

    /// Fills in the placeholders of `text`.
    fn expand(&mut self, mut text: &str, context: Context) -> String {
        let mut code = String::new();
        while let Some((plain, marked)) = text.split_once('$') {
            let (placeholder, rest) = Placeholder::split_off(marked);
            code += plain;
            code += &match placeholder {
                Placeholder::Name(name) => self.expand_name(name, context),
                Placeholder::Number(range) => self.rng.u64(range).to_string(),
                Placeholder::OneOf(choices) => {
                    let choice = self.rng.choice(choices).unwrap();
                    self.expand(choice, context)
                }
            };
            text = rest;
        }
        code + text
    }

    fn expand_name(&mut self, name: &str, context: Context) -> String {
        let element = context.ty.element();
        if let Some(name) = name.strip_prefix("same_") {
            return self.expand_name(
                name,
                Context {
                    is_uniform: true,
                    ..context
                },
            );
        }
        if let Some(ty) = self.rng.choice(Type::all_called(name)) {
            return self.operand(context.with(ty));
        }
        match name {
            "T" => self.operand(context),
            "E" => self.operand(context.with(element)),
            "operation" => self.operation(context),
            "element_constant" => self.constant(context.with(element)),
            "type" => context.ty.name.to_owned(),
            "v" => format!("v{}", self.statements.len()),
            "second" => "$second".to_owned(),
            "test" => {
                let rule = self.choose_rule("test", None);
                self.expand(&rule.text, context.with(rule.ty).deeper())
            }
            kind => self.apply(kind, context),
        }
    }

    fn operand(&mut self, context: Context) -> String {
        if context.depth > 0 && self.rng.u32(0..4) == 0 {
            self.operation(context)
        } else {
            self.leaf(context)
        }
    }

    fn operation(&mut self, context: Context) -> String {
        format!(
            "{}({})",
            context.ty.name,
            self.apply("expression", context.deeper())
        )
    }

    fn constant(&mut self, context: Context) -> String {
        format!("{}({})", context.ty.name, self.apply("constant", context))
    }

    /// A constant, an earlier variable or an input.
    fn leaf(&mut self, context: Context) -> String {
        let ty = context.ty;
        let earlier: Vec<usize> = (0..self.statements.len())
            .filter(|&index| self.statements[index].ty == ty)
            .collect();
        let source = match self.rng.u32(0..10) {
            0 => return self.constant(context),
            1 => "UNIFORM",
            _ if context.is_uniform => "UNIFORM",
            2 | 3 if !earlier.is_empty() => {
                return format!("v{}", self.rng.choice(earlier).unwrap());
            }
            _ => "VARYING",
        };
        let first = self
            .rng
            .usize(0..POOL_SIZE / ty.stride() - BLOCKS * THREADS);
        format!(
            "{source}({}, {})",
            ty.name,
            ty.pool_offset() + first * ty.stride()
        )
    }
}
