//! Reads the pseudocode's text into a tree.

use super::value::{Type, Value};
use super::{Manual, Program};
use crate::float;

/// The index of a variable in [`Program::variables`].
pub type Slot = usize;

pub enum Expression {
    Constant(Value),
    Variable(Slot),
    Element(Slot, Box<Self>),
    /// `VGPR[lane][register]`
    VectorRegister(Box<Self>, Box<Self>),
    /// `SGPR[register]`
    ScalarRegister(Box<Self>),
    /// `MEM[address].type`
    Memory(Box<Self>, Type),
    /// `x.f32`, or `32'F(x)`
    View(Box<Self>, Type),
    /// `x[high : low]`; without `low`, one bit.
    Slice(Box<Self>, Box<Self>, Option<Box<Self>>),
    /// `x[low +: count]`
    SliceFrom(Box<Self>, Box<Self>, Box<Self>),
    /// `{ high, low }`
    Join(Vec<Self>),
    Unary(&'static str, Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
    Choice(Box<Self>, Box<Self>, Box<Self>),
    Function(&'static str, Vec<Self>),
    /// A call of one of [`Program::lambdas`].
    Lambda(usize, Vec<Self>),
    /// A call of another instruction, and the type of its result.
    Instruction(Box<Program>, Type, Vec<Self>),
}

pub enum Statement {
    /// `a = b = value`
    Assign(Vec<Expression>, Expression),
    /// `place += value`
    Update(Expression, &'static str, Expression),
    If(Expression, Vec<Self>, Vec<Self>),
    For(Slot, Expression, Expression, Vec<Self>),
    Break,
    Return(Expression),
}

pub struct Lambda {
    name: &'static str,
    pub parameters: Vec<Slot>,
    pub body: Vec<Statement>,
}

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "<>"],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
    &["**"],
];

const LONG_SYMBOLS: [&str; 13] = [
    "||", "&&", "==", "!=", "<>", "<=", ">=", "<<", ">>", "**", "+=", "-=", "+:",
];

fn tokens(text: &'static str) -> Vec<&'static str> {
    let mut tokens = Vec::new();
    for line in text.lines() {
        let mut rest = line.split("//").next().unwrap().trim();
        while let Some(first) = rest.chars().next() {
            let is_in_word =
                |c: char| c.is_alphanumeric() || c == '_' || c == '.' && first.is_numeric();
            let length = if is_in_word(first) {
                rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())
            } else if LONG_SYMBOLS.iter().any(|symbol| rest.starts_with(symbol)) {
                2
            } else {
                first.len_utf8()
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

/// Text that is not in the language gives an error.
pub fn parse(text: &'static str, manual: Manual) -> Result<Program> {
    let mut parser = Parser {
        tokens: tokens(text).into_iter().rev().collect(),
        manual,
        variables: Vec::new(),
        arrays: Vec::new(),
        lambdas: Vec::new(),
    };
    let body = parser.block()?;
    if let Some(token) = parser.tokens.pop() {
        return Err(format!("unexpected `{token}`"));
    }
    Ok(Program {
        text,
        gpu: manual.0,
        variables: parser.variables,
        lambdas: parser.lambdas,
        body,
    })
}

type Result<T> = std::result::Result<T, String>;

struct Parser {
    /// The next token is the last.
    tokens: Vec<&'static str>,
    manual: Manual,
    variables: Vec<&'static str>,
    arrays: Vec<&'static str>,
    lambdas: Vec<Lambda>,
}

impl Parser {
    fn next(&mut self) -> Result<&'static str> {
        self.tokens
            .pop()
            .ok_or_else(|| "the text ends early".into())
    }

    fn is_at(&self, choices: &[&str]) -> bool {
        self.tokens
            .last()
            .is_some_and(|next| choices.contains(next))
    }

    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        match self.next()? {
            next if next == token => Ok(()),
            next => Err(format!("`{next}` in place of `{token}`")),
        }
    }

    fn slot(&mut self, name: &'static str) -> Slot {
        if !self.variables.contains(&name) {
            self.variables.push(name);
        }
        self.variables
            .iter()
            .position(|known| *known == name)
            .unwrap()
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.tokens.is_empty() && !self.is_at(&["elsif", "else", "endif", "endfor", ")"]) {
            if self.take("declare") {
                self.declaration()?;
            } else if self.tokens.iter().rev().nth(2) == Some(&"lambda") {
                self.lambda()?;
            } else if !self.take(";") {
                statements.push(self.statement()?);
            }
        }
        Ok(statements)
    }

    /// All that matters of a declaration is whether it makes an array.
    fn declaration(&mut self) -> Result<()> {
        let name = self.next()?;
        while !self.take(";") {
            if self.next()? == "[" {
                self.arrays.push(name);
            }
        }
        Ok(())
    }

    fn lambda(&mut self) -> Result<()> {
        let name = self.next()?;
        for token in ["=", "lambda", "("] {
            self.expect(token)?;
        }
        let mut parameters = Vec::new();
        while !self.take(")") {
            let parameter = self.next()?;
            parameters.push(self.slot(parameter));
            self.take(",");
        }
        self.expect("(")?;
        let body = if self.is_at(&["if", "declare"]) {
            self.block()?
        } else {
            vec![Statement::Return(self.expression()?)]
        };
        self.lambdas.push(Lambda {
            name,
            parameters,
            body,
        });
        self.expect(")")
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.take("if") {
            return self.branches();
        } else if self.take("for") {
            return self.for_loop();
        } else if self.take("break") {
            return Ok(Statement::Break);
        } else if self.take("return") {
            return Ok(Statement::Return(self.expression()?));
        }
        let mut last = self.expression()?;
        if self.is_at(&["+=", "-="]) {
            return Ok(Statement::Update(
                last,
                &self.next()?[..1],
                self.expression()?,
            ));
        }
        let mut places = Vec::new();
        while self.take("=") {
            places.push(std::mem::replace(&mut last, self.expression()?));
        }
        Ok(Statement::Assign(places, last))
    }

    fn branches(&mut self) -> Result<Statement> {
        let condition = self.expression()?;
        self.expect("then")?;
        let then = self.block()?;
        if self.take("elsif") {
            return Ok(Statement::If(condition, then, vec![self.branches()?]));
        }
        self.take("else");
        let otherwise = self.block()?;
        self.expect("endif")?;
        Ok(Statement::If(condition, then, otherwise))
    }

    fn for_loop(&mut self) -> Result<Statement> {
        let counter = self.next()?;
        self.expect("in")?;
        let first = *self.expression_before(":")?;
        let last = *self.expression_before("do")?;
        let body = self.block()?;
        self.expect("endfor")?;
        Ok(Statement::For(self.slot(counter), first, last, body))
    }

    fn expression(&mut self) -> Result<Expression> {
        let first = self.binary(0)?;
        if !self.take("?") {
            return Ok(first);
        }
        let then = self.expression_before(":")?;
        Ok(Expression::Choice(
            first.into(),
            then,
            self.expression()?.into(),
        ))
    }

    fn expression_before(&mut self, end: &str) -> Result<Box<Expression>> {
        let expression = self.expression()?;
        self.expect(end)?;
        Ok(expression.into())
    }

    fn list_before(&mut self, end: &str) -> Result<Vec<Expression>> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(self.expression()?);
            self.take(",");
        }
        Ok(items)
    }

    fn binary(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1)?;
        while self.is_at(operators) {
            left = Expression::Binary(left.into(), self.next()?, self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        if self.is_at(&["-", "+", "~", "!"]) {
            return Ok(Expression::Unary(self.next()?, self.unary()?.into()));
        }
        let mut expression = self.atom()?;
        loop {
            if self.take(".") {
                expression = self.member(expression)?;
            } else if self.take("[") {
                expression = self.slice(expression.into())?;
            } else {
                return Ok(expression);
            }
        }
    }

    /// A word that is no type is a field of a status register, which is a variable of that name.
    fn member(&mut self, of: Expression) -> Result<Expression> {
        let name = self.next()?;
        Ok(match (Type::named(name, self.manual.0), of) {
            (Some(ty), Expression::Memory(address, _)) => Expression::Memory(address, ty),
            (Some(ty), of) => Expression::View(of.into(), ty),
            (None, _) => Expression::Variable(self.slot(name)),
        })
    }

    fn slice(&mut self, of: Box<Expression>) -> Result<Expression> {
        let first = self.expression()?.into();
        Ok(match self.next()? {
            ":" => Expression::Slice(of, first, Some(self.expression_before("]")?)),
            "+:" => Expression::SliceFrom(of, first, self.expression_before("]")?),
            "]" => Expression::Slice(of, first, None),
            other => return Err(format!("`{other}` in a slice")),
        })
    }

    fn atom(&mut self) -> Result<Expression> {
        let token = self.next()?;
        Ok(match token {
            "(" => *self.expression_before(")")?,
            "{" => Expression::Join(self.list_before("}")?),
            "INF" => Expression::Constant(Value::float(float::F64, f64::INFINITY)),
            "NAN" => Expression::Constant(Value::float(float::F64, f64::NAN)),
            "PI" => Expression::Constant(Value::float(float::F64, std::f64::consts::PI)),
            "VGPR" => Expression::VectorRegister(self.index()?, self.index()?),
            "SGPR" => Expression::ScalarRegister(self.index()?),
            "MEM" => Expression::Memory(self.index()?, Type::Bits(32)),
            _ if self.take("'") => self.sized(token)?,
            _ if token.starts_with(char::is_numeric) => Expression::Constant(number(token)?),
            _ if self.take("(") => self.call(token)?,
            _ if self.arrays.contains(&token) => {
                Expression::Element(self.slot(token), self.index()?)
            }
            _ => Expression::Variable(self.slot(token)),
        })
    }

    fn index(&mut self) -> Result<Box<Expression>> {
        self.expect("[")?;
        self.expression_before("]")
    }

    /// What follows `16'`: a cast such as `F(x)`, or a number.
    fn sized(&mut self, width: &str) -> Result<Expression> {
        let token = self.next()?;
        let (letter, operand) = if self.take("(") {
            (token.to_lowercase(), self.expression_before(")")?)
        } else {
            let letter = if token.contains('.') { "f" } else { "u" };
            (letter.into(), Expression::Constant(number(token)?).into())
        };
        let ty = Type::named(&format!("{letter}{width}"), self.manual.0);
        Ok(Expression::View(operand, ty.ok_or("an unknown type")?))
    }

    fn call(&mut self, name: &'static str) -> Result<Expression> {
        let arguments = self.list_before(")")?;
        if let Some(index) = self.lambdas.iter().position(|lambda| lambda.name == name) {
            return Ok(Expression::Lambda(index, arguments));
        }
        if name.starts_with("Calc") {
            // The pseudocode leaves addresses to the manual's prose, so the test works them out.
            return Ok(Expression::Variable(self.slot("ADDR")));
        }
        if !name.starts_with("v_") && !name.starts_with("s_") || name == "s_nop" {
            return Ok(Expression::Function(name, arguments));
        }
        let callee = self.manual.program(name)?;
        let result = self.manual.operand(name, "dst").element;
        Ok(Expression::Instruction(callee.into(), result, arguments))
    }
}

fn number(token: &str) -> Result<Value> {
    let no_number = || format!("`{token}` is no number");
    if token.contains('.') {
        let format = if token.ends_with('F') {
            float::F32
        } else {
            float::F64
        };
        let number = token
            .trim_end_matches('F')
            .parse()
            .map_err(|_| no_number())?;
        return Ok(Value::float(format, number));
    }
    let digits = token.trim_end_matches(['U', 'L']);
    let number = match digits.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    Ok(Value {
        ty: Type::Signed(if token.ends_with("LL") { 64 } else { 32 }),
        number: number.map_err(|_| no_number())?,
    })
}
