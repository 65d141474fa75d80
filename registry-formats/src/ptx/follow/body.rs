//! The instructions of a kernel's body. Labels, guards and scopes are dropped, as order is ignored.

use std::collections::HashMap;
use std::fmt;

use super::lexer::{Lexer, integer, is_name};
use super::opcode::{Opcode, Operation};
use crate::limits;

/// No opcode of PTX is half as long. It is shown in findings.
const LONGEST_OPCODE: usize = 256;

/// The registers whose `.x`, `.y` and `.z` are registers of their own.
const GEOMETRY: [&str; 4] = ["%tid", "%ntid", "%ctaid", "%nctaid"];

/// An index into [`Body::names`]. A name that two scopes declare counts as one, which only blurs it.
pub type Name = usize;

pub struct Body<'a> {
    /// The kernel's parameters, in order, and then each register, variable and label.
    pub names: Vec<&'a str>,
    pub instructions: Vec<Instruction<'a>>,
}

pub struct Instruction<'a> {
    pub line: u32,
    pub text: &'a str,
    pub opcode: Opcode,
    pub operands: Vec<Operand>,
}

pub enum Operand {
    Name(Name),
    Integer(i64),
    /// `[base + offset]`.
    Address {
        base: Name,
        offset: i64,
    },
    /// `{a, b}`.
    Vector(Vec<Name>),
    /// Anything else, with the names in it.
    Other(Vec<Name>),
}

/// Why a body is not followed.
pub enum Reason {
    Malformed { line: u32 },
    TooLong,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { line } => write!(f, "line {line} is not understood"),
            Self::TooLong => write!(f, "it has over {} tokens", limits::PTX_TOKENS),
        }
    }
}

impl Operand {
    pub fn names(&self) -> &[Name] {
        match self {
            Self::Name(name) | Self::Address { base: name, .. } => std::slice::from_ref(name),
            Self::Integer(_) => &[],
            Self::Vector(names) | Self::Other(names) => names,
        }
    }
}

impl Instruction<'_> {
    /// The registers that it writes. An unknown instruction may write its first operand.
    pub fn results(&self) -> &[Name] {
        match self.operands.first() {
            None | Some(Operand::Address { .. }) => &[],
            Some(_) if self.opcode.operation == Operation::Store => &[],
            Some(first) => first.names(),
        }
    }

    /// The operands that it may read.
    pub fn sources(&self) -> &[Operand] {
        if self.results().is_empty() || self.opcode.operation == Operation::Unknown {
            &self.operands
        } else {
            &self.operands[1..]
        }
    }
}

impl<'a> Body<'a> {
    /// Reads from after the body's `{` to its `}`. The kernel has `count` parameters.
    pub fn read(lexer: &mut Lexer<'a>, params: &[&'a str], count: usize) -> Result<Self, Reason> {
        let mut reader = Reader {
            lexer,
            tokens_left: limits::PTX_TOKENS,
            indexes: HashMap::new(),
            names: Vec::new(),
        };
        for param in params {
            reader.name(param);
        }
        if reader.names.len() != count || params.len() != count {
            return Err(reader.malformed());
        }
        let mut instructions = Vec::new();
        let mut depth = 1_usize;
        while depth > 0 {
            match reader.next()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                ";" => {}
                "@" => {
                    reader.lexer.accept("!");
                    reader.next()?;
                }
                // These end with their line, and have no `;`.
                ".loc" | ".file" => reader.lexer.skip_line(),
                directive if directive.starts_with('.') => reader.skip_declaration(count)?,
                word if !is_name(word) || word.len() > LONGEST_OPCODE => {
                    if !reader.lexer.accept(":") {
                        return Err(reader.malformed());
                    }
                }
                word => instructions.extend(reader.instruction_unless_label(word)?),
            }
        }
        Ok(Self {
            names: reader.names,
            instructions,
        })
    }
}

struct Reader<'a, 'l> {
    lexer: &'l mut Lexer<'a>,
    tokens_left: usize,
    indexes: HashMap<&'a str, Name>,
    names: Vec<&'a str>,
}

impl<'a> Reader<'a, '_> {
    fn malformed(&self) -> Reason {
        Reason::Malformed {
            line: self.lexer.line,
        }
    }

    fn next(&mut self) -> Result<&'a str, Reason> {
        self.tokens_left = self.tokens_left.checked_sub(1).ok_or(Reason::TooLong)?;
        self.lexer.next().ok_or_else(|| self.malformed())
    }

    fn name(&mut self, text: &'a str) -> Name {
        let name = *self.indexes.entry(text).or_insert(self.names.len());
        if name == self.names.len() {
            self.names.push(text);
        }
        name
    }

    /// Refuses one that hides any of the kernel's `count` parameters.
    fn skip_declaration(&mut self, count: usize) -> Result<(), Reason> {
        while let token = self.next()?
            && token != ";"
        {
            if self.indexes.get(token).is_some_and(|&name| name < count) {
                return Err(self.malformed());
            }
        }
        Ok(())
    }

    fn instruction_unless_label(
        &mut self,
        word: &'a str,
    ) -> Result<Option<Instruction<'a>>, Reason> {
        let line = self.lexer.line;
        if self.lexer.accept(":") {
            return Ok(None);
        }
        let mut operands = Vec::new();
        let mut tokens = Vec::new();
        let mut depth = 0_usize;
        loop {
            let token = self.next()?;
            match token {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.checked_sub(1).ok_or_else(|| self.malformed())?,
                _ => {}
            }
            if token != ";" && (token != "," || depth > 0) {
                tokens.push(token);
                continue;
            }
            if !tokens.is_empty() {
                operands.push(self.operand(&tokens));
                tokens.clear();
            }
            if token == ";" {
                return Ok(Some(Instruction {
                    line,
                    text: word,
                    opcode: Opcode::of(word),
                    operands,
                }));
            }
        }
    }

    fn operand(&mut self, tokens: &[&'a str]) -> Operand {
        if let Some(value) = signed_integer(tokens) {
            return Operand::Integer(value);
        }
        match *tokens {
            [name] if is_whole_name(name) => return Operand::Name(self.name(name)),
            ["[", base, ref rest @ .., "]"] if is_whole_name(base) => {
                let offset = match rest {
                    [] => Some(0),
                    ["+", offset @ ..] | offset => signed_integer(offset),
                };
                if let Some(offset) = offset {
                    let base = self.name(base);
                    return Operand::Address { base, offset };
                }
            }
            ["{", ref parts @ .., "}"]
                if parts.iter().all(|&it| it == "," || is_whole_name(it)) =>
            {
                return Operand::Vector(self.names_in(parts));
            }
            _ => {}
        }
        Operand::Other(self.names_in(tokens))
    }

    /// A part of a register, such as `v.x`, counts as the register.
    fn names_in(&mut self, tokens: &[&'a str]) -> Vec<Name> {
        let mut names = Vec::new();
        for &token in tokens.iter().filter(|token| is_name(token)) {
            names.push(match token.split_once('.') {
                Some((register, _)) if !is_whole_name(token) => self.name(register),
                _ => self.name(token),
            });
        }
        names
    }
}

fn is_whole_name(token: &str) -> bool {
    match token.split_once('.') {
        Some((register, _)) => GEOMETRY.contains(&register),
        None => is_name(token),
    }
}

fn signed_integer(tokens: &[&str]) -> Option<i64> {
    match tokens {
        [digits] => integer(digits),
        ["-", digits] => Some(integer(digits)?.wrapping_neg()),
        _ => None,
    }
}
