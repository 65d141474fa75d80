//! The decision tree of an index. Its inner nodes come in many kinds, and new ones appear with
//! each release, so the walk knows only leaves and the rows that choose a processor.

use std::collections::BTreeSet;

use crate::msgpack::{Reader, Token};
use crate::{Error, Result, limits};

/// The part of a tree that some processors reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch<'a> {
    /// The processors that reach it. The list is empty for a fallback, which all of them reach.
    pub processors: Vec<&'a str>,
    /// The shards and solutions that it can pick.
    pub leaves: BTreeSet<Leaf<'a>>,
}

/// What a tree picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leaf<'a> {
    /// The index with this name, less `.dat`, which is loaded on first use.
    Shard(&'a str),
    /// The solution with this index.
    Solution(u64),
}

pub(super) fn branches(reader: Reader<'_>) -> Result<Vec<Branch<'_>>> {
    let mut walk = Walk {
        reader,
        processors: Vec::new(),
        leaves: Vec::new(),
        branches: Vec::new(),
    };
    walk.value(0)?;
    if !walk.leaves.is_empty() {
        walk.branches.push(Branch {
            processors: Vec::new(),
            leaves: walk.leaves.into_iter().collect(),
        });
    }
    Ok(walk.branches)
}

/// Keys come in any order, so processors and leaves wait on stacks until their row ends.
struct Walk<'a> {
    reader: Reader<'a>,
    processors: Vec<&'a str>,
    leaves: Vec<Leaf<'a>>,
    branches: Vec<Branch<'a>>,
}

impl<'a> Walk<'a> {
    /// Walks one value, and returns its first token.
    fn value(&mut self, depth: usize) -> Result<Token<'a>> {
        if depth > limits::NESTING {
            return Err(Error::over_limit(
                "the depth of the index's tree",
                limits::NESTING,
            ));
        }
        let token = self.reader.token()?;
        match token {
            Token::Array(length) => {
                for _ in 0..length {
                    self.value(depth + 1)?;
                }
            }
            Token::Map(length) => self.node(length, depth + 1)?,
            _ => {}
        }
        Ok(token)
    }

    fn node(&mut self, length: usize, depth: usize) -> Result<()> {
        let first_processor = self.processors.len();
        let first_leaf = self.leaves.len();
        let mut kind = Token::Nil;
        let mut value = Token::Nil;
        let mut index = Token::Nil;
        let mut is_row = false;
        let mut is_table_entry = false;
        for _ in 0..length {
            let key = self.value(depth)?;
            let token = self.value(depth)?;
            match key {
                Token::Str(b"type") => kind = token,
                Token::Str(b"value") => value = token,
                Token::Str(b"index") => index = token,
                Token::Str(b"predicate") => is_row = true,
                Token::Str(b"key") => is_table_entry = true,
                _ => {}
            }
        }
        match (kind, index) {
            (Token::Str(b"Processor"), _) => self.processors.push(text(value)?),
            (Token::Str(b"Placeholder"), _) => self.leaves.push(Leaf::Shard(text(value)?)),
            // In other nodes an `index` is a dimension of the problem.
            (_, Token::Uint(index)) if is_table_entry || kind == Token::Str(b"Single") => {
                self.leaves.push(Leaf::Solution(index));
            }
            _ => {}
        }
        if is_row && self.processors.len() > first_processor {
            self.branches.push(Branch {
                processors: self.processors.split_off(first_processor),
                leaves: self.leaves.drain(first_leaf..).collect(),
            });
        }
        Ok(())
    }
}

fn text(token: Token<'_>) -> Result<&str> {
    let text = if let Token::Str(bytes) = token {
        str::from_utf8(bytes).ok()
    } else {
        None
    };
    text.ok_or_else(|| Error::damaged("a processor or shard in the index's tree has no name"))
}
