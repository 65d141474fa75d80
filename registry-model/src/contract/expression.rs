//! Expressions and conditions, as a manifest writes them.

use std::fmt::{self, Display};

use super::{Operator, Relation};

/// A number that follows from a launch's arguments, such as `rows * (width / 2)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Expression {
    /// A literal.
    Number(i128),
    /// A value that the caller chooses.
    Variable(Variable),
    /// `left + right`, `left.min(right)` and so on.
    Operation(Box<Self>, Operator, Box<Self>),
    /// Kept, so that a message shows an expression as it was written.
    Brackets(Box<Self>),
}

/// An argument, one of the launch's `sizes`, or a part of an argument such as `p.shape[0]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Variable {
    /// The argument or the size.
    pub name: String,
    /// The way from there to the part.
    pub steps: Vec<Step>,
}

/// A step from a value to one of its parts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// `.width`
    Field(String),
    /// `[0]`
    Index(u32),
}

/// One item of `requires`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `width % 2 == 0`
    Comparison(Expression, Relation, Expression),
    /// `aligned(x, 16)`
    Aligned {
        /// The name of the argument.
        pointer: String,
        /// A power of two.
        bytes: u32,
    },
}

impl Operator {
    /// Those that stand between their operands, with the ones that bind less tightly first.
    pub(super) const INFIX: [&[Self]; 2] =
        [&[Self::Add, Self::Sub], &[Self::Mul, Self::Div, Self::Rem]];
    pub(super) const METHODS: [Self; 4] =
        [Self::DivCeil, Self::NextMultipleOf, Self::Min, Self::Max];

    pub(super) fn spelling(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::DivCeil => "div_ceil",
            Self::NextMultipleOf => "next_multiple_of",
            Self::Min => "min",
            Self::Max => "max",
        }
    }
}

impl Relation {
    /// No spelling comes before a longer one that starts with it.
    pub(super) const ALL: [Self; 6] = [Self::Eq, Self::Ne, Self::Le, Self::Lt, Self::Ge, Self::Gt];

    pub(super) fn spelling(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Le => "<=",
            Self::Lt => "<",
            Self::Ge => ">=",
            Self::Gt => ">",
        }
    }
}

impl Variable {
    /// A whole argument, or a size.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            steps: Vec::new(),
        }
    }
}

impl Expression {
    /// `left` and `right` joined by `operator`. Brackets are the caller's to add.
    pub(super) fn operation(left: Self, operator: Operator, right: Self) -> Self {
        Self::Operation(Box::new(left), operator, Box::new(right))
    }

    /// The expression, multiplied by `factor`.
    pub fn times(self, factor: u64) -> Self {
        let left = match self {
            Self::Operation(_, Operator::Add | Operator::Sub, _) => Self::Brackets(Box::new(self)),
            _ => self,
        };
        Self::operation(left, Operator::Mul, Self::Number(factor.into()))
    }

    /// Its value, unless `value_of` lacks a variable, or it overflows or divides by zero.
    pub fn evaluate(&self, value_of: &dyn Fn(&Variable) -> Option<i128>) -> Option<i128> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Variable(variable) => value_of(variable),
            Self::Operation(left, operator, right) => {
                operator.apply(left.evaluate(value_of), right.evaluate(value_of))
            }
            Self::Brackets(inner) => inner.evaluate(value_of),
        }
    }

    /// Its value, if that is the same in every launch.
    pub fn constant(&self) -> Option<i128> {
        self.evaluate(&|_| None)
    }

    /// The expression itself and all that it is made of, from left to right.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = Vec::new();
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            parts.push(part);
            match part {
                Self::Operation(left, _, right) => pending.extend([&**right, &**left]),
                Self::Brackets(inner) => pending.push(inner),
                Self::Number(_) | Self::Variable(_) => {}
            }
        }
        parts
    }

    /// Each variable in it, once.
    pub fn variables(&self) -> Vec<&Variable> {
        variables_of(&[self])
    }
}

impl Condition {
    /// The two sides of a comparison; nothing for `aligned`.
    pub fn sides(&self) -> Vec<&Expression> {
        match self {
            Self::Comparison(left, _, right) => vec![left, right],
            Self::Aligned { .. } => Vec::new(),
        }
    }

    /// Each variable that it compares, once.
    pub fn variables(&self) -> Vec<&Variable> {
        variables_of(&self.sides())
    }
}

/// Each variable of `expressions`, once.
pub(super) fn variables_of<'a>(expressions: &[&'a Expression]) -> Vec<&'a Variable> {
    let mut variables = Vec::new();
    for expression in expressions {
        for part in expression.parts() {
            if let Expression::Variable(variable) = part
                && !variables.contains(&variable)
            {
                variables.push(variable);
            }
        }
    }
    variables
}

impl Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Variable(variable) => write!(f, "{variable}"),
            Self::Operation(left, method, right) if Operator::METHODS.contains(method) => {
                write!(f, "{left}.{}({right})", method.spelling())
            }
            Self::Operation(left, operator, right) => {
                write!(f, "{left} {} {right}", operator.spelling())
            }
            Self::Brackets(inner) => write!(f, "({inner})"),
        }
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        for step in &self.steps {
            match step {
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Comparison(left, relation, right) => {
                write!(f, "{left} {} {right}", relation.spelling())
            }
            Self::Aligned { pointer, bytes } => write!(f, "aligned({pointer}, {bytes})"),
        }
    }
}
