//! Reads expressions and conditions. An error is worded as advice on what to write.

use std::fmt::Display;
use std::str::FromStr;

use super::{Condition, Expression, Operator, Relation, Step, Variable};
use crate::names::is_identifier;

/// Longer text than this, not counting spaces, would only risk the stack.
const LONGEST: usize = 500;

/// The deepest nesting of brackets, for the same reason.
const DEEPEST: usize = 16;

const GRAMMAR: &str = "an expression has integers, arguments, their fields, `+ - * / %`, brackets, \
    and the methods `div_ceil`, `next_multiple_of`, `min` and `max`";

type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    rest: &'a str,
    /// The brackets that are open.
    depth: usize,
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::read_whole(text, Parser::expression)
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::read_whole(text, Parser::condition)
    }
}

impl<'a> Parser<'a> {
    fn read_whole<T: Display>(text: &'a str, read: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        check_length(text)?;
        let mut parser = Self {
            rest: text.trim(),
            depth: 0,
        };
        let value = read(&mut parser)?;
        match parser.rest {
            // The macro reads it again as it is shown, which may be longer.
            "" => check_length(&value.to_string()).map(|()| value),
            _ => Err(parser.unexpected("an operator")),
        }
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let start = self.rest;
        if self.word() == "aligned" && self.take("(") {
            return self.alignment();
        }
        self.rest = start;
        let left = self.expression()?;
        let mut relations = Relation::ALL.into_iter();
        let Some(relation) = relations.find(|it| self.take(it.spelling())) else {
            return Err(self.unexpected("one of `== != < <= > >=`"));
        };
        let condition = Condition::Comparison(left, relation, self.expression()?);
        if condition.variables().is_empty() {
            return Err("compare an argument, as in `n % 4 == 0`".into());
        }
        Ok(condition)
    }

    fn alignment(&mut self) -> Parsed<Condition> {
        let pointer = self.word().to_owned();
        let bytes = self.take(",").then(|| integer(self.word())).flatten();
        match bytes.and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(bytes) if bytes.is_power_of_two() && is_identifier(&pointer) && self.take(")") => {
                Ok(Condition::Aligned { pointer, bytes })
            }
            _ => Err("`aligned` takes a pointer and a power of two, as in `aligned(x, 16)`".into()),
        }
    }

    fn expression(&mut self) -> Parsed<Expression> {
        self.operations(&Operator::INFIX)
    }

    /// Operands that the first of `levels` joins, each made of the levels that bind more tightly.
    fn operations(&mut self, levels: &[&[Operator]]) -> Parsed<Expression> {
        let Some((operators, tighter)) = levels.split_first() else {
            return self.operand();
        };
        let mut left = self.operations(tighter)?;
        while let Some(&operator) = operators.iter().find(|it| self.take(it.spelling())) {
            left = operation(left, operator, self.operations(tighter)?)?;
        }
        Ok(left)
    }

    /// A term, with the fields, elements and methods that follow it.
    fn operand(&mut self) -> Parsed<Expression> {
        if self.take("-") {
            return Ok(Expression::Number(-self.number()?));
        }
        let mut operand = self.term()?;
        loop {
            let step = if self.take("[") {
                let index = u32::try_from(self.number()?).map_err(|_| "the index is too large")?;
                self.expect("]")?;
                Step::Index(index)
            } else if self.take(".") {
                let name = self.name("a field or a method")?;
                if self.take("(") {
                    operand = operation(operand, method(name)?, self.enclosed(")")?)?;
                    continue;
                }
                Step::Field(name.to_owned())
            } else {
                return Ok(operand);
            };
            match &mut operand {
                Expression::Variable(variable) => variable.steps.push(step),
                _ => return Err(format!("`{operand}` is a number, and has no parts")),
            }
        }
    }

    fn term(&mut self) -> Parsed<Expression> {
        if self.take("(") {
            return Ok(Expression::Brackets(Box::new(self.enclosed(")")?)));
        }
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return self.number().map(Expression::Number);
        }
        let name = self.name("a number or an argument")?;
        if !self.take("(") {
            return Ok(Expression::Variable(Variable::named(name)));
        }
        // `min(a, b)` is `a.min(b)`.
        let method = method(name)?;
        let left = match self.enclosed(",")? {
            left @ (Expression::Variable(_) | Expression::Number(0..)) => left,
            left => Expression::Brackets(Box::new(left)),
        };
        operation(left, method, self.enclosed(")")?)
    }

    /// An expression within brackets, and the `end` that follows it.
    fn enclosed(&mut self, end: &str) -> Parsed<Expression> {
        if self.depth == DEEPEST {
            return Err(format!("nest brackets no more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let inner = self.expression()?;
        self.depth -= 1;
        self.expect(end)?;
        Ok(inner)
    }

    fn number(&mut self) -> Parsed<i128> {
        match self.word() {
            "" => Err(self.unexpected("a number")),
            word => integer(word).ok_or_else(|| {
                format!("in place of `{word}`, write an integer of at most 64 bits, with no suffix")
            }),
        }
    }

    fn name(&mut self, wanted: &str) -> Parsed<&'a str> {
        let start = self.rest;
        let word = self.word();
        if !is_identifier(word) {
            self.rest = start;
            return Err(self.unexpected(wanted));
        }
        Ok(word)
    }

    fn word(&mut self) -> &'a str {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let after = self.rest.trim_start_matches(is_in_word);
        let word = &self.rest[..self.rest.len() - after.len()];
        self.rest = after.trim_start();
        word
    }

    fn take(&mut self, token: &str) -> bool {
        let after = self.rest.strip_prefix(token);
        self.rest = after.map_or(self.rest, str::trim_start);
        after.is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        match self.take(token) {
            true => Ok(()),
            false => Err(self.unexpected(&format!("`{token}`"))),
        }
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.rest {
            "" => format!("it ends too soon: write {wanted} next"),
            rest if rest.starts_with("&&") => "make each condition an item of its own".into(),
            rest if rest.starts_with("as ") => "leave out `as`: integers need no cast here".into(),
            rest => format!("write {wanted} at `{rest}`; {GRAMMAR}"),
        }
    }
}

fn check_length(text: &str) -> Parsed<()> {
    if text.split_whitespace().map(str::len).sum::<usize>() > LONGEST {
        return Err(format!("keep an expression to {LONGEST} characters"));
    }
    Ok(())
}

fn integer(word: &str) -> Option<i128> {
    let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |it| (it, 16));
    let number = u64::from_str_radix(&digits.replace('_', ""), radix).ok();
    number.filter(|_| !word.starts_with('_')).map(i128::from)
}

fn method(name: &str) -> Parsed<Operator> {
    let mut methods = Operator::METHODS.into_iter();
    let found = methods.find(|it| it.spelling() == name);
    found.ok_or_else(|| format!("do without `{name}`: {GRAMMAR}"))
}

/// Refuses an operation that could never have a value.
fn operation(left: Expression, operator: Operator, right: Expression) -> Parsed<Expression> {
    let never_has_a_value = match (left.constant(), right.constant()) {
        (left, right @ Some(_)) => operator.apply(left.or(Some(0)), right).is_none(),
        (_, None) => false,
    };
    let operation = Expression::operation(left, operator, right);
    match never_has_a_value {
        true => Err(format!(
            "mend `{operation}`, which divides by zero or overflows"
        )),
        false => Ok(operation),
    }
}
